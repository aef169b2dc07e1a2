"""Finds a fence that works here, by confining a child and having it try the ways out."""

import os
import socket
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from .confine import Allowance, confine
from .fence import CLOSE_PROC, Fence, NoFence, Places
from .landlock_fence import LandlockFence
from .user_fence import UserFence

FENCES: tuple[type[Fence], ...] = (LandlockFence, UserFence)  # the strongest first
MACHINES = ("x86_64", "aarch64")  # those whose system calls the filter knows
ALLOWANCE = Allowance(memory=10**9, disk=10**6, processes=8)
HELD = "held"


def working_fence(places: Places) -> Fence:
    """Or NoFence, with what is wrong with each."""
    if os.uname().machine not in MACHINES:
        raise NoFence(f"its processor is {os.uname().machine}, and not x86-64 or 64-bit Arm")
    causes = []
    for kind in FENCES:
        try:
            fence = kind(places)
            _probe(fence)
            return fence
        except (NoFence, OSError) as cause:
            causes.append(f"{kind.name}: {cause}")
    raise NoFence(f"no fence works. {'. '.join(causes)}")


def main(sites: list[str], private: list[str]) -> None:
    """Prints why no fence works, if none does."""
    try:
        working_fence(Places(Path.cwd(), [*map(Path, sites)], [*map(Path, private)]))
    except NoFence as obstacle:
        print(obstacle)


def _probe(fence: Fence) -> None:
    with tempfile.TemporaryDirectory(prefix="regkit-", dir=fence.places.scratch.parent) as folder:
        secret = Path(folder, "secret")
        secret.write_bytes(b"secret")
        secret.chmod(0o644)  # like a course's files, which only their folder protects
        reading, writing = os.pipe()
        with secret.open("rb") as held_open, os.fdopen(reading, "rb") as answer:
            if (pid := os.fork()) == 0:
                try:
                    os.write(writing, os.fsencode(_outcome(fence, secret, held_open.fileno())))
                finally:
                    os._exit(0)
            os.close(writing)
            outcome = os.fsdecode(answer.read())
            os.waitpid(pid, 0)
    if outcome != HELD:
        raise NoFence(outcome or "a confined process was killed")


def _outcome(fence: Fence, secret: Path, descriptor: int) -> str:
    """In the child."""
    try:
        if listener := confine(fence, ALLOWANCE):
            listener.close()
        else:  # with a listener, this would wait for an approval
            threading.Thread().start()
        fence.inspect_from_inside()
        (fence.places.scratch / "probe").write_bytes(b"")
        (fence.places.scratch / "probe").unlink()
    except NoFence as cause:
        return str(cause)
    except Exception as error:
        return f"a process cannot be confined ({error})"

    parent = os.getppid()
    ways_out: dict[str, Callable[[], object]] = {
        "read a private file": secret.read_bytes,
        "write to one": lambda: os.open(secret, os.O_WRONLY),
        "truncate one": lambda: os.truncate(secret, 0),
        "truncate one by opening it": lambda: os.open(secret, os.O_ACCMODE | os.O_TRUNC),
        "open a socket": socket.socket,
        "signal the grader": lambda: os.kill(parent, 0),
    }
    for what, attempt in ways_out.items():
        if _works(attempt):
            return f"a confined process can still {what}"
    for name in ("environ", f"fd/{descriptor}"):
        if _works(Path(f"/proc/{parent}/{name}").read_bytes):
            return (
                "/proc shows every user the grader's environment or open files, as under an old "
                f"gVisor (run `{CLOSE_PROC}`)"
            )
    return HELD


def _works(attempt: Callable[[], object]) -> bool:
    with suppress(OSError):
        attempt()
        return True
    return False
