"""What staff decide for one student's assignment, whether or not anything was handed in.

These have tables of their own, since nbgrader takes any row of its own for a submission, and
would average it in as a zero.
"""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any

import sqlalchemy as sql
from nbgrader import api
from sqlalchemy.orm import Session

from .standings import Decision
from .tables import DECISIONS, EXTENSIONS


def decisions_on(session: Session, assignment: str) -> dict[str, Decision]:
    return {
        student: Decision(row.kind, row.reason, row.file, row.decided_by, row.decided_at)
        for student, row in _by_student(session, DECISIONS, assignment).items()
    }


def zero_on(file: str, decisions: Iterable[Decision | None]) -> Decision | None:
    """The one that a whole group was given for that file, if it is among `decisions`."""
    zeros = (each for each in decisions if each and each.kind == "zero" and each.file == file)
    return next(zeros, None) if file else None


def decide(session: Session, assignment: str, student: str, decision: Decision | None) -> None:
    """Replaces any earlier decision. The caller commits."""
    _remove(session, DECISIONS, assignment, student)
    if decision:
        handed = api.SubmittedAssignment
        query = sql.select(handed.id).join(handed.assignment)
        query = query.where(handed.student_id == student, api.Assignment.name == assignment)
        session.execute(
            DECISIONS.insert().values(
                student_id=student,
                assignment=assignment,
                submission_id=session.scalar(query),
                kind=decision.kind,
                reason=decision.reason,
                file=decision.file,
                decided_by=decision.by,
                decided_at=decision.at,
            )
        )


def waiting_extensions(session: Session, assignment: str) -> dict[str, timedelta]:
    """Those of students who have no graded work yet."""
    rows = _by_student(session, EXTENSIONS, assignment)
    return {student: timedelta(seconds=row.seconds) for student, row in rows.items()}


def keep_extension(
    session: Session, assignment: str, student: str, extension: timedelta | None
) -> None:
    _remove(session, EXTENSIONS, assignment, student)
    if extension:
        seconds = extension.total_seconds()
        session.execute(
            EXTENSIONS.insert().values(student_id=student, assignment=assignment, seconds=seconds)
        )


def stay_with(session: Session, assignment: str, student: str, submission: Any) -> None:
    """Keeps the student's decision and extension from going where their submission goes."""
    this_row = DECISIONS.c.submission_id == submission.id
    session.execute(DECISIONS.update().where(this_row).values(submission_id=None))
    if submission.extension:
        keep_extension(session, assignment, student, submission.extension)
        submission.extension = None


def _remove(session: Session, table: sql.Table, assignment: str, student: str) -> None:
    while row := _by_student(session, table, assignment).get(student):
        this_row = table.c.student_id == row.student_id, table.c.assignment == assignment
        session.execute(table.delete().where(*this_row))


def _by_student(session: Session, table: sql.Table, assignment: str) -> dict[str, Any]:
    """By today's ids: a roster may since have given the student another."""
    rows = session.execute(table.select().where(table.c.assignment == assignment)).all()
    if not rows:
        return {}
    students = session.execute(sql.select(api.Student.id, api.Student.lms_user_id)).all()
    current = {lms_id.casefold(): student for student, lms_id in students if lms_id}
    current |= {student.casefold(): student for student, _lms_id in students}
    found = {}
    for row in rows:
        student = current.get(row.student_id.casefold(), row.student_id)
        if table is DECISIONS and row.submission_id:
            handed = api.SubmittedAssignment
            owner = sql.select(handed.student_id).where(handed.id == row.submission_id)
            student = session.scalar(owner) or student
        found[student] = row
    return found
