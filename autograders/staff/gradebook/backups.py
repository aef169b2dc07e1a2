"""Rolling copies of the gradebook, in `backups/`."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from autograders.staff.course.folder import Course
from autograders.staff.files import write_whole
from autograders.staff.refusal import Refusal

KEPT = 10


def back_up(course: Course) -> None:
    """Unless it is unchanged. A damaged gradebook never pushes a good copy out."""
    if course.gradebook_file is None:
        return
    with closing(sqlite3.connect(course.gradebook_file, course.settings.lock_seconds)) as database:
        [verdict] = database.execute("pragma quick_check(1)").fetchone()
        if verdict != "ok":
            raise sqlite3.DatabaseError(" ".join(verdict.split()))
        data = database.serialize()
    earlier = backups(course)
    if not earlier or earlier[-1].read_bytes() != data:
        name = f"gradebook-{datetime.now(UTC):%Y-%m-%dT%H%M%S.%f}Z.db"
        write_whole(course.root / "backups" / name, data)
        for path in backups(course)[:-KEPT]:
            path.unlink()


def backups(course: Course) -> list[Path]:
    """Oldest first."""
    return sorted(course.root.glob("backups/gradebook-*.db"))


def has_had_a_gradebook(course: Course) -> bool:
    autograded = course.root / course.folders.autograded_directory
    return bool(backups(course)) or any(autograded.glob("*/*/*.ipynb"))


def lost(course: Course, what: str) -> Refusal:
    path, copies = course.gradebook_file, backups(course)
    if copies:
        return Refusal(f"{path} {what}. To restore the latest backup: cp {copies[-1]} {path}")
    return Refusal(
        f"{path} {what}. Restore it from your own copy; or, to start afresh with no marks or due "
        "dates, remove it and the autograded/ folder."
    )
