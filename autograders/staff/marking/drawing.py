"""Students' work as HTML for the marking page. All of it is escaped, or was made inert."""

from html import escape
from typing import Any

from autograders.engine.notebook.pictures import without_picture_data
from autograders.engine.notebook.transcript import ShownCell, ShownOutput, Transcript
from autograders.staff.course.folder import Course
from autograders.staff.gradebook.standings import Standing
from autograders.staff.gradebook.transcripts import read_transcript
from autograders.staff.refusal import Refusal


def has_pictures(text: str) -> bool:
    return "![" in text or "<img" in text


def transcript_of(course: Course, standing: Standing) -> Transcript:
    if not standing.result or standing.result.failure:
        return Transcript()
    try:
        return read_transcript(course.transcript(standing.filed_under, standing.assignment))
    except Refusal as refusal:  # which need not stop anyone from marking
        return Transcript(cells=[ShownCell(id="", is_students=False, html=escape(str(refusal)))])


def drawn_answer(transcript: Transcript, text: str) -> str:
    """Only the grader's capped process can safely draw what a student wrote."""
    if text in transcript.answers:
        return transcript.answers[text]
    return f'<p class="as-typed">{escape(without_picture_data(text))}</p>' if text else ""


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
