"""Ids that differ only in letter case are one student, though the formgrader would add both."""

from collections import defaultdict

import sqlalchemy as sql
from nbgrader import api
from sqlalchemy.orm import Session

DETAILS = ("first_name", "last_name", "email", "lms_user_id")


def twins_in(session: Session) -> list[list[str]]:
    by_key = defaultdict(list)
    for student in session.scalars(sql.select(api.Student.id)):
        by_key[student.casefold()].append(student)
    return [ids for ids in by_key.values() if len(ids) > 1]


def merge_twins(session: Session) -> None:
    """Two that both have work are left, and held for a person. New ones are then refused."""
    for ids in twins_in(session):
        students = [session.get_one(api.Student, student) for student in ids]
        kept, *others = sorted(students, key=lambda student: not student.submissions)
        for other in others:
            if not other.submissions:
                for detail in DETAILS:
                    setattr(kept, detail, getattr(kept, detail) or getattr(other, detail))
                session.delete(other)
    session.flush()
    if session.get_bind().dialect.name in ("sqlite", "postgresql") and not twins_in(session):
        index = "create unique index if not exists regkit_student on student (lower(id))"
        session.execute(sql.text(index))
