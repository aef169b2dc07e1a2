"""CSV and .xlsx files as people save them: any delimiter, a title above the header, empty rows."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from bs4 import UnicodeDammit

from autograders.staff.refusal import Refusal
from course_lib.forms.answers import simplified

XLSX, OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # how such files start
BOM = "\ufeff"  # Excel takes a CSV file for UTF-8 only if it starts so
LARGEST_MB = 20
DELIMITERS = ";,\t"


def as_text(cell: str) -> str:
    """With an apostrophe in front, if a spreadsheet would run it as a formula."""
    return f"'{cell}" if re.match(r"\s*[=+\-@].", cell, re.DOTALL) else cell


def number_in(text: str) -> float | None:
    found = re.fullmatch(r"\s*(\d+(?:[.,]\d*)?)\s*", text)
    return float(found[1].replace(",", ".")) if found else None


class Sheet:
    """Keeps every row, and can write them back in the form in which they came."""

    def __init__(self, path: Path, is_header: Callable[[list[str]], bool], expected: str) -> None:
        self.path = path
        if path.stat().st_size > LARGEST_MB * 1e6:
            raise Refusal(f"{path} is larger than {LARGEST_MB} MB, the limit for a spreadsheet.")
        self.data = path.read_bytes()
        if self.data.startswith(OLD_EXCEL):
            raise Refusal(f"{path} is in Excel's old binary format; save it as .xlsx or CSV.")
        self.is_workbook = self.data.startswith(XLSX)
        if self.is_workbook:
            from .workbook import read_tabs  # openpyxl is slow to import

            layouts = read_tabs(path, self.data)
        else:
            decoded = UnicodeDammit(self.data, user_encodings=["utf-8", "windows-1252"])
            self.text, self.encoding = decoded.unicode_markup or "", decoded.original_encoding
            self.bom = self.data.removesuffix(decoded.detector.markup)
            layouts = [self._rows(delimiter) for delimiter in DELIMITERS]
        # The right tab, or delimiter, is the one whose header has the most columns.
        readings = [
            (len(row), -position, -layout)
            for layout, rows in enumerate(layouts)
            for position, row in enumerate(rows[:20])
            if is_header([simplified(cell) for cell in row])
        ]
        if not readings:
            raise Refusal(f"{path} has no header row with {expected}.")
        _width, position, layout = max(readings)
        self.rows, self.header_at, self.tab = layouts[-layout], -position, -layout
        self.delimiter = "," if self.is_workbook else DELIMITERS[-layout]
        self.header = self.rows[self.header_at]
        self.headings = [simplified(cell) for cell in self.header]

    def column(self, *titles: str) -> int | None:
        """The column of the first of `titles` that the sheet has."""
        for title in titles:
            if self.headings.count(title) > 1:
                repeated = self.header[self.headings.index(title)]
                raise Refusal(f"{self.path} has two columns called {repeated!r}; keep one.")
            if title in self.headings:
                return self.headings.index(title)
        return None

    def body(self) -> Iterator[tuple[int, list[str]]]:
        """The rows under the header that hold anything, with their numbers."""
        for number, row in enumerate(self.rows[self.header_at + 1 :], self.header_at + 2):
            if any(cell.strip() for cell in row) and row != self.header:
                if any(cell.strip() for cell in row[len(self.header) :]):
                    raise Refusal(
                        f"{self.path}, row {number}, has more cells than the header; "
                        f"put quotes around any cell that holds {self.delimiter!r}."
                    )
                yield number, row

    def saved(self) -> bytes:
        if self.is_workbook:
            from .workbook import with_rows

            return with_rows(self.path, self.data, self.tab, self.rows)
        all_quoted = self.delimiter.join(f'"{cell}"' for cell in self.header) in self.text
        text = to_csv(
            self.rows,
            delimiter=self.delimiter,
            lineterminator="\r\n" if "\r\n" in self.text else "\n",
            quoting=csv.QUOTE_ALL if all_quoted else csv.QUOTE_MINIMAL,
        )
        # Only feedback can hold what the encoding cannot, and an LMS reads that as HTML.
        return self.bom + text.encode(self.encoding or "utf-8", "xmlcharrefreplace")

    def _rows(self, delimiter: str) -> list[list[str]]:
        try:
            return list(csv.reader(io.StringIO(self.text, newline=""), delimiter=delimiter))
        except csv.Error as error:
            raise Refusal(f"{self.path} is not a CSV file: {error}.") from None


def cell(row: list[str], column: int | None) -> str:
    return row[column].strip() if column is not None and column < len(row) else ""


def to_csv(rows: Iterable[Iterable[object]], **dialect: object) -> str:
    csv.writer(buffer := io.StringIO(), **dialect).writerows(rows)  # type: ignore[arg-type]
    return buffer.getvalue()
