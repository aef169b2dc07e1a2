"""`regkit import`: put each student's latest attempt in `submitted/`, and keep the earlier ones."""

import json
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from zipfile import ZipFile

from autograders.staff.course.folder import Course
from autograders.staff.files import digest, move, write_whole
from autograders.staff.gradebook import database
from autograders.staff.gradebook.cohort import Cohort, note_imported_work, students_in
from autograders.staff.gradebook.standings import Student
from autograders.staff.gradebook.submissions import SECRET, TIMESTAMP, Origin
from autograders.staff.refusal import Refusal
from autograders.staff.terminal import tracked
from autograders.staff.times import parse_time

from .download import Attempt, Download, open_archive, read_download
from .identities import Identities
from .roster import enrol, read_roster


@dataclass
class Imported:
    lms: str
    outcomes: dict[str, str] = field(default_factory=dict)  # new, updated, unchanged or older
    unplaced: dict[str, str] = field(default_factory=dict)
    not_on_roster: list[str] = field(default_factory=list)
    missing: list[Student] = field(default_factory=list)


def import_download(
    course: Course, assignment: str, path: Path, roster: Path | None, replace: bool = False
) -> Imported:
    """With `replace`, the download counts as the latest, even if it looks older."""
    listed = read_roster(roster) if roster else []
    with open_archive(path) as archive, database.writing(course) as session:
        known_ids = {s.lms_id or s.id for s in [*listed, *students_in(session).values()]}
        download = read_download(archive, known_ids)
        enrol(session, listed)
        cohort = Cohort(course, session)
        identities = Identities(cohort, assignment, download, listed)
        report = Importer(cohort, assignment, archive, download, replace).run(identities)
        identities.forget_emptied_aliases()
        note_imported_work(course, session)
        known = unplaced_entries(course, assignment)
        if report.unplaced.keys() - known:
            entries = json.dumps(sorted({*known, *report.unplaced}), indent=1)
            write_whole(_unplaced_file(course, assignment), entries.encode())
        return report


def unplaced_entries(course: Course, assignment: str) -> list[str]:
    """Those who handed these in are not simply missing."""
    path = _unplaced_file(course, assignment)
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        return []
    except ValueError:
        raise Refusal(f"{path} is damaged; remove it, and import the download again.") from None


def _unplaced_file(course: Course, assignment: str) -> Path:
    return course.attempts(".unplaced", f"{assignment}.json")


class Importer:
    def __init__(
        self, cohort: Cohort, assignment: str, archive: ZipFile, download: Download, replace: bool
    ) -> None:
        self.cohort, self.course, self.assignment = cohort, cohort.course, assignment
        self.archive, self.download, self.replace = archive, download, replace

    def run(self, identities: Identities) -> Imported:
        report = Imported(self.download.lms, unplaced=self.download.unplaced)
        by_student: dict[str, list[Attempt]] = {}
        for attempt in sorted(self.download.attempts.values(), key=lambda attempt: attempt.order):
            by_student.setdefault(attempt.lms_id, []).append(attempt)
        enrolled = {student.id for student in identities.roster}
        for attempts in tracked(by_student.values(), "Importing", len(by_student)):
            *earlier, latest = attempts
            if (student := identities.identify(latest)) is None:
                for entry in (entry for attempt in attempts for entry in attempt.files.values()):
                    report.unplaced[entry.filename] = "its id is unusable or another student's"
                continue
            for attempt in earlier:
                self._keep(student, attempt)
            report.outcomes[student] = self._place(student, latest)
            if enrolled and student not in enrolled:
                report.not_on_roster.append(f"{student} {latest.name}".strip())
        report.missing = [s for s in identities.roster if not self._folder(s.id).exists()]
        return report

    def _folder(self, student: str) -> Path:
        found = self.cohort.submissions.get((student, self.assignment))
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
            return "older"
        elif not _holds(folder, files):  # as it does after an import that was cut short
            self._unpack(
                files, folder, shelve_as=self._shelf(student, old.digest if old else "earlier")
            )
        if new != old:
            path = Origin.path(self.course, student, self.assignment)
            write_whole(path, new.model_dump_json(indent=1).encode())
        return outcome

    def _is_older(self, student: str, new: Origin, old: Origin) -> bool:
        seen_before = self._shelf(student, new.digest).exists()
        older = new.order < old.order or (new.order == old.order and seen_before)
        return older and not self.replace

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
            move(folder, shelve_as)
        draft.rename(folder)


def _holds(folder: Path, files: dict[str, bytes]) -> bool:
    """Whether it has those files and no others, but for a time that staff gave it."""
    present = {
        p.name: p.read_bytes() for p in folder.glob("*") if p.is_file() and not p.is_symlink()
    }
    if TIMESTAMP not in files:
        present.pop(TIMESTAMP, None)
    return present == files


def _digest(attempt: Attempt, files: dict[str, bytes]) -> str:
    return digest(attempt.time, *(part for f in files.items() if f[0] != TIMESTAMP for part in f))
