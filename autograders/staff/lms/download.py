"""Reading a bulk download from Canvas, Moodle or Blackboard into each student's attempts."""

import re
import stat
import zlib
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from zipfile import BadZipFile, ZipFile, ZipInfo

from dateutil import parser

from autograders.staff.refusal import Refusal

MOST_FILES, LARGEST_MB = 50_000, 2000
MOST_INFLATION, ALWAYS_SMALL_MB = 100, 50  # honest downloads unpack to a few times their size

CANVAS = re.compile(r"(?=(_late)?_([1-9]\d*)_([1-9]\d*)_(.+))", re.IGNORECASE)
CANVAS_ANONYMOUS = re.compile(r"(late_)?anon_([a-z0-9]+)_(\d+)_(.+)", re.IGNORECASE)
MOODLE = re.compile(r"(?:^|/)([^/]*)_(\d+)_assignsubmission_file(?:_?/|_)(.+)")
BLACKBOARD = re.compile(r"(.+?)_attempt_(\d{4}(?:-\d\d){5})(?:_(.+)|\.txt)")


@dataclass
class Attempt:
    lms_id: str
    order: int = 0  # larger for a later attempt
    name: str = ""
    late: bool = False
    time: str = ""
    files: dict[str, ZipInfo] = field(default_factory=dict)  # by the name the student gave


@dataclass
class Download:
    lms: str
    attempts: dict[tuple[str, str], Attempt] = field(default_factory=dict)
    unplaced: dict[str, str] = field(default_factory=dict)  # entry: why

    def add(self, lms_id: str, when: str, file: str, entry: ZipInfo) -> Attempt:
        attempt = self.attempts.setdefault((lms_id, when), Attempt(lms_id))
        while file in attempt.files:
            file = f"_{file}"
        attempt.files[file] = entry
        return attempt


def open_archive(path: Path) -> ZipFile:
    """The archive, once all of it is known to be safe to unpack."""
    try:
        archive = ZipFile(path, metadata_encoding="utf-8")
        entries = archive.infolist()
        for entry in entries:
            name = entry.filename.replace("\\", "/")
            if ".." in PurePosixPath(name).parts or re.match(r"/|[A-Za-z]:", name):
                raise Refusal(f"{path} was refused: {name!r} leads out of the folder.")
            if stat.S_ISLNK(entry.external_attr >> 16):
                raise Refusal(f"{path} was refused: {name!r} is a link.")
        size = sum(entry.file_size for entry in entries) / 1e6
        most = min(LARGEST_MB, max(ALWAYS_SMALL_MB, MOST_INFLATION * path.stat().st_size / 1e6))
        if size > most or len(entries) > MOST_FILES:
            raise Refusal(
                f"{path} was refused as too large: it unpacks to {size:.0f} MB in {len(entries)} "
                f"files, and the limits for it are {most:.0f} MB and {MOST_FILES} files."
            )
        if damaged := archive.testzip():
            raise Refusal(f"{path} is damaged at {damaged!r}; download it again.")
    except (BadZipFile, UnicodeDecodeError, RuntimeError, EOFError, zlib.error) as error:
        raise Refusal(f"{path} is not a zip as an LMS makes it ({error}).") from None
    return archive


def read_download(archive: ZipFile, known_ids: Collection[str]) -> Download:
    entries = {
        name: entry
        for entry in archive.infolist()
        if not (name := entry.filename.replace("\\", "/")).endswith("/")
        and not re.search(r"(^|/)(__MACOSX/|\.DS_Store$)", name)
    }

    def count(matches: Callable[[str], object]) -> int:
        return sum(bool(matches(name)) for name in entries)

    moodle = count(lambda name: "_assignsubmission_" in name)
    blackboard = count(lambda name: BLACKBOARD.fullmatch(_base(name)))
    canvas = count(lambda name: _canvas_readings(_base(name)))
    if not (moodle or blackboard or canvas):
        raise Refusal(f"{archive.filename} is not a download from Canvas, Moodle or Blackboard.")
    # Canvas's pattern is the loosest, so it wins only by a clear majority.
    if canvas > 2 * max(moodle, blackboard):
        return _canvas(entries, known_ids)
    return _moodle(entries) if moodle >= blackboard else _blackboard(entries, archive)


def _base(name: str) -> str:
    return name.rpartition("/")[2]


def _canvas_readings(name: str) -> list[tuple[str, str, str, str]]:
    """Each way to read (late, user id, attachment id, file): names and files hold digits too."""
    if anonymous := CANVAS_ANONYMOUS.fullmatch(name):
        return [(anonymous[1] or "", anonymous[2], anonymous[3], anonymous[4])]
    return CANVAS.findall(name)


def _canvas(entries: dict[str, ZipInfo], known_ids: Collection[str]) -> Download:
    download = Download("canvas")
    for name, entry in entries.items():
        readings = _canvas_readings(_base(name))
        certain = [r for r in readings if r[0]] or [r for r in readings if r[1] in known_ids]
        if not readings:
            typed = name.endswith(("_text.html", "_link.html"))
            download.unplaced[name] = (
                "it is a text or link entry" if typed else "it names no student"
            )
        elif not certain and len(readings) > 1 and len(readings[0][1]) < 3:
            download.unplaced[name] = "either of two numbers could be the id; a roster would tell"
        else:
            late, user, attachment, file = (certain or readings)[0]
            attempt = download.add(user, "", file, entry)
            attempt.order = max(attempt.order, int(attachment))
            attempt.late |= bool(late)
    return download


def _moodle(entries: dict[str, ZipInfo]) -> Download:
    download = Download("moodle")
    for name, entry in entries.items():
        if found := MOODLE.search(name):
            attempt = download.add(found[2], "", found[3], entry)
            attempt.name = found[1]
            attempt.order = max(
                attempt.order, int("{}{:02}{:02}{:02}{:02}{:02}".format(*entry.date_time))
            )
        else:
            typed = "_assignsubmission_onlinetext" in name
            download.unplaced[name] = "it is online text" if typed else "it names no student"
    return download


def _blackboard(entries: dict[str, ZipInfo], archive: ZipFile) -> Download:
    download = Download("blackboard")
    named = {name: BLACKBOARD.fullmatch(_base(name)) for name in entries}
    receipts = {
        (found[1], found[2]): archive.read(entries[name])[:4096].decode("utf-8-sig", "replace")
        for name, found in named.items()
        if found and not found[3]
    }
    # Titles and usernames may both hold underscores. Any one receipt shows where the title ends.
    people = {
        key: re.match(r"\s*\w+: *(.*?) *\(([^()]+)\)\s*$", text, re.M)
        for key, text in receipts.items()
    }
    titles = {key[0].removesuffix(who[2]) for key, who in people.items() if who} - {
        k[0] for k in people
    }
    with_files = {(found[1], found[2]) for found in named.values() if found and found[3]}
    for name, found in named.items():
        if not found:
            download.unplaced[name] = "it names no student"
            continue
        prefix, when, file = found.groups()
        title = next((title for title in titles if prefix.startswith(title)), None)
        if not file:
            if (prefix, when) not in with_files:
                download.unplaced[name] = "it is the receipt of an attempt with no file"
        elif title is None and prefix.count("_") != 1:
            download.unplaced[name] = "with no receipt, its username cannot be told from its title"
        else:
            username = prefix.removeprefix(title) if title else prefix.partition("_")[2]
            attempt = download.add(username, when, file, entries[name])
            attempt.order = int(when.replace("-", ""))
            attempt.name = who[1] if (who := people.get((prefix, when))) else ""
            attempt.time = _receipt_time(receipts.get((prefix, when), "")) or (
                f"{when[:10]} {when[11:].replace('-', ':')}"
            )
    return download


def _receipt_time(receipt: str) -> str | None:
    """Unlike the file's name, an English receipt says which zone its time is in."""
    found = re.search(
        r"^Date Submitted: *(.+?)(?: o'clock)? ((?![AP]M)[A-Z]{3,5})\s*$", receipt, re.M
    )
    try:
        return found and f"{parser.parse(found[1]):%Y-%m-%d %H:%M:%S} {found[2]}"
    except (ValueError, OverflowError):
        return None
