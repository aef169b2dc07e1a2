"""Trying a function that a student wrote, and seeing whether the library did the work."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

LESSON = [f"course_lib.{name}" for name in ("network", "augmentation", "training", "uncertainty")]


@dataclass
class Outcome:
    value: Any = None
    error: str = ""  # what it raised
    borrowed: Sequence[str] = ()  # the functions of the lesson that it called
    stop: str = ""  # why the grader cut it short


def outcome_of(function: Callable[..., Any], arguments: Sequence[Any]) -> Outcome:
    borrowed = []

    def note_call(frame: Any, event: str, _argument: Any) -> None:
        if event == "call" and _module_of(frame) in LESSON:
            is_the_librarys_own_call = _module_of(frame.f_back) in LESSON
            if not is_the_librarys_own_call:
                borrowed.append(frame.f_code.co_name)

    profiler = sys.getprofile()
    sys.setprofile(note_call)
    try:
        value = function(*arguments)
    except MemoryError:  # a limit, which is not this function's to report
        raise
    except (Exception, SystemExit) as error:
        return Outcome(error=f"{type(error).__name__}: {error}"[:300])
    finally:
        sys.setprofile(profiler)
    return Outcome(value, borrowed=sorted(set(borrowed)))


def _module_of(frame: Any) -> str:
    return str(frame.f_globals.get("__name__"))
