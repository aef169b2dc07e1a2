"""The class: the gradebook and the `submitted` folder, seen together."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sql
from nbgrader import api
from sqlalchemy.orm import Session

from autograders.staff.course.folder import Course
from autograders.staff.refusal import Refusal

from . import database
from .assessment import Assessor
from .deadlines import LatePolicy, due_for, store_penalties
from .registration import assignment_row
from .standings import Standing, Student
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
            total = self.course.spec(assignment).total
            imports = IMPORTED.select().where(IMPORTED.c.assignment == assignment)
            imported = {row.student_id for row in self.session.execute(imports)}
            assessor = Assessor(self.course, self.session, self.policy, assignment)
            for student in [only] if only else sorted(self.students):
                row, submission = rows.get(student), self.submissions.get((student, assignment))
                origin = Origin.of(self.course, student, assignment)
                own_due = due_for(due, row and row.extension)
                standing = Standing(
                    self.students[student], assignment, total, submission, origin, own_due
                )
                assessor.assess(standing, row)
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
