"""Filing one student's hand-ins: the latest in `submitted/`, and the others in `attempts/`.

Every step can be repeated, so an import that was cut short is mended by running it again.
"""

import shutil
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from autograders.staff.course.folder import Course
from autograders.staff.files import digest, move, write_whole
from autograders.staff.gradebook.attempts import (
    KEY_LENGTH,
    Attempt,
    earlier_attempts,
    origin_path,
)
from autograders.staff.gradebook.submissions import SECRET, TIMESTAMP, Origin, Submission
from autograders.staff.times import now, parse_time

from .downloads.download import HandIn

NUMBERS_ATTEMPTS = ("canvas", "blackboard")  # the others' order is only a file's date, or nothing
Files = dict[str, bytes]


class Filer:
    def __init__(self, course: Course, student: str, assignment: str, folder: Path) -> None:
        self.course, self.folder = course, folder
        self.where = course, student, assignment

    def file(self, lms: str, hand_ins: list[HandIn], replace: bool) -> str:
        """Returns what became of the last: new, updated, unchanged or older.

        With `replace` it counts as the latest, and the attempts that are not in `hand_ins` are
        withdrawn.
        """
        had_work, kept, outcome = self.folder.exists(), set(), ""
        for hand_in in hand_ins:
            is_last = hand_in is hand_ins[-1]
            outcome, key = self._take(lms, hand_in, is_last, replace and is_last)
            kept.add(key)
        for attempt in earlier_attempts(*self.where) if replace else []:
            if attempt.origin:
                attempt.origin.is_withdrawn = attempt.key not in kept
                self._save(attempt)
        if lms == "gradescope" and outcome == "older" and (origin := Origin.of(*self.where)):
            origin.is_inactive = True  # or else the export is an old one; a person can tell
            origin.write(Origin.path(*self.where))
        return outcome if had_work else "new"

    def _take(self, lms: str, hand_in: HandIn, is_last: bool, forced: bool) -> tuple[str, str]:
        """Returns what became of it, and its attempt's key."""
        earlier, latest = self._attempts()
        attempts, new = [*filter(None, [latest]), *earlier], self._origin_of(lms, hand_in)
        next_turn = 1 + max((a.origin.turn for a in attempts if a.origin), default=0)

        # One that the LMS numbers and dates is known without fetching it again.
        same = next((a for a in attempts if _has_same_number_and_time(a.origin, new)), None)
        if not same:
            files = _files(hand_in)
            if not forced and _has_the_time_of_other_files(new, files, attempts):
                new.time = ""
            replaces_work = latest and not forced and lms != "canvas"  # which marks late work
            if not new.time and (hand_in.may_be_late or replaces_work):
                new.came_by = now()
            parts = (part for file in files.items() for part in file)
            new.digest = digest(new.time, lms in NUMBERS_ATTEMPTS and new.order, *parts)
            same = self._attempt_with(files, new, attempts)

        if same:
            old = latest.origin if latest else None
            is_sent_again = old and old.lms == lms == "moodle" and self._is_before(old, new)
            self._update(same, new, next_turn)
            if same is latest:
                return "unchanged", same.key
            if is_last and (forced or is_sent_again or not latest):
                return "updated", self._bring_back(same, latest, next_turn)
            return "older", same.key
        if latest and latest.origin and not forced and self._is_before(new, latest.origin):
            return "older", self._add_as_earlier(files, new, attempts)
        return "updated", self._add_as_latest(files, new, latest, next_turn)

    def _origin_of(self, lms: str, hand_in: HandIn) -> Origin:
        """All but its digest, which takes its files."""
        return Origin(
            lms=lms,
            lms_id=hand_in.lms_id,
            name=hand_in.name,
            label=hand_in.label,
            late=hand_in.late,
            order=hand_in.order,
            time=self._in_utc(hand_in.time),
            is_draft=hand_in.is_draft,
            authors=sorted(hand_in.authors),
            digest="",
        )

    def _attempt_with(self, files: Files, new: Origin, attempts: list[Attempt]) -> Attempt | None:
        alike = [a for a in attempts if _may_be_same(a.origin, new) and _holds(a, files)]
        alike = [attempt for attempt in alike if not self._was_here_before(attempt, new)]
        return min(alike, key=lambda attempt: attempt.origin is None, default=None)

    def _bring_back(self, attempt: Attempt, latest: Attempt | None, turn: int) -> str:
        assert attempt.origin
        self._shelve(latest)
        move(attempt.submission.folder, self.folder)
        origin_path(attempt.submission.folder).unlink()
        origin = attempt.origin.model_copy(update={"turn": turn, "is_withdrawn": False})
        origin.write(Origin.path(*self.where))
        return origin.digest[:KEY_LENGTH]

    def _add_as_earlier(self, files: Files, new: Origin, attempts: list[Attempt]) -> str:
        later = [a.origin for a in attempts if a.origin and self._is_before(new, a.origin)]
        new.turn, shelf = min(origin.turn for origin in later), self._shelf(new)
        new.write(origin_path(shelf))
        _unpacked(files, new.time, shelf).rename(shelf)
        return new.digest[:KEY_LENGTH]

    def _add_as_latest(self, files: Files, new: Origin, latest: Attempt | None, turn: int) -> str:
        new.turn = turn
        draft = _unpacked(files, new.time, self.folder)
        self._shelve(latest)
        draft.rename(self.folder)
        new.write(Origin.path(*self.where))
        return new.digest[:KEY_LENGTH]

    def _attempts(self) -> tuple[list[Attempt], Attempt | None]:
        earlier = earlier_attempts(*self.where)
        if not self.folder.exists():
            return earlier, None
        origin = Origin.of(*self.where)
        if origin and any(attempt.origin == origin for attempt in earlier):
            origin = None  # an import was cut short, and it describes the attempt before
        return earlier, Attempt(Submission(*self.where, self.folder), origin, is_latest=True)

    def _update(self, attempt: Attempt, new: Origin, next_turn: int) -> None:
        """A later download may know more of an attempt, such as its time."""
        old = attempt.origin
        if old and old.lms != new.lms:
            return
        if new.time and not attempt.submission.time:  # a time that staff gave stays
            write_whole(attempt.submission.folder / TIMESTAMP, new.time.encode())
        if old:
            known = {"digest": old.digest, "turn": old.turn, "is_withdrawn": old.is_withdrawn}
            known |= {"order": max(old.order, new.order), "label": new.label or old.label}
            known |= {"authors": new.authors or old.authors}
            if not new.time:
                known |= {"time": old.time, "is_draft": old.is_draft, "came_by": old.came_by}
            attempt.origin = new.model_copy(update=known)
        else:
            turn = next_turn if attempt.is_latest else 0
            attempt.origin = new.model_copy(update={"turn": turn, "came_by": None})
        self._save(attempt)

    def _save(self, attempt: Attempt) -> None:
        assert attempt.origin
        folder = attempt.submission.folder
        attempt.origin.write(Origin.path(*self.where) if attempt.is_latest else origin_path(folder))

    def _shelve(self, latest: Attempt | None) -> None:
        if not latest:
            return
        origin = latest.origin or Origin(
            lms="", lms_id="", name="", late=False, order=0, digest=latest.submission.digest
        )
        shelf = self._shelf(origin)
        origin.write(origin_path(shelf))
        move(self.folder, shelf)
        self.folder.parent.mkdir(parents=True, exist_ok=True)

    def _shelf(self, origin: Origin) -> Path:
        course, student, assignment = self.where
        shelf = course.attempts(student, assignment) / origin.digest[:KEY_LENGTH]
        while shelf.exists():
            shelf = shelf.with_name(f"{shelf.name}+")
        return shelf

    def _was_here_before(self, attempt: Attempt, new: Origin) -> bool:
        """Moodle dates only the last upload, which cannot be that of files imported before it."""
        time, old = self._time(new.time), attempt.origin
        if not (time and old and old.lms == new.lms == "moodle") or old.time:
            return False
        written = [path.stat().st_mtime for path in attempt.submission.folder.iterdir()]
        uploaded = time.replace(tzinfo=UTC).timestamp()
        return min(written, default=uploaded) < uploaded <= datetime.now(UTC).timestamp()

    def _is_before(self, one: Origin, other: Origin) -> bool:
        times = self._time(one.time), self._time(other.time)
        if times[0] and times[1] and times[0] != times[1]:
            return times[0] < times[1]
        return one.lms == other.lms and one.order < other.order

    def _time(self, text: str) -> datetime | None:
        with suppress(ValueError, OverflowError):
            return parse_time(text, self.course.zone)
        return None  # an unknown zone comes up for review, if it matters

    def _in_utc(self, text: str) -> str:
        """With no zone in it or in the config, it is left to be read in the one set later."""
        has_zone = len(text.split()) > 2 or self.course.settings.timezone
        time = self._time(text) if has_zone else None
        return f"{time.replace(microsecond=0)} UTC" if time else text


def _has_same_number_and_time(old: Origin | None, new: Origin) -> bool:
    if not old or new.lms != "canvas" or not new.time:
        return False
    return (old.lms, old.order, old.time) == (new.lms, new.order, new.time)


def _has_the_time_of_other_files(new: Origin, files: Files, attempts: list[Attempt]) -> bool:
    """As when a new zip of Moodle's comes with the worksheet of an earlier one."""
    if new.lms != "moodle" or not new.time:
        return False
    dated_so = [
        attempt
        for attempt in attempts
        if attempt.origin and attempt.origin.time == new.time and not attempt.origin.is_withdrawn
    ]
    return bool(dated_so) and not any(_holds(attempt, files) for attempt in dated_so)


def _may_be_same(old: Origin | None, new: Origin) -> bool:
    """Equal files are two attempts only if their times or numbers say so."""
    if not old:
        return True
    if old.time and new.time and old.time != new.time:
        return False
    return not (old.lms == new.lms and new.lms in NUMBERS_ATTEMPTS and old.order != new.order)


def _holds(attempt: Attempt, files: Files) -> bool:
    """Whatever they are called, since Canvas renames them in its zip."""
    paths = [path for path in attempt.submission.folder.glob("*") if path.name != TIMESTAMP]
    present = [path.read_bytes() for path in paths if path.is_file() and not path.is_symlink()]
    return sorted(present) == sorted(files.values())


def _files(hand_in: HandIn) -> Files:
    files = {}
    for name, entry in sorted(hand_in.files.items(), key=lambda file: file[0]):
        # Flat, short, and never posing as one of the grader's own files.
        flat = "".join(c if c.isprintable() and c not in '/\\:*?"<>|' else "_" for c in name)
        flat = flat.encode()[-200:].decode(errors="ignore")
        while flat in files or flat.lower() in (TIMESTAMP, SECRET, "", ".", ".."):
            flat = f"_{flat}"
        files[flat] = entry.read()
    return files


def _unpacked(files: Files, time: str, folder: Path) -> Path:
    """A draft of `folder`, beside it."""
    draft = folder.with_name(f".{folder.name}.part")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    for name, data in files.items():
        (draft / name).write_bytes(data)
    if time:
        (draft / TIMESTAMP).write_text(time, "utf-8")
    return draft
