"""Rules for the variables that a given cell plots or prints. The grader does not read those."""

import math
from collections.abc import Mapping
from typing import Any

from ..language import _
from ..run import Run
from .answers import Problem
from .steps import Rule
from .work import Work


def a_record(name: str, kind: type, made_by: str) -> Rule:
    def rule(work: Work) -> None:
        if not isinstance(work.variables.get(name), kind):
            raise _needed(name, _("what `{function}` returns", function=made_by))

    return rule


def runs_by(name: str, *settings: str) -> Rule:
    """`name` is a dictionary of runs, each under the value or values of those `settings`."""

    def rule(work: Work) -> None:
        runs = work.variables.get(name)
        if not (isinstance(runs, Mapping) and runs and all(map(is_right, runs.items()))):
            key = f"({', '.join(settings)})" if len(settings) > 1 else "".join(settings)
            raise _needed(name, _("a dictionary `{{{key}: run}}`", key=key or _("value")))

    def is_right(item: tuple[Any, Any]) -> bool:
        key, run = item
        values = key if isinstance(key, tuple) else (key,)
        try:
            return isinstance(run, Run) and all(
                math.isclose(value, getattr(run.settings, setting), rel_tol=0.05)
                for value, setting in zip(values, settings, strict=bool(settings))
            )
        except (TypeError, ValueError):
            return False

    return rule


def _needed(name: str, what: str) -> Problem:
    message = _("A given cell below needs `{name}` to be {what}.", name=name, what=what)
    return Problem("needed-by-a-given-cell", message)
