"""Due dates, extensions and late penalties, on nbgrader's own fields and plugin point."""

import math
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from itertools import groupby

import sqlalchemy as sql
from nbgrader import api
from nbgrader.plugins import LateSubmissionPlugin
from nbgrader.preprocessors import AssignLatePenalties
from sqlalchemy.orm import Session
from traitlets import Float, TraitError

from autograders.staff.course.folder import Course
from autograders.staff.refusal import Refusal
from autograders.staff.times import parse_time

from .decisions import keep_extension
from .formgrader import update_lists, update_times
from .registration import assignment_row
from .standings import Standing
from .tables import DUE_DATES, EXTENSIONS

DAY = 24 * 3600


class DailyPenalty(LateSubmissionPlugin):
    percent = Float(0, min=0, max=100, help="Of the score, per day begun.").tag(config=True)

    def late_submission_penalty(
        self, student_id: str, score: float, total_seconds_late: float
    ) -> float | None:
        if self.penalty_method == "zero":
            return score
        return round(score * self.percent / 100 * math.ceil(total_seconds_late / DAY), 2)


class LatePolicy:
    def __init__(self, course: Course) -> None:
        try:
            assigner = AssignLatePenalties(config=course.config)
            if "plugin_class" not in course.config.AssignLatePenalties:
                assigner.plugin_class = DailyPenalty
            assigner.init_plugin()
        except (TraitError, ImportError) as error:
            raise Refusal(f"The late policy in the config is wrong: {error}") from None
        self.course, self.plugin = course, assigner.plugin_inst

    def penalty_for(self, standing: Standing, due_later_by: timedelta = timedelta()) -> float:
        points = sum(mark.score for mark in standing.marks.values())
        due = due_for(standing.due, due_later_by)
        return self.penalty(standing.student.id, points, standing.handed_in, due)

    def penalty(
        self, student: str, score: float, handed_in: datetime | None, due: datetime | None
    ) -> float:
        if handed_in is None or due is None:
            return 0
        seconds_late = (handed_in.replace(microsecond=0) - due).total_seconds()
        if seconds_late <= 0:
            return 0
        asked = self.plugin.late_submission_penalty(student, score, seconds_late)
        return max(min(asked or 0, score), 0)

    def penalises(self, student: str) -> bool:
        return bool(self.plugin.late_submission_penalty(student, 100, 1))


class DueDate:
    """What to make of a due date that was set in nbgrader, and not by `regkit due`.

    The formgrader's dialog gives no seconds, and offers the zone's offset of the day on which it
    is opened, or UTC in a course with no zone.
    """

    def __init__(self, course: Course, session: Session, assignment: str) -> None:
        self.rest_of_the_minute = timedelta()
        self.doubts: set[timedelta] = set()  # how far from it the date that was meant may lie
        row = assignment_row(session, assignment)
        ours = session.scalar(sql.select(DUE_DATES.c.due).filter_by(assignment=assignment))
        if not row or row.duedate in (None, ours):
            return
        if row.duedate.second == 0:
            self.rest_of_the_minute = timedelta(seconds=59)
        elif ours is None:  # an earlier release's `regkit due`
            return
        local = row.duedate.replace(tzinfo=UTC).astimezone(course.zone)
        if not course.settings.timezone:
            self.doubts = {timedelta(hours=12)}
        elif f"{local:%H:%M}" != "23:59":
            offsets = {(local - timedelta(weeks=n)).utcoffset() or timedelta() for n in range(26)}
            self.doubts = {offset - (local.utcoffset() or timedelta()) for offset in offsets}


def update_formgrader(session: Session, standings: Iterable[Standing]) -> None:
    """Its pages show what is stored. Ours work penalties out afresh."""
    # A penalty is among the grades, and nbgrader's exporters would take this one off as well.
    notebooks = session.query(api.SubmittedNotebook)
    notebooks.filter(api.SubmittedNotebook.late_submission_penalty != 0).update(
        {"late_submission_penalty": None}
    )
    for row in session.query(api.SubmittedAssignment).filter(
        ~api.SubmittedAssignment.notebooks.any()
    ):
        if row.extension:  # an earlier release kept it so, which nbgrader averages in as a zero
            keep_extension(session, row.name, row.student_id, row.extension)
            session.delete(row)
    session.commit()
    for assignment, group in groupby(standings, lambda standing: standing.assignment):
        of_assignment = list(group)
        update_lists(session, assignment, of_assignment)
        update_times(session, assignment, of_assignment)
        session.commit()


def due_for(due: datetime | None, extension: timedelta | None) -> datetime | None:
    return due and due + (extension or timedelta())


def typed_time(course: Course, text: str, to_the_end: bool) -> datetime:
    if not course.settings.timezone:
        raise Refusal(
            'Times need a zone; put c.Regkit.timezone = "America/Sao_Paulo" or yours in the config.'
        )
    try:
        return parse_time(text, course.zone, to_the_end=to_the_end)
    except (ValueError, OverflowError) as error:
        raise Refusal(f"That time cannot be read: {error}.") from None


def set_due(session: Session, assignment: str, due: datetime | None) -> None:
    row = assignment_row(session, assignment)
    row.duedate = due
    session.execute(DUE_DATES.delete().filter_by(assignment=assignment))
    session.execute(DUE_DATES.insert().values(assignment=assignment, due=due))
    if due is None:  # nbgrader cannot add an extension to no date
        session.execute(EXTENSIONS.delete().filter_by(assignment=assignment))
        for submission in row.submissions:
            submission.extension = None
    session.commit()


def extend(session: Session, assignment: str, student: str, extension: timedelta) -> datetime:
    """Replaces any earlier extension, and works before the student has handed in."""
    row = assignment_row(session, assignment)
    if row.duedate is None:
        raise Refusal(f"{assignment} has no due date to extend; set one with `regkit due`.")
    key = {"student_id": student, "assignment_id": row.id}
    if submission := session.query(api.SubmittedAssignment).filter_by(**key).one_or_none():
        submission.extension = extension or None
    keep_extension(session, assignment, student, None if submission else extension)
    session.commit()
    return row.duedate + extension
