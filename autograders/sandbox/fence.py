"""What a fence is: one way to keep a kernel from files. `confine` adds all the rest to it."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

CLOSE_PROC = "chmod o-rwx /proc"  # the remedy for an old gVisor


class NoFence(Exception):
    """Why a fence does not work here, and what would mend that."""


@dataclass(frozen=True)
class Places:
    scratch: Path  # the kernel's own, alone in a folder within the temporary one
    sites: list[Path]  # the folders of Python's packages
    private: list[Path]  # the course, the cache and the user's home


class Fence(ABC):
    """Made once, in the process that forks the kernels. Raises NoFence if it cannot be."""

    name: str
    # What it does not stop, the filter of system calls has to.
    stops_signals: bool
    stops_truncation: bool

    def __init__(self, places: Places) -> None:
        self.places = places

    @abstractmethod
    def enter(self) -> None:
        """Put the calling process inside, for good."""

    @abstractmethod
    def inspect_from_inside(self) -> None:
        """Raises NoFence if the set-up of this machine undoes it."""

    def strays(self) -> list[Path]:
        """What kernels have made outside the scratch folder."""
        return []

    def looking_in(self) -> AbstractContextManager[None]:
        """While it lasts, a kernel's memory and open files can be measured."""
        return nullcontext()
