"""Each distinct run is computed once, for the whole class and the reference alike."""

import hashlib
import os
import pickle
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock
from threadpoolctl import threadpool_info, threadpool_limits

import course_lib
from course_lib import Run, Settings
from course_lib.training import fit

Entry = TypeVar("Entry")

WAIT_FOR_OTHERS_SECONDS = 3
CHECKSUM_BYTES = 32  # at the start of each file


class StillTraining(Exception):
    pass


@cache
def library_fingerprint() -> str:
    """Changes with any code, library version or BLAS kernel that can change a run."""
    sources = [path.read_bytes() for path in sorted(Path(course_lib.__file__).parent.glob("*.py"))]
    versions = [version(name) for name in ("numpy", "scipy", "scikit-learn")]
    blas = {pool.get("architecture") for pool in threadpool_info() if pool["user_api"] == "blas"}
    return hashlib.sha256(repr((sources, versions, sorted(map(str, blas)))).encode()).hexdigest()


@cache
def _matplotlib_version() -> str:
    return version("matplotlib")


class RunStore:
    """A folder of runs and pictures. Only the grader writes it; deleting it only costs time."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def run(self, settings: Settings, seconds: float = float("inf")) -> Run:
        """Raises StillTraining once it has taken that many seconds of processor time."""
        deadline = time.thread_time() + seconds

        def before_deadline(epochs: range) -> Iterator[int]:
            for epoch in epochs:
                if time.thread_time() >= deadline:
                    raise StillTraining
                yield epoch

        return self._made_once(repr(vars(settings)), lambda: fit(settings, before_deadline))

    def picture(self, description: str, draw: Callable[[], Entry]) -> Entry:
        return self._made_once(repr((_matplotlib_version(), description)), draw)

    def _made_once(self, description: str, make: Callable[[], Entry]) -> Entry:
        key = (library_fingerprint() + description).encode()
        path = self.folder / f"{hashlib.sha256(key).hexdigest()}.run"
        if entry := _load(path, key):
            return entry
        with ExitStack() as held:
            with suppress(OSError):  # without the lock, at worst the work is done twice
                self.folder.mkdir(parents=True, exist_ok=True)
                lock = FileLock(path.with_suffix(".lock"))
                held.enter_context(lock.acquire(WAIT_FOR_OTHERS_SECONDS, poll_interval=0.005))
            if not (entry := _load(path, key)):
                entry = make()
                _save(path, key, entry)
        return entry

    def prune(self, most_bytes: float) -> None:
        """Drop the least recently used runs until the rest fit."""
        entries = []
        for path in self.folder.glob("*.run"):
            with suppress(OSError):
                entries.append((path.stat(), path))
        total = 0
        for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
            total += status.st_size
            if total > most_bytes:
                with suppress(OSError):
                    path.unlink()
        for lock_file in self.folder.glob("*.lock"):
            with suppress(OSError):
                lock_file.unlink()


@cache
def use_one_blas_thread() -> None:
    """These matrices are too small to share out, and a worker has one core."""
    threadpool_limits(1)


def _load(path: Path, key: bytes) -> Any:
    with suppress(OSError):
        entry = path.read_bytes()
        checksum, body = entry[:CHECKSUM_BYTES], entry[CHECKSUM_BYTES:]
        if hashlib.sha256(key + body).digest() == checksum:  # a torn write fails this too
            os.utime(path)
            return pickle.loads(body)
    return None


def _save(path: Path, key: bytes, entry: object) -> None:
    body = pickle.dumps(entry)
    with suppress(OSError):  # a full disk must not change a grade
        path.write_bytes(hashlib.sha256(key + body).digest() + body)
