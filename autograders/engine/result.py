"""The outcome of grading one submission, as the gradebook stores it."""

from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import AliasChoices, BaseModel, Field

from autograders.checks.criteria import Criterion
from course_lib import Settings
from course_lib.language import _

from .notebook.transcript import Transcript

REVIEW = "regkit_review"  # a grade worth no points, which a TA marks to close a review


# blocked: it failed for a cause that an earlier verdict has explained.
# undecided: the check left it to the TA who marks that step's written answer.
# error: the grader's own fault.
Status = Literal["passed", "failed", "blocked", "undecided", "error"]


class Verdict(BaseModel):
    """How one criterion went."""

    name: str
    title: str
    points: float
    status: Status
    step: str | None = None  # the id of the answer cell that it is about
    blocked_by: str = ""  # the name of the criterion that failed first for the same cause
    mistake: str = ""
    message: str = ""
    basis: str = ""  # a digest of the answers that it read

    @classmethod
    def on(cls, criterion: Criterion, status: Any) -> "Verdict":
        return cls(
            name=criterion.name,
            title=_(criterion.title),
            points=criterion.points,
            step=criterion.step,
            status=status,
        )

    @property
    def is_lost(self) -> bool:
        return self.status not in ("passed", "undecided")

    @property
    def score(self) -> float | None:
        """None if a person has to give it."""
        if self.status in ("undecided", "error"):
            return None
        return self.points if self.status == "passed" else 0.0


class Written(BaseModel):
    """An answer that a TA marks."""

    name: str
    title: str
    points: float
    text: str  # empty if left blank
    results: dict[str, str] = {}  # the student's own that bear on it, by heading; plain text
    is_elsewhere: bool = False  # the text is whatever else in the notebook may be the answer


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
    review_cells: list[int] = []  # the cells that those concern, by place in the transcript
    answers: dict[str, str] = {}  # each answer as it was read, short enough to show
    tallies: dict[str, float] = {}
    limits_met: dict[str, float] = {}  # raising one of these regrades the submission
    had_trouble: bool = False  # with the machine, so that the next run tries again

    @property
    def automatic_score(self) -> float:
        return sum(verdict.score or 0 for verdict in self.verdicts)

    @property
    def scores(self) -> dict[str, float | None]:
        """By name in the gradebook; None where a person has to give it."""
        written = {answer.name: None if answer.text else 0.0 for answer in self.written}
        return {verdict.name: verdict.score for verdict in self.verdicts} | written

    @property
    def is_unfinished(self) -> bool:
        return self.had_trouble or any(verdict.status == "error" for verdict in self.verdicts)

    @property
    def reasons_to_review(self) -> list[str]:
        return [*filter(None, [self.failure]), *self.review_reasons]

    @property
    def lost_points(self) -> bool:
        return any(verdict.is_lost for verdict in self.verdicts)


@dataclass(frozen=True)
class Graded:
    result: Result
    transcript: Transcript
    notebook: bytes  # the file for nbgrader's `autograded` folder
    answers: dict[str, Any] = field(default_factory=dict)
    runs_used: list[Settings] = field(default_factory=list)  # by the reference solution
