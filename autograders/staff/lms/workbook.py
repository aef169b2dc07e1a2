"""An .xlsx file, seen as rows of text like a CSV file's."""

import io
import re
import warnings
from datetime import datetime
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import openpyxl

from autograders.staff.refusal import Refusal

LARGEST_UNPACKED_MB, MOST_CELLS = 100, 5_000_000


def read_tabs(path: Path, data: bytes) -> list[list[list[str]]]:
    """The rows of each tab, with formulas as they were last worked out."""
    tabs = _load(path, data, data_only=True).worksheets
    if sum(tab.max_row * tab.max_column for tab in tabs) > MOST_CELLS:
        raise Refusal(f"{path} has over {MOST_CELLS} cells; remove its unused rows and columns.")
    return [[[_text(cell) for cell in row] for row in tab.iter_rows()] for tab in tabs]


def with_rows(path: Path, data: bytes, tab: int, rows: list[list[str]]) -> bytes:
    """The same workbook, but for the cells in which `rows` differs from it."""
    before, workbook = read_tabs(path, data)[tab], _load(path, data, data_only=False)
    for number, row in enumerate(rows):
        for column, text in enumerate(row):
            if [text] != (before[number][column : column + 1] or [""]):
                cell = workbook.worksheets[tab].cell(number + 1, column + 1)
                if re.fullmatch(r"\d+([.,]\d+)?", text):
                    cell.value = float(text.replace(",", "."))
                else:
                    cell.value = re.sub(r"[\x00-\x08\x0b-\x1f]", "", text)
                    cell.data_type = "s"  # and never a formula
    workbook.save(saved := io.BytesIO())
    return saved.getvalue()


def _load(path: Path, data: bytes, data_only: bool) -> Any:
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            size = sum(entry.file_size for entry in archive.infolist())
        if size > LARGEST_UNPACKED_MB * 1e6:
            raise ValueError(f"it unpacks to over {LARGEST_UNPACKED_MB} MB")
        with warnings.catch_warnings(action="ignore"):  # of styles that it does not know
            return openpyxl.load_workbook(io.BytesIO(data), data_only=data_only)
    except Exception as error:  # openpyxl has a different error for each kind of damage
        raise Refusal(f"{path} cannot be read as an .xlsx file ({error}).") from None


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}"
    if isinstance(value, int | float) and value == int(value) and abs(value) < 1e15:
        is_padded = re.fullmatch("0+", cell.number_format)  # as ids with leading zeros are
        return str(int(value)).zfill(len(cell.number_format) if is_padded else 0)
    return "" if value is None else str(value)
