"""Where one student stands on one assignment: the view behind every page and export."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple, get_args

from pydantic import BaseModel, Field, field_validator

from autograders.engine.result import Result

from .submissions import Origin, Submission

Status = Literal["graded", "needs_marking", "review", "failed", "missing", "excused"]
STATUSES: tuple[Status, ...] = get_args(Status)


class Item(BaseModel, frozen=True):
    """Of a written question's rubric."""

    id: str
    points: float = Field(allow_inf_nan=False)  # below zero for a deduction
    words: str  # what earns it; for staff
    comment: str = ""  # what a student reads when it costs them points

    @field_validator("words", "comment")
    @classmethod
    def _on_one_line(cls, text: str) -> str:
        return " ".join(text.split())

    def costs_points(self, is_ticked: bool) -> bool:
        return is_ticked if self.points < 0 else not is_ticked


class Mark(NamedTuple):
    score: float  # the TA's if there is one, with any extra credit; 0 while pending
    by_hand: bool
    pending: bool
    reason: str = ""  # the TA's, for the student
    ticks: dict[str, bool] | None = None  # by rubric item, if it was given by items


class Decision(NamedTuple):
    """It sets the marks aside, for as long as no other file is handed in."""

    kind: Literal["excused", "zero", "own_zero"]  # "zero" is for all of a group
    reason: str  # for the student
    file: str  # the digest of what had been handed in; empty for nothing
    by: str
    at: datetime


class Student(NamedTuple):
    id: str
    name: str = ""
    email: str = ""
    lms_id: str = ""

    @property
    def has_details(self) -> bool:
        """One whom only a download has introduced has nothing but an id."""
        return bool(self.name or self.email or self.lms_id)


def students_called(typed: str, students: list[Student]) -> set[str]:
    key = typed.casefold()
    by_id = {s.id for s in students if s.id.casefold() == key}
    others = {s.id for s in students if key and key in (s.email.casefold(), s.lms_id.casefold())}
    return by_id or others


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
    rubrics: dict[str, list[Item]] = field(default_factory=dict)  # by written question
    handed_in: datetime | None = None  # when the graded file was
    penalty: float = 0
    decision: Decision | None = None
    is_regrouped: bool = False  # its score has moved with a change of group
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
        if self.decision:
            return None if self.decision.kind == "excused" else 0
        if self.result is None or self.status == "failed":
            return None
        return round(max(sum(mark.score for mark in self.marks.values()) - self.penalty, 0), 2)


def once_for_each_group(standings: Iterable[Standing]) -> list[Standing]:
    """A group's work comes under whom it is filed; or, if they are not among these, another."""
    chosen: dict[tuple[str, str], Standing] = {}
    for standing in sorted(standings, key=lambda standing: bool(standing.shared_from)):
        chosen.setdefault((standing.filed_under, standing.assignment), standing)
    return list(chosen.values())
