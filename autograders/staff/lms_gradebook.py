"""`regkit export --fill`: scores into the gradebook file that the instructor downloaded."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .refusal import Refusal
from .roster import EMAIL, FIRST_NAME, FULL_NAME, LAST_NAME
from .spreadsheet import Sheet, as_text, cell, number_in, simplified
from .standings import Standing

MOODLE_ID, MOODLE_GRADE = ("identifier", "identificador"), ("grade", "nota", "avaliacao")
MOODLE_MAXIMUM = ("maximumgrade", "notamaxima")
BLACKBOARD_ID = ("username", "nomedousuario", "nomedeusuario")
OTHER_IDS = ("sisuserid", "sisloginid", "studentid", "iddoaluno", "idnumber")
BLACKBOARD_TITLE = re.compile(r"(.*?)\s*\[[^\[\]]*?:\D*([\d.,]+)[^\[\]]*\]\s*\|\d+\s*")
CANVAS_TITLE = re.compile(r"(.*?)\s*\(\d+\)\s*")


def lms_of(headings: list[str]) -> str | None:
    present = set(headings)
    if present & set(MOODLE_ID) and present & set(MOODLE_GRADE):
        return "moodle"
    if (
        "id" in present
        and present & {"student", "lastname", "aluno"}
        and present & {"section", "secao"}
    ):
        return "canvas"
    return "blackboard" if present & set(BLACKBOARD_ID) else None


@dataclass
class Filled:
    scores: int = 0
    notes: list[str] = field(default_factory=list)


class LmsGradebook:
    def __init__(self, path: Path) -> None:
        expected = "the columns of a Canvas, Moodle or Blackboard gradebook"
        self.sheet = sheet = Sheet(path, lambda row: lms_of(row) is not None, expected)
        self.lms = lms_of(sheet.headings)
        ids = {"canvas": ("id",), "moodle": MOODLE_ID}.get(str(self.lms), BLACKBOARD_ID)
        self.id_column = sheet.column(*ids)
        self.rows = [row for _number, row in sheet.body()]
        self.by_lms_id = self._index([self.id_column])
        self.by_other_id = self._index([sheet.column(title) for title in (*OTHER_IDS, *EMAIL)])
        numbers = [text for row in self.rows for text in row if number_in(text) is not None]
        commas, points = (sum(mark in text for text in numbers) for mark in ",.")
        self.decimal_comma = commas > points or (commas == points and sheet.delimiter == ";")

    def fill(
        self, standings: Iterable[Standing], title: str | None, named: bool, missing_as_zero: bool
    ) -> Filled:
        by_assignment: dict[str, list[Standing]] = {}
        for standing in standings:
            by_assignment.setdefault(standing.assignment, []).append(standing)
        filled = Filled()
        columns = self._columns(by_assignment, title, named)
        for assignment, of_assignment in by_assignment.items():
            if assignment in columns:
                self._fill_column(columns[assignment], of_assignment, missing_as_zero, filled)
            elif self.lms != "moodle":
                filled.notes.append(f"{assignment}: the file has no column for it.")
        self._defuse_names(filled)
        return filled

    def _columns(
        self, by_assignment: dict[str, list[Standing]], title: str | None, named: bool
    ) -> dict[str, int]:
        path, names = self.sheet.path, list(by_assignment)
        if self.lms == "moodle" and not named:  # a worksheet's participant ids tell which it is
            names = [
                a for a in names if any(s.submission and self._row(s) for s in by_assignment[a])
            ]
        if (title or self.lms == "moodle") and len(names) != 1:
            raise Refusal(f"Name the one assignment whose scores go into {path}.")
        if self.lms == "moodle":
            return {names[0]: self.sheet.column(*MOODLE_GRADE) or 0}
        form = CANVAS_TITLE if self.lms == "canvas" else BLACKBOARD_TITLE
        titles = {
            column: simplified(found[1])
            for column, heading in enumerate(self.sheet.header)
            if (found := form.fullmatch(heading))
        }
        columns = {}
        for name in names:
            wanted = simplified(title or name)
            exact = [
                c
                for c, heading in enumerate(self.sheet.headings)
                if wanted in (heading, titles.get(c))
            ]
            fitting = exact or [column for column in titles if wanted in titles[column]]
            if len(fitting) == 1:
                columns[name] = fitting[0]
            elif fitting or named:
                offered = "; ".join(self.sheet.header[column] for column in fitting or titles)
                raise Refusal(f"Choose the column of {name} with --column; {path} has: {offered}.")
        if not columns:
            raise Refusal(f"No column of {path} is titled after an assignment; use --column.")
        return columns

    def _fill_column(
        self, column: int, standings: Sequence[Standing], missing_as_zero: bool, filled: Filled
    ) -> None:
        assignment, out_of = standings[0].assignment, standings[0].max_score
        maximum = self._maximum(column) or out_of
        if maximum != out_of:
            filled.notes.append(
                f"{assignment}: scaled from {out_of:g} to the LMS's {maximum:g} points."
            )
        owners: dict[int, Standing] = {}
        for standing in standings:
            who, row = f"{assignment}, {standing.student.id}", self._row(standing)
            if standing.status == "missing":
                continue
            if row is None:
                filled.notes.append(f"{who}: NOT UPLOADED, the file has no row for this student.")
            elif (other := owners.setdefault(id(row), standing)) is not standing:
                raise Refusal(f"{who} and {other.student.id} both match one row of the file.")
        for row in self.rows:
            if not cell(row, self.id_column):
                continue
            owner = owners.get(id(row))
            status = owner.status if owner else "missing"
            if cell(row, column).upper() == "EX":
                filled.notes.append(f"{assignment}, {cell(row, self.id_column)}: left as excused.")
            elif status == "graded" or (status == "missing" and missing_as_zero):
                score = (owner.score or 0) if owner else 0
                text = f"{round(score * maximum / out_of, 2):g}"
                row.extend([""] * (column + 1 - len(row)))
                row[column] = text.replace(".", ",") if self.decimal_comma else text
                filled.scores += 1
            else:
                filled.notes.append(
                    f"{assignment}, {cell(row, self.id_column)}: left as it was ({status})."
                )
        if missing_as_zero and any("NOT UPLOADED" in note for note in filled.notes):
            stray = next(note for note in filled.notes if "NOT UPLOADED" in note)
            raise Refusal(
                f"No zeros were written, since a row may belong to unmatched work. {stray}"
            )

    def _maximum(self, column: int) -> float | None:
        if self.lms == "blackboard":
            found = BLACKBOARD_TITLE.fullmatch(self.sheet.header[column])
            return number_in(found[2]) if found else None
        if self.lms == "moodle":
            rows, column_of_maximum = self.rows, self.sheet.column(*MOODLE_MAXIMUM)
        else:
            rows = [
                row
                for row in self.rows
                if simplified(row[0]) in ("pointspossible", "pontospossiveis")
            ]
            column_of_maximum = column
        text = cell(rows[0], column_of_maximum) if rows else ""
        if text and number_in(text) is None:
            raise Refusal(
                f"{self.sheet.path} gives the maximum grade as {text!r}, not as a number."
            )
        return number_in(text)

    def _row(self, standing: Standing) -> list[str] | None:
        student, origin = standing.student, standing.origin
        if origin and origin.lms == self.lms:
            keys = [(self.by_lms_id, origin.lms_id)]
        else:
            by_lms_id = (self.by_lms_id, student.lms_id or student.id)
            keys = [(self.by_other_id, student.id), (self.by_other_id, student.email)]
            keys.insert(0 if student.lms_id and self.lms != "moodle" else 2, by_lms_id)
        for index, key in keys:
            rows = index.get(key.casefold(), [])
            if len(rows) > 1:
                raise Refusal(f"{self.sheet.path} has two rows for {key!r}; keep one.")
            if rows:
                return rows[0]
        return None

    def _index(self, columns: list[int | None]) -> dict[str, list[list[str]]]:
        index: dict[str, list[list[str]]] = {}
        for row in self.rows:
            keys = {cell(row, column).casefold() for column in columns}
            if self.lms == "moodle" and columns == [
                self.id_column
            ]:  # "Participant 7", in any language
                keys = {re.sub(r"^\D+", "", key) for key in keys}
            for key in keys - {""}:
                index.setdefault(key, []).append(row)
        return index

    def _defuse_names(self, filled: Filled) -> None:
        """An LMS matches rows by id, so this changes nothing in the upload."""
        for column, heading in enumerate(self.sheet.headings):
            for row in self.rows if heading in (*FULL_NAME, *FIRST_NAME, *LAST_NAME) else []:
                if column < len(row) and as_text(row[column]) != row[column]:
                    filled.notes.append(
                        f"The name {row[column]!r} would run as a formula; it got a '."
                    )
                    row[column] = as_text(row[column])
