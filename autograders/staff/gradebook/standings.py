"""Where one student stands on one assignment: the view behind every page and export."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from autograders.engine.result import Result

from .submissions import Origin, Submission

Status = Literal["graded", "needs_marking", "review", "failed", "missing", "excused"]
STATUSES: tuple[Status, ...] = ("graded", "needs_marking", "review", "failed", "missing")


class Mark(NamedTuple):
    score: float  # the TA's if there is one, with any extra credit
    by_hand: bool
    pending: bool


class Student(NamedTuple):
    id: str
    name: str = ""
    email: str = ""
    lms_id: str = ""


@dataclass
class Standing:
    student: Student
    assignment: str
    max_score: float
    submission: Submission | None
    origin: Origin | None
    due: datetime | None
    status: Status = "missing"
    reasons: list[str] = field(default_factory=list)  # why it needs a person
    result: Result | None = None  # always of the file last handed in
    notebook_id: str = ""
    marks: dict[str, Mark] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)
    penalty: float = 0
    notices: list[str] = field(default_factory=list)  # for the student's page, in their language
    shared_from: str = ""  # for a group's other members: the id under which its work is filed

    @property
    def filed_under(self) -> str:
        return self.shared_from or self.student.id

    @property
    def name(self) -> str:
        return self.student.name or (self.origin.name if self.origin else "")

    @property
    def score(self) -> float | None:
        """The points so far. Work that is absent or unreadable has no score, not a zero."""
        if self.result is None or self.status == "failed":
            return None
        return round(max(sum(mark.score for mark in self.marks.values()) - self.penalty, 0), 2)
