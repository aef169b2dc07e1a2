"""Notebook files, as nbgrader wants them."""

import json
from typing import Any

KERNELSPEC = {"name": "python3", "display_name": "Python 3", "language": "python"}
Json = dict[str, Any]


def notebook_file(cells: list[Json], indent: int | None = 1) -> bytes:
    """With no `indent` it is harder to read, and several times faster to write."""
    metadata = {"kernelspec": KERNELSPEC, "language_info": {"name": "python"}}
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook, indent=indent, ensure_ascii=False).encode(errors="replace") + b"\n"


def cell_json(cell_id: str, kind: str, source: str, metadata: Json) -> Json:
    code: Json = {"execution_count": None, "outputs": []} if kind == "code" else {}
    lines = source.splitlines(keepends=True)
    return {"cell_type": kind, "id": cell_id, "metadata": metadata, "source": lines, **code}


def nbgrader_marks(grade_id: str, solution: bool, points: float | None = None) -> Json:
    marks = {"grade_id": grade_id, "solution": solution, "locked": not solution, "task": False}
    graded = {"grade": False} if points is None else {"grade": True, "points": points}
    return {"nbgrader": {**marks, **graded, "schema_version": 3}}
