"""The transcript as a notebook for nbgrader's formgrader, with the verdicts in place."""

from autograders.engine.assignment import AssignmentSpec, SpecCell
from autograders.engine.result import REVIEW, Result, Verdict

from .markup import with_code_spans
from .transcript import ShownCell, ShownOutput, Transcript, given_text
from .writing import Json, cell_json, nbgrader_marks, notebook_file

MARKS = {"passed": "✓", "failed": "✗", "blocked": "✗", "undecided": "?", "error": "?"}


def autograded_notebook(transcript: Transcript, spec: AssignmentSpec, result: Result) -> bytes:
    def verdicts_of(step: str | None) -> list[Json]:
        return [_verdict_cell(verdict) for verdict in result.verdicts if verdict.step == step]

    origins = {cell.id: cell for cell in spec.cells}
    cells = [_review_cell(result)]
    for position, shown in enumerate(transcript.cells):
        origin = origins.get(shown.id)
        if origin and origin.is_students:
            points = origin.points if origin.role == "written" else None
            marks = nbgrader_marks(origin.id, solution=True, points=points)
            cells.append(_notebook_cell(position, shown, marks))
            cells += verdicts_of(origin.id)
            cells += [_rubric_cell(rubric) for rubric in spec.rubrics_of(origin)]
        elif not (origin and origin.role == "rules"):
            cells.append(_notebook_cell(position, shown, {}))
    return notebook_file(cells + verdicts_of(None), indent=None)


def _notebook_cell(position: int, shown: ShownCell, metadata: Json) -> Json:
    cell_id = f"cell-{position}"
    if shown.code is None:
        return _html_cell(cell_id, shown.html, metadata)
    ran = {"execution_count": shown.count, "outputs": [_output(o) for o in shown.outputs]}
    return cell_json(cell_id, "code", shown.code, metadata) | ran


def _html_cell(cell_id: str, html: str, metadata: Json) -> Json:
    """On one line, Markdown renderers pass HTML through."""
    return cell_json(cell_id, "markdown", _without_mathjax(html).replace("\n", "&#10;"), metadata)


def _without_mathjax(html: str) -> str:
    return f'<div class="tex2jax_ignore">{html}</div>'


def _rubric_cell(rubric: SpecCell) -> Json:
    return _html_cell(rubric.id[:64], f"<blockquote>{given_text(rubric.source)}</blockquote>", {})


def _review_cell(result: Result) -> Json:
    closing = (
        "Look into this, best in regkit mark. "
        "Full credit, here, also closes the review, and adds no points."
    )
    sections = {closing: result.reasons_to_review, "Notes": result.notes}
    html = ""
    for heading, items in sections.items():
        if listed := "".join(f"<li>{with_code_spans(item)}</li>" for item in items):
            html += f"<p><b>{heading}</b></p><ul>{listed}</ul>"
    metadata = nbgrader_marks(REVIEW, solution=False, points=0)
    return _html_cell(REVIEW, html or "<p>Nothing to review.</p>", metadata)


def _verdict_cell(verdict: Verdict) -> Json:
    html = f"<p><b>{MARKS[verdict.status]}</b> {with_code_spans(verdict.title)}</p>"
    html += f"<p>{with_code_spans(verdict.message)}</p>" if verdict.message else ""
    metadata = nbgrader_marks(verdict.name, solution=False, points=verdict.points)
    return _html_cell(verdict.name[:64], html, metadata)


def _output(output: ShownOutput) -> Json:
    if output.kind in ("stdout", "stderr"):
        return {"output_type": "stream", "name": output.kind, "text": output.content}
    if output.kind == "error":
        name, _colon, value = output.content.partition(": ")
        return {
            "output_type": "error",
            "ename": name,
            "evalue": value,
            "traceback": [output.content],
        }
    if output.kind == "html":
        data = {"text/html": _without_mathjax(output.content)}
    else:
        data = {"text/plain" if output.kind == "value" else output.kind: output.content}
    return {"output_type": "display_data", "data": data, "metadata": {}}
