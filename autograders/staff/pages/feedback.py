"""`regkit feedback`: one self-contained page per submission."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from babel.numbers import format_decimal
from markupsafe import Markup
from pygments.formatters import HtmlFormatter

from autograders.engine.result import REVIEW, Result
from autograders.staff.course.folder import Course
from autograders.staff.course.permissions import group_access, set_permissions
from autograders.staff.files import digest, write_whole
from autograders.staff.gradebook.standings import Mark, Standing
from autograders.staff.gradebook.submissions import SECRET, TIMESTAMP
from autograders.staff.gradebook.transcripts import read_transcript
from autograders.staff.terminal import tracked
from autograders.staff.times import shown_time
from course_lib.language import _, in_language

from .rendering import render

MOST_COPIES = 5
UNMARKED = Mark(0, by_hand=False, pending=True)
CODE_STYLE = Markup("\n".join(HtmlFormatter().get_token_style_defs(".code")))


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
        for earlier in path.parent.glob("*.html"):  # it may be about a file that has been replaced
            earlier.unlink()
        if standing.result:
            with in_language(course.translations), group_access(course):
                _write_for_the_exchange(path, page(course, standing, standing.result), standing)
            set_permissions(course, path.parent, "GenerateFeedback", open_folders=False)
            written += 1
    return written


def _write_for_the_exchange(path: Path, html: bytes, standing: Standing) -> None:
    """`nbgrader release_feedback` needs two more files, also for work that came through an LMS."""
    write_whole(path, html)
    submission = standing.submission
    for name, absent in ((TIMESTAMP, ""), (SECRET, digest(standing.notebook_id))):
        own = submission.small_file(name) if submission else b""
        write_whole(path.with_name(name), own or absent.encode())
    if submission and submission.small_file(SECRET):  # students fetch by their own file's name
        for notebook in sorted(submission.folder.glob("*.ipynb"))[:MOST_COPIES]:
            if notebook.stem != path.stem:
                write_whole(path.with_name(f"{notebook.stem}.html"), html)


def page(course: Course, standing: Standing, result: Result) -> bytes:
    path = course.transcript(standing.filed_under, standing.assignment)
    cells = [] if result.failure else read_transcript(path).cells
    cells = [cell for cell in cells if not cell.id.startswith("rules-")]
    lines = [] if standing.decision else lines_of(standing, result)
    time, due = standing.handed_in, standing.due
    written = {answer.name for answer in result.written}
    on_steps = {name: text for name, text in standing.comments.items() if name not in written}
    shown = {cell.id for cell in cells}

    def number(value: float) -> str:
        return format_decimal(round(value, 2), locale=course.locale, group_separator=False)

    return render(
        "feedback.html",
        language=course.locale.replace("_", "-"),
        code_style=CODE_STYLE,
        standing=standing,
        result=result,
        lines=lines,
        pending=sum(line.points for line in lines if line.score is None),
        extra=standing.marks[REVIEW].score,
        ruling=standing.decision.reason if standing.decision else standing.marks[REVIEW].reason,
        number=number,
        on_steps=on_steps,
        other_comments=[text for name, text in on_steps.items() if name not in shown],
        days_late=time and due and math.ceil((time.replace(microsecond=0) - due) / timedelta(1)),
        before_penalty=sum(mark.score for mark in standing.marks.values()),
        handed_in=time and shown_time(time, course.zone),
        due=standing.due and shown_time(standing.due, course.zone),
        cells=cells,
        answers=[cell.id for cell in course.spec(standing.assignment).cells if cell.is_students],
    )


def lines_of(standing: Standing, result: Result) -> list[Line]:
    def line(name: str, title: str, points: float, message: str) -> Line:
        mark = standing.marks.get(name, UNMARKED)
        if mark.by_hand and not mark.pending:
            is_explained = mark.score >= points or result.failure or name in left_to_a_ta
            message = _("Marked by a TA.") + ("" if is_explained else f" {message}")
        score = None if mark.pending else mark.score
        return Line(title, points, score, message, standing.comments.get(name, mark.reason))

    left_to_a_ta = {verdict.name for verdict in result.verdicts if verdict.status == "undecided"}
    lines, verdicts = [], {verdict.name: verdict for verdict in result.verdicts}
    for verdict in result.verdicts:
        message, cause = verdict.message, verdicts.get(verdict.blocked_by)
        if result.failure:  # which the page says once
            message = ""
        elif cause and standing.marks.get(cause.name, UNMARKED).score < cause.points:
            message = _("Blocked by the problem under “{title}”.", title=cause.title)
        lines.append(line(verdict.name, verdict.title, verdict.points, message))
    for answer in result.written:
        message = _("No answer was found in the Markdown cell kept for it.")
        if answer.text or result.failure:
            message = ""
        lines.append(line(answer.name, answer.title, answer.points, message))
    return lines
