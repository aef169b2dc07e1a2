"""The executed notebook as the formgrader shows it: verdicts in place, and nothing live in it."""

import base64
import json
import re
from typing import Any

from autograders.engine.assignment import AssignmentSpec
from autograders.engine.execution.messages import Display, Error, Stream
from autograders.engine.execution.runner import Record
from autograders.engine.result import REVIEW, Result, Verdict

from .markup import EMBEDDED_IMAGE, LONGEST_MARKUP, from_markdown, inert, with_code_spans
from .repair import Cell

STAFF_ONLY = "staff-only"  # the tag of cells that feedback leaves out
KERNELSPEC = {"name": "python3", "display_name": "Python 3", "language": "python"}
MARKS = {"passed": "✓", "failed": "✗", "blocked": "✗", "error": "?"}
Json = dict[str, Any]


def notebook_file(cells: list[Json]) -> bytes:
    metadata = {"kernelspec": KERNELSPEC, "language_info": {"name": "python"}}
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode(errors="replace") + b"\n"


def cell_json(cell_id: str, kind: str, source: str, metadata: Json) -> Json:
    code: Json = {"execution_count": None, "outputs": []} if kind == "code" else {}
    lines = source.splitlines(keepends=True)
    return {"cell_type": kind, "id": cell_id, "metadata": metadata, "source": lines, **code}


def nbgrader_marks(grade_id: str, solution: bool, points: float | None = None) -> Json:
    marks = {"grade_id": grade_id, "solution": solution, "locked": not solution, "task": False}
    graded = {"grade": False} if points is None else {"grade": True, "points": points}
    return {"nbgrader": {**marks, **graded, "schema_version": 3}}


def autograded(
    cells: list[Cell], record: Record | None, spec: AssignmentSpec, result: Result
) -> bytes:
    verdicts = {verdict.name: verdict for verdict in result.verdicts}

    def verdicts_of(step: str | None) -> list[Json]:
        return [_verdict_cell(verdicts[c.name]) for c in spec.criteria if c.step == step]

    shown = [_review_cell(result)]
    for position, cell in enumerate(cells):
        origin = cell.origin
        if origin and origin.role == "rules":
            continue
        metadata = {}
        if origin and origin.is_students:
            points = origin.points if origin.role == "written" else None
            metadata = nbgrader_marks(origin.id, solution=True, points=points)
        shown.append(_notebook_cell(position, cell, metadata, record))
        if origin and origin.is_students:
            shown += verdicts_of(origin.id)
            for following in spec.cells[spec.cells.index(origin) + 1 :]:
                if following.role != "rubric":
                    break
                html = f"<blockquote>{from_markdown(following.source)}</blockquote>"
                shown.append(_html_cell(following.id, html, {"tags": [STAFF_ONLY]}))
    return notebook_file(shown + verdicts_of(None))


def _notebook_cell(position: int, cell: Cell, metadata: Json, record: Record | None) -> Json:
    cell_id = f"cell-{position}"
    if cell.kind != "code":
        return _html_cell(cell_id, from_markdown(cell.source, cell.images), metadata)
    shown = cell_json(cell_id, "code", cell.source[:LONGEST_MARKUP], metadata)
    if record and position in record.outputs:
        shown["execution_count"] = count = list(record.outputs).index(position) + 1
        shown["outputs"] = [_output(output, count) for output in record.outputs[position].kept]
        if position in record.stops:
            stop = Stream(type="stream", name="stderr", text=record.stops[position])
            shown["outputs"].append(_output(stop, count))
    return shown


def _html_cell(cell_id: str, html: str, metadata: Json) -> Json:
    """On one line, Markdown renderers pass HTML through; the class keeps MathJax out of it."""
    line = f'<div class="tex2jax_ignore">{html}</div>'.replace("\n", "&#10;")
    return cell_json(cell_id, "markdown", line, metadata)


def _review_cell(result: Result) -> Json:
    closing = "Look into this. Full credit, here, then closes the review and adds no points."
    sections = {closing: result.reasons_to_review, "Notes": result.notes}
    html = ""
    for heading, items in sections.items():
        if listed := "".join(f"<li>{with_code_spans(item)}</li>" for item in items):
            html += f"<p><b>{heading}</b></p><ul>{listed}</ul>"
    metadata = nbgrader_marks(REVIEW, solution=False, points=0) | {"tags": [STAFF_ONLY]}
    return _html_cell(REVIEW, html or "<p>Nothing to review.</p>", metadata)


def _verdict_cell(verdict: Verdict) -> Json:
    html = f"<p><b>{MARKS[verdict.status]}</b> {with_code_spans(verdict.title)}</p>"
    html += f"<p>{with_code_spans(verdict.message)}</p>" if verdict.message else ""
    metadata = nbgrader_marks(verdict.name, solution=False, points=verdict.points)
    return _html_cell(verdict.name[:64], html, metadata | {"tags": [STAFF_ONLY]})


def _output(output: Stream | Display | Error, count: int) -> Json:
    if isinstance(output, Stream):
        return {"output_type": "stream", "name": output.name, "text": _on_screen(output.text)}
    if isinstance(output, Error):
        line = _on_screen(f"{output.ename}: {output.evalue}")
        return {"output_type": "error", **output.model_dump(exclude={"type"}), "traceback": [line]}
    data = dict(filter(None, (_inert_data(*item) for item in output.data.items())))
    counted = {"execution_count": count} if output.type == "execute_result" else {}
    return {"output_type": output.type, "data": data, "metadata": {}, **counted}


def _inert_data(kind: str, text: str) -> tuple[str, str] | None:
    if kind == "text/plain":
        return kind, _on_screen(text)
    if kind in ("image/png", "image/jpeg"):
        text = "".join(text.split())
        return (kind, text) if EMBEDDED_IMAGE.fullmatch(f"data:{kind};base64,{text}") else None
    if kind == "image/svg+xml":  # as an <img>, an SVG runs no script
        html = f'<img src="data:{kind};base64,{base64.b64encode(text.encode()).decode()}">'
    elif len(text) > LONGEST_MARKUP:
        return None
    else:
        html = inert(text) if kind == "text/html" else from_markdown(text)
    return "text/html", f'<div class="tex2jax_ignore">{html}</div>'


def _on_screen(text: str) -> str:
    """What a terminal would leave: no colour codes, and a progress bar's last state only."""
    lines = re.sub(r"\x1b\[[0-9;]*[A-Za-z]|\x1b", "", text).split("\n")
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)
