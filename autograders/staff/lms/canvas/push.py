"""`regkit canvas push`: final grades, each with its account as a comment and its page attached.

What is left to send is worked out from what Canvas holds, so a push can always be repeated.
"""

import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from canvasapi.upload import Uploader

from autograders.staff.files import digest
from autograders.staff.gradebook.cohort import Cohort
from autograders.staff.gradebook.standings import Standing
from autograders.staff.lms.account import account_of
from autograders.staff.pages import feedback
from autograders.staff.refusal import Refusal

from .client import Connection
from .records import note_sent, sent_grades

EXCUSED, NO_GRADE = "excused", "no grade"
WOULD_SPREAD = (
    "Canvas would copy it to a groupmate whose grade differs; in the assignment's settings, tick "
    "“Assign grades to each student individually”."
)


@dataclass
class Change:
    """What one student's submission in Canvas lacks."""

    standing: Standing
    submission: Any  # canvasapi's
    present: str
    wanted: str
    page_name: str = ""  # empty if there is no comment to post
    obstacle: str = ""  # why nothing is sent
    groupmates: list[str] = field(default_factory=list)  # to whom Canvas copies the grade

    @property
    def is_due(self) -> bool:
        return not self.obstacle and (self.present != self.wanted or bool(self.page_name))

    def __str__(self) -> str:
        who = f"{self.standing.student.id} {self.standing.student.name}".strip()
        if self.obstacle:
            return f"left alone: {who}: {self.obstacle}"
        parts = [f"{self.present} -> {self.wanted}"] if self.present != self.wanted else []
        parts += ["a comment, with the page"] if self.page_name else []
        return f"{who}: {'; '.join(parts)}"


class Push:
    def __init__(self, cohort: Cohort, name: str, canvas: Connection, overwrite: list[str]) -> None:
        self.cohort, self.name, self.canvas = cohort, name, canvas
        self.overwrite = {cohort.student(student) for student in overwrite}
        self.assignment = canvas.course.get_assignment(canvas.address.assignment)
        if not self.assignment.points_possible or self.assignment.grading_type == "pass_fail":
            raise Refusal(f"In Canvas, {self.assignment.name} is not graded out of some points.")
        self.waiting: list[str] = []  # students whose score is not final
        self.unmatched: list[str] = []  # those whom Canvas does not list
        self.withdrawn: list[str] = []  # those who got a grade, and for whom no work counts now

    def changes(self) -> list[Change]:
        listed = self.assignment.get_submissions(include=["submission_comments"])
        submissions = {str(submission.user_id): submission for submission in listed}
        changes: dict[str, Change] = {}
        for standing in self.cohort.standings([self.name]):
            student, canvas_id = standing.student.id, _canvas_id(standing)
            if standing.status in ("review", "needs_marking"):
                self.waiting.append(student)
            elif standing.status == "missing":
                if canvas_id in submissions and self._has_a_grade_of_ours(submissions[canvas_id]):
                    self.withdrawn.append(student)
            elif canvas_id not in submissions and standing.status == "excused":
                continue
            elif canvas_id not in submissions:
                self.unmatched.append(student)
            elif canvas_id in changes:
                other = changes[canvas_id].standing.student.id
                raise Refusal(f"{student} and {other} are both Canvas's user {canvas_id}.")
            else:
                changes[canvas_id] = self._change(standing, submissions[canvas_id])
        self._hold_groups(changes, submissions)
        return list(changes.values())

    def send(self, shown: Change) -> Change:
        """Looks again first, since Canvas may have changed while the question was open."""
        submission = self.assignment.get_submission(
            shown.submission.user_id, include=["submission_comments"]
        )
        change = self._change(shown.standing, submission)
        if change.obstacle:
            return change
        record = self.cohort.session, self.canvas.address, str(submission.user_id)
        fields: dict[str, dict[str, object]] = {}
        if change.page_name:
            fields["comment"] = {
                "text_comment": account_of(self.cohort.course, change.standing),
                "file_ids": [self._upload_page(change)],
                "group_comment": False,
            }
        if change.wanted != change.present:
            note_sent(*record, {change.present, change.wanted})
            for groupmate in shown.groupmates:
                earlier = sent_grades(*record[:2], groupmate) or {NO_GRADE}
                note_sent(*record[:2], groupmate, earlier | {change.wanted})
            fields["submission"] = _grade_fields(change)
        if fields:
            submission.edit(**fields)
        if change.standing.status != "failed":
            note_sent(*record, {change.wanted})
        return change

    def _change(self, standing: Standing, submission: Any) -> Change:
        present = wanted = _grade_in(submission)
        if standing.status == "excused":
            wanted = EXCUSED
        elif standing.score is not None:
            wanted = _points(standing.score * self.assignment.points_possible / standing.max_score)
        change = Change(standing, submission, present, wanted)
        if standing.result and standing.status != "excused":
            change.page_name = self._page_to_post(standing, submission)
        ours = sent_grades(self.cohort.session, self.canvas.address, str(submission.user_id))
        student = standing.student.id
        if standing.status != "excused" and self._has_newer_work(standing, submission):
            change.obstacle = "Canvas has work that was not pulled; run `regkit canvas pull`."
        elif present not in {wanted, *(ours or [NO_GRADE])} and student not in self.overwrite:
            change.obstacle = (
                f"Canvas has {present}, set by someone else; ours is {wanted}. "
                f"--overwrite {student} replaces it."
            )
        return change

    def _hold_groups(self, changes: dict[str, Change], submissions: dict[str, Any]) -> None:
        """Unless its members are graded one by one, Canvas gives one's grade to all of a group."""
        if getattr(self.assignment, "grade_group_students_individually", True):
            return
        for members in self._present_groups():
            members = [member for member in members if member in submissions]
            known = [changes[member] for member in members if member in changes]
            graded = [change for change in known if EXCUSED not in (change.wanted, change.present)]
            for change in graded:
                change.groupmates = [m for m in members if m != str(change.submission.user_id)]
            others = [_grade_in(submissions[each]) for each in members if each not in changes]
            if (
                any(change.obstacle for change in graded)
                or len({change.wanted for change in graded}) > 1
                or set(others) - {EXCUSED}
            ):
                for change in graded:
                    if change.present != change.wanted:
                        change.obstacle = change.obstacle or WOULD_SPREAD

    def _present_groups(self) -> Iterator[list[str]]:
        """A submission names the group that handed it in, but its grade goes to today's."""
        if category := getattr(self.assignment, "group_category_id", None):
            for group in self.canvas.course.get_groups():
                if group.group_category_id == category:
                    yield [str(user.id) for user in group.get_users()]

    def _has_a_grade_of_ours(self, submission: Any) -> bool:
        ours = sent_grades(self.cohort.session, self.canvas.address, str(submission.user_id))
        return _grade_in(submission) in ours - {NO_GRADE, EXCUSED}

    def _has_newer_work(self, standing: Standing, submission: Any) -> bool:
        key = standing.filed_under, self.name
        if not submission.attachments:
            return False
        if key not in self.cohort.latest:
            return True
        origins = [attempt.origin for attempt in self.cohort.history(*key).attempts]
        orders = {origin.order for origin in origins if origin and origin.lms == "canvas"}
        return max(file.id for file in submission.attachments) not in orders

    def _page_to_post(self, standing: Standing, submission: Any) -> str:
        """The page's name stands for what it says, so a comment of ours is known by it."""
        work = standing.submission.digest if standing.submission else ""
        mark = digest(account_of(self.cohort.course, standing), work)[:8]
        ours = re.compile(rf"{re.escape(self.name)}-feedback-([0-9a-f]{{8}})")
        posted = [
            found[1]
            for comment in sorted(submission.submission_comments, key=lambda each: each["id"])
            for file in comment.get("attachments") or []
            if comment.get("author_id") != submission.user_id
            and (found := ours.match(file["display_name"]))
        ]
        return "" if posted[-1:] == [mark] else f"{self.name}-feedback-{mark}.html"

    def _upload_page(self, change: Change) -> int:
        standing, address = change.standing, self.canvas.address
        assert standing.result
        endpoint = (
            f"courses/{address.course}/assignments/{address.assignment}"
            f"/submissions/{change.submission.user_id}/comments/files"
        )
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, change.page_name)
            path.write_bytes(feedback.page(self.cohort.course, standing, standing.result))
            try:
                _is_done, file = Uploader(self.canvas, endpoint, path).start()
                return int(file["id"])
            except (ValueError, KeyError):
                raise Refusal("Canvas did not take a page; run the command again.") from None


def _canvas_id(standing: Standing) -> str:
    origin, student = standing.origin, standing.student
    if origin and origin.lms == "canvas" and not standing.shared_from:
        return origin.lms_id
    return student.lms_id


def _grade_in(submission: Any) -> str:
    """As it was entered, before any late penalty of Canvas's own."""
    if getattr(submission, "excused", False):
        return EXCUSED
    score = getattr(submission, "entered_score", submission.score)
    return NO_GRADE if score is None else _points(score)


def _points(score: float) -> str:
    return f"{round(score, 2):g}"


def _grade_fields(change: Change) -> dict[str, object]:
    if change.wanted == EXCUSED:
        return {"excuse": True}
    if change.standing.penalty:  # or Canvas's own late policy would take points a second time
        return {"posted_grade": change.wanted, "late_policy_status": "none"}
    return {"posted_grade": change.wanted}
