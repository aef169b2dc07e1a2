"""A gradebook file from Canvas, Moodle or Blackboard: which cell is whose, and out of how much."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from autograders.staff.gradebook.standings import Standing
from autograders.staff.refusal import Refusal
from course_lib.forms.answers import simplified

from .roster import (
    EMAIL,
    FIRST_NAME,
    FULL_NAME,
    ID_NUMBER,
    LAST_NAME,
    MANGLED_NUMBER,
    is_test_student,
    may_name,
    name_in,
    name_key,
)
from .spreadsheet import Sheet, cell, number_in
from .worksheet import Worksheet

Row = list[str]

ID = {
    "moodle": ("identifier", "identificador"),
    "canvas": ("id",),
    "blackboard": ("username", "nomedousuario", "nomedeusuario"),
}
OTHER_IDS = ("sisuserid", "sisloginid", "studentid", "iddoaluno", *ID_NUMBER, *EMAIL)
MOODLE_GRADE, MOODLE_MAXIMUM = ("grade", "nota", "avaliacao"), ("maximumgrade", "notamaxima")
TITLE = {
    "canvas": re.compile(r"(.*?)\s*\(\d+\)\s*"),  # Lab 1 (4567)
    "blackboard": re.compile(r"(.*?)\s*\[[^\[\]]*?:\D*([\d.,]+)[^\[\]]*\]\s*\|\d+\s*"),
}


def lms_of(headings: list[str]) -> str:
    """Empty if these are not the headings of a gradebook."""
    present = set(headings)
    if present & set(ID["moodle"]) and present & set(MOODLE_GRADE):
        return "moodle"
    if "id" in present and present & {"section", "secao"}:
        return "canvas"
    return "blackboard" if present & set(ID["blackboard"]) else ""


def put(row: Row, column: int, text: str) -> None:
    row.extend([""] * (column + 1 - len(row)))
    row[column] = text


class LmsGradebook:
    def __init__(self, path: Path) -> None:
        expected = "the columns of a Canvas, Moodle or Blackboard gradebook"
        self.sheet = sheet = Sheet(path, lambda row: bool(lms_of(row)), expected)
        self.lms = lms_of(sheet.headings)
        self.worksheet = Worksheet(sheet) if self.lms == "moodle" else None
        self.id_column = sheet.column(*ID[self.lms])
        self.rows: dict[str, Row] = {}  # the students', by LMS id
        self.other_rows: list[Row] = []  # such as Canvas's Points Possible
        self.by_other_id: dict[str, set[str]] = defaultdict(set)
        self.by_name: dict[frozenset[str], set[str]] = defaultdict(set)  # only for Moodle
        self.by_group: dict[str, list[str]] = defaultdict(list)
        other_columns = [sheet.column(title) for title in OTHER_IDS]
        for number, row in sheet.body():
            if not (lms_id := self._id_in(row, number)):
                self.other_rows.append(row)
                continue
            sis_id, login = (cell(row, sheet.column(title)) for title in OTHER_IDS[:2])
            if self.lms == "canvas" and is_test_student(name_in(sheet, row), sis_id, login):
                continue
            self.rows[lms_id] = row
            if self.worksheet:
                self.by_name[name_key(name_in(sheet, row))].add(lms_id)
                if group := simplified(self.worksheet.group(row)):
                    self.by_group[group].append(lms_id)
            for other_id in filter(None, (cell(row, column) for column in other_columns)):
                self.by_other_id[other_id.casefold()].add(lms_id)
        numbers = [text for row in sheet.rows for text in row if number_in(text) is not None]
        commas, points = (sum(mark in text for text in numbers) for mark in ",.")
        self.decimal_comma = commas > points or (commas == points and sheet.delimiter == ";")

    def columns_for(self, title: str) -> list[int]:
        """The grade columns with this title, or else those whose title holds it."""
        if self.lms == "moodle":  # a worksheet has only one
            return [self.sheet.column(*MOODLE_GRADE) or 0]
        titles = {
            column: simplified(found[1])
            for column, heading in enumerate(self.sheet.header)
            if (found := TITLE[self.lms].fullmatch(heading))
        }
        wanted, headings = simplified(title), enumerate(self.sheet.headings)
        exact = [c for c, heading in headings if wanted and wanted in (heading, titles.get(c))]
        return exact or [column for column in titles if wanted in titles[column]]

    def maximum(self, column: int) -> float | None:
        if self.lms == "blackboard":
            found = TITLE["blackboard"].fullmatch(self.sheet.header[column])
            texts = [found[2]] if found else []
        elif self.lms == "moodle":
            texts = [cell(row, self.sheet.column(*MOODLE_MAXIMUM)) for row in self.rows.values()]
        else:  # its other rows without an id hold only words, such as Manual Posting
            texts = [t for row in self.other_rows if re.search(r"\d", t := cell(row, column))]
        text = next(filter(None, texts), "")
        if text and number_in(text) is None:
            raise Refusal(f"{self.sheet.path} gives the maximum as {text!r}, not as a number.")
        return number_in(text)

    def feedback_column(self, grades: int) -> int | None:
        """Moodle has one for the sheet. Blackboard's comes after the column of its grades."""
        if self.lms == "canvas":
            return None
        for column in range(0 if self.worksheet else grades + 1, len(self.sheet.header)):
            heading = self.sheet.headings[column]
            if TITLE["blackboard"].fullmatch(self.sheet.header[column]):
                break
            is_for_learner = "feedback" in heading or heading.startswith("comentariospara")
            if is_for_learner and "format" not in heading:
                return column
        return None

    def group_rows(self, standing: Standing) -> list[str]:
        """The members' keys, if it is a Moodle group's work that was taken for one person's."""
        origin = standing.origin
        if not (self.worksheet and origin and origin.lms == "moodle") or origin.label:
            return []
        return self.by_group[simplified(origin.name)]

    def id_of(self, standing: Standing, moodle_id: str = "") -> str | None:
        """The key of this student's row, if there is one."""
        student, origin = standing.student, standing.origin
        if self.worksheet and moodle_id:
            guesses = [{moodle_id}]
        elif origin and origin.lms == self.lms and not self._is_a_groups(standing):
            row = self.rows.get(origin.lms_id, [])
            if self.worksheet and not may_name(origin.name, name_in(self.sheet, row)):
                return None
            guesses = [{origin.lms_id}]
        else:
            others = [self.by_other_id[key.casefold()] for key in (student.id, student.email)]
            if self.worksheet:
                guesses = [*others, self._named(student.name), self._numbered(standing)]
            else:
                guesses = [{student.lms_id}, *others, {student.lms_id or student.id}]
        for guess in guesses:
            if len(found := {key.casefold() for key in guess} & self.rows.keys()) > 1:
                raise Refusal(f"{self.sheet.path} has two rows for {student.id!r}; keep one.")
            if found:
                return found.pop()
        return None

    def write(self, row: Row, column: int, score: float) -> None:
        text = f"{round(score, 2):g}"
        put(row, column, text.replace(".", ",") if self.decimal_comma else text)

    def name_cells(self) -> Iterator[tuple[Row, int]]:
        for column, heading in enumerate(self.sheet.headings):
            if heading in (*FULL_NAME, *FIRST_NAME, *LAST_NAME):
                yield from ((row, column) for row in self.rows.values() if column < len(row))

    def _is_a_groups(self, standing: Standing) -> bool:
        """Then the id that came with the work is a groupmate's, or the group's own."""
        has_label = standing.origin is not None and bool(standing.origin.label)
        return bool(standing.shared_from) or (self.lms == "moodle" and has_label)

    def _named(self, name: str) -> set[str]:
        key = name_key(name)
        return self.by_name[key] if key and len(self.by_name[key]) == 1 else set()

    def _numbered(self, standing: Standing) -> set[str]:
        """A participant's number may by chance be a classmate's id."""
        number = standing.student.lms_id or standing.student.id
        name = name_in(self.sheet, self.rows.get(number, []))
        return {number} if may_name(standing.student.name, name) else set()

    def _id_in(self, row: Row, number: int) -> str:
        lms_id, where = cell(row, self.id_column).casefold(), f"{self.sheet.path}, row {number}"
        if self.lms == "moodle":
            lms_id = re.sub(r"^\D+", "", lms_id)  # "Participant 7", in any language
        if MANGLED_NUMBER.fullmatch(lms_id):
            raise Refusal(f"{where}: the id {lms_id} was saved as a number; download it again.")
        if lms_id in self.rows:
            raise Refusal(f"{where}: the id {lms_id!r} has two rows; keep one.")
        return lms_id
