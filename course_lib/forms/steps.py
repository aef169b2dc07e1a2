"""How a task module declares its steps."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from .work import Work

Rule = Callable[[Work], object]  # raises Problem if it is broken


@dataclass(frozen=True, eq=False)
class Step:
    answers: Sequence[str]  # the variables that this step asks for
    rules: Sequence[Rule] = ()  # what the self-check applies to them
    given_cells_need: Sequence[Rule] = ()  # such as the runs for a plot; worth no points


@dataclass(frozen=True)
class WholeNotebook:
    """For the last check: every step, and the rules that hold from top to bottom."""

    steps: Mapping[str, Step]
    rules: Sequence[Rule] = ()
