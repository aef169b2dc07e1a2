"""What the engine asks of a kernel, confined or stock."""

import shutil
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from .sandbox_process import new_scratch, sandbox_command, sandbox_environment

NOT_LINUX = "it does not run Linux"


class KernelDied(Exception):
    """It has gone."""


class KernelGarbled(Exception):
    """It has stopped making sense."""


@dataclass(frozen=True)
class Ending:
    limit: str | None = None  # the field of Limits for which it was ended
    status: int | None = None  # its exit code, or minus the signal that ended it
    is_disk_full: bool = False  # the machine's, which holds its scratch folder


class Kernel(Protocol):
    pid: int

    def execute(self, code: str) -> None: ...

    def receive(self, seconds: float) -> bytes | None:
        """The next message, if one comes in that time."""

    def reply(self, value: object) -> None: ...

    def interrupt(self) -> None: ...

    def close(self) -> Ending: ...


def confinement_obstacle(private: Iterable[Path] | None = None) -> str | None:
    """Why this machine cannot keep a kernel from the `private` paths, if it cannot. It tries.

    With none given, it must be able to hide any folder, even one that is open to all.
    """
    if sys.platform != "linux":
        return NOT_LINUX
    scratch = new_scratch()
    try:
        probe = subprocess.run(
            sandbox_command("probe", [scratch.parent] if private is None else private),
            cwd=scratch,
            env=sandbox_environment(scratch),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    finally:
        shutil.rmtree(scratch.parent)
    if probe.returncode:
        last_line = probe.stderr.strip().rpartition("\n")[2]
        return f"the attempt to do so failed ({last_line or probe.returncode})"
    return probe.stdout.strip() or None
