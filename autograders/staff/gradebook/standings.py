"""Where each student stands on each assignment: the one view behind every page and export."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple

import sqlalchemy as sql
from nbgrader import api

from autograders.engine.notebook.autograded import REVIEW
from autograders.engine.result import Result
from autograders.staff.course.folder import Course
from autograders.staff.refusal import Refusal

from .database import RESULTS
from .deadlines import LatePolicy, due_for, settle
from .submissions import Origin, Submission, find_submissions

Status = Literal["graded", "needs_marking", "review", "failed", "missing"]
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

    @property
    def name(self) -> str:
        return self.student.name or (self.origin.name if self.origin else "")

    @property
    def score(self) -> float | None:
        """The points so far. Work that is absent or unreadable has no score, not a zero."""
        if self.result is None or self.status == "failed":
            return None
        return round(max(sum(mark.score for mark in self.marks.values()) - self.penalty, 0), 2)


def students_in(book: api.Gradebook) -> dict[str, Student]:
    return {
        row.id: Student(
            row.id,
            " ".join(filter(None, [row.first_name, row.last_name])),
            row.email or "",
            row.lms_user_id or "",
        )
        for row in book.db.execute(api.Student.__table__.select())
    }


class Cohort:
    """The gradebook and the `submitted` folder, seen together."""

    def __init__(self, course: Course, book: api.Gradebook) -> None:
        self.course, self.book, self.policy = course, book, LatePolicy(course)
        self.students = students_in(book)
        self.submissions = find_submissions(course, list(course.sources), self.students)
        for student, _assignment in self.submissions:
            self.students.setdefault(student, Student(student))

    def student(self, typed: str) -> str:
        matches = [id_ for id_ in self.students if id_.casefold() == typed.casefold()]
        if not matches:
            raise Refusal(f"There is no student {typed!r} in the gradebook or in submitted/.")
        return typed if typed in matches else matches[0]

    def stored(self, assignment: str) -> Iterator[Any]:
        """Each student's rows for `assignment`, with ours where it has been graded."""
        handed, notebook = api.SubmittedAssignment, api.SubmittedNotebook
        query = (
            sql.select(handed.student_id, handed.extension, RESULTS)
            .add_columns(notebook.flagged, notebook.late_submission_penalty)
            .select_from(handed)
            .join(handed.assignment)
            .outerjoin(handed.notebooks)
            .outerjoin(RESULTS, RESULTS.c.notebook_id == notebook.id)
            .where(api.Assignment.name == assignment)
        )
        return iter(self.book.db.execute(query))

    def settle(self) -> None:
        settle(self.policy, self.book, self.submissions)

    def standings(self, assignments: Sequence[str], only: str | None = None) -> Iterator[Standing]:
        self.settle()
        for assignment in assignments:
            rows = {row.student_id: row for row in self.stored(assignment)}
            due = self.book.find_assignment(assignment).duedate
            checks = self.course.checks_digest(assignment)
            total = self.course.spec(assignment).total
            marks, comments = self._marks(assignment), self._comments(assignment)
            for student in [only] if only else sorted(self.students):
                row, submission = rows.get(student), self.submissions.get((student, assignment))
                origin = Origin.of(self.course, student, assignment)
                own_due = due_for(due, row and row.extension)
                standing = Standing(
                    self.students[student], assignment, total, submission, origin, own_due
                )
                if row and row.result and (not submission or submission.digest == row.submission):
                    standing.marks = marks[row.notebook_id]
                    standing.comments = comments[row.notebook_id]
                    self._assess(standing, row, checks)
                elif submission:
                    standing.status = "review"
                    standing.reasons = ["This file has not been graded yet; run `regkit grade`."]
                yield standing

    def _assess(self, standing: Standing, row: Any, checks: str) -> None:
        result = standing.result = Result.model_validate_json(row.result)
        standing.notebook_id, standing.penalty = row.notebook_id, row.late_submission_penalty or 0
        unresolved = standing.marks[REVIEW].pending
        standing.reasons = result.reasons_to_review if unresolved else []
        if row.checks != checks and standing.submission:
            standing.reasons.append("The checks have changed since; run `regkit grade`.")
        if row.flagged:
            standing.reasons.append("It is flagged in the formgrader.")
        standing.reasons += self._reasons_about_time(standing)
        if unresolved and result.failure:
            standing.status = "failed"
        elif standing.reasons:
            standing.status = "review"
        else:
            standing.reasons = [
                f"`{name}` has changed since it was marked." if mark.by_hand else f"Mark `{name}`."
                for name, mark in standing.marks.items()
                if mark.pending
            ]
            standing.status = "needs_marking" if standing.reasons else "graded"

    def _reasons_about_time(self, standing: Standing) -> list[str]:
        if not (submission := standing.submission):
            return []
        reasons = []
        if submission.twin:
            reasons.append(f"`{submission.twin}` is this student's too; remove the wrong folder.")
        if standing.due and not submission.time and self.policy.penalty(submission.student, 100, 1):
            advice = "Give the time with `regkit handed-in`."
            if submission.handed_in:
                reasons.append(f"{submission.handed_in} {advice}")
            elif standing.origin and standing.origin.late:
                reasons.append(f"The LMS marks it late, but does not say how late. {advice}")
        return reasons

    def _marks(self, assignment: str) -> dict[str, dict[str, Mark]]:
        grade = api.Grade
        columns = (grade.score, grade.manual_score.is_not(None), grade.needs_manual_grade)
        marks: dict[str, dict[str, Mark]] = defaultdict(dict)
        for notebook_id, name, *mark in self._by_cell(assignment, grade, *columns):
            marks[notebook_id][name] = Mark(*mark)
        return marks

    def _comments(self, assignment: str) -> dict[str, dict[str, str]]:
        comments: dict[str, dict[str, str]] = defaultdict(dict)
        for notebook_id, name, text in self._by_cell(assignment, api.Comment, api.Comment.comment):
            if text:
                comments[notebook_id][name] = text
        return comments

    def _by_cell(self, assignment: str, table: Any, *columns: Any) -> Any:
        notebook = self.book.find_notebook(assignment, assignment)
        query = sql.select(table.notebook_id, api.BaseCell.name, *columns).join(table.cell)
        return self.book.db.execute(query.where(api.BaseCell.notebook_id == notebook.id))
