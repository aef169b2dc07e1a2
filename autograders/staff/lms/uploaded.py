"""The scores that `export --fill` has written, by which it tells its own from a teacher's."""

from contextlib import suppress
from typing import NamedTuple

from sqlalchemy.orm import Session

from autograders.staff.course.folder import Course
from autograders.staff.gradebook import database
from autograders.staff.gradebook.tables import UPLOADED, create_tables
from autograders.staff.refusal import Refusal


class Uploaded(NamedTuple):
    assignment: str
    lms_id: str
    score: float  # on the LMS's scale


def uploaded_scores(session: Session) -> set[Uploaded]:
    """All of them, since there is no knowing which of the files went to the LMS."""
    return {Uploaded(*row) for row in session.execute(UPLOADED.select())}


def note_uploaded(course: Course, scores: set[Uploaded]) -> None:
    # A read-only course can still export. Its scores then pass for a teacher's, and are listed.
    with suppress(Refusal), database.marking(course) as session:
        create_tables(session)
        if new := scores - uploaded_scores(session):
            session.execute(UPLOADED.insert(), [score._asdict() for score in new])
        session.commit()
