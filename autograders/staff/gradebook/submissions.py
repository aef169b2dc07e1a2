"""What is in `submitted/`. Students' files are only ever read, and no link in it is followed."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, ValidationError

from autograders.engine.limits import MB, Limits
from autograders.engine.notebook.reading import Ungradable, candidates, too_large
from autograders.staff.course.folder import Course
from autograders.staff.files import digest, write_whole
from autograders.staff.refusal import Refusal
from autograders.staff.times import parse_time
from course_lib.language import _, in_language

TIMESTAMP, SECRET = "timestamp.txt", "submission_secret.txt"
# The formgrader puts student ids into its pages and scripts as they are.
HARMLESS = str.maketrans('<>"\\', "‹›”∖")


class Origin(BaseModel):
    """Where an imported submission came from. It is kept out of the student's own folder."""

    lms: str
    lms_id: str
    name: str
    late: bool
    order: int  # later attempts have larger numbers
    digest: str  # tells this attempt from the student's others
    time: str = ""  # as the LMS gave it
    label: str = ""  # what Canvas put in front of the file's name: the student's or a group's
    is_draft: bool = False
    is_withdrawn: bool = False  # by `import --replace`, as it came from the wrong download
    turn: int = 0  # larger for one that took another's place, whatever its source
    came_by: datetime | None = None  # when it was imported, if it should have had a time
    is_inactive: bool = False  # the last export from Gradescope gave an earlier one
    authors: list[str] = []  # the students who handed it in, if its source says

    @staticmethod
    def path(course: Course, student: str, assignment: str) -> Path:
        return course.attempts(student, assignment) / "lms.json"

    @classmethod
    def of(cls, course: Course, student: str, assignment: str) -> "Origin | None":
        """None if it is absent or damaged. A cohort holds the work, if there should be one."""
        return cls.read(cls.path(course, student, assignment))

    @classmethod
    def read(cls, path: Path) -> "Origin | None":
        try:
            return cls.model_validate_json(path.read_bytes())
        except (FileNotFoundError, NotADirectoryError, ValidationError):
            return None

    def may_be_late(self, due: datetime) -> bool:
        """For work that has no time."""
        return self.late or (self.came_by is not None and self.came_by > due)

    def is_of_others(self, members: list[str]) -> bool:
        """Whether it was handed in by another set of people than work together now."""
        is_one_students = len(self.authors) == len(members) == 1  # whose id may have changed
        return bool(self.authors) and not is_one_students and set(self.authors) != set(members)

    def write(self, path: Path) -> None:
        if self != Origin.read(path):
            write_whole(path, self.model_dump_json(indent=1).encode())


@dataclass
class Submission:
    course: Course
    student: str  # as the gradebook spells it
    assignment: str
    folder: Path
    twin: Path | None = None  # another folder whose student differs only in letter case
    latest: "Submission | None" = None  # if this is an earlier attempt that was in time

    def files(self) -> dict[str, bytes | Ungradable]:
        """The files that may hold the notebook, by their path within the folder."""
        with in_language(self.course.translations):
            return self._files()

    def _files(self) -> dict[str, bytes | Ungradable]:
        if self.is_link:
            return {self.assignment: _link(self.assignment)}
        paths: dict[str, Path] = {}
        unreadable: list[OSError] = []
        for parent, folders, names in os.walk(
            self.folder, onerror=unreadable.append
        ):  # enters no links
            folders[:] = sorted(folders) if len(Path(parent).parts) < 60 else []
            for path in sorted(Path(parent, name) for name in names):
                paths[_as_text(path.relative_to(self.folder).as_posix())] = path
        found: dict[str, bytes | Ungradable] = {}
        room = 4 * self.course.limits.file_mb * MB
        for name in candidates([name for name in paths if name not in (TIMESTAMP, SECRET)]):
            if room > 0:
                found[name] = data = _read(paths[name], name, self.course.limits)
                room -= len(data) if isinstance(data, bytes) else 0
        for error in unreadable[:1]:
            name = _as_text(Path(error.filename).name)
            found[name] = _unreadable(name, error)
        return found

    @cached_property
    def digest(self) -> str:
        return digest_of(self.files())

    @property
    def is_link(self) -> bool:
        return self.folder.is_symlink() or self.folder.parent.is_symlink()

    def small_file(self, name: str) -> bytes:
        data = b"" if self.is_link else _read(self.folder / name, name, Limits(file_mb=0.001))
        return data if isinstance(data, bytes) else b""

    @cached_property
    def handed_in(self) -> datetime | str | None:
        """When, or else what is wrong with the time given."""
        if self.is_link or TIMESTAMP not in self._names():
            return None
        data = _read(self.folder / TIMESTAMP, TIMESTAMP, Limits(file_mb=0.001))
        if isinstance(data, Ungradable):
            return str(data)
        try:
            return parse_time(data.decode("utf-8-sig", errors="replace"), self.course.zone)
        except (ValueError, OverflowError) as error:
            return f"{TIMESTAMP} cannot be read: {error}."

    def _names(self) -> list[str]:
        with suppress(PermissionError):  # then `files` says so, and nothing is graded
            return [path.name for path in self.folder.iterdir()]
        return []

    @property
    def time(self) -> datetime | None:
        return self.handed_in if isinstance(self.handed_in, datetime) else None

    def set_time(self, time: datetime) -> None:
        if self.latest:  # a time that staff give is that of the last hand-in
            self.latest.set_time(time)
            return
        if self.is_link:
            raise Refusal(f"{self.folder} is a link, which is never followed.")
        write_whole(self.folder / TIMESTAMP, f"{time} UTC".encode())
        self.handed_in = time


def digest_of(files: dict[str, bytes | Ungradable]) -> str:
    return digest(*(part for file in files.items() for part in file))


def find_submissions(
    course: Course, assignments: Iterable[str], known_students: Iterable[str]
) -> dict[tuple[str, str], Submission]:
    """By (student, assignment). Ids that differ only in letter case are one student."""
    spelling = {student.casefold(): student for student in known_students}
    submitted = course.root / course.folders.submitted_directory
    found: dict[tuple[str, str], Submission] = {}
    # Unlike `glob`, `iterdir` and `lstat` do not take "permission denied" for "nothing there".
    names = [path.name for path in submitted.iterdir()] if os.path.lexists(submitted) else []
    for name in sorted(name for name in names if not name.startswith(".")):
        student = _as_text(name).translate(HARMLESS)
        student = spelling.setdefault(student.casefold(), student)
        for assignment in assignments:
            folder = course.path("submitted", name, assignment)
            if _is_folder_or_link(folder):
                this = Submission(course, student, assignment, folder)
                if other := found.get((student, assignment)):
                    other, this = sorted((other, this), key=lambda s: s.time or datetime.min)
                    this.twin = other.folder
                found[student, assignment] = this
    return found


def _read(path: Path, name: str, limits: Limits) -> bytes | Ungradable:
    try:
        status = path.lstat()
        if not stat.S_ISREG(status.st_mode):
            return _link(name)
        return (
            too_large(name, limits) if status.st_size > limits.file_mb * MB else path.read_bytes()
        )
    except OSError as error:
        return _unreadable(name, error)


def _unreadable(name: str, error: OSError) -> Ungradable:
    return Ungradable(_("`{name}` cannot be read: {cause}.", name=name, cause=error.strerror))


def _is_folder_or_link(path: Path) -> bool:
    try:
        return stat.S_IFMT(path.lstat().st_mode) in (stat.S_IFDIR, stat.S_IFLNK)
    except (FileNotFoundError, NotADirectoryError):
        return False


def _as_text(name: str) -> str:
    """The same whatever the locale."""
    return os.fsencode(name).decode(errors="replace")


def _link(name: str) -> Ungradable:
    return Ungradable(_("`{name}` is a link or a special file, and is never opened.", name=name))
