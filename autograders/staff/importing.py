"""`regkit import`: put each student's latest attempt in `submitted/`, and keep the earlier ones."""

import shutil
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from nbgrader import api

from . import gradebook
from .course import Course
from .files import digest, write_whole
from .lms_download import Attempt, Download, open_archive, read_download
from .roster import USABLE_ID, enrol, name_key, read_roster
from .standings import Class, Student
from .submissions import SECRET, TIMESTAMP, Origin
from .terminal import tracked
from .times import parse_time


@dataclass
class Imported:
    lms: str
    outcomes: Counter[str] = field(default_factory=Counter)  # new, updated or unchanged
    unplaced: dict[str, str] = field(default_factory=dict)
    not_on_roster: list[str] = field(default_factory=list)
    missing: list[Student] = field(default_factory=list)


def import_download(course: Course, assignment: str, path: Path, roster: Path | None) -> Imported:
    listed = read_roster(roster) if roster else []
    with open_archive(path) as archive, gradebook.opened(course) as book:
        known_ids = {s.lms_id or s.id for s in [*listed, *Class(course, book).students.values()]}
        download = read_download(archive, known_ids)
        enrol(book, listed)
        importer = Importer(Class(course, book), assignment, archive, download, listed)
        return importer.run()


class Importer:
    def __init__(
        self,
        group: Class,
        assignment: str,
        archive: ZipFile,
        download: Download,
        listed: list[Student],
    ) -> None:
        self.group, self.course, self.assignment = group, group.course, assignment
        self.archive, self.download = archive, download
        self.report = Imported(download.lms, unplaced=download.unplaced)
        self.by_id = {student.id.casefold(): student for student in group.students.values()}
        # Students whom only a download has introduced have no details in the gradebook.
        ids = {student.id.casefold() for student in listed}
        self.roster = [s for key, s in self.by_id.items() if key in ids or any(s[1:])]
        self.by_lms_id = {s.lms_id.casefold(): s for s in self.roster if s.lms_id}
        self.by_name = _unique({s: name_key(s.name) for s in self.roster})
        self.unique_names = _unique(
            {a.lms_id: name_key(a.name) for a in download.attempts.values()}
        )
        self.placed = {
            origin.lms_id: student
            for student in group.students
            if (origin := Origin.of(self.course, student, assignment))
            and origin.lms == download.lms
        }

    def run(self) -> Imported:
        by_student: dict[str, list[Attempt]] = {}
        for attempt in sorted(self.download.attempts.values(), key=lambda attempt: attempt.order):
            by_student.setdefault(attempt.lms_id, []).append(attempt)
        for attempts in tracked(by_student.values(), "Importing", len(by_student)):
            student = self._identify(attempts[-1])
            if student is None:
                for entry in (entry for attempt in attempts for entry in attempt.files.values()):
                    self.report.unplaced[entry.filename] = "its id is unusable or another student's"
                continue
            for earlier in attempts[:-1]:
                self._keep(student, earlier)
            self.report.outcomes[self._place(student, attempts[-1])] += 1
        self.report.missing = [s for s in self.roster if not self._has_submission(s.id)]
        return self.report

    def _identify(self, attempt: Attempt) -> str | None:
        lms_id, name = attempt.lms_id, name_key(attempt.name)
        same_id = self.by_id.get(lms_id.casefold())
        # Moodle numbers its participants anew for each assignment, so there the name comes first.
        by_name = (
            self.download.lms == "moodle" and name in self.unique_names and self.by_name.get(name)
        )
        match = by_name or self.by_lms_id.get(lms_id.casefold())
        if not match and same_id and same_id.lms_id:
            return None
        student = match.id if match else self.placed.get(lms_id, same_id.id if same_id else lms_id)
        taken = any(owner == student and other != lms_id for other, owner in self.placed.items())
        if taken or not USABLE_ID.fullmatch(student):
            return None
        earlier = self.placed.get(lms_id, student)
        if earlier != student:
            if self._has_submission(student):
                return None
            self._move(earlier, student)
        self.placed[lms_id] = student
        if self.roster and not match and same_id not in self.roster:
            self.report.not_on_roster.append(f"{student} {attempt.name}".strip())
        return student

    def _has_submission(self, student: str) -> bool:
        return self._folder(student).exists()

    def _folder(self, student: str) -> Path:
        found = self.group.submissions.get((student, self.assignment))
        return found.folder if found else self.course.path("submitted", student, self.assignment)

    def _place(self, student: str, attempt: Attempt) -> str:
        folder, files = self._folder(student), self._files(attempt)
        old = Origin.of(self.course, student, self.assignment) if folder.exists() else None
        new = Origin(
            lms=self.download.lms,
            lms_id=attempt.lms_id,
            name=attempt.name,
            late=attempt.late,
            order=attempt.order,
            digest=_digest(attempt, files),
        )
        outcome = "updated" if folder.exists() else "new"
        if old and old.digest == new.digest:
            new.order, outcome = max(old.order, new.order), "unchanged"
        elif old and old.lms == new.lms and self._is_older(student, new, old):
            self._keep(student, attempt)
            return "unchanged"
        else:
            self._unpack(
                files, folder, shelve_as=self._shelf(student, old.digest if old else "earlier")
            )
        if new != old:
            path = Origin.path(self.course, student, self.assignment)
            write_whole(path, new.model_dump_json(indent=1).encode())
        return outcome

    def _is_older(self, student: str, new: Origin, old: Origin) -> bool:
        seen_before = self._shelf(student, new.digest).exists()
        return new.order < old.order or (new.order == old.order and seen_before)

    def _keep(self, student: str, attempt: Attempt) -> None:
        files = self._files(attempt)
        shelf = self._shelf(student, _digest(attempt, files))
        current = Origin.of(self.course, student, self.assignment)
        if not shelf.exists() and not (current and current.digest.startswith(shelf.name)):
            self._unpack(files, shelf)

    def _shelf(self, student: str, label: str) -> Path:
        return self.course.attempts(student, self.assignment) / label[:12]

    def _files(self, attempt: Attempt) -> dict[str, bytes]:
        files = {}
        for name, entry in sorted(attempt.files.items(), key=lambda file: file[0]):
            # Flat, short, and never posing as one of the grader's own files.
            flat = "".join(c if c.isprintable() and c not in '/:*?"<>|' else "_" for c in name)
            flat = flat.encode()[-200:].decode(errors="ignore")
            while flat in files or flat.lower() in (TIMESTAMP, SECRET, ".", ".."):
                flat = f"_{flat}"
            if ".ipynb_checkpoints/" not in name:
                files[flat] = self.archive.read(entry)
        if time := attempt.time:
            if len(time.split()) > 2 or self.course.settings.timezone:
                with suppress(ValueError):  # an unknown zone comes up for review, if it matters
                    time = f"{parse_time(time, self.course.zone)} UTC"
            files[TIMESTAMP] = time.encode()
        return files

    def _unpack(self, files: dict[str, bytes], folder: Path, shelve_as: Path | None = None) -> None:
        draft = folder.with_name(f".{folder.name}.part")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        for name, data in files.items():
            (draft / name).write_bytes(data)
        if shelve_as and folder.exists():
            while shelve_as.exists():
                shelve_as = shelve_as.with_name(f"{shelve_as.name}+")
            _rename(folder, shelve_as)
        draft.rename(folder)

    def _move(self, old: str, new: str) -> None:
        """A roster has come for work that was imported under its LMS id. Marks go along."""
        book, course = self.group.book, self.course
        handed = book.db.query(api.SubmittedAssignment)
        key = {"assignment_id": book.find_assignment(self.assignment).id}
        if row := handed.filter_by(student_id=old, **key).one_or_none():
            if placeholder := handed.filter_by(student_id=new, **key).one_or_none():
                row.extension = placeholder.extension or row.extension
                book.db.delete(placeholder)
                book.db.flush()
            row.student_id = new
        if not handed.filter_by(student_id=old).count() and not any(self.group.students[old][1:]):
            book.db.query(api.Student).filter_by(id=old).delete()
        book.db.commit()
        for step in ("submitted", "autograded", "feedback"):
            _rename(
                course.path(step, old, self.assignment), course.path(step, new, self.assignment)
            )
        _rename(course.attempts(old, self.assignment), course.attempts(new, self.assignment))


def _digest(attempt: Attempt, files: dict[str, bytes]) -> str:
    return digest(attempt.time, *(part for f in files.items() if f[0] != TIMESTAMP for part in f))


def _rename(old: Path, new: Path) -> None:
    if old.exists():
        new.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(old, new)
        with suppress(OSError):
            old.parent.rmdir()  # only if that left it empty


def _unique(keys: dict[Any, frozenset[str]]) -> dict[frozenset[str], Any]:
    """The inverse of `keys`, less the names that two people share."""
    counts = Counter(keys.values())
    return {key: owner for owner, key in keys.items() if key and counts[key] == 1}
