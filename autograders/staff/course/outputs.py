"""Where a command may write a file that the user names."""

import os
from pathlib import Path

from autograders.staff.refusal import Refusal

from .folder import Course
from .settings import CONFIG_FILE

OWN_FOLDERS = ("autograders", "reference_solution", "attempts", "backups", ".git")
NBGRADERS_FOLDERS = ("source", "release", "submitted", "autograded", "feedback")
NEVER_AN_OUTPUT = (".db", ".py", ".ipynb", ".po", ".ini", ".lock")  # in any course


def safe_output(course: Course, path: Path) -> Path:
    """`path`, unless writing there could destroy something that a course keeps."""
    own = [course.root / name for name in (*OWN_FOLDERS, CONFIG_FILE, ".gitignore")]
    own += [
        course.root / getattr(course.folders, f"{name}_directory") for name in NBGRADERS_FOLDERS
    ]
    own += [course.root / course.settings.cache_folder, *course.root.glob(".regkit*")]
    if course.gradebook_file:
        own += [Path(f"{course.gradebook_file}{end}") for end in ("", "-journal", "-wal")]
    target = _comparable(path)
    if target.suffix in NEVER_AN_OUTPUT or any(target.is_relative_to(_comparable(p)) for p in own):
        raise Refusal(f"{path} is, or could be, one of a course's own files; choose another name.")
    if path.exists() and not path.is_file():
        raise Refusal(f"{path} is not a plain file; name a file to write.")
    return path


def _comparable(path: Path) -> Path:
    """Links followed, and in one case, since many disks ignore it."""
    return Path(os.path.realpath(path).casefold())
