"""Students' work as HTML for the marking page. All of it is escaped, or was made inert."""

import re
from html import escape
from typing import Any

from autograders.engine.notebook.markup import from_markdown
from autograders.engine.notebook.transcript import ShownCell, ShownOutput
from autograders.staff.course.folder import Course
from autograders.staff.gradebook.standings import Standing
from autograders.staff.gradebook.transcripts import read_transcript
from autograders.staff.refusal import Refusal

LONGEST_DRAWN = 2000  # characters; only the grader's capped process can safely draw more
PICTURE = re.compile(r'<img(?: [a-z]+="[^"]*")*>')


def has_pictures(text: str) -> bool:
    return "![" in text or "<img" in text


def without_picture_data(text: str) -> str:
    return re.sub(r"data:image/[\w+]+;base64,[\w+/=]*", "a picture", text)


def drawn_answer(course: Course, standing: Standing, text: str) -> str:
    if len(text) <= LONGEST_DRAWN and not has_pictures(text):
        return from_markdown(text)
    html = f'<p class="as-typed">{escape(without_picture_data(text))}</p>'
    if has_pictures(text):
        for cell in cells_of(course, standing):
            if cell.is_students and cell.code is None:
                html += "".join(PICTURE.findall(cell.html))
    return html


def cells_of(course: Course, standing: Standing) -> list[ShownCell]:
    if not standing.result or standing.result.failure:
        return []
    try:
        return read_transcript(course.transcript(standing.filed_under, standing.assignment)).cells
    except Refusal as refusal:  # which need not stop anyone from marking
        return [ShownCell(id="", is_students=False, html=escape(str(refusal)))]


def drawn_cell(cell: ShownCell) -> dict[str, Any]:
    return {
        "id": cell.id,
        "is_students": cell.is_students,
        "is_code": cell.code is not None,
        "html": cell.html,
        "ours": "".join(map(_drawn_output, cell.outputs)),
        "theirs": cell.saved_output,
    }


def _drawn_output(output: ShownOutput) -> str:
    if output.kind.startswith("image/"):
        return f'<img alt="Figure" src="data:{output.kind};base64,{escape(output.content)}">'
    if output.kind == "html":
        return output.content
    return f'<pre class="{output.kind}">{escape(output.content)}</pre>'
