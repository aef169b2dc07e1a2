"""What the engine asks of a kernel, confined or stock."""

import sys
from dataclasses import dataclass
from typing import Protocol


class KernelDied(Exception):
    """It exited, or stopped making sense."""


@dataclass(frozen=True)
class Ending:
    limit: str | None = None  # the field of Limits for which it was ended
    status: int | None = None  # its exit code, or minus the signal that ended it


class Kernel(Protocol):
    def execute(self, code: str) -> None: ...

    def receive(self, deadline: float) -> bytes:
        """The next message. Raises TimeoutError at `deadline`, or KernelDied."""

    def reply(self, value: object) -> None: ...

    def interrupt(self) -> None: ...

    def close(self) -> Ending: ...


def confinement_obstacle() -> str | None:
    """Why this machine cannot confine a kernel, if it cannot."""
    if sys.platform != "linux":
        return "it does not run Linux"
    from autograders.sandbox.confine import obstacle

    return obstacle()
