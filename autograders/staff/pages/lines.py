"""The lines of a feedback page. They add up to the score, and each lost point has its reason."""

from dataclasses import dataclass

from autograders.engine.result import Result, Verdict
from autograders.staff.gradebook.standings import Mark, Standing
from course_lib.language import _

UNMARKED = Mark(0, by_hand=False, pending=True)


@dataclass
class Line:
    """One criterion or written answer, as the student sees it."""

    name: str
    title: str
    points: float
    score: float | None  # None while a TA has yet to mark it
    message: str
    comment: str
    step: str | None = None  # the id of the cell that it is about


def lines_of(standing: Standing, result: Result) -> list[Line]:
    lines = []
    for verdict in result.verdicts:
        line = _line(standing, verdict.name, verdict.title, verdict.points)
        line.step, line.message = verdict.step, _why(verdict, standing, result)
        lines.append(line)
    for answer in result.written:
        line = _line(standing, answer.name, answer.title, answer.points)
        if not (answer.text or result.failure or _is_by_a_ta(standing, answer.name)):
            line.message = _("No answer was found in the Markdown cell kept for it.")
        lines.append(line)
    for line in lines:
        if _is_by_a_ta(standing, line.name):
            is_short = (line.score or 0) < line.points
            line.message = f"{_('Marked by a TA.')} {line.message if is_short else ''}".strip()
    return lines


def adjustments(standing: Standing, lines: list[Line]) -> list[tuple[str, float]]:
    """All that lies between the sum of the lines and the score, each with its heading."""
    names = {line.name for line in lines}
    extra = sum(mark.score for name, mark in standing.marks.items() if name not in names)
    rows = [
        (_("Adjustment by a TA"), round(extra, 2)),
        (_("Late penalty"), -round(standing.penalty, 2)),
    ]
    so_far = sum(line.score or 0 for line in lines) + sum(value for _heading, value in rows)
    rest = round((standing.score or 0) - so_far, 2)
    rows.append((_("A score is never below zero") if so_far < 0 else _("Rounding"), rest))
    return [(heading, value) for heading, value in rows if value]


def _line(standing: Standing, name: str, title: str, points: float) -> Line:
    mark = standing.marks.get(name, UNMARKED)
    score = None if mark.pending else round(mark.score, 2)
    return Line(name, title, round(points, 2), score, "", standing.comments.get(name, mark.reason))


def _is_by_a_ta(standing: Standing, name: str) -> bool:
    mark = standing.marks.get(name, UNMARKED)
    return mark.by_hand and not mark.pending


def _why(verdict: Verdict, standing: Standing, result: Result) -> str:
    if result.failure:  # which the page says once
        return ""
    if verdict.score is None and _is_by_a_ta(standing, verdict.name):  # it says that a TA will
        return ""
    for cause in result.verdicts:
        # Once a TA has given the cause full marks, its line no longer says what the problem was.
        is_still_lost = standing.marks.get(cause.name, UNMARKED).score < cause.points
        if cause.name == verdict.blocked_by and is_still_lost:
            return _("Blocked by the problem under “{title}”.", title=cause.title)
    return verdict.message
