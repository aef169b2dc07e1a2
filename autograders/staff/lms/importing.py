"""`regkit import`: take in a download, with the rosters that say whose work it is."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from sqlalchemy.orm import Session

from autograders.staff.course.folder import Course
from autograders.staff.files import digest
from autograders.staff.gradebook import database
from autograders.staff.gradebook.cohort import Cohort, note_imported_work, students_in
from autograders.staff.gradebook.participants import (
    Participant,
    participants_in,
    update_participants,
)
from autograders.staff.gradebook.standings import Student, students_called
from autograders.staff.gradebook.unplaced import Unplaced, read_unplaced, write_unplaced
from autograders.staff.refusal import Refusal
from autograders.staff.terminal import tracked

from .downloads import moodle
from .downloads.download import Download, HandIn
from .downloads.entries import entries_in, single_file
from .downloads.recognising import read_download
from .enrolment import enrol, give_course_ids, read_listed
from .filing import Filer
from .group_changes import GroupChanges
from .identities import Identities
from .roster import USABLE_ID, Listed

NO_TIMES = {
    "moodle": "Moodle's zip has no hand-in times or groups; give its worksheet with --roster.",
    "files": "With no hand-in time, work is on time; `regkit handed-in` records one.",
}


@dataclass
class Imported:
    lms: str
    outcomes: dict[str, str] = field(default_factory=dict)  # new, updated, unchanged or older
    unplaced: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    missing: list[Student] = field(default_factory=list)


def import_download(
    course: Course, assignment: str, path: Path, *rosters: Path, replace: bool = False
) -> Imported:
    """`path` is a zip or a folder. With `replace`, it counts as the latest even if it is older."""
    listed = [row for roster in rosters for row in read_listed(roster, course.zone)]
    with entries_in(path) as entries, database.writing(course) as session:
        known = students_in(session)
        give_course_ids(listed, known.values())
        students = known | {row.student.id: row.student for row in listed}
        download = read_download(path, entries, assignment, list(students.values()))
        return take_in(course, session, assignment, download, listed, replace)


def import_one(
    course: Course,
    assignment: str,
    path: Path,
    student: str,
    *rosters: Path,
    time: datetime | None = None,
    replace: bool = False,
) -> Imported:
    """One student's file or folder, such as a notebook that came by email."""
    listed = [row for roster in rosters for row in read_listed(roster, course.zone)]
    if path.is_dir():
        with entries_in(path) as entries:
            files = entries
    else:
        files = [single_file(path)]
    with database.writing(course) as session:
        known = Cohort(course, session).students
        give_course_ids(listed, known.values())
        student = _id_meant(student, [*known.values(), *(row.student for row in listed)])
        download = Download("files")
        for entry in files:
            hand_in = download.add(student, "", entry.name, entry)
            hand_in.student, hand_in.time = student, f"{time} UTC" if time else ""
            hand_in.may_be_late = not time
        return take_in(course, session, assignment, download, listed, replace)


def _id_meant(typed: str, students: list[Student]) -> str:
    found = students_called(typed, students)
    if len(found) == 1:
        return found.pop()
    if any(student.has_details for student in students) or not USABLE_ID.fullmatch(typed):
        raise Refusal(f"There is no student {typed!r} on the roster; give their id or email.")
    return typed


def take_in(
    course: Course,
    session: Session,
    assignment: str,
    download: Download,
    listed: list[Listed],
    replace: bool = False,
) -> Imported:
    said = [*participants_in(session).values(), *(r.participant for r in listed + download.listed)]
    has_groups = any(participant.group for participant in said)
    changes = GroupChanges(Cohort(course, session), assignment) if has_groups else None
    if download.listed:
        known = students_in(session) | {row.student.id: row.student for row in listed}
        ids = give_course_ids(download.listed, known.values())
        for hand_in in download.hand_ins.values():
            hand_in.student = ids[hand_in.student]
            hand_in.authors = [ids[author] for author in hand_in.authors]
        _take_the_unlisted_out_of_groups(session, assignment, set(ids.values()))
    listed = [*listed, *download.listed]
    enrol(session, assignment, listed)
    cohort = Cohort(course, session)
    identities = Identities(cohort, assignment, download, [row.student for row in listed])
    if download.lms == "moodle":
        participants = {
            cohort.students[student]: participant
            for (student, name), participant in cohort.participants.items()
            if name == assignment and student in cohort.students
        }
        moodle.settle_owners(download, participants, listed, identities.placed)

    report = _file_all(cohort, assignment, download, identities, replace)
    identities.forget_emptied_aliases()
    update_participants(
        session,
        assignment,
        {student: Participant(moodle_id=n) for student, n in identities.moodle_ids.items()},
    )
    note_imported_work(course, session)
    _remember_unplaced(course, assignment, download)
    report.unplaced = {unplaced.name: unplaced.reason for _entry, unplaced in download.unplaced}
    cohort = Cohort(course, session)
    if changes:
        changes.note(cohort)
    report.missing = [
        s for s in identities.roster if not cohort.members_with_work(s.id, assignment)
    ]
    groups = [group for (_student, name), group in cohort.groups.items() if name == assignment]
    if groups:
        count, largest = len({g.name for g in groups}), max(len(g.members) for g in groups)
        report.notes.append(f"groups: {count}, of up to {largest}; members share one grade.")
    return report


def _take_the_unlisted_out_of_groups(session: Session, assignment: str, listed: set[str]) -> None:
    """A source that lists people lists every member of its groups."""
    gone = {
        student: Participant(group="", has_submitted=False)
        for (student, name), participant in participants_in(session).items()
        if name == assignment and participant.group and student not in listed
    }
    update_participants(session, assignment, gone)


def _file_all(
    cohort: Cohort, assignment: str, download: Download, identities: Identities, replace: bool
) -> Imported:
    course, report = cohort.course, Imported(download.lms)
    enrolled = {student.id for student in identities.roster}
    for hand_ins in tracked(download.by_owner(), "Importing"):
        last = hand_ins[-1]
        if (student := identities.identify(last)) is None:
            for entry in (entry for hand_in in hand_ins for entry in hand_in.files.values()):
                download.leave(entry, "its id is unusable or another student's")
            continue
        found = cohort.latest.get((student, assignment))
        folder = found.folder if found else course.path("submitted", student, assignment)
        outcome = Filer(course, student, assignment, folder).file(download.lms, hand_ins, replace)
        report.outcomes[student] = outcome
        if outcome == "older":
            note = "it is kept as an earlier attempt; --replace would make it the latest"
            report.notes.append(f"set aside: {student}: {note}")
        if enrolled and student not in enrolled:
            report.notes.append(f"not on the roster: {student} {last.name}".strip())
        elif download.lms == "files" and outcome != "unchanged":
            report.notes.append(f"placed: {student}: {_names_of(last)}")
    if download.lms in NO_TIMES and not any(each.time for each in download.hand_ins.values()):
        report.notes.append(NO_TIMES[download.lms])
    return report


def _names_of(hand_in: HandIn) -> str:
    names = [entry.name for entry in hand_in.files.values()]
    return ", ".join(names[:3]) + (", …" if len(names) > 3 else "")


def _remember_unplaced(course: Course, assignment: str, download: Download) -> None:
    """An earlier entry goes once a file of that name, or with its contents, has been placed."""
    left = {entry for entry, _unplaced in download.unplaced}
    placed = [
        e for each in download.hand_ins.values() for e in each.files.values() if e not in left
    ]
    names = {entry.name for entry in placed}
    entries: dict[str, Unplaced] = {
        each.name: each for each in read_unplaced(course, assignment) if each.name not in names
    }
    if download.lms == "files":
        contents = {digest(entry.read()) for entry in placed}
        for each in entries.values():
            each.is_dismissed |= each.digest in contents
    for entry, unplaced in download.unplaced:
        unplaced.digest = digest(entry.read())
        if unplaced.name not in entries or entries[unplaced.name].digest != unplaced.digest:
            entries[unplaced.name] = unplaced
    write_unplaced(course, assignment, list(entries.values()))
