"""The class list: the course's own student ids, and how an LMS knows each student."""

import re
from pathlib import Path

from nbgrader import api
from sqlalchemy.orm import Session

from autograders.staff.gradebook.standings import Student
from autograders.staff.refusal import Refusal

from .spreadsheet import Sheet, cell, simplified

ID = ("studentid", "matricula", "ra", "sisuserid", "idnumber", "id")
LMS_ID = ("lmsid", "lmsuserid", "canvasid", "username", "usuario", "identifier", "identificador")
FULL_NAME = ("fullname", "nomecompleto", "name", "student", "aluno", "estudante")
FIRST_NAME, LAST_NAME = ("firstname", "nome"), ("lastname", "surname", "sobrenome")
EMAIL = ("email", "emailaddress", "enderecodeemail")
USABLE_ID = re.compile(r"\w[\w.@+-]{0,127}")
MANGLED_NUMBER = re.compile(r"\d+[.,]\d+[eE]\+\d+|\d+[.,]0+|[1-9]\d{0,2}([., ]\d{3})+")


def name_key(name: str) -> frozenset[str]:
    """The same for "Doe, Jane" and "Jane Doe", with or without accents."""
    return frozenset(filter(None, map(simplified, re.split(r"[\s,_]+", name))))


def read_roster(path: Path) -> list[Student]:
    sheet = Sheet(path, lambda row: bool(set(row) & set(ID)), "a student_id (or matrícula) column")
    ids, emails = sheet.column(*ID), sheet.column(*EMAIL)
    # Beside a column of the course's own ids, a plain "ID" is the LMS's, as in Canvas's files.
    lms_ids = sheet.column(*LMS_ID, *["id"] * (sheet.column("id") != ids))
    names = [sheet.column(*FULL_NAME), sheet.column(*LAST_NAME)]
    if names[0] is None:
        names[0] = sheet.column(*FIRST_NAME)
    elif sheet.headings[names[0]] in FULL_NAME[:2]:
        names.pop()

    students: list[Student] = []
    seen: dict[tuple[str, str], int] = {}
    for number, row in sheet.body():
        name = " ".join(" ".join(cell(row, column) for column in names).split())
        lms_id = re.sub(r"^Participante? ?(?=\d+$)", "", cell(row, lms_ids))
        student = Student(cell(row, ids) or lms_id, name, cell(row, emails), lms_id)
        nobody = not student.id and simplified(name) in ("", "pointspossible", "pontospossiveis")
        if nobody or student in students:
            continue
        where = f"{path}, row {number}"
        for column, value in (("id", student.id), ("LMS id", student.lms_id)):
            if MANGLED_NUMBER.fullmatch(value):
                raise Refusal(f"{where}: the {column} {value} was saved as a number; make it text.")
            if value and (first := seen.setdefault((column, value.casefold()), number)) != number:
                raise Refusal(f"{where}: the {column} {value!r} is also in row {first}.")
        if not USABLE_ID.fullmatch(student.id):
            raise Refusal(
                f"{where}: the id {student.id!r} must be letters, digits and . _ - @ only."
            )
        students.append(student)
    if not students:
        raise Refusal(f"{path} lists no students.")
    return students


def enrol(session: Session, students: list[Student]) -> None:
    known = {row.id.casefold(): row for row in session.query(api.Student)}
    for student in students:
        row = known.get(student.id.casefold()) or api.Student(id=student.id)
        first, _space, last = student.name.partition(" ")
        row.first_name, row.last_name = first or None, last or None
        row.email, row.lms_user_id = student.email or None, student.lms_id or None
        session.add(row)
    session.commit()
