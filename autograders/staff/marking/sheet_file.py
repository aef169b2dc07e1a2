"""The marking sheet as a file: .xlsx or CSV."""

import io
from pathlib import Path

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Alignment, Font

from autograders.staff.lms.spreadsheet import BOM, Sheet, as_text, cell, simplified, to_csv
from autograders.staff.lms.workbook import read_tabs
from autograders.staff.refusal import Refusal

# Each with its width. `key` tells which answer a row is, and how it stood when it was written.
COLUMNS = {
    "student_id": 12, "question": 14, "answer": 60, "results": 42, "rubric": 60, "max_score": 10,
    "items": 9, "score": 8, "comment": 40, "marked_by": 14, "key": 10,
}  # fmt: skip
NEEDED = ("student_id", "score", "comment", "key")
EXPECTED = "student_id, score, comment and key, as `regkit mark --sheet` writes them"
Row = dict[str, str]


def file_of(path: Path, rows: list[Row]) -> bytes:
    table = [list(COLUMNS), *([row.get(column, "") for column in COLUMNS] for row in rows)]
    table = [[ILLEGAL_CHARACTERS_RE.sub(" ", text) for text in row] for row in table]
    if path.suffix.lower() == ".csv":  # Excel needs the BOM to take it for UTF-8
        return (BOM + to_csv([map(as_text, row) for row in table])).encode(errors="replace")
    book = openpyxl.Workbook()
    sheet = book.active
    for number, row in enumerate(table, start=1):
        for place, (column, text) in enumerate(zip(COLUMNS, row, strict=True), start=1):
            box = sheet.cell(number, place, text or None)
            if text:
                box.data_type = "s"  # and never a formula
            box.number_format = "@"  # so that a typed 3.5 is not made a date
            box.alignment = Alignment(wrap_text=column != "key", vertical="top")
            box.font = Font(name="Consolas" if column == "results" else "Calibri", bold=number == 1)
            sheet.column_dimensions[box.column_letter].width = COLUMNS[column]
    sheet.freeze_panes = "A2"
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def rows_in(path: Path) -> list[tuple[int, Row]]:
    """With their numbers."""
    if path.suffix.lower() == ".xlsx":
        return _workbook_rows(path)
    sheet = Sheet(path, _is_header, EXPECTED)
    places = {column: sheet.column(simplified(column)) for column in COLUMNS}
    return [(number, _named(row, places)) for number, row in sheet.body()]


def _workbook_rows(path: Path) -> list[tuple[int, Row]]:
    rows, has_header = [], False
    for tab in read_tabs(path, path.read_bytes()):
        places: dict[str, int | None] = {}
        for number, row in enumerate(tab, start=1):
            headings = [simplified(text) for text in row]
            if _is_header(headings):
                has_header = True
                for column in COLUMNS:
                    title = simplified(column)
                    if headings.count(title) > 1:
                        raise Refusal(f"{path} has two columns called {column!r}; keep one.")
                    places[column] = headings.index(title) if title in headings else None
            elif places and any(text.strip() for text in row):
                rows.append((number, _named(row, places)))
    if not has_header:
        raise Refusal(f"{path} has no header row with {EXPECTED}.")
    return rows


def _is_header(headings: list[str]) -> bool:
    return all(simplified(column) in headings for column in NEEDED)


def _named(row: list[str], places: dict[str, int | None]) -> Row:
    return {column: cell(row, place) for column, place in places.items()}
