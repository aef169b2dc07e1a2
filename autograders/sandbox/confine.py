"""Confines a process: resource limits, a fence for files, and seccomp for everything else.

None of it needs namespaces, and none of it can be undone from inside.
"""

import ctypes
import os
import resource
import signal
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from seccompy.notify import Listener

from .fence import Fence
from .system_calls import restrict_calls

OPEN_FILES = 256
SPARE_TASKS = 256  # for what the same user starts meanwhile, such as other kernels
PR_SET_PDEATHSIG, PR_SET_CHILD_SUBREAPER = 1, 36
libc = ctypes.CDLL(None, use_errno=True)


@dataclass(frozen=True)
class Allowance:
    memory: int  # bytes
    disk: int  # bytes
    processes: int  # threads count too


def confine(fence: Fence, allowance: Allowance) -> Listener | None:
    """The calling process. Whoever gets the listener, if there is one, approves each new task."""
    os.setpgid(0, 0)
    with suppress(OSError):  # if the machine runs out of memory, the kernel goes and not the grader
        Path("/proc/self/oom_score_adj").write_text("1000")
    _limit(resource.RLIMIT_AS, psutil.Process().memory_info().vms + allowance.memory)
    _limit(resource.RLIMIT_FSIZE, allowance.disk)
    _limit(resource.RLIMIT_NOFILE, OPEN_FILES)
    _limit(resource.RLIMIT_CORE, 0)
    most_tasks = _tasks_on_the_machine() + allowance.processes + SPARE_TASKS
    fence.enter()
    libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)  # after the change of user, which would clear it
    listener = restrict_calls(fence)
    if listener is None:  # tasks are then counted now and again, which a fork bomb could outrun
        _limit(resource.RLIMIT_NPROC, most_tasks)
    return listener


def _limit(kind: int, size: int) -> None:
    with suppress(ValueError):  # a limit that is tighter already
        resource.setrlimit(kind, (size, size))


def _tasks_on_the_machine() -> int:
    running_of_all = Path("/proc/loadavg").read_text().split()[3]  # such as 2/345
    return int(running_of_all.partition("/")[2])
