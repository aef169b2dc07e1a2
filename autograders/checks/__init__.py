"""What a task's pytest module is written with. `docs/instructors.md` shows how."""

from course_lib.forms.answers import Problem
from course_lib.language import _

from .criteria import criterion, shown_beside
from .graded_work import GradedWork, Undecided
from .judging import Mistake, earlier_answer, expect, metrics
from .prose import clauses, figures_in
from .runs import run_of

__all__ = [
    "GradedWork",
    "Mistake",
    "Problem",
    "Undecided",
    "_",
    "clauses",
    "criterion",
    "earlier_answer",
    "expect",
    "figures_in",
    "metrics",
    "run_of",
    "shown_beside",
]
