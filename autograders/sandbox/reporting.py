"""A notebook's answers, as the JSON in which they go to the grader."""

from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from numbers import Real
from typing import Any

import numpy as np

from course_lib import Run, Settings
from course_lib.forms.plain import Function, Other, TooLarge, plain

MISTYPED = 0.9  # how alike two names are


def answers_in(variables: Mapping[str, Any], names: Sequence[str], most: int) -> dict[str, Any]:
    values, misnamed = {}, {}
    for name in names:
        if name in variables:
            values[name] = _answer(variables[name], most)
        elif near := _near_name(name, variables, names):
            values[name], misnamed[name] = _answer(variables[near], most), near
    return {"values": values, "misnamed": misnamed}


def _near_name(name: str, variables: Mapping[str, Any], taken: Sequence[str]) -> str | None:
    """The one single value under a name such as `ValAcc` or `val_accuracy`, for `val_acc`."""
    wanted, others = _letters(name), [_letters(other) for other in taken if other != name]
    near = []
    for variable, value in list(variables.items()):
        typed = _letters(str(variable))
        if typed[:1] != wanted[:1] or not isinstance(value, Real | str | Run | np.generic):
            continue
        is_another_answer = any(typed.startswith(o) and not wanted.startswith(o) for o in others)
        is_near = (
            typed.startswith(wanted) or SequenceMatcher(None, typed, wanted).ratio() > MISTYPED
        )
        if is_near and not is_another_answer and variable not in taken:
            near.append(variable)
    return near[0] if len(near) == 1 else None


def _letters(name: str) -> str:
    return name.lower().replace("_", "")


def _answer(value: Any, most: int) -> Any:
    try:
        return _tagged(plain(value, most))
    except Exception:  # one odd object must not hide the other answers
        return _tagged(Other("?"))


def _tagged(value: Any) -> Any:
    match value:
        case list():
            return [_tagged(item) for item in value]
        case tuple():
            return {"items": [_tagged(item) for item in value]}
        case Settings():
            return {"settings": vars(value)}
        case Other(kind, fields):
            return {"kind": kind, "fields": dict(fields)}
        case Function(cell):
            return {"function": cell}
        case TooLarge():
            return {"too_large": True}
    return value
