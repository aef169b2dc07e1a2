"""The cells of an instructor's notebook: the role of each, and what students get of it."""

import ast
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat
from nbgrader.preprocessors import ClearSolutions

from autograders.engine.assignment import Kind, Role, SpecCell
from autograders.staff.refusal import Refusal
from course_lib.language import _

VALUE = re.compile(r"\{\{ +([A-Za-z_]\w*) +\}\}")  # the spaces tell it from LaTeX's braces


def _marker(name: str) -> re.Pattern[str]:
    """nbgrader's spelling anywhere in a line, or any other on a line of its own."""
    loosely = rf"(?i:^\W*(BEGIN|END)[ _-]+{name.replace(' ', '[ _-]*')}S?\W*?$)"
    return re.compile(rf"(^.*(BEGIN|END) {name}.*|{loosely})\n?", re.MULTILINE)


RUBRIC, SOLUTION, HIDDEN_TESTS = map(_marker, ("MARK SCHEME", "SOLUTION", "HIDDEN TEST"))


class SourceNotebook:
    """Read in the language that is in force, with the task module's `values` filled in."""

    def __init__(self, path: Path, values: Mapping[str, Any]) -> None:
        self.values = values
        self.cells: list[SpecCell] = []
        self.solutions: dict[str, str] = {}
        self.texts: dict[str, str] = {}
        self.hidden_tests: list[str] = []
        try:
            notebook = nbformat.v4.to_notebook(nbformat.reader.parse_json(path.read_bytes()))
            for number, cell in enumerate(cell for cell in notebook.cells if cell.source.strip()):
                marks = cell.metadata.get("nbgrader", {})
                self._read(cell, marks.get("grade_id") or cell.get("id") or f"cell-{number}")
        except (ValueError, RuntimeError, AttributeError, KeyError, TypeError) as error:
            raise Refusal(f"{path} cannot be used: {error}") from None

    def _read(self, cell: Any, cell_id: str) -> None:
        marks = cell.metadata.get("nbgrader", {})
        points = float(marks.get("points", 0)) if marks.get("grade") else 0
        kind: Kind = "code" if cell.cell_type == "code" else "markdown"
        text, hidden = _split(self._worded(cell, cell_id), HIDDEN_TESTS, cell_id)
        text, rubric = _split(text, RUBRIC, cell_id)
        if hidden:
            self.hidden_tests.append(cell_id)

        if marks.get("solution"):
            self.solutions[cell_id] = SOLUTION.sub("", text).strip()
            if marks.get("grade"):
                title = self._translated(cell.metadata.get("title", ""), cell_id)
                title = title or _("Written answer")
                self.cells.append(
                    SpecCell(cell_id, kind, "written", _stub(cell, text), points, title)
                )
            else:
                self.cells.append(SpecCell(cell_id, kind, "answer", _stub(cell, text)))
        elif SOLUTION.search(text):
            raise ValueError(
                f"cell {cell_id!r} has a solution but is not marked as an answer cell."
            )
        elif points or marks.get("task"):
            raise ValueError(f"cell {cell_id!r} has points, which belong in the pytest module.")
        elif text.strip():
            role: Role = "check" if marks.get("grade") else "given"
            self.cells.append(SpecCell(cell_id, kind, role, text))
        if rubric:
            has_cell_to_itself = not text.strip() and not marks.get("solution")
            rubric_id = cell_id if has_cell_to_itself else f"{cell_id}-scheme"
            self.cells.append(SpecCell(rubric_id, "markdown", "rubric", rubric))

    def _worded(self, cell: Any, cell_id: str) -> str:
        if cell.cell_type != "markdown":
            return cell.source
        text = with_values(self._translated(cell.source, cell_id), self.values)
        for name, bundle in cell.get("attachments", {}).items():
            kind, data = next(iter(bundle.items()))
            text = text.replace(f"attachment:{name}", f"data:{kind};base64,{''.join(data.split())}")
        return text

    def _translated(self, text: str, cell_id: str) -> str:
        if text:
            self.texts[text] = f"cell {cell_id!r}"
        return _(text)


def with_values(text: str, values: Mapping[str, Any]) -> str:
    """Each `{{ NAME }}` replaced by that value of the task module."""

    def written(found: re.Match[str]) -> str:
        if found[1] not in values:
            raise ValueError(f"its text has {found[0]}, but its task module has no {found[1]}.")
        value = values[found[1]]
        if isinstance(value, list | tuple):
            return "{" + ", ".join(map(_number, value)) + "}"
        return _number(value)

    return VALUE.sub(written, text)


def _number(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def _split(text: str, marker: re.Pattern[str], cell_id: str) -> tuple[str, str]:
    """What lies outside the marked regions, and what lies inside."""
    if not marker.search(text):
        return text, ""
    outside: list[str] = []
    inside: list[str] = []
    is_inside = False
    for line in text.splitlines():
        if not marker.search(line):
            (inside if is_inside else outside).append(line)
        elif ("BEGIN" in line.upper()) == is_inside:
            raise ValueError(f"in cell {cell_id!r}, the line {line.strip()!r} has no partner.")
        else:
            is_inside = not is_inside
    return "\n".join(outside).strip("\n"), "\n".join(inside).strip()  # with no END, all the rest


def _stub(cell: Any, text: str) -> str:
    """A comment in place of each solution, with a `pass` if it is all that a block has."""
    stub = _cleared(cell, text, _("# YOUR CODE HERE"))
    if cell.cell_type == "code" and _lacks_a_block(stub):
        stub = _cleared(cell, text, _("# YOUR CODE HERE") + "\npass")
    if SOLUTION.search(stub):
        raise ValueError("a solution is marked other than with BEGIN SOLUTION and END SOLUTION.")
    return stub


def _cleared(cell: Any, text: str, code_stub: str) -> str:
    clear = ClearSolutions(code_stub={"python": code_stub}, text_stub=_("YOUR ANSWER HERE"))
    blank = nbformat.from_dict({**cell, "source": text})
    return clear.preprocess_cell(blank, {"language": "python"}, 0)[0].source


def _lacks_a_block(code: str) -> bool:
    try:
        ast.parse(code)
    except SyntaxError as error:
        return isinstance(error, IndentationError)
    return False
