"""Canvas's zip: `<name>[_LATE]_<user id>_<attachment id>_<file>`."""

import re
from collections.abc import Collection
from typing import NamedTuple

from autograders.staff.lms.roster import TEST_STUDENT_LABELS

from .download import NOT_A_FILE, Download
from .entries import Entry

FILE = re.compile(r"(?=(_late)?_([1-9]\d*)_([1-9]\d*)_(.+))", re.IGNORECASE)
ANONYMOUS = re.compile(r"(late_)?anon_([a-z0-9]+)_(\d+)_(.+)", re.IGNORECASE)
TYPED = re.compile(r".*_(\d+)_(?:text|link)\.html")


class Reading(NamedTuple):
    label: str
    late: bool
    user: str
    attachment: int
    file: str


def is_named_by_it(entry: Entry) -> bool:
    return bool(_readings(entry.base_name) or TYPED.fullmatch(entry.base_name))


def read(entries: list[Entry], known_ids: Collection[str]) -> Download:
    download = Download("canvas")
    for entry in entries:
        readings = _readings(entry.base_name)
        certain = [r for r in readings if r.late] or [r for r in readings if r.user in known_ids]
        if not readings and (typed := TYPED.fullmatch(entry.base_name)):
            download.leave(entry, NOT_A_FILE, typed[1])
        elif not readings:
            download.leave(entry, "it names no student")
        elif not certain and len(readings) > 1 and len(readings[0].user) < 3:
            download.leave(entry, "either of two numbers could be the id; a roster would tell")
        else:
            reading = (certain or readings)[0]
            if reading.label in TEST_STUDENT_LABELS and reading.user not in known_ids:
                continue
            hand_in = download.add(reading.user, "", reading.file, entry)
            hand_in.order = max(hand_in.order, reading.attachment)
            hand_in.late |= reading.late
            hand_in.label = reading.label
    return download


def _readings(name: str) -> list[Reading]:
    """Each way to read it, since names and files hold digits too."""
    if found := ANONYMOUS.fullmatch(name):
        return [Reading("", bool(found[1]), found[2], int(found[3]), found[4])]
    return [
        Reading(name[: found.start()], bool(found[1]), found[2], int(found[3]), found[4])
        for found in FILE.finditer(name)
    ]
