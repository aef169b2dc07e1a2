"""Answers as plain data, so that the self-check and the grader see the very same thing."""

import sys
from collections.abc import KeysView, ValuesView
from dataclasses import dataclass
from decimal import Decimal
from math import isqrt
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..run import Epoch, Run
from ..settings import Settings
from ..uncertainty import Measurement

MOST_ITEMS = 1000  # in a list, and characters in a text
DEEPEST = 3  # lists inside lists


@dataclass(frozen=True)
class Other:
    """Stands for a value that cannot be an answer, though one of its `fields` may be."""

    kind: str
    fields: tuple[tuple[str, float], ...] = ()


@dataclass(frozen=True)
class Function:
    """Stands for a function, which only its own kernel can call."""

    cell: int = 0  # a checksum of the code that defined it


@dataclass(frozen=True)
class TooLarge:
    """Stands for a value past the limits above."""


def plain(value: Any, most: int = MOST_ITEMS, depth: int = 0) -> Any:
    """`value` as None, a bool, number or text, a run's `Settings`, or a list or tuple of those."""
    if isinstance(value, np.ndarray) and value.size > most:
        return TooLarge()
    if hasattr(type(value), "tolist"):  # NumPy and pandas
        value = value.tolist()
    match value:
        case None | bool() | Settings() | Other() | Function() | TooLarge():
            return value
        case Run():
            return value.settings.standard()
        case Integral():
            return int(value) if abs(int(value)) <= sys.maxsize else TooLarge()
        case Real() | Decimal():
            return float(value)
        case str():
            return str(value) if len(value) <= most else TooLarge()
        case dict() if value and all(isinstance(item, Run) for item in value.values()):
            return plain(value.values(), most, depth)
        case dict() if 0 < depth < DEEPEST and any(
            isinstance(item, Run) for item in value.values()
        ):
            return [plain(item) for item in value.values() if isinstance(item, Run)][:most]
        case Epoch():
            return Other("Epoch", tuple(value._asdict().items()))
        case Measurement():
            return Other("Measurement", (("accuracy", value.accuracy),))
        case tuple() if type(value) is not tuple:  # some other record with named fields
            return Other(type(value).__name__)
        case list() | tuple() | set() | frozenset() | range() | KeysView() | ValuesView():
            share = most if depth == 0 else isqrt(most // 10)
            if len(value) > share or depth == DEEPEST:
                return TooLarge()
            items = [plain(item, most, depth + 1) for item in value]
            return tuple(items) if isinstance(value, tuple) else items
    if callable(value):
        return Function()
    return Other("..." if value is ... else type(value).__name__[:100])


def shown(value: Any) -> str:
    """A plain value, short enough to quote in a message."""
    match value:
        case float():
            return f"{value:.6g}"
        case Other(kind):
            return f"<{kind}>"
        case Function():
            return "<function>"
        case TooLarge():
            return "<…>"
        case list() | tuple():
            items = ", ".join([*map(shown, value[:6]), *["…"] * (len(value) > 6)])
            return f"[{items}]" if isinstance(value, list) else f"({items})"
        case str() if len(value) > 60:
            return repr(value[:60] + "…")
    return repr(value)
