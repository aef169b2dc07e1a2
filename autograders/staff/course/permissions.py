"""nbgrader's permission settings, for the files that regkit writes in its place."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .folder import Course

GROUP = 0o070


def set_permissions(course: Course, folder: Path, converter: str, open_folders: bool) -> None:
    """The exchange copies modes, and students could not fetch what a strict umask had made."""
    is_shared = course.folders.groupshared
    everywhere = course.config.BaseConverter.get("permissions", 664 if is_shared else 644)
    mode = int(str(course.config[converter].get("permissions", everywhere)), 8)
    for path in [folder, *folder.rglob("*")]:
        with suppress(PermissionError):  # a colleague's, who has done this already
            if path.is_file():
                path.chmod(mode)
            elif open_folders:
                path.chmod(path.stat().st_mode | 0o055)


@contextmanager
def group_access(course: Course) -> Iterator[None]:
    """Under `c.CourseDirectory.groupshared`, what is made inside is the group's to change too."""
    if not course.folders.groupshared:
        yield
        return
    before = os.umask(0o007)
    os.umask(before & ~GROUP)
    try:
        yield
    finally:
        os.umask(before)
