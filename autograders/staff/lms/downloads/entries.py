"""The files in a zip or a folder, or a single file."""

import os
import re
import stat
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path, PurePosixPath
from zipfile import BadZipFile, ZipFile, ZipInfo

from bs4 import UnicodeDammit

from autograders.staff.refusal import Refusal

MOST_FILES, LARGEST_MB = 50_000, 2000
MOST_INFLATION, ALWAYS_SMALL_MB = 100, 50  # honest downloads unpack to a few times their size
UTF8_FLAG = 0x800
CLUTTER = re.compile(
    r"(^|/)((__MACOSX|\.git|\.ipynb_checkpoints|__pycache__)/|(\.DS_Store|Thumbs\.db|desktop\.ini)$)"
)


@dataclass(frozen=True)
class Entry:
    name: str  # its path, with forward slashes
    read: Callable[[], bytes]
    modified: int = 0  # as 20270310235900

    @property
    def base_name(self) -> str:
        return self.name.rpartition("/")[2]


@contextmanager
def entries_in(path: Path) -> Iterator[list[Entry]]:
    """Of a zip or a folder, once all of it is known to be safe to copy."""
    if path.is_dir():
        yield _in_folder(path)
        return
    with _open_archive(path) as archive:
        entries = [
            Entry(_name_of(info), partial(archive.read, info), _as_number(info.date_time))
            for info in archive.infolist()
        ]
        yield [e for e in entries if not e.name.endswith("/") and not CLUTTER.search(e.name)]


def single_file(path: Path) -> Entry:
    _require_modest(path, path.stat().st_size / 1e6, 1, LARGEST_MB)
    return Entry(_as_text(os.fsencode(path.name)), path.read_bytes)


def _in_folder(folder: Path) -> list[Entry]:
    def stop(error: OSError) -> None:
        raise error

    entries, size = [], 0
    for parent, folders, names in os.walk(folder, onerror=stop):  # enters no links
        for path in sorted(Path(parent, name) for name in [*folders, *names]):
            name = _as_text(os.fsencode(path.relative_to(folder).as_posix()))
            status = path.lstat()
            if stat.S_ISDIR(status.st_mode) or CLUTTER.search(name):
                continue
            if not stat.S_ISREG(status.st_mode):
                raise Refusal(f"{folder} was refused: {name!r} is a link or a special file.")
            modified = datetime.fromtimestamp(status.st_mtime).timetuple()[:6]
            entries.append(Entry(name, path.read_bytes, _as_number(modified)))
            size += status.st_size
    _require_modest(folder, size / 1e6, len(entries), LARGEST_MB)
    return sorted(entries, key=lambda entry: entry.name)


def _open_archive(path: Path) -> ZipFile:
    try:
        archive = ZipFile(path)
        entries = archive.infolist()
        for entry in entries:
            name = _name_of(entry)
            if ".." in PurePosixPath(name).parts or re.match(r"/|[A-Za-z]:", name):
                raise Refusal(f"{path} was refused: {name!r} leads out of the folder.")
            if stat.S_ISLNK(entry.external_attr >> 16):
                raise Refusal(f"{path} was refused: {name!r} is a link.")
        most = min(LARGEST_MB, max(ALWAYS_SMALL_MB, MOST_INFLATION * path.stat().st_size / 1e6))
        _require_modest(path, sum(entry.file_size for entry in entries) / 1e6, len(entries), most)
        if damaged := archive.testzip():
            raise Refusal(f"{path} is damaged at {damaged!r}; download it again.")
    except (BadZipFile, UnicodeDecodeError, RuntimeError, EOFError, zlib.error) as error:
        raise Refusal(
            f"{path} is not a zip as an LMS makes it ({error}). For one student's file, add "
            "--student ID."
        ) from None
    return archive


def _require_modest(path: Path, size_mb: float, files: int, most_mb: float) -> None:
    if size_mb > most_mb or files > MOST_FILES:
        raise Refusal(
            f"{path} was refused as too large: it unpacks to {size_mb:.0f} MB in {files} "
            f"files, and the limits for it are {most_mb:.0f} MB and {MOST_FILES} files."
        )


def _name_of(entry: ZipInfo) -> str:
    name = entry.orig_filename
    if not entry.flag_bits & UTF8_FLAG:  # then zipfile has read the bytes as cp437
        name = _as_text(name.encode("cp437"))
    return name.replace("\\", "/")


def _as_text(name: bytes) -> str:
    """Windows writes a zip's names in the console's code page."""
    return UnicodeDammit(name, user_encodings=["utf-8", "cp850"]).unicode_markup or ""


def _as_number(time: tuple[int, ...]) -> int:
    return int("{}{:02}{:02}{:02}{:02}{:02}".format(*time))
