"""Merging a source notebook, cell by cell."""

import json
from typing import Any

from .three_way import Merged, merge_parts

# What running or saving a notebook leaves in a cell's metadata is no edit.
NBGRADER_MARKS = ("grade_id", "grade", "solution", "task", "points")


def merge_notebook(original: bytes, yours: bytes, new: bytes) -> tuple[bytes, Merged[Any]]:
    cells = [cells_by_id(data) for data in (original, yours, new)]
    merged = merge_parts(*map(_parts, cells))
    original_cells, your_cells, new_cells = cells
    result = []
    for cell_id in dict.fromkeys(key.partition("'")[2].rpartition("'")[0] for key in merged.parts):
        text, marks = _keys(cell_id)
        if cell_id not in your_cells and text in merged.edited:
            continue  # removed by the instructor
        kept = your_cells.get(cell_id) or new_cells[cell_id]
        cell = dict(kept if text in merged.edited else new_cells.get(cell_id, kept))
        cell["metadata"] = (kept if marks in merged.edited else new_cells.get(cell_id, kept))[
            "metadata"
        ]
        result.append(cell)
    for cell_id in your_cells.keys() ^ original_cells.keys():  # added or removed as a whole
        marks = _keys(cell_id)[1]
        for keys in (merged.edited, merged.clashes, merged.removed):
            keys[:] = [key for key in keys if key != marks]
    notebook = json.loads(yours) | {"cells": result}
    return dumped(notebook), merged


def cells_by_id(notebook: bytes) -> dict[str, Any]:
    cells = {}
    for number, cell in enumerate(json.loads(notebook)["cells"]):
        cell_id = cell["metadata"].get("nbgrader", {}).get("grade_id") or cell.get("id")
        cells[cell_id if cell_id and cell_id not in cells else f"number {number + 1}"] = cell
    return cells


def dumped(notebook: Any) -> bytes:
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode() + b"\n"


def _keys(cell_id: str) -> tuple[str, str]:
    return f"cell '{cell_id}'", f"the points or title of cell '{cell_id}'"


def _parts(cells: dict[str, Any]) -> dict[str, Any]:
    parts = {}
    for cell_id, cell in cells.items():
        text, marks = _keys(cell_id)
        nbgrader = cell["metadata"].get("nbgrader", {})
        parts[text] = [cell["cell_type"], "".join(cell["source"]).strip()]
        parts[marks] = [
            cell["metadata"].get("title"),
            *(nbgrader.get(k) or None for k in NBGRADER_MARKS),
        ]
    return parts
