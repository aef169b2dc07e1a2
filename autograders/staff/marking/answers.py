"""The class's answers to one written question, and giving one its mark."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from sqlalchemy.orm import Session

from autograders.engine.result import REVIEW, Result, Verdict, Written
from autograders.staff.course.folder import Course
from autograders.staff.files import digest
from autograders.staff.gradebook.assessment import settle
from autograders.staff.gradebook.deadlines import LatePolicy
from autograders.staff.gradebook.formgrader import update_lists
from autograders.staff.gradebook.marks import HandMark, counted_marks, registered_points
from autograders.staff.gradebook.standings import Standing
from autograders.staff.refusal import Refusal
from autograders.staff.times import shown_time


class Conflict(Refusal):
    """What a TA was looking at has changed, so what they decided is not applied."""


@dataclass(frozen=True)
class Answer:
    notebook_id: str
    written: Written
    undecided: list[Verdict]  # the criteria that are left to whoever reads it

    @classmethod
    def of(cls, notebook_id: str, result: Result, question: str) -> "Answer | None":
        """None if there is nothing to read."""
        undecided = [v for v in result.verdicts if v.status == "undecided" and v.step == question]
        for written in result.written:
            if written.name == question and written.text:
                return cls(notebook_id, written, undecided)
        return None

    @property
    def points(self) -> dict[str, float]:
        """Of each grade that its marker gives."""
        own = {self.written.name: self.written.points}
        return own | {verdict.name: verdict.points for verdict in self.undecided}

    @property
    def subject(self) -> str:
        """Changes with anything that its mark rests on."""
        return digest(self.written.text.split(), self.written.results, self.points)[:12]


def answers_to(question: str, standings: Iterable[Standing]) -> list[Answer]:
    """A group's work comes once, and work that counts for nobody not at all."""
    results = {s.notebook_id: s.result for s in standings if s.result and not s.decision}
    answers = [Answer.of(notebook_id, result, question) for notebook_id, result in results.items()]
    return [answer for answer in answers if answer]


def require_current_points(course: Course, session: Session, assignment: str) -> None:
    if not course.spec(assignment).points.items() <= registered_points(session, assignment).items():
        raise Refusal(
            f"The points of {assignment} have changed; run `regkit grade`, and start again."
        )


def require_in_range(score: float, points: float) -> None:
    if not 0 <= score <= points:
        raise Refusal(f"The score {score:g} is not between 0 and {points:g}.")


def says_the_same(mark: HandMark, other: HandMark) -> bool:
    is_equal = (mark.score, mark.comment.split()) == (other.score, other.comment.split())
    return is_equal and mark.is_outdated == other.is_outdated


def who_and_when(course: Course, mark: HandMark) -> str:
    if mark.at:
        return f"{mark.by}, {shown_time(mark.at, course.zone)}"
    return "" if mark.score is None else "someone in the formgrader"


def marked_since(course: Course, mark: HandMark) -> Conflict:
    if mark.score is None:
        return Conflict("Its mark or comment has been changed since.")
    return Conflict(f"It has since been marked {mark.score:g} by {who_and_when(course, mark)}.")


def follow_marks(policy: LatePolicy, session: Session, standing: Standing) -> None:
    """Tells the formgrader's lists of new marks, without reading the whole class again."""
    spec, notebook_id = policy.course.spec(standing.assignment), standing.notebook_id
    marks = counted_marks(session, spec, notebook_id)[notebook_id]
    if standing.result and not standing.result.reasons_to_review:
        marks[REVIEW] = marks[REVIEW]._replace(pending=False)
    current = replace(standing, marks=marks)
    if not current.decision:
        current.penalty = policy.penalty_for(current)
        if current.status in ("graded", "needs_marking"):
            settle(current)
    update_lists(session, standing.assignment, [current])
