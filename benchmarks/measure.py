"""Timing a command, and the memory of everything that it starts."""

import compileall
import os
import platform
import select
import sys
import sysconfig
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

import autograders
import course_lib

SAMPLE_SECONDS = 1.0


@dataclass
class Cost:
    seconds: float = 0
    peak_mb: float = 0  # of all its processes together, with shared pages counted once
    worker_peak_mb: float = 0  # of the largest child together with its own children


def prepare() -> None:
    """Compiles bytecode, for us and for nbgrader alike, and says what the machine is."""
    for folder in (sysconfig.get_path("purelib"), *autograders.__path__, *course_lib.__path__):
        compileall.compile_dir(folder, quiet=2)
    cores = len(os.sched_getaffinity(0))
    print(f"{cores} cores, {platform.platform()}, Python {platform.python_version()}")


def timed(command: Sequence[str], folder: Path, cores: int | None = None) -> Cost:
    scripts, allowed = Path(sys.executable).parent, sorted(os.sched_getaffinity(0))[:cores]
    environment = os.environ | {"PATH": f"{scripts}{os.pathsep}{os.environ['PATH']}"}
    cost, start = Cost(), time.perf_counter()
    with tempfile.TemporaryFile() as log:
        process = psutil.Popen(
            command,
            cwd=folder,
            env=environment,
            stdout=log,
            stderr=log,
            preexec_fn=lambda: os.sched_setaffinity(0, allowed),
        )
        while not _ends_within(process, SAMPLE_SECONDS):
            with suppress(psutil.Error):
                workers = [sum(map(_mb, [c, *c.children(True)])) for c in process.children()]
                cost.peak_mb = max(cost.peak_mb, _mb(process) + sum(workers))
                cost.worker_peak_mb = max([cost.worker_peak_mb, *workers])
        cost.seconds = time.perf_counter() - start
        if code := process.wait():
            log.seek(0)
            raise SystemExit(f"{command} exited with {code}:\n{log.read().decode()}")
    return cost


def _ends_within(process: psutil.Popen, seconds: float) -> bool:
    """Unlike `wait`, it wakes at the very moment."""
    descriptor = os.pidfd_open(process.pid)
    try:
        return bool(select.select([descriptor], [], [], seconds)[0])
    finally:
        os.close(descriptor)


def _mb(process: psutil.Process) -> float:
    with suppress(psutil.Error):
        return process.memory_full_info().pss / 1e6
    return 0
