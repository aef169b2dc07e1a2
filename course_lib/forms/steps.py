"""How a task module declares its steps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .work import Work

Rule = Callable[[Work], object]  # raises Problem if it is broken


@dataclass(frozen=True)
class Step:
    answers: Sequence[str]  # the variables that this step asks for
    rules: Sequence[Rule] = ()  # what the self-check applies to them
