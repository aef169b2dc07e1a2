"""What an LMS or a roster has said of each student's part in one assignment."""

from collections.abc import Mapping
from datetime import datetime

from pydantic import BaseModel
from sqlalchemy.orm import Session

from .tables import PARTICIPANTS


class Participant(BaseModel):
    moodle_id: str = ""  # Moodle numbers its participants anew for each assignment
    group: str | None = None  # empty for one who works alone; None if nobody has said
    earlier_groups: list[str] = []
    has_submitted: bool = False
    extended_to: datetime | None = None  # their due date in the LMS; the later one counts

    @property
    def all_groups(self) -> set[str]:
        return {name.casefold() for name in (self.group, *self.earlier_groups) if name}


def participants_in(session: Session) -> dict[tuple[str, str], Participant]:
    """By (student, assignment)."""
    return {
        (row.student_id, row.assignment): Participant.model_validate_json(row.details)
        for row in session.execute(PARTICIPANTS.select())
    }


def update_participants(session: Session, assignment: str, said: Mapping[str, Participant]) -> None:
    """Only the fields that were set replace what is known."""
    known = participants_in(session)
    for student, new in said.items():
        old = known.get((student, assignment), Participant())
        details = old.model_copy(update=new.model_dump(exclude_unset=True))
        if old.group and old.group != details.group:
            details.earlier_groups = sorted({*old.earlier_groups, old.group})
        if details != old:
            key = {"student_id": student, "assignment": assignment}
            session.execute(PARTICIPANTS.delete().filter_by(**key))
            session.execute(PARTICIPANTS.insert().values(**key, details=details.model_dump_json()))
    session.commit()
