"""Taking rosters, and the people whom an LMS lists, into the gradebook."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from datetime import tzinfo
from pathlib import Path

from nbgrader import api
from sqlalchemy.orm import Session

from autograders.staff.gradebook.participants import (
    Participant,
    participants_in,
    update_participants,
)
from autograders.staff.gradebook.standings import Student
from autograders.staff.refusal import Refusal

from .gradebook_file import LmsGradebook, lms_of
from .roster import USABLE_ID, Listed, has_id_column, listed_in_roster, name_key
from .spreadsheet import Sheet
from .worksheet import Worksheet


def read_listed(path: Path, zone: tzinfo) -> list[Listed]:
    """From a roster, or from Moodle's worksheet."""
    sheet = Sheet(
        path,
        lambda row: has_id_column(row) or lms_of(row) == "moodle",
        "a student_id (or matrícula) column",
    )
    if lms_of(sheet.headings) != "moodle":
        return listed_in_roster(sheet)
    book = LmsGradebook(path)
    return [Worksheet(book.sheet).listed(number, row, zone) for number, row in book.rows.items()]


def give_course_ids(listed: list[Listed], known: Iterable[Student]) -> dict[str, str]:
    """Whoever an LMS lists keeps the id that the course has for them. Returns new ids by old."""
    on_roster = [row.student for row in listed if not row.is_from_lms]
    with_details = [student for student in known if student.has_details]
    rows = [row for row in listed if row.is_from_lms]
    keys: list[Callable[[Student], Hashable]] = [
        lambda student: student.lms_id.casefold(),
        lambda student: student.id.casefold(),
        lambda student: student.email.casefold(),
        lambda student: name_key(student.name),
    ]
    ids: dict[int, str] = {}  # by position in `rows`
    matched: set[str] = set()
    for students in (on_roster, with_details):
        for key in keys:
            theirs = Counter(key(row.student) for row in rows)
            ours = defaultdict(list)
            for student in students:
                ours[key(student)].append(student)
            for position, row in enumerate(rows):
                value = key(row.student)
                if position not in ids and value and theirs[value] == 1:
                    found = [student for student in ours[value] if not _is_other(row, student)]
                    if len(found) == 1 and found[0].id not in matched:
                        ids[position] = found[0].id
                        matched.add(found[0].id)
    taken = {student.id.casefold() for student in [*on_roster, *with_details]}
    spelling = {student.id.casefold(): student.id for student in known}
    renamed = {}
    for position, row in enumerate(rows):
        own = row.student.id
        if position not in ids:
            ids[position] = spelling.get(own.casefold(), own)
            if own.casefold() in taken:
                ids[position] = f"lms-{row.participant.moodle_id or row.student.lms_id or own}"
            taken.add(own.casefold())
        if not USABLE_ID.fullmatch(ids[position]):
            raise Refusal(f"{row.student.name!r} has no usable id; give a roster that lists them.")
        renamed[own] = ids[position]
        row.student = row.student._replace(id=ids[position])
    return renamed


def _is_other(row: Listed, student: Student) -> bool:
    """An LMS's own number may by chance be a classmate's id."""
    is_number = row.student.id in (row.participant.moodle_id, row.student.lms_id)
    return (
        is_number
        and row.student.id == student.id
        and student.lms_id != student.id
        and name_key(row.student.name) != name_key(student.name)
    )


def enrol(session: Session, assignment: str, listed: list[Listed]) -> None:
    """What a list does not say of a student stays as it was. An LMS only fills in the gaps."""
    known = {row.id.casefold(): row for row in session.query(api.Student)}
    said: dict[str, Participant] = {}
    for entry in sorted(listed, key=lambda entry: entry.is_from_lms):
        student = entry.student
        row = known.setdefault(student.id.casefold(), api.Student(id=student.id))
        if student.name and not (entry.is_from_lms and (row.first_name or row.last_name)):
            first, _space, last = student.name.partition(" ")
            row.first_name, row.last_name = first, last or None
        if student.email and not (entry.is_from_lms and row.email):
            row.email = student.email
        row.lms_user_id = student.lms_id or row.lms_user_id
        session.add(row)
        fields = said.get(row.id, Participant()).model_dump(exclude_unset=True)
        said[row.id] = Participant(**fields | entry.participant.model_dump(exclude_unset=True))
    numbers = {participant.moodle_id for participant in said.values()} - {""}
    for (student_id, name), earlier in participants_in(session).items():
        has_new_number = student_id in said and said[student_id].moodle_id
        if name == assignment and earlier.moodle_id in numbers and not has_new_number:
            said[student_id] = Participant(moodle_id="", group="", has_submitted=False)
    update_participants(session, assignment, said)
