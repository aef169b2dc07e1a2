"""A score that moves because a group has changed, and with no new work, waits for a person."""

from typing import NamedTuple

from sqlalchemy.orm import Session

from .standings import Standing
from .tables import REGROUPINGS


class Regrouping(NamedTuple):
    score: float | None  # before it
    members: str  # their groupmates then
    work: str  # a digest of what the new group has handed in; new work ends the matter


def regroupings_in(session: Session, assignment: str) -> dict[str, Regrouping]:
    rows = session.execute(REGROUPINGS.select().filter_by(assignment=assignment))
    return {row.student_id: Regrouping(row.score, row.members, row.work) for row in rows}


def keep_regrouping(
    session: Session, assignment: str, student: str, regrouping: Regrouping | None
) -> None:
    """Replaces any earlier one. The caller commits."""
    key = {"student_id": student, "assignment": assignment}
    session.execute(REGROUPINGS.delete().filter_by(**key))
    if regrouping:
        session.execute(REGROUPINGS.insert().values(**key, **regrouping._asdict()))


def explain_regrouping(standing: Standing, regrouping: Regrouping) -> None:
    is_yet_to_be_graded = standing.submission and not standing.result
    if standing.score == regrouping.score or is_yet_to_be_graded:
        return
    before, after = (
        "no score" if score is None else f"{score:g}"
        for score in (regrouping.score, standing.score)
    )
    decide = "Excuse them or give zero" if standing.score is None else "Accept that"
    standing.is_regrouped = True
    standing.reasons.append(
        f"A change of group takes them from {before} (with {regrouping.members}) to {after}. "
        f"{decide} in `regkit mark`, or import again with the groups as they were."
    )
    if standing.status != "failed":
        standing.status = "review"
