"""What a graded submission comes to, once its marks, comments and lateness are taken in."""

from typing import Any

from sqlalchemy.orm import Session

from autograders.engine.result import REVIEW, Result
from autograders.staff.course.folder import Course

from .deadlines import DueDate, LatePolicy
from .decisions import decisions_on, zero_on
from .marks import comments_on, counted_marks, rubrics_in_use
from .standings import Mark, Standing
from .tables import OUTDATED_COMMENTS, TIMES
from .twins import twins_in

NOT_GRADED = "This file has not been graded yet; run `regkit grade`."
GIVE_THE_TIME = "Give the time in `regkit mark`, or with `regkit handed-in`."


class Assessor:
    """For one assignment."""

    def __init__(
        self, course: Course, session: Session, policy: LatePolicy, assignment: str
    ) -> None:
        self.policy, self.checks = policy, course.checks_digest(assignment)
        self.marks = counted_marks(session, course.spec(assignment))
        self.rubrics = rubrics_in_use(session, assignment)
        self.comments = comments_on(session, assignment)
        self.outdated = set(map(tuple, session.execute(OUTDATED_COMMENTS.select())))
        self.decisions = decisions_on(session, assignment)
        self.due_date = DueDate(course, session, assignment)
        self.times = {row.notebook_id: row.time for row in session.execute(TIMES.select())}
        self.twins = {student: ids for ids in twins_in(session) for student in ids}

    def assess(self, standing: Standing, row: Any, members: list[str]) -> None:
        """Sets its status and all that goes with it. `row` is the student's in `Cohort.stored`."""
        submission = standing.submission
        if row and row.result:
            standing.notebook_id = row.notebook_id
        if row and row.result and (not submission or submission.digest == row.submission):
            self._assess_graded(standing, row)
        elif submission:
            standing.status, standing.reasons = "review", [NOT_GRADED]
        self._apply_decision(standing, members)

    def _assess_graded(self, standing: Standing, row: Any) -> None:
        result = standing.result = Result.model_validate_json(row.result)
        standing.marks, standing.rubrics = dict(self.marks[row.notebook_id]), self.rubrics
        if not result.reasons_to_review:
            standing.marks[REVIEW] = standing.marks[REVIEW]._replace(pending=False)
        standing.comments = self._current_comments(row.notebook_id, standing.marks)
        # The gradebook remembers the graded file's time, should its timestamp be lost.
        remembered = row.timestamp and self.times.get(row.notebook_id, row.timestamp)
        standing.handed_in = (standing.submission and standing.submission.time) or remembered
        standing.penalty = self.policy.penalty_for(standing)
        unresolved = standing.marks[REVIEW].pending
        standing.reasons = result.reasons_to_review if unresolved else []
        if row.checks != self.checks and standing.submission:
            standing.reasons.append("The checks have changed since; run `regkit grade`.")
        if row.flagged:
            standing.reasons.append("It is flagged in the formgrader.")
        if ids := self.twins.get(standing.student.id):
            standing.reasons.append(
                f"`{'` and `'.join(ids)}` are one student; run `regkit grade`, and if both "
                "remain, remove one with `nbgrader db student remove`."
            )
        standing.reasons += self._reasons_about_time(standing)
        if unresolved and result.failure:
            standing.status = "failed"
        elif standing.reasons:
            standing.status = "review"
        else:
            settle(standing)

    def _current_comments(self, notebook_id: str, marks: dict[str, Mark]) -> dict[str, str]:
        """A written answer's waits with its mark, and a step's goes when the step changes."""
        current = {}
        for name, text in self.comments.get(notebook_id, {}).items():
            is_waiting = name in marks and marks[name].pending
            if not is_waiting and (notebook_id, name, text) not in self.outdated:
                current[name] = text
        return current

    def _reasons_about_time(self, standing: Standing) -> list[str]:
        if not (submission := standing.submission):
            return []
        reasons = []
        if submission.twin:
            reasons.append(f"`{submission.twin}` is this student's too; remove the wrong folder.")
        if standing.due and not standing.handed_in and self.policy.penalises(submission.student):
            if submission.handed_in:
                reasons.append(f"{submission.handed_in} {GIVE_THE_TIME}")
            elif standing.origin and standing.origin.late:
                reasons.append(f"The LMS marks it late, but does not say how late. {GIVE_THE_TIME}")
            elif standing.origin and standing.origin.may_be_late(standing.due):
                reasons.append(f"It was imported after the due date, with no time. {GIVE_THE_TIME}")
        for shift in self.due_date.doubts:
            if self.policy.penalty_for(standing, shift) != standing.penalty:
                reasons.append(
                    "Its penalty depends on the time zone of a due date that was set in nbgrader; "
                    "confirm the date with `regkit due`."
                )
                break
        return reasons

    def _apply_decision(self, standing: Standing, members: list[str]) -> None:
        decision = self.decisions.get(standing.student.id)
        if not decision:
            return
        if standing.submission and standing.submission.digest != decision.file:
            what = "excused this student" if decision.kind == "excused" else "gave a zero"
            reason = f"{decision.by} {what}, but another file counts now; decide again."
            if zero_on(standing.submission.digest, map(self.decisions.get, members)):
                reason += " That file has a zero, which accepting it gives them too."
            if standing.status not in ("review", "failed"):
                standing.status, standing.reasons = "review", []
            standing.reasons.append(reason)
        else:
            standing.decision, standing.reasons, standing.penalty = decision, [], 0
            standing.status = "excused" if decision.kind == "excused" else "graded"


def settle(standing: Standing) -> None:
    """For work that nothing holds in review: it is graded once every mark is in."""
    standing.reasons = [
        f"`{name}` has changed since it was marked." if mark.by_hand else f"`{name}` is unmarked."
        for name, mark in standing.marks.items()
        if mark.pending
    ]
    standing.status = "needs_marking" if standing.reasons else "graded"
