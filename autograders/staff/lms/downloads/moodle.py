"""Moodle's zip: `<name>_<number>_assignsubmission_file/<file>`.

The name and the number are a participant's or a group's, and only the worksheet tells which.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping

from autograders.staff.gradebook.participants import Participant
from autograders.staff.gradebook.standings import Student
from autograders.staff.lms.roster import Listed, may_name
from course_lib.forms.answers import simplified

from .download import NOT_A_FILE, Download
from .entries import Entry

FILE = re.compile(r"(?:^|/)([^/]*)_(\d+)_assignsubmission_file(?:_?/|_)(.+)")
TYPED = re.compile(r"_(\d+)_assignsubmission_onlinetext")


def is_named_by_it(entry: Entry) -> bool:
    return "_assignsubmission_" in entry.name


def read(entries: list[Entry]) -> Download:
    download = Download("moodle")
    for entry in entries:
        if found := FILE.search(entry.name):
            hand_in = download.add(found[2], found[1], found[3], entry)
            hand_in.name = found[1]
            hand_in.order = max(hand_in.order, entry.modified)
        elif typed := TYPED.search(entry.name):
            download.leave(entry, NOT_A_FILE, typed[1])
        else:
            download.leave(entry, "it names no student")
    return download


def settle_owners(
    download: Download,
    participants: Mapping[Student, Participant],
    listed: list[Listed],
    placed: Mapping[str, str],
) -> None:
    """`placed` has the student under whom each number's work is filed already."""
    by_number = {each.moodle_id: student for student, each in participants.items()}
    groups: dict[str, list[str]] = defaultdict(list)
    for student, participant in sorted(participants.items(), key=lambda item: item[0]):
        if participant.group:
            groups[simplified(participant.group)].append(student.id)
    rows = {row.student.id: row for row in listed if row.participant.moodle_id}
    has_times = any(row.time for row in rows.values())
    for hand_in in download.hand_ins.values():
        person = by_number.get(hand_in.lms_id)
        if members := groups.get(simplified(hand_in.name)):
            earlier = placed.get(f"group-{hand_in.lms_id}") or placed.get(hand_in.lms_id)
            hand_in.student = earlier if earlier and earlier in members else members[0]
            hand_in.label = hand_in.name
        elif person and may_name(hand_in.name, rows.get(person.id, Listed(person)).student.name):
            hand_in.student = person.id
        if row := rows.get(hand_in.student):
            hand_in.time, hand_in.is_draft = row.time, row.is_draft
            hand_in.may_be_late = has_times and not row.time  # the worksheet is the older
    _part_shared_numbers(download)


def _part_shared_numbers(download: Download) -> None:
    """A group may have the same number as a participant. Their folders differ in name."""
    uses = Counter(number for number, _name in download.hand_ins)
    for (number, name), hand_in in list(download.hand_ins.items()):
        if uses[number] == 1 or (hand_in.student and not hand_in.label):
            continue
        del download.hand_ins[number, name]
        if hand_in.label:
            hand_in.lms_id = f"group-{number}"
            download.hand_ins[hand_in.lms_id, name] = hand_in
        else:
            for entry in hand_in.files.values():
                download.leave(
                    entry, "another folder has its number; the worksheet would tell", number
                )
