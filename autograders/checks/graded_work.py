"""The `work` fixture."""

import pickle
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from course_lib.forms.answers import Answer
from course_lib.forms.functions import Outcome
from course_lib.forms.plain import Function
from course_lib.forms.work import Work


class Undecided(Exception):
    """Raise it to leave a criterion's points to the TA who marks that step's written answer."""


@dataclass(frozen=True)
class Call:
    name: str
    function: Function  # which of that name's definitions
    arguments: bytes  # pickled, since they only go to the kernel


@dataclass
class GradedWork(Work):
    """What the self-check sees, and also what it cannot."""

    written: Mapping[str, str] = field(default_factory=dict)  # written answers by cell id
    found_elsewhere: Collection[str] = ()  # those whose text may not be meant as the answer
    code: str = ""  # the student's own code cells
    saved_output: str = ""  # the text among the outputs that the notebook was saved with
    last_values: Mapping[str, Any] = field(default_factory=dict)  # at the end of the notebook
    took_test_images: bool = False  # out of the library, and not through `measure_test`
    review_reasons: list[str] = field(default_factory=list)
    tallies: dict[str, float] = field(default_factory=dict)
    yes_or_no_answers: set[str] = field(default_factory=set)
    in_kernel: Callable[[Call], Outcome] = field(kw_only=True)

    def yes_or_no(self, name: str) -> Answer[bool]:
        self.yes_or_no_answers.add(name)
        return super().yes_or_no(name)

    def _outcome(self, name: str, arguments: Sequence[Any]) -> Outcome:
        return self.in_kernel(Call(name, self.function(name).value, pickle.dumps(arguments)))

    def at_the_end(self) -> Work:
        """The answers as the notebook leaves them, whatever later cells have done to them."""
        return Work(self.last_values, self.lab, most_items=self.most_items)

    def refer(self, reason: str) -> None:
        """Ask a TA to look at this notebook. Costs no points; only staff see the reason."""
        self.review_reasons.append(reason)

    def tally(self, heading: str, value: float) -> None:
        """Count `value` under `heading` in the class report."""
        self.tallies[heading] = value
