"""Hand marks belong to a file: they wait while another counts, and follow it within a group."""

import sqlalchemy as sql
from sqlalchemy.orm import Session

from autograders.engine.result import REVIEW

from .marks import HandMark, hand_marks, put, registered_points
from .tables import ADJUSTMENT, RESULTS, SHELVED_MARKS


def shelve(session: Session, assignment: str, notebook_id: str, file: str) -> None:
    """Keeps the marks that were given for `file`, which is about to be replaced."""
    points, key = registered_points(session, assignment), {"notebook_id": notebook_id, "file": file}
    for name, mark in _settled(session, assignment, notebook_id).items():
        values = {"score": mark.score, "comment": mark.comment, "out_of": points[name]}
        session.execute(SHELVED_MARKS.delete().filter_by(name=name, **key))
        session.execute(
            SHELVED_MARKS.insert().values(
                name=name, marked_by=mark.by, marked_at=mark.at, **key, **values
            )
        )


def unshelve(
    session: Session, assignment: str, notebook_id: str, file: str, groupmates: list[str]
) -> None:
    """Puts back those that `file` had, here or in a groupmate's notebook. Others are left alone."""
    marks: dict[str, HandMark] = {}
    for other in groupmates:
        its_file = session.scalar(sql.select(RESULTS.c.submission).filter_by(notebook_id=other))
        if its_file == file:
            marks |= _settled(session, assignment, other)
            marks[REVIEW] = hand_marks(session, assignment, [REVIEW], other)[other, REVIEW]
        else:
            marks |= _shelved(session, assignment, other, file)
    marks |= _shelved(session, assignment, notebook_id, file)
    for name in marks.keys() - _settled(session, assignment, notebook_id).keys():
        if marks[name].is_settled:
            put(session, assignment, notebook_id, name, marks[name])
    session.execute(SHELVED_MARKS.delete().filter_by(notebook_id=notebook_id, file=file))


def _settled(session: Session, assignment: str, notebook_id: str) -> dict[str, HandMark]:
    names = registered_points(session, assignment).keys() - {REVIEW, ADJUSTMENT}
    marks = hand_marks(session, assignment, names, notebook_id)
    return {name: mark for (_notebook, name), mark in marks.items() if mark.is_settled}


def _shelved(session: Session, assignment: str, notebook_id: str, file: str) -> dict[str, HandMark]:
    """As typed scores, and only those whose maximum is still the same."""
    points = registered_points(session, assignment)
    rows = session.execute(SHELVED_MARKS.select().filter_by(notebook_id=notebook_id, file=file))
    return {
        row.name: HandMark(row.score, row.comment, by=row.marked_by, at=row.marked_at)
        for row in rows
        if points.get(row.name) == row.out_of
    }
