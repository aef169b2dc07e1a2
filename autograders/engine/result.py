"""The outcome of grading one submission, as the gradebook stores it."""

from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import AliasChoices, BaseModel, Field

REVIEW = "regkit_review"  # a grade worth no points, which a TA marks to close a review


class Verdict(BaseModel):
    """How one criterion went."""

    name: str
    title: str
    points: float
    # "blocked": an earlier verdict has explained the cause. "error": the grader's own fault.
    status: Literal["passed", "failed", "blocked", "error"]
    mistake: str = ""
    message: str = ""
    basis: str = ""  # a digest of the answers that it read

    @property
    def score(self) -> float | None:
        return {"passed": self.points, "error": None}.get(self.status, 0.0)


class Written(BaseModel):
    """An answer that a TA marks."""

    name: str
    title: str
    points: float
    text: str  # empty if left blank


class Result(BaseModel):
    format: Literal[1] = 1
    failure: str | None = None  # why nothing could be graded
    verdicts: list[Verdict] = []
    written: list[Written] = []
    notes: list[str] = []  # repairs made and limits met, for the student and the TA
    # For staff only. Format 1 stored them as `doubts`.
    review_reasons: list[str] = Field(
        default=[], validation_alias=AliasChoices("review_reasons", "doubts")
    )
    tallies: dict[str, float] = {}
    limits_met: dict[str, float] = {}  # raising one of these regrades the submission

    @property
    def automatic_score(self) -> float:
        return sum(verdict.score or 0 for verdict in self.verdicts)

    @property
    def points(self) -> dict[str, float]:
        return {v.name: v.points for v in self.verdicts} | {w.name: w.points for w in self.written}

    @property
    def reasons_to_review(self) -> list[str]:
        return [*filter(None, [self.failure]), *self.review_reasons]

    @property
    def lost_points(self) -> bool:
        return any(verdict.status != "passed" for verdict in self.verdicts)


@dataclass(frozen=True)
class Graded:
    result: Result
    notebook: bytes  # the file for nbgrader's `autograded` folder
    answers: dict[str, Any] = field(default_factory=dict)
