"""What a graded submission comes to, once its marks, comments and lateness are taken in."""

from collections import defaultdict
from datetime import datetime
from typing import Any

import sqlalchemy as sql
from nbgrader import api
from sqlalchemy.orm import Session

from autograders.engine.result import REVIEW, Result
from autograders.staff.course.folder import Course

from .deadlines import LatePolicy
from .standings import Mark, Standing


class Assessor:
    """For one assignment."""

    def __init__(
        self, course: Course, session: Session, policy: LatePolicy, assignment: str
    ) -> None:
        self.session, self.policy, self.checks = session, policy, course.checks_digest(assignment)
        self.marks, self.comments = self._marks(assignment), self._comments(assignment)

    def assess(self, standing: Standing, row: Any) -> None:
        """Sets its status and all that goes with it. `row` is the student's in `Cohort.stored`."""
        submission = standing.submission
        if row and row.result and (not submission or submission.digest == row.submission):
            standing.marks = self.marks[row.notebook_id]
            standing.comments = self.comments[row.notebook_id]
            self._assess_graded(standing, row)
        elif submission:
            standing.status = "review"
            standing.reasons = ["This file has not been graded yet; run `regkit grade`."]

    def _assess_graded(self, standing: Standing, row: Any) -> None:
        result = standing.result = Result.model_validate_json(row.result)
        standing.notebook_id = row.notebook_id
        points = sum(mark.score for mark in standing.marks.values())
        time = _handed_in(standing, row)
        standing.penalty = self.policy.penalty(standing.student.id, points, time, standing.due)
        unresolved = standing.marks[REVIEW].pending
        standing.reasons = result.reasons_to_review if unresolved else []
        if row.checks != self.checks and standing.submission:
            standing.reasons.append("The checks have changed since; run `regkit grade`.")
        if row.flagged:
            standing.reasons.append("It is flagged in the formgrader.")
        standing.reasons += self._reasons_about_time(standing, row)
        if unresolved and result.failure:
            standing.status = "failed"
        elif standing.reasons:
            standing.status = "review"
        else:
            standing.reasons = [
                f"`{name}` has changed since it was marked." if mark.by_hand else f"Mark `{name}`."
                for name, mark in standing.marks.items()
                if mark.pending
            ]
            standing.status = "needs_marking" if standing.reasons else "graded"

    def _reasons_about_time(self, standing: Standing, row: Any) -> list[str]:
        if not (submission := standing.submission):
            return []
        reasons = []
        if submission.twin:
            reasons.append(f"`{submission.twin}` is this student's too; remove the wrong folder.")
        if (
            standing.due
            and not _handed_in(standing, row)
            and self.policy.penalises(submission.student)
        ):
            advice = "Give the time with `regkit handed-in`."
            if submission.handed_in:
                reasons.append(f"{submission.handed_in} {advice}")
            elif standing.origin and standing.origin.late:
                reasons.append(f"The LMS marks it late, but does not say how late. {advice}")
        return reasons

    def _marks(self, assignment: str) -> dict[str, dict[str, Mark]]:
        grade = api.Grade
        columns = (grade.score, grade.manual_score.is_not(None), grade.needs_manual_grade)
        marks: dict[str, dict[str, Mark]] = defaultdict(dict)
        for notebook_id, name, *mark in self._by_cell(assignment, grade, *columns):
            marks[notebook_id][name] = Mark(*mark)
        return marks

    def _comments(self, assignment: str) -> dict[str, dict[str, str]]:
        comments: dict[str, dict[str, str]] = defaultdict(dict)
        for notebook_id, name, text in self._by_cell(assignment, api.Comment, api.Comment.comment):
            if text:
                comments[notebook_id][name] = text
        return comments

    def _by_cell(self, assignment: str, table: Any, *columns: Any) -> Any:
        query = sql.select(table.notebook_id, api.BaseCell.name, *columns).join(table.cell)
        query = query.join(api.Notebook, api.Notebook.id == api.BaseCell.notebook_id)
        return self.session.execute(query.where(api.Notebook.name == assignment))


def _handed_in(standing: Standing, row: Any) -> datetime | None:
    """The gradebook remembers the graded file's time, should its timestamp be lost."""
    return (standing.submission and standing.submission.time) or row.timestamp
