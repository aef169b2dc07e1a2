"""The class list: the course's own student ids, and how an LMS knows each student."""

import re
from dataclasses import dataclass, field

from autograders.staff.gradebook.participants import Participant
from autograders.staff.gradebook.standings import Student
from autograders.staff.refusal import Refusal
from course_lib.forms.answers import simplified

from .spreadsheet import Sheet, cell

ID_NUMBER = ("idnumber", "numerodeidentificacao")
ID = ("studentid", "matricula", "ra", "sisuserid", "iddoaluno", *ID_NUMBER, "userid", "id")
USERNAME = ("username", "usuario", "nomedousuario", "nomedeusuario")
LMS_ID = (
    "lmsid",
    "lmsuserid",
    "canvasid",
    "canvasuserid",
    *USERNAME,
    "identifier",
    "identificador",
)
FULL_NAME = ("fullname", "nomecompleto", "name", "student", "aluno", "estudante")
FIRST_NAME, LAST_NAME = ("firstname", "nome"), ("lastname", "surname", "sobrenome")
EMAIL = ("email", "emailaddress", "enderecodeemail")
GROUP = ("group", "groupname", "team", "grupo", "nomedogrupo", "equipe", "dupla")
NO_GROUP = ("", "na", "none", "nenhum", "nogroup", "semgrupo", "defaultgroup", "grupopadrao")
USABLE_ID = re.compile(r"\w[\w.@+-]{0,127}")
MANGLED_NUMBER = re.compile(r"\d+[.,]\d+[eE]\+\d+|\d+[.,]0+|[1-9]\d{0,2}([., ]\d{3})+")
# Canvas's Student View, as its files name it, with all but the letters left out.
TEST_STUDENT_LABELS = (
    "studenttest", "teststudent", "alunotestar", "testaraluno", "testealuno", "alunoteste",
    "alunodeteste", "testealunode", "detestealuno",
)  # fmt: skip
# What Moodle calls a student when marking is blind.
ANONYMOUS = ("participant", "participante", "partecipante", "teilnehmerin", "deelnemer")


@dataclass
class Listed:
    """A row of a roster or of Moodle's worksheet, or someone whom a download lists."""

    student: Student
    participant: Participant = field(default_factory=Participant)
    time: str = ""
    is_draft: bool = False
    is_from_lms: bool = False  # then the course may know them under another id


def name_key(name: str) -> frozenset[str]:
    """The same for "Doe, Jane" and "Jane Doe", with or without accents."""
    return frozenset(filter(None, map(simplified, re.split(r"[\s,_-]+", name))))


def may_name(label: str, name: str) -> bool:
    """Whether a folder called `label` may be that of the person called `name`."""
    ours, theirs = name_key(label), name_key(name)
    return simplified(label) in ANONYMOUS or theirs <= ours or ours <= theirs


def is_test_student(name: str, sis_id: str, login: str) -> bool:
    """In any language, Canvas gives it no SIS id, and a random login."""
    is_random = re.fullmatch(r"[0-9a-f]{32,40}", login)
    return not sis_id and bool(is_random or simplified(name) in TEST_STUDENT_LABELS)


def group_in(text: str) -> str:
    return "" if simplified(text) in NO_GROUP else " ".join(text.split())


def has_id_column(headings: list[str]) -> bool:
    return bool(set(headings) & {*ID, *USERNAME})


def listed_in_roster(sheet: Sheet) -> list[Listed]:
    ids, emails, groups = sheet.column(*ID), sheet.column(*EMAIL), sheet.column(*GROUP)
    # Beside a column of the course's own ids, a plain "ID" is the LMS's, as in Canvas's files.
    lms_ids = sheet.column(*LMS_ID, *["id"] * (sheet.column("id") != ids))
    sis_ids, logins = sheet.column("sisuserid"), sheet.column("sisloginid")
    is_canvas = sheet.column("section", "secao") is not None or sis_ids is not None

    listed: dict[Student, Listed] = {}
    seen: dict[tuple[str, str], int] = {}
    for number, row in sheet.body():
        name = name_in(sheet, row)
        lms_id = re.sub(r"^Participante? ?(?=\d+$)", "", cell(row, lms_ids))
        entry = Listed(Student(cell(row, ids) or lms_id, name, cell(row, emails), lms_id))
        if groups is not None:
            entry.participant = Participant(group=group_in(cell(row, groups)))
        student = entry.student
        # In Canvas's file, the rows with no id are such as Points Possible, in any language.
        is_heading = simplified(name) in ("", "pointspossible", "pontospossiveis")
        nobody = not student.id and (is_heading or (is_canvas and sis_ids is not None))
        is_test = is_canvas and is_test_student(name, cell(row, sis_ids), cell(row, logins))
        if nobody or is_test or listed.get(student) == entry:
            continue
        where = f"{sheet.path}, row {number}"
        for column, value in (("id", student.id), ("LMS id", student.lms_id)):
            if MANGLED_NUMBER.fullmatch(value):
                raise Refusal(f"{where}: the {column} {value} was saved as a number; make it text.")
            if value and (first := seen.setdefault((column, value.casefold()), number)) != number:
                raise Refusal(f"{where}: the {column} {value!r} is also in row {first}.")
        if not USABLE_ID.fullmatch(student.id):
            raise Refusal(
                f"{where}: the id {student.id!r} must be letters, digits and . _ - @ only."
            )
        listed[student] = entry
    if not listed:
        raise Refusal(f"{sheet.path} lists no students.")
    return list(listed.values())


def name_in(sheet: Sheet, row: list[str]) -> str:
    columns = [sheet.column(*FULL_NAME), sheet.column(*LAST_NAME)]
    if columns[0] is None:
        columns[0] = sheet.column(*FIRST_NAME)
    elif sheet.headings[columns[0]] in FULL_NAME[:2]:
        columns.pop()
    return " ".join(" ".join(cell(row, column) for column in columns).split())
