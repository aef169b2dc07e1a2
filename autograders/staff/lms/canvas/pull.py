"""`regkit canvas pull`: the roster, the groups, and every attempt with its time."""

from collections import defaultdict
from functools import partial
from typing import Any

from sqlalchemy.orm import Session

from autograders.staff.course.folder import Course
from autograders.staff.gradebook.cohort import Cohort
from autograders.staff.gradebook.participants import Participant
from autograders.staff.gradebook.standings import Student
from autograders.staff.lms.downloads.download import NOT_A_FILE, Download
from autograders.staff.lms.downloads.entries import Entry
from autograders.staff.lms.importing import Imported, take_in
from autograders.staff.lms.roster import USABLE_ID, Listed
from autograders.staff.times import parse_time

from .client import Connection
from .records import remember

LARGEST_FILE_MB = 200


def pull(
    course: Course, session: Session, name: str, canvas: Connection, replace: bool
) -> Imported:
    # Without this, `due_at` is the date that applies to the token's owner.
    assignment = canvas.course.get_assignment(
        canvas.address.assignment, override_assignment_dates=False
    )
    users = canvas.course.get_users(enrollment_type=["student"], include=["email"])
    students = {user.id: _student(user) for user in users}  # the test student is not among them
    submissions = assignment.get_submissions(include=["submission_history", "group"])
    cohort = Cohort(course, session)
    with_work = {cohort.students[each].lms_id for each, of in cohort.latest if of == name}

    download = Download("canvas")
    sharing: dict[object, list[Any]] = defaultdict(list)
    for submission in submissions:
        if student := students.get(submission.user_id):
            participant = _participant(course, assignment, submission)
            download.listed.append(Listed(student, participant, is_from_lms=True))
            # Each member of a group has a copy of its submission.
            files = tuple(file.id for file in submission.attachments)
            sharing[participant.group or submission.user_id, files].append(submission)
    for copies in sharing.values():
        kept = min(copies, key=lambda each: (str(each.user_id) not in with_work, each.user_id))
        _add_attempts(download, canvas, students[kept.user_id], kept)

    remember(session, name, canvas.address)
    return take_in(course, session, name, download, [], replace)


def _student(user: Any) -> Student:
    ids = [str(getattr(user, key, None) or "") for key in ("sis_user_id", "login_id", "id")]
    email = getattr(user, "email", None) or ""
    return Student(next(filter(USABLE_ID.fullmatch, ids)), user.name, email, str(user.id))


def _participant(course: Course, assignment: Any, submission: Any) -> Participant:
    group = getattr(submission, "group", None) or {}
    due = getattr(submission, "cached_due_date", None)
    has_own_date = due and due != assignment.due_at
    return Participant(
        group=f"{group['name']} ({group['id']})" if group.get("id") else "",
        has_submitted=bool(submission.submitted_at),
        extended_to=parse_time(str(due), course.zone) if has_own_date else None,
    )


def _add_attempts(
    download: Download, canvas: Connection, student: Student, submission: Any
) -> None:
    for attempt in submission.submission_history:
        if not attempt.get("submitted_at"):
            continue
        number, time = attempt.get("attempt") or 0, attempt["submitted_at"]
        title = f"{student.name}, attempt {number}"
        if not attempt.get("attachments"):
            download.leave(Entry(title, bytes), NOT_A_FILE, student.lms_id)
        for file in attempt.get("attachments") or []:
            name = file["display_name"]
            if not file.get("url") or (file.get("size") or 0) > LARGEST_FILE_MB * 1e6:
                reason = f"Canvas does not offer it, or it is over {LARGEST_FILE_MB} MB"
                download.leave(Entry(f"{title}: {name}", bytes), reason)
                continue
            entry = Entry(f"{title}: {name}", partial(canvas.download, file["url"]))
            hand_in = download.add(student.lms_id, f"{number:06}", name, entry)
            hand_in.order = max(hand_in.order, file["id"])
            hand_in.name, hand_in.student = student.name, student.id
            hand_in.time = time.replace("T", " ").replace("Z", " UTC")
            hand_in.late = bool(attempt.get("late"))
