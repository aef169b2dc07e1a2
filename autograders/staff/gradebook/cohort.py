"""The class: the gradebook and the `submitted` folder, seen together."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import sqlalchemy as sql
from nbgrader import api
from sqlalchemy.orm import Session

from autograders.engine.result import REVIEW, Result
from autograders.staff.course.folder import Course
from autograders.staff.refusal import Refusal

from . import database
from .deadlines import LatePolicy, due_for, store_penalties
from .registration import assignment_row
from .standings import Mark, Standing, Student
from .submissions import Origin, find_submissions
from .tables import IMPORTED, RESULTS

ORIGIN_LOST = (
    "What attempts/ said of this import is missing or damaged; restore that folder, or import the "
    "download again."
)


@contextmanager
def read_cohort(course: Course) -> Iterator["Cohort"]:
    with database.reading(course) as session:
        yield Cohort(course, session)


@contextmanager
def edit_cohort(course: Course) -> Iterator["Cohort"]:
    with database.writing(course) as session:
        cohort = Cohort(course, session)
        yield cohort
        note_imported_work(course, session)
        store_penalties(cohort.policy, session, cohort.submissions)


def note_imported_work(course: Course, session: Session) -> None:
    noted = set(map(tuple, session.execute(IMPORTED.select())))
    for path in course.root.glob("attempts/[!.]*/*/lms.json"):
        student, assignment = path.parts[-3:-1]
        if (student, assignment) not in noted:
            session.execute(IMPORTED.insert().values(student_id=student, assignment=assignment))
    session.commit()


def students_in(session: Session) -> dict[str, Student]:
    return {
        row.id: Student(
            row.id,
            " ".join(filter(None, [row.first_name, row.last_name])),
            row.email or "",
            row.lms_user_id or "",
        )
        for row in session.execute(api.Student.__table__.select())
    }


class Cohort:
    def __init__(self, course: Course, session: Session) -> None:
        self.course, self.session, self.policy = course, session, LatePolicy(course)
        self.students = students_in(session)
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
            .add_columns(notebook.flagged, handed.timestamp)
            .select_from(handed)
            .join(handed.assignment)
            .outerjoin(handed.notebooks)
            .outerjoin(RESULTS, RESULTS.c.notebook_id == notebook.id)
            .where(api.Assignment.name == assignment)
        )
        return iter(self.session.execute(query))

    def standings(self, assignments: Sequence[str], only: str | None = None) -> Iterator[Standing]:
        for assignment in assignments:
            rows = {row.student_id: row for row in self.stored(assignment)}
            registered = assignment_row(self.session, assignment)
            due = registered.duedate if registered else None
            checks = self.course.checks_digest(assignment)
            total = self.course.spec(assignment).total
            imports = IMPORTED.select().where(IMPORTED.c.assignment == assignment)
            imported = {row.student_id for row in self.session.execute(imports)}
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
                if self._origin_is_lost(standing, imported):
                    standing.status = "review"
                    standing.reasons.append(ORIGIN_LOST)
                yield standing

    def _origin_is_lost(self, standing: Standing, imported: set[str]) -> bool:
        """With it goes the LMS's late mark, and the list of files that could not be placed."""
        student = standing.student.id
        if standing.submission and not standing.origin:
            return (
                student in imported
                or Origin.path(self.course, student, standing.assignment).exists()
            )
        return (
            bool(imported)
            and not standing.submission
            and not (self.course.root / "attempts").exists()
        )

    def _assess(self, standing: Standing, row: Any, checks: str) -> None:
        result = standing.result = Result.model_validate_json(row.result)
        standing.notebook_id = row.notebook_id
        points = sum(mark.score for mark in standing.marks.values())
        time = _handed_in(standing, row)
        standing.penalty = self.policy.penalty(standing.student.id, points, time, standing.due)
        unresolved = standing.marks[REVIEW].pending
        standing.reasons = result.reasons_to_review if unresolved else []
        if row.checks != checks and standing.submission:
            standing.reasons.append("The checks have changed since; run `regkit grade`.")
        if row.flagged:
            standing.reasons.append("It is flagged in the formgrader.")
        standing.reasons += self._reasons_about_time(standing, row)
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

    def _reasons_about_time(self, standing: Standing, row: Any) -> list[str]:
        if not (submission := standing.submission):
            return []
        reasons = []
        if submission.twin:
            reasons.append(f"`{submission.twin}` is this student's too; remove the wrong folder.")
        if (
            standing.due
            and not _handed_in(standing, row)
            and self.policy.penalises(submission.student)
        ):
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
        query = sql.select(table.notebook_id, api.BaseCell.name, *columns).join(table.cell)
        query = query.join(api.Notebook, api.Notebook.id == api.BaseCell.notebook_id)
        return self.session.execute(query.where(api.Notebook.name == assignment))


def _handed_in(standing: Standing, row: Any) -> datetime | None:
    """The gradebook remembers the graded file's time, should its timestamp be lost."""
    return (standing.submission and standing.submission.time) or row.timestamp
