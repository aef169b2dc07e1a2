"""What the gradebook keeps about Canvas. The token is no part of it."""

import sqlalchemy as sql
from sqlalchemy.orm import Session

from autograders.staff.gradebook.tables import CANVAS_ADDRESSES, CANVAS_SENT
from autograders.staff.refusal import Refusal

from .client import Address


def address_of(session: Session, assignment: str, url: str | None) -> Address:
    if not (url := url or _stored_url(session, assignment)):
        raise Refusal(f"Give --url, the address of the page of {assignment} in Canvas.")
    return Address.parse(url)


def remember(session: Session, assignment: str, address: Address) -> None:
    if _stored_url(session, assignment) != str(address):
        session.execute(CANVAS_ADDRESSES.delete().filter_by(assignment=assignment))
        session.execute(CANVAS_ADDRESSES.insert().values(assignment=assignment, url=str(address)))
        session.commit()


def _stored_url(session: Session, assignment: str) -> str | None:
    return session.scalar(sql.select(CANVAS_ADDRESSES.c.url).filter_by(assignment=assignment))


def sent_grades(session: Session, address: Address, canvas_id: str) -> set[str]:
    query = sql.select(CANVAS_SENT.c.grade).filter_by(url=str(address), canvas_id=canvas_id)
    return set(session.scalars(query))


def note_sent(session: Session, address: Address, canvas_id: str, grades: set[str]) -> None:
    key = {"url": str(address), "canvas_id": canvas_id}
    session.execute(CANVAS_SENT.delete().filter_by(**key))
    for grade in grades:
        session.execute(CANVAS_SENT.insert().values(**key, grade=grade))
    session.commit()
