"""The files that an import could not place. Whoever handed one in is not simply missing."""

import re
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from autograders.staff.course.folder import Course
from autograders.staff.files import write_whole
from autograders.staff.refusal import Refusal

from .standings import Standing


class Unplaced(BaseModel):
    name: str
    reason: str = "it could not be placed"
    lms_id: str = ""  # of its owner, if the name tells
    digest: str = ""  # by which it is known when it is imported on its own
    is_dismissed: bool = False


def read_unplaced(course: Course, assignment: str) -> list[Unplaced]:
    path = _path(course, assignment)
    try:
        entries = TypeAdapter(list[Unplaced | str]).validate_json(path.read_bytes())
    except FileNotFoundError:
        return []
    except ValidationError:
        raise Refusal(f"{path} is damaged; remove it, and import the download again.") from None
    return [_by_name(each) if isinstance(each, str) else each for each in entries]


def write_unplaced(course: Course, assignment: str, entries: list[Unplaced]) -> None:
    entries = sorted(entries, key=lambda entry: entry.name)
    if entries != read_unplaced(course, assignment):
        data = TypeAdapter(list[Unplaced]).dump_json(entries, indent=1)
        write_whole(_path(course, assignment), data)


def still_unplaced(course: Course, assignment: str, standings: list[Standing]) -> list[Unplaced]:
    """Less those that staff have dismissed, and those whose owner now has other work in place."""
    settled = set()
    for standing in standings:
        if standing.assignment == assignment and standing.status != "missing":
            ids = [standing.student.lms_id, standing.origin.lms_id if standing.origin else ""]
            settled |= {each.casefold() for each in [standing.student.id, *ids] if each}
    entries = read_unplaced(course, assignment)
    return [e for e in entries if not e.is_dismissed and e.lms_id.casefold() not in settled]


def _by_name(name: str) -> Unplaced:
    """Version 0.1.0 stored only the names."""
    number = re.search(r"_(\d+)_(text|link|assignsubmission)", name)
    return Unplaced(name=name, lms_id=number[1] if number else "")


def _path(course: Course, assignment: str) -> Path:
    return course.attempts(".unplaced", f"{assignment}.json")
