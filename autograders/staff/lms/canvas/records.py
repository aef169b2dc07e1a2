"""What the gradebook keeps about Canvas. The token is no part of it."""

import sqlalchemy as sql
from sqlalchemy.orm import Session

from autograders.staff.gradebook.tables import METADATA
from autograders.staff.refusal import Refusal

from .client import Address

ADDRESSES = sql.Table(
    "regkit_canvas_assignment",
    METADATA,
    sql.Column("assignment", sql.String(128), primary_key=True),
    sql.Column("url", sql.Text),
)
# The grades that a push may replace. One is noted before it is sent, since it may arrive unheard.
SENT = sql.Table(
    "regkit_canvas_sent",
    METADATA,
    sql.Column("url", sql.String(255), primary_key=True),
    sql.Column("canvas_id", sql.String(32), primary_key=True),
    sql.Column("grade", sql.String(32), primary_key=True),
)


def address_of(session: Session, assignment: str, url: str | None) -> Address:
    stored = sql.select(ADDRESSES.c.url).filter_by(assignment=assignment)
    if not (url := url or session.scalar(stored)):
        raise Refusal(f"Give --url, the address of the page of {assignment} in Canvas.")
    return Address.parse(url)


def remember(session: Session, assignment: str, address: Address) -> None:
    if session.scalar(sql.select(ADDRESSES.c.url).filter_by(assignment=assignment)) != str(address):
        session.execute(ADDRESSES.delete().filter_by(assignment=assignment))
        session.execute(ADDRESSES.insert().values(assignment=assignment, url=str(address)))
        session.commit()


def sent_grades(session: Session, address: Address, canvas_id: str) -> set[str]:
    query = sql.select(SENT.c.grade).filter_by(url=str(address), canvas_id=canvas_id)
    return set(session.scalars(query))


def note_sent(session: Session, address: Address, canvas_id: str, grades: set[str]) -> None:
    key = {"url": str(address), "canvas_id": canvas_id}
    session.execute(SENT.delete().filter_by(**key))
    for grade in grades:
        session.execute(SENT.insert().values(**key, grade=grade))
    session.commit()
