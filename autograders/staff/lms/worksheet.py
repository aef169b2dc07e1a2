"""Moodle's offline grading worksheet, as a roster with groups, statuses and hand-in times."""

import re
from datetime import datetime, tzinfo
from functools import cache

from autograders.staff.gradebook.participants import Participant
from autograders.staff.gradebook.standings import Student
from autograders.staff.refusal import Refusal
from autograders.staff.times import parse_time
from course_lib.forms.answers import simplified

from .roster import (
    EMAIL,
    GROUP,
    ID_NUMBER,
    MANGLED_NUMBER,
    USABLE_ID,
    USERNAME,
    Listed,
    group_in,
    name_in,
)
from .spreadsheet import Sheet, cell

STATUS = ("status", "estado", "situacao")
TIME = ("lastmodifiedsubmission", "ultimamodificacaoenvio")
# Any other status, in whatever language, is taken to mean that something was handed in.
NOTHING = ("nosubmission", "noattempt", "nenhumenvio", "nenhumatentativa")
DRAFT = ("draft", "rascunho")
EXTENSION = re.compile(
    r"(?:extension granted until|(?:extensão|prorrogação) \w+ até):? *(.+)", re.I
)


class Worksheet:
    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet

    def cell(self, row: list[str], titles: tuple[str, ...]) -> str:
        return cell(row, self.sheet.column(*titles))

    def has_submitted(self, row: list[str]) -> bool:
        status = simplified(self.cell(row, STATUS))
        return bool(status) and not status.startswith(NOTHING)

    def is_draft(self, row: list[str]) -> bool:
        return simplified(self.cell(row, STATUS)).startswith(DRAFT)

    def group(self, row: list[str]) -> str:
        return group_in(self.cell(row, GROUP))

    def time(self, row: list[str]) -> str:
        """In the zone of whoever downloaded it; empty if it gives none."""
        text = self.cell(row, TIME)
        return self._time_in(text) if re.search(r"\d", text) else ""

    def listed(self, number: str, row: list[str], zone: tzinfo) -> Listed:
        id_number, email = self.cell(row, ID_NUMBER), self.cell(row, EMAIL)
        if MANGLED_NUMBER.fullmatch(id_number):
            raise Refusal(
                f"{self.sheet.path}: the id {id_number} was saved as a number; download it again."
            )
        ids = [id_number, self.cell(row, USERNAME), email, number]
        student = Student(
            next(filter(USABLE_ID.fullmatch, ids), ""), name_in(self.sheet, row), email
        )
        participant = Participant(
            moodle_id=number,
            has_submitted=self.has_submitted(row),
            extended_to=self._extended_to(row, zone),
        )
        if self.sheet.column(*GROUP) is not None:
            participant.group = self.group(row)
        return Listed(student, participant, self.time(row), self.is_draft(row), is_from_lms=True)

    def _extended_to(self, row: list[str], zone: tzinfo) -> datetime | None:
        for part in self.cell(row, STATUS).split(" - "):
            if found := EXTENSION.search(part):
                return parse_time(self._time_in(found[1].strip(" -")), zone, to_the_end=True)
        return None

    def _time_in(self, text: str) -> str:
        # In figures alone, 03/04 may be March or April. Moodle itself spells the month out.
        is_in_figures = re.search(r"(?<![\d-])\d\d?[/.-]\d\d?[/.-]\d", text)
        time = None if is_in_figures or ":" not in text else _read_time(text)
        if time is None:
            raise Refusal(
                f"{self.sheet.path}: {text!r} is not a day and a time as Moodle writes them; "
                "use the worksheet as it was downloaded."
            )
        return f"{time:%Y-%m-%d %H:%M} {time:%z}".strip()


@cache
def _read_time(text: str) -> datetime | None:
    import dateparser  # slow to import

    return dateparser.parse(text, settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"]})
