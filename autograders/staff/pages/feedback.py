"""`regkit feedback`: one self-contained page per submission."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache, partial
from pathlib import Path

from babel.numbers import format_decimal

from autograders.engine.assignment import AssignmentSpec
from autograders.engine.result import REVIEW, Result
from autograders.staff.course.folder import Course
from autograders.staff.course.permissions import group_access, set_permissions
from autograders.staff.files import digest, write_whole
from autograders.staff.gradebook.deadlines import DailyPenalty, LatePolicy
from autograders.staff.gradebook.standings import Standing
from autograders.staff.gradebook.submissions import SECRET, TIMESTAMP
from autograders.staff.gradebook.transcripts import read_transcript
from autograders.staff.terminal import tracked
from autograders.staff.times import shown_time
from course_lib.language import _, in_language

from .lines import Line, adjustments, lines_of
from .rendering import render

MOST_COPIES = 5
HEADING = re.compile(r"^#{1,6} +(.+)", re.MULTILINE)


@dataclass(frozen=True)
class CellComment:
    """A TA's comment on an answer cell, where no line of the page has it as its own."""

    cell: str
    step: str  # the heading that the cell is under
    text: str
    beside: str  # the name of the line that it is shown under; empty if there is none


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
    spec = course.spec(standing.assignment)
    path = course.transcript(standing.filed_under, standing.assignment)
    cells = [] if result.failure else read_transcript(path).cells
    rules = {cell.id for cell in spec.cells if cell.role == "rules"}  # the lines repeat them
    has_lines = standing.score is not None and not standing.decision
    lines = lines_of(standing, result) if has_lines else []
    number = partial(_number, course.locale)
    return render(
        "feedback.html",
        language=course.locale.replace("_", "-"),
        number=number,
        standing=standing,
        result=result,
        lines=lines,
        adjustments=adjustments(standing, lines) if lines else [],
        # While a change of the points waits for `regkit grade`, the lines are the earlier ones.
        out_of=sum(line.points for line in lines) or standing.max_score,
        pending=sum(line.points for line in lines if line.score is None),
        is_being_marked=any(mark.by_hand for mark in standing.marks.values()),
        ruling=standing.decision.reason if standing.decision else standing.marks[REVIEW].reason,
        comments=_cell_comments(standing, spec, lines),
        lateness=_lateness(course, standing),
        handed_in=standing.handed_in and shown_time(standing.handed_in, course.zone),
        due=standing.due and shown_time(standing.due, course.zone),
        cells=[cell for cell in cells if cell.id not in rules],
        answers={cell.id for cell in spec.cells if cell.is_students},
    )


@lru_cache(maxsize=1024)  # a class has few different scores, and Babel is slow
def _number(locale: str, value: float) -> str:
    return format_decimal(round(value, 2), locale=locale, group_separator=False)


def _cell_comments(
    standing: Standing, spec: AssignmentSpec, lines: list[Line]
) -> list[CellComment]:
    comments, on_lines = [], {line.name for line in lines}
    for cell, text in standing.comments.items():
        if cell not in on_lines:
            # In the formgrader, this is the only place for the reason for a changed score.
            of_step = [line.name for line in lines if line.step == cell]
            changed = [n for n in of_step if n in standing.marks and standing.marks[n].by_hand]
            beside = (changed or of_step or [""])[-1]
            comments.append(CellComment(cell, _heading_above(cell, spec), text, beside))
    return comments


def _heading_above(cell_id: str, spec: AssignmentSpec) -> str:
    heading = cell_id
    for cell in spec.released:
        if cell.id == cell_id:
            return heading
        if cell.kind == "markdown" and (headings := HEADING.findall(cell.source)):
            heading = headings[-1]
    return cell_id


def _lateness(course: Course, standing: Standing) -> str:
    if not (standing.penalty and standing.handed_in and standing.due):
        return ""
    number = partial(_number, course.locale)
    points = sum(mark.score for mark in standing.marks.values())
    days = math.ceil((standing.handed_in.replace(microsecond=0) - standing.due) / timedelta(days=1))
    sentences = [
        _("The score includes a late penalty of {n}.", n=number(standing.penalty)),
        _(
            "That is {share}% of {points} points. Days late, counting each one begun: {days}.",
            share=number(round(100 * standing.penalty / points, 1)),
            points=number(points),
            days=days,
        ),
    ]
    policy = LatePolicy(course).plugin
    if type(policy) is DailyPenalty and policy.penalty_method != "zero":  # any other is not ours
        sentences.append(_("Each day costs {rate}%.", rate=number(policy.percent)))
    return " ".join(sentences)
