"""Arrays, runs and plain containers, as the JSON in which they leave a kernel."""

import base64
from collections.abc import Mapping
from typing import Any

import numpy as np

from course_lib import Run, Settings
from course_lib.forms.plain import Other

DEEPEST = 6  # containers inside containers
DTYPES = {"b": "?", "i": "<i8", "u": "<i8", "f": "<f8"}  # what each kind of array travels as


def encode(value: Any, depth: int = 0) -> Any:
    if hasattr(value, "__array__") and (array := np.asarray(value)).dtype.kind in DTYPES:
        if array.ndim == 0:
            return array.item()
        data = base64.b64encode(array.astype(DTYPES[array.dtype.kind]).tobytes()).decode()
        return {"array": data, "kind": array.dtype.kind, "shape": list(array.shape)}
    match value:
        case None | bool() | int() | float() | str():
            return value
        case Run():
            return {"run": vars(value.settings)}
        case list() if depth < DEEPEST:
            return [encode(item, depth + 1) for item in value]
        case tuple() if depth < DEEPEST:
            return {"tuple": [encode(item, depth + 1) for item in value]}
        case Mapping() if depth < DEEPEST:
            return {"dict": [encode(list(pair), depth + 1) for pair in value.items()]}
    return {"other": type(value).__name__}


def decode(value: Any) -> Any:
    """Student code can write any of it. Raises ValueError for what `encode` would not make."""
    try:
        return _decoded(value)
    except (TypeError, KeyError, OverflowError) as error:
        raise ValueError(str(error)) from None


def _decoded(value: Any) -> Any:
    match value:
        case {"array": str(data), "kind": str(kind), "shape": list(shape)}:
            array = np.frombuffer(base64.b64decode(data), DTYPES[kind])
            return array.reshape(shape).copy()
        case {"run": dict(settings)}:
            return Settings(**settings).standard()
        case {"tuple": list(items)}:
            return tuple(map(_decoded, items))
        case {"dict": list(pairs)}:
            return dict(map(_decoded, pairs))
        case {"other": str(kind)}:
            return Other(kind[:100])
        case dict():
            raise ValueError("not a value")
        case list():
            return list(map(_decoded, value))
    return value
