"""Due dates, extensions and late penalties, on nbgrader's own fields and plugin point."""

import math
from collections.abc import Mapping
from datetime import datetime, timedelta

from nbgrader import api
from nbgrader.plugins import LateSubmissionPlugin
from nbgrader.preprocessors import AssignLatePenalties
from sqlalchemy.orm import Session
from traitlets import Float, TraitError

from autograders.staff.course.folder import Course
from autograders.staff.refusal import Refusal
from autograders.staff.times import parse_time

from .recording import submission_row
from .registration import assignment_row
from .submissions import Submission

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
        self.plugin = assigner.plugin_inst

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


def store_penalties(
    policy: LatePolicy, session: Session, submissions: Mapping[tuple[str, str], Submission]
) -> None:
    """For nbgrader's own pages, which show what is stored. Ours work penalties out afresh."""
    handed, notebook = api.SubmittedAssignment, api.SubmittedNotebook
    rows = session.query(
        handed.id,
        handed.student_id,
        handed.timestamp,
        handed.extension,
        api.Assignment.name,
        api.Assignment.duedate,
        notebook.id.label("notebook_id"),
        notebook.score,
        notebook.late_submission_penalty,
    )
    for row in rows.select_from(handed).join(handed.assignment).join(handed.notebooks).all():
        submission = submissions.get((row.student_id, row.name))
        time = (submission and submission.time) or row.timestamp
        due = due_for(row.duedate, row.extension)
        penalty = policy.penalty(row.student_id, row.score, time, due)
        if time != row.timestamp:
            session.query(handed).filter_by(id=row.id).update({"timestamp": time})
        if penalty != (row.late_submission_penalty or 0):
            update = {"late_submission_penalty": penalty}
            session.query(notebook).filter_by(id=row.notebook_id).update(update)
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
    if due is None:  # nbgrader cannot add an extension to no date
        for submission in row.submissions:
            submission.extension = None
    session.commit()


def extend(session: Session, assignment: str, student: str, extension: timedelta) -> datetime:
    """Replaces any earlier extension, and works before the student has handed in."""
    row = assignment_row(session, assignment)
    if row.duedate is None:
        raise Refusal(f"{assignment} has no due date to extend; set one with `regkit due`.")
    submission_row(session, student, row.id).extension = extension or None
    session.commit()
    return row.duedate + extension
