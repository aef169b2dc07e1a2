"""`regkit feedback`: one self-contained page per submission."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers.python import PythonLexer

from autograders.engine.notebook.autograded import STAFF_ONLY
from autograders.engine.notebook.markup import inert
from autograders.engine.result import REVIEW, Result
from autograders.staff.course.folder import Course
from autograders.staff.files import digest, write_whole
from autograders.staff.gradebook.standings import Mark, Standing
from autograders.staff.gradebook.submissions import SECRET, TIMESTAMP
from autograders.staff.refusal import Refusal
from autograders.staff.terminal import tracked
from autograders.staff.times import shown_time
from course_lib.language import _

from .rendering import render

LEXER, FORMATTER = PythonLexer(), HtmlFormatter(nowrap=True)
CODE_STYLE = Markup("\n".join(FORMATTER.get_token_style_defs(".code")))


@dataclass(frozen=True)
class Line:
    """One criterion or written answer, as the student sees it."""

    title: str
    points: float
    score: float | None  # None while a TA has yet to mark it
    message: str
    comment: str


def write(course: Course, standings: Iterable[Standing]) -> int:
    """Returns the number of pages written."""
    written = 0
    for standing in tracked(standings, "Writing feedback"):
        path = course.feedback_page(standing.student.id, standing.assignment)
        if standing.result is None:
            path.unlink(missing_ok=True)  # it would be about a file that has been replaced
            continue
        write_whole(path, page(course, standing, standing.result))
        # `nbgrader release_feedback` needs both files, also for work that came through an LMS.
        for name, absent in ((TIMESTAMP, ""), (SECRET, digest(standing.notebook_id))):
            own = standing.submission.small_file(name) if standing.submission else b""
            write_whole(path.with_name(name), own or absent.encode())
        written += 1
    return written


def page(course: Course, standing: Standing, result: Result) -> bytes:
    path = course.autograded_notebook(standing.student.id, standing.assignment)
    if not path.exists():
        raise Refusal(f"{path} is missing; run `regkit grade` to make it again.")
    cells = [] if result.failure else json.loads(path.read_bytes())["cells"]
    lines = _lines(standing, result)
    time = standing.submission and standing.submission.time
    written = {answer.name for answer in result.written}
    return render(
        "feedback.html",
        language=course.locale.replace("_", "-"),
        code_style=CODE_STYLE,
        standing=standing,
        result=result,
        lines=lines,
        pending=sum(line.points for line in lines if line.score is None),
        extra=standing.marks[REVIEW].score,
        other_comments=[text for name, text in standing.comments.items() if name not in written],
        handed_in=time and shown_time(time, course.zone),
        due=standing.due and shown_time(standing.due, course.zone),
        cells=[_cell(c) for c in cells if STAFF_ONLY not in c["metadata"].get("tags", [])],
    )


def _lines(standing: Standing, result: Result) -> list[Line]:
    def line(name: str, title: str, points: float, message: str) -> Line:
        mark = standing.marks.get(name, Mark(0, by_hand=False, pending=True))
        if mark.by_hand and not mark.pending:
            message = " ".join([_("Marked by a TA."), *[message] * (mark.score < points)])
        score = None if mark.pending else mark.score
        return Line(title, points, score, message, standing.comments.get(name, ""))

    lines = []
    for verdict in result.verdicts:
        blocked = verdict.status == "blocked" and not result.failure
        message = _("This depends on the same problem as above.") if blocked else verdict.message
        lines.append(line(verdict.name, verdict.title, verdict.points, message))
    for answer in result.written:
        message = "" if answer.text else _("No answer was found in the Markdown cell kept for it.")
        lines.append(line(answer.name, answer.title, answer.points, message))
    return lines


def _cell(cell: dict[str, Any]) -> dict[str, Any]:
    source = "".join(cell["source"])
    is_answer = cell["metadata"].get("nbgrader", {}).get("solution", False)
    if cell["cell_type"] != "code":
        return {"is_answer": is_answer, "prose": _safe(source)}
    outputs = [_output(output) for output in cell["outputs"]]
    count = cell["execution_count"]
    return {"is_answer": is_answer, "code": _coloured(source), "count": count, "outputs": outputs}


def _output(output: dict[str, Any]) -> dict[str, Any]:
    data = {kind: "".join(value) for kind, value in output.get("data", {}).items()}
    for kind in ("image/png", "image/jpeg"):
        if kind in data:
            return {"image": f"data:{kind};base64,{data[kind]}"}
    if "text/html" in data:
        return {"html": _safe(data["text/html"])}
    text = data.get("text/plain") or "".join(output.get("text") or output.get("traceback") or "")
    return {"text": text, "alarming": "traceback" in output or output.get("name") == "stderr"}


@lru_cache(maxsize=128)
def _safe(html: str) -> Markup:
    """Cleaned once already, but the file has been on disk since."""
    return Markup(inert(html))


@lru_cache(maxsize=128)
def _coloured(code: str) -> Markup:
    return Markup(highlight(code, LEXER, FORMATTER).rstrip())
