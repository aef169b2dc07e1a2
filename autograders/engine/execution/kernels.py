"""What the engine asks of a kernel, confined or stock."""

import sys
from dataclasses import dataclass
from typing import Protocol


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


def confinement_obstacle() -> str | None:
    """Why this machine cannot confine a kernel, if it cannot."""
    if sys.platform != "linux":
        return "it does not run Linux"
    from autograders.sandbox.confine import obstacle

    return obstacle()
