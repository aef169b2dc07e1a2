"""All that the autograder is told: the course's rules for one assignment, and its own bounds."""

from dataclasses import dataclass
from typing import Literal

from autograders.engine.job import Job

PLAN_FILE = "plan.pickle"
Visibility = Literal["after_due_date", "after_published", "visible"]


@dataclass(frozen=True)
class Plan:
    job: Job  # with no files yet
    worked: bytes  # the instructor's solution, with which the set-up tries itself out
    scores: Visibility
    seconds: float  # that Gradescope allows
    store_mb: float
