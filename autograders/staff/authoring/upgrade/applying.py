"""Putting an upgrade in place, so that it can be cut short at any point and repeated."""

import json
from datetime import datetime
from pathlib import Path

from autograders.staff.authoring.kit_content import Files, course_content, kit_content
from autograders.staff.course.folder import Course
from autograders.staff.course.settings import CONFIG_FILE, ORIGINALS_FILE, UNFINISHED_UPGRADE
from autograders.staff.files import unzipped, write_whole, zipped
from autograders.staff.gradebook import database

from .plan import plan_upgrade

NOTES = "notes.json"  # inside the unfinished upgrade


def upgrade(course: Course) -> list[str] | None:
    """Returns the lines of its report, or None if there was nothing to do."""
    unfinished = course.root / UNFINISHED_UPGRADE
    with database.locked(course):
        if not unfinished.exists() and not _prepare(course, unfinished):
            return None
        files = unzipped(unfinished)
        notes = json.loads(files.pop(NOTES))
        for name, data in files.items():
            write_whole(course.root / name, data)
        for name in notes["remove"]:
            (course.root / name).unlink(missing_ok=True)
        unfinished.unlink()
    return notes["report"]


def _prepare(course: Course, unfinished: Path) -> bool:
    """Backs up, and writes down every change to come. The course itself is not touched yet."""
    originals, new = course.root / ORIGINALS_FILE, kit_content()
    yours = course_content(course.root)
    original: Files | None
    if originals.exists():
        original = unzipped(originals)
    else:  # made by 0.1.0; or else the file is lost, and all that differs counts as an edit
        original = new if any(course.source_folder.glob("*/task*.py")) else None
    if original == new:
        if not originals.exists():
            write_whole(originals, zipped(new))
        return False
    plan = plan_upgrade(original, yours, new)

    backup = course.root / "backups" / f"before-upgrade-{datetime.now():%Y-%m-%d-%H%M%S}.zip"
    others = [course.root / CONFIG_FILE, originals, course.gradebook_file]
    write_whole(
        backup, zipped(yours | {p.name: p.read_bytes() for p in others if p and p.exists()})
    )

    changed = {name: data for name, data in plan.files.items() if data != yours.get(name)}
    report = [*plan.report, f"Updated {len(changed)} file(s). The course as it was: {backup}"]
    notes = {"report": report, "remove": sorted(yours.keys() - plan.files.keys())}
    changed |= {ORIGINALS_FILE: zipped(new), NOTES: json.dumps(notes).encode()}
    write_whole(unfinished, zipped(changed))
    return True
