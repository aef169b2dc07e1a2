"""Marks given by hand.

The score and the comment are in nbgrader's own rows, where the formgrader may change them too.
Beside them is kept what nbgrader has no place for: who, when, which rubric items, and why.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sql
from nbgrader import api
from sqlalchemy.orm import Session

from autograders.engine.assignment import AssignmentSpec
from autograders.engine.result import REVIEW, Result
from autograders.staff.files import digest

from .standings import Item, Mark
from .tables import ADJUSTMENT, MARKS, RESULTS, RUBRICS

GRADES, COMMENTS, CELLS = api.Grade.__table__, api.Comment.__table__, api.BaseCell.__table__
GRADE_CELLS, NOTEBOOKS = api.GradeCell.__table__, api.Notebook.__table__


@dataclass(frozen=True)
class HandMark:
    score: float | None = None
    comment: str = ""  # all that the student reads
    items: dict[str, bool] | None = None  # by rubric item, if it applies; None for a typed score
    by: str = ""  # empty for a mark from the formgrader
    at: datetime | None = None
    is_outdated: bool = False  # what it was given for has changed since

    @property
    def is_settled(self) -> bool:
        return self.score is not None and not self.is_outdated

    @property
    def version(self) -> str:
        """Whoever changes a mark names the version that they saw, and so overwrites nobody."""
        score = None if self.score is None else float(self.score)
        return digest(score, self.comment, self.by, self.at, self.is_outdated)[:12]


def hold(session: Session, notebook_id: str = "") -> None:
    """Until the commit nobody else writes, so that what is read next is still true by then."""
    this_row = RESULTS.c.notebook_id == notebook_id
    session.execute(RESULTS.update().where(this_row).values(notebook_id=notebook_id))


def stored_result(session: Session, notebook_id: str) -> Result:
    query = sql.select(RESULTS.c.result).where(RESULTS.c.notebook_id == notebook_id)
    return Result.model_validate_json(session.execute(query).scalar_one())


def hand_marks(
    session: Session, assignment: str, names: Collection[str], notebook_id: str | None = None
) -> dict[tuple[str, str], HandMark]:
    """By notebook id and name; blank where none has been given."""
    written = _by_cell(COMMENTS, assignment, notebook_id, COMMENTS.c.manual_comment)
    comments = {
        (notebook, name): text or ""
        for notebook, name, text in session.execute(written.where(CELLS.c.name.in_(names))).all()
    }
    marks = {}
    query = _grades(assignment, notebook_id).where(CELLS.c.name.in_(names))
    query = query.add_columns(MARKS.c.marked_by, MARKS.c.marked_at)
    blank = HandMark()
    for row in session.execute(query).all():  # unpacked, since a class has many
        notebook, name, _auto, score, _extra, flagged, reason, items, by, at = row
        comment = comments.get((notebook, name), reason or "")
        if score is None:
            marks[notebook, name] = HandMark(comment=comment) if comment else blank
        else:
            marks[notebook, name] = HandMark(score, comment, items, by or "", at, flagged)
    return marks


def put(session: Session, assignment: str, notebook_id: str, name: str, mark: HandMark) -> None:
    """The caller commits."""
    cells = sql.select(CELLS.c.id).join(NOTEBOOKS, NOTEBOOKS.c.id == CELLS.c.notebook_id)
    cells = cells.where(NOTEBOOKS.c.name == assignment, CELLS.c.name == name)
    is_open = GRADES.c.auto_score.is_(None) if mark.score is None else mark.is_outdated
    session.execute(
        GRADES.update()
        .where(GRADES.c.notebook_id == notebook_id, GRADES.c.cell_id.in_(cells))
        .values(manual_score=mark.score, needs_manual_grade=is_open)
    )
    session.execute(
        COMMENTS.update()
        .where(COMMENTS.c.notebook_id == notebook_id, COMMENTS.c.cell_id.in_(cells))
        .values(manual_comment=mark.comment or None)
    )
    session.execute(MARKS.delete().where(MARKS.c.notebook_id == notebook_id, MARKS.c.name == name))
    if mark.score is not None:
        session.execute(
            MARKS.insert().values(
                notebook_id=notebook_id,
                name=name,
                score=mark.score,
                reason=mark.comment,
                rubric_items=mark.items,
                marked_by=mark.by,
                marked_at=mark.at,
            )
        )


def registered_points(session: Session, assignment: str) -> dict[str, float]:
    query = sql.select(CELLS.c.name, GRADE_CELLS.c.max_score).select_from(CELLS.join(GRADE_CELLS))
    query = query.join(NOTEBOOKS, NOTEBOOKS.c.id == CELLS.c.notebook_id)
    rows = session.execute(query.where(NOTEBOOKS.c.name == assignment))
    return {row.name: row.max_score for row in rows}


def counted_marks(
    session: Session, spec: AssignmentSpec, notebook_id: str | None = None
) -> dict[str, dict[str, Mark]]:
    """What each grade counts for, by notebook id and name."""
    points, registered = spec.points, registered_points(session, spec.name)
    marks: dict[str, dict[str, Mark]] = {}
    for row in session.execute(_grades(spec.name, notebook_id).where(CELLS.c.name != ADJUSTMENT)):
        was_out_of = registered[row.name]
        mark = _counted(row, points.get(row.name, was_out_of), was_out_of)
        marks.setdefault(row.notebook_id, {})[row.name] = mark
    return marks


def rubrics_in_use(session: Session, assignment: str) -> dict[str, list[Item]]:
    """By question. There is none until `regkit mark` has run."""
    rows = session.execute(RUBRICS.select().filter_by(assignment=assignment))
    return {row.question: [Item(**item) for item in row.in_use] for row in rows}


def comments_on(session: Session, assignment: str) -> dict[str, dict[str, str]]:
    """By notebook id and cell."""
    comments: dict[str, dict[str, str]] = {}
    query = _by_cell(COMMENTS, assignment, None, api.Comment.comment)
    for notebook_id, name, text in session.execute(query):
        if text:
            comments.setdefault(notebook_id, {})[name] = text
    return comments


def _counted(row: Any, points: float, was_out_of: float) -> Mark:
    by_hand, extra = row.manual_score is not None, row.extra_credit or 0
    if row.name == REVIEW:  # the formgrader clears its flag at any save, even of an empty box
        is_decided = (by_hand or row.extra_credit is not None) and not row.needs_manual_grade
        return Mark(extra, by_hand, not is_decided, (is_decided and row.reason) or "")
    score = row.manual_score if by_hand else row.auto_score
    is_outdated = by_hand and (row.needs_manual_grade or points != was_out_of)
    if score is None or is_outdated:
        return Mark(0, by_hand, pending=True)
    return Mark(min(score, points) + extra, by_hand, False, row.reason or "", row.rubric_items)


def _grades(assignment: str, notebook_id: str | None) -> Any:
    grade = GRADES.c
    columns = grade.auto_score, grade.manual_score, grade.extra_credit, grade.needs_manual_grade
    how = MARKS.c.reason, MARKS.c.rubric_items
    ours = sql.and_(
        MARKS.c.notebook_id == grade.notebook_id,
        MARKS.c.name == CELLS.c.name,
        MARKS.c.score == grade.manual_score,  # or else the formgrader has changed it since
    )
    return _by_cell(GRADES, assignment, notebook_id, *columns, *how).outerjoin(MARKS, ours)


def _by_cell(table: Any, assignment: str, notebook_id: str | None, *columns: Any) -> Any:
    query = sql.select(table.c.notebook_id, CELLS.c.name, *columns).select_from(table)
    query = query.join(CELLS, CELLS.c.id == table.c.cell_id)
    query = query.join(NOTEBOOKS, NOTEBOOKS.c.id == CELLS.c.notebook_id)
    query = query.where(NOTEBOOKS.c.name == assignment)
    return query.where(table.c.notebook_id == notebook_id) if notebook_id else query
