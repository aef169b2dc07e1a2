"""`regkit canvas pull`: the roster, the groups, and every attempt with its time."""

from collections import ChainMap, defaultdict
from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from sqlalchemy.orm import Session

from autograders.staff.course.folder import Course
from autograders.staff.gradebook.cohort import Cohort
from autograders.staff.gradebook.participants import Participant
from autograders.staff.gradebook.registration import assignment_row
from autograders.staff.gradebook.standings import Student
from autograders.staff.lms.downloads.download import NOT_A_FILE, Download
from autograders.staff.lms.downloads.entries import Entry
from autograders.staff.lms.importing import Imported, take_in
from autograders.staff.lms.roster import USABLE_ID, Listed
from autograders.staff.times import parse_time, shown_time

from .client import Connection
from .records import remember

LARGEST_FILE_MB = 200
FileIds = tuple[int, ...]  # which tell one attempt from another, in every member's copy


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
    teams: dict[object, list[Any]] = defaultdict(list)
    authors: dict[FileIds, set[str]] = defaultdict(set)
    for submission in submissions:
        if submission.user_id in students:
            teams[_group_name(submission) or submission.user_id].append(submission)
            for attempt in submission.submission_history:
                authors[_file_ids(attempt)].add(students[submission.user_id].id)
    for team in teams.values():
        newest = max(each.submitted_at or "" for each in team)
        for latest, copies in _by_latest_files(team).items():
            kept = min(copies, key=lambda each: (str(each.user_id) not in with_work, each.user_id))
            group = _group_name(kept)
            if group and latest and kept.submitted_at != newest:  # they had left it by then
                group += f" until {kept.submitted_at}"
            for each in copies:
                participant = _participant(course, each, group)
                download.listed.append(
                    Listed(students[each.user_id], participant, is_from_lms=True)
                )
            # Whoever has moved on to other work no longer counts among the latest's authors.
            holders = {latest: {students[each.user_id].id for each in copies}}
            _add_attempts(
                download, canvas, students[kept.user_id], copies, ChainMap(holders, authors)
            )

    remember(session, name, canvas.address)
    imported = take_in(course, session, name, download, [], replace)
    ours, theirs = assignment_row(session, name).duedate, _time(course, assignment.due_at)
    if ours and theirs and theirs - ours >= timedelta(minutes=1):
        imported.notes.append(
            f"due: Canvas's date, {shown_time(theirs, course.zone)}, is the later, and counts."
        )
    return imported


def _student(user: Any) -> Student:
    ids = [str(getattr(user, key, None) or "") for key in ("sis_user_id", "login_id", "id")]
    email = getattr(user, "email", None) or ""
    return Student(next(filter(USABLE_ID.fullmatch, ids)), user.name, email, str(user.id))


def _group_name(submission: Any) -> str:
    group = getattr(submission, "group", None) or {}
    return f"{group['name']} ({group['id']})" if group.get("id") else ""


def _participant(course: Course, submission: Any, group: str) -> Participant:
    return Participant(
        group=group,
        has_submitted=bool(submission.submitted_at),
        extended_to=_time(course, getattr(submission, "cached_due_date", None)),
    )


def _time(course: Course, text: str | None) -> datetime | None:
    return parse_time(text, course.zone) if text else None


def _file_ids(attempt: dict[str, Any]) -> FileIds:
    return tuple(file["id"] for file in attempt.get("attachments") or [])


def _by_latest_files(team: list[Any]) -> dict[FileIds, list[Any]]:
    """Each member has a copy of what the group handed in while they were in it."""
    by_files = defaultdict(list)
    for submission in team:
        by_files[tuple(file.id for file in submission.attachments)].append(submission)
    return by_files


def _add_attempts(
    download: Download,
    canvas: Connection,
    student: Student,
    copies: list[Any],
    authors: Mapping[FileIds, set[str]],
) -> None:
    attempts = {
        (attempt["submitted_at"], _file_ids(attempt)): attempt
        for submission in copies
        for attempt in submission.submission_history
        if attempt.get("submitted_at")
    }
    for number, (time, file_ids) in enumerate(sorted(attempts), start=1):
        attempt, title = attempts[time, file_ids], f"{student.name}, attempt {number}"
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
            hand_in.authors = sorted(authors[file_ids])
            hand_in.late = bool(attempt.get("late"))
