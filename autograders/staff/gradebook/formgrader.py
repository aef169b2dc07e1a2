"""Keeps what the formgrader lists in step with the export.

Its lists add up a notebook's grades, and call it graded unless one of them is flagged. So one
more grade, which no page can edit, holds what they would miss: a late penalty, a zero, a hold.
"""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any

import sqlalchemy as sql
from nbgrader import api
from nbgrader.utils import parse_utc
from sqlalchemy.orm import Session

from .marks import CELLS, GRADES, NOTEBOOKS
from .standings import Standing
from .submissions import TIMESTAMP, Submission
from .tables import ADJUSTMENT, TIMES

HANDED, SUBMITTED = api.SubmittedAssignment.__table__, api.SubmittedNotebook.__table__


def update_lists(session: Session, assignment: str, standings: Iterable[Standing]) -> None:
    """Writes only what differs. The caller commits."""
    cells = sql.select(CELLS.c.id).join(NOTEBOOKS, NOTEBOOKS.c.id == CELLS.c.notebook_id)
    cell_id = session.scalar(
        cells.where(NOTEBOOKS.c.name == assignment, CELLS.c.name == ADJUSTMENT)
    )
    listed = [s for s in standings if s.notebook_id and not s.shared_from]
    if not cell_id or not listed:
        return
    query = (
        sql.select(GRADES, CELLS.c.name, api.Grade.score.label("score"))
        .join(CELLS, CELLS.c.id == GRADES.c.cell_id)
        .join(NOTEBOOKS, NOTEBOOKS.c.id == CELLS.c.notebook_id)
        .where(NOTEBOOKS.c.name == assignment)
    )
    if len(listed) == 1:
        query = query.where(GRADES.c.notebook_id == listed[0].notebook_id)
    grades: dict[str, dict[str, Any]] = {}
    for row in session.execute(query):
        grades.setdefault(row.notebook_id, {})[row.name] = row
    for standing in listed:
        _update_grades(session, standing, grades[standing.notebook_id], cell_id)


def _update_grades(
    session: Session, standing: Standing, grades: dict[str, Any], cell_id: str
) -> None:
    stored = grades.pop(ADJUSTMENT, None)
    is_final = standing.status in ("graded", "excused")
    for name, mark in standing.marks.items():
        grade, wanted = grades[name], mark.pending and not is_final
        is_blank = grade.manual_score is None and grade.extra_credit is None
        if is_blank and grade.needs_manual_grade != wanted:
            this_row = GRADES.c.id == grade.id, GRADES.c.manual_score.is_(None)
            session.execute(GRADES.update().where(*this_row).values(needs_manual_grade=wanted))

    amount = round((standing.score or 0) - sum(grade.score for grade in grades.values()), 6)
    if standing.result is None or standing.status == "failed":
        amount = 0
    reviewable = standing.result.reasons_to_review if standing.result else []
    is_held = standing.status == "review" and not set(standing.reasons) <= set(reviewable)
    # An amount may change with the next mark, so it is not final before the marks are.
    flagged = is_held or (amount != 0 and not is_final)
    values = {"auto_score": amount, "needs_manual_grade": flagged}
    if stored is None:
        key = {"notebook_id": standing.notebook_id, "cell_id": cell_id}
        session.execute(GRADES.insert().values(key | values))
    elif (stored.auto_score, stored.needs_manual_grade) != (amount, flagged):
        session.execute(GRADES.update().where(GRADES.c.id == stored.id).values(values))


def update_times(session: Session, assignment: str, standings: Iterable[Standing]) -> None:
    """The formgrader asks for autograding until its time equals its own reading of the file."""
    query = (
        sql.select(SUBMITTED.c.id, SUBMITTED.c.assignment_id, HANDED.c.timestamp, TIMES.c.time)
        .select_from(SUBMITTED)
        .join(HANDED, HANDED.c.id == SUBMITTED.c.assignment_id)
        .join(NOTEBOOKS, NOTEBOOKS.c.id == SUBMITTED.c.notebook_id)
        .outerjoin(TIMES, TIMES.c.notebook_id == SUBMITTED.c.id)
        .where(NOTEBOOKS.c.name == assignment)
    )
    rows = {row.id: row for row in session.execute(query)}
    for standing in standings:
        submission, row = standing.submission, rows.get(standing.notebook_id)
        if row and standing.result and submission and submission.time and not standing.shared_from:
            theirs = _as_nbgrader_reads(submission)
            ours = submission.time if submission.time != theirs else None
            if (row.timestamp, row.time) != (theirs, ours):
                store_time(session, row.id, theirs, ours)


def store_time(
    session: Session, notebook_id: str, theirs: datetime | None, ours: datetime | None
) -> None:
    handed = sql.select(SUBMITTED.c.assignment_id).where(SUBMITTED.c.id == notebook_id)
    session.execute(HANDED.update().where(HANDED.c.id.in_(handed)).values(timestamp=theirs))
    session.execute(TIMES.delete().where(TIMES.c.notebook_id == notebook_id))
    if ours:
        session.execute(TIMES.insert().values(notebook_id=notebook_id, time=ours))


def _as_nbgrader_reads(submission: Submission) -> datetime | None:
    """It takes a time with no zone for UTC, where we take the course's zone."""
    with suppress(ValueError, OverflowError):
        return parse_utc(submission.small_file(TIMESTAMP).decode().strip())
    return submission.time
