"""An instructor's notebook and its criteria, as a `AssignmentSpec` and as the notebooks made from it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
from nbgrader import utils
from nbgrader.preprocessors import ClearSolutions

from autograders.checks.criteria import Criterion
from autograders.engine.assignment import AssignmentSpec, Role, SpecCell
from autograders.engine.notebook.autograded import cell_json, nbgrader_marks, notebook_file
from autograders.staff.refusal import Refusal
from course_lib.language import _

RUBRIC_MARKER = re.compile(r"^.*(BEGIN|END) MARK SCHEME.*\n?", re.MULTILINE)
SOLUTION_MARKER = re.compile(r"^.*(BEGIN|END) SOLUTION.*\n?", re.MULTILINE)


@dataclass(frozen=True)
class Source:
    spec: AssignmentSpec
    solutions: dict[str, str]  # the worked answer of each cell that students fill in

    def notebook(self, answers: Mapping[str, str] | None = None) -> bytes:
        """The released notebook, or the one a student would hand in after giving `answers`."""
        cells = []
        for cell in self.spec.released:
            points = {"written": cell.points, "check": 0}.get(cell.role)
            metadata = nbgrader_marks(cell.id, cell.is_students, points)
            metadata |= {"deletable": False, "editable": cell.is_students}
            released = nbformat.from_dict(
                {"cell_type": cell.kind, "source": cell.source, "metadata": metadata}
            )
            metadata["nbgrader"]["cell_type"] = cell.kind
            metadata["nbgrader"]["checksum"] = utils.compute_checksum(released)
            text = (answers or {}).get(cell.id, cell.source)
            cells.append(cell_json(re.sub(r"[^\w-]", "-", cell.id)[:64], cell.kind, text, metadata))
        return notebook_file(cells)


def read_source(path: Path, criteria: list[Criterion]) -> Source:
    """Reads in the language that is in force."""
    try:
        notebook = nbformat.v4.to_notebook(nbformat.reader.parse_json(path.read_bytes()))
        originals = [cell for cell in notebook.cells if cell.source.strip()]
        cells = [_master_cell(cell, number) for number, cell in enumerate(originals)]
    except (ValueError, RuntimeError, AttributeError, KeyError) as error:
        raise Refusal(f"{path} cannot be used: {error}") from None
    solutions = {
        cell.id: SOLUTION_MARKER.sub("", _worded(original)).strip()
        for cell, original in zip(cells, originals, strict=True)
        if cell.is_students
    }
    names = [cell.id for cell in cells] + [criterion.name for criterion in criteria]
    if repeated := {name for name in names if names.count(name) > 1}:
        raise Refusal(f"{path} uses the id {repeated.pop()!r} twice; give each cell its own.")
    for criterion in criteria:
        if criterion.step is not None and criterion.step not in solutions:
            raise Refusal(
                f"{criterion.name} names the step {criterion.step!r}, but the answer cells of "
                f"{path.name} are {', '.join(solutions)}."
            )
    return Source(
        AssignmentSpec(path.stem, _with_rules(cells, criteria), tuple(criteria)), solutions
    )


def _worded(cell: Any) -> str:
    text = _(cell.source) if cell.cell_type == "markdown" else cell.source
    for name, bundle in cell.get("attachments", {}).items():
        kind, data = next(iter(bundle.items()))
        text = text.replace(f"attachment:{name}", f"data:{kind};base64,{''.join(data.split())}")
    return text


def _master_cell(cell: Any, number: int) -> SpecCell:
    marks = cell.metadata.get("nbgrader", {})
    cell_id = marks.get("grade_id") or cell.get("id") or f"cell-{number}"
    points, text = float(marks.get("points", 0)) if marks.get("grade") else 0, _worded(cell)
    role: Role = "given"
    if RUBRIC_MARKER.search(cell.source):
        role, text = "rubric", RUBRIC_MARKER.sub("", text).strip()
    elif marks.get("solution"):
        role = "written" if marks.get("grade") else "answer"
        clear = ClearSolutions(
            code_stub={"python": _("# YOUR CODE HERE")}, text_stub=_("YOUR ANSWER HERE")
        )
        blank = nbformat.from_dict({**cell, "source": text})
        text = clear.preprocess_cell(blank, {"language": "python"}, number)[0].source
    elif SOLUTION_MARKER.search(text):
        raise ValueError(f"cell {cell_id!r} has a solution but is not marked as an answer cell.")
    elif points or marks.get("task"):
        raise ValueError(f"cell {cell_id!r} has points, which belong in the pytest module.")
    elif marks.get("grade"):
        role = "check"
    title = _(cell.metadata["title"]) if "title" in cell.metadata else _("Written answer")
    kind: Any = "code" if cell.cell_type == "code" else "markdown"
    return SpecCell(cell_id, kind, role, text, points, title if role == "written" else "")


def _with_rules(cells: list[SpecCell], criteria: list[Criterion]) -> tuple[SpecCell, ...]:
    """Points and titles are written once, in the pytest module, and stated here from there."""

    def lines_for(step: str | None) -> list[str]:
        return [_rule(_(c.title), c.points) for c in criteria if c.step == step]

    result = []
    for cell in cells:
        lines = lines_for(cell.id)
        if cell.role == "written":
            lines.append(_rule(_("{title} (marked by a TA)", title=cell.title), cell.points))
        if lines:
            result.append(_rules_cell(cell.id, _("Graded in this step:"), lines))
        result.append(cell)
    total = sum(criterion.points for criterion in criteria) + sum(cell.points for cell in cells)
    heading = _("This assignment is worth {n:g} points. Each step lists its own.", n=total)
    if lines := lines_for(None):
        heading += " " + _("Over the whole notebook:")
    result.insert(1, _rules_cell("total", heading, lines))
    return tuple(result)


def _rule(title: str, points: float) -> str:
    return f"- **{_('1 point') if points == 1 else _('{n:g} points', n=points)}**: {title}"


def _rules_cell(step: str, heading: str, lines: list[str]) -> SpecCell:
    text = "\n".join(f"> {line}".rstrip() for line in [heading, "", *lines]).rstrip(">\n")
    return SpecCell(f"rules-{step}", "markdown", "rules", text)
