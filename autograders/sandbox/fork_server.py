"""A warm process that forks one confined kernel per notebook, and watches over it.

It never sees a notebook or a check, so a kernel inherits nothing worth reading. It exits, taking
the kernel with it, as soon as the grader is gone.
"""

import gc
import json
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import time
import traceback
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from seccompy.notify import Listener, RespFlag

from . import usage
from .confine import PR_SET_CHILD_SUBREAPER, Allowance, confine, libc
from .fence import Fence, NoFence, Places
from .kernel import serve, warm_kernel
from .probe import working_fence

WATCH_SECONDS = 0.1
NEARLY_FULL_BYTES = 100_000


class ForkServer:
    def __init__(self, control: socket.socket, fence: Fence) -> None:
        self.control, self.fence, self.scratch = control, fence, fence.places.scratch
        self.kernel = warm_kernel()
        libc.prctl(PR_SET_CHILD_SUBREAPER, 1)
        gc.collect()
        gc.freeze()  # collections would otherwise copy every inherited page

    def serve(self) -> None:
        while True:
            self.empty_scratch()
            order, descriptors, *_ = socket.recv_fds(self.control, 4096, 2)
            if not order:
                return
            self._start_kernel(Allowance(**json.loads(order)), descriptors)

    def _start_kernel(self, limits: Allowance, descriptors: list[int]) -> None:
        ours, theirs = socket.socketpair()
        if (pid := os.fork()) == 0:
            ours.close()
            self._become_kernel(limits, descriptors, theirs)
        theirs.close()
        for descriptor in descriptors:
            os.close(descriptor)
        with ours:
            is_confined, listeners, *_ = socket.recv_fds(ours, 1, 1)
        if not is_confined:  # it was killed, or has printed why it could not be confined
            raise ConnectionError
        self.control.send(json.dumps({"pid": pid}).encode())
        with Listener(listeners[0]) if listeners else nullcontext() as listener:
            try:
                limit = self._watch(pid, listener, limits)
            finally:
                status = _end_family(pid)
        while self.control.recv(16) == b"interrupt":  # until "stop", or the grader's exit
            pass
        is_disk_full = shutil.disk_usage(self.scratch).free < NEARLY_FULL_BYTES
        report = {"limit": limit, "status": status, "is_disk_full": is_disk_full}
        self.control.send(json.dumps(report).encode())

    def _become_kernel(
        self, limits: Allowance, descriptors: list[int], fork_server: socket.socket
    ) -> NoReturn:
        try:
            self.control.close()
            with confine(self.fence, limits) or nullcontext() as listener:
                socket.send_fds(fork_server, [b"!"], [listener.fileno()] if listener else [])
            fork_server.close()
            os.dup2(sys.stdout.fileno(), sys.stderr.fileno())  # both lead nowhere now
            np.random.seed()
            sys.path.insert(0, "")
            serve(self.kernel, *(socket.socket(fileno=d) for d in descriptors))
        except Exception:
            traceback.print_exc(file=sys.__stderr__)
        finally:
            os._exit(1)

    def _watch(self, pid: int, listener: Listener | None, limits: Allowance) -> str | None:
        """Until the kernel ends or is told to stop. Returns the limit that it passed, if any."""
        has_company = listener is None  # with no listener, we are not told of new tasks
        next_look = time.monotonic() + WATCH_SECONDS
        while not os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            watched: list[Any] = [self.control, listener] if listener else [self.control]
            ready, _, _ = select.select(watched, [], [], WATCH_SECONDS)
            if self.control in ready:
                if self.control.recv(16, socket.MSG_PEEK) != b"interrupt":
                    return None
                self.control.recv(16)
                os.killpg(pid, signal.SIGINT)
            if listener and listener in ready:
                has_company = True
                if usage.tasks(usage.family()) >= limits.processes:
                    return "processes"
                with suppress(OSError):  # the caller was interrupted or has died
                    listener.respond(listener.recv().id, flags=RespFlag.CONTINUE)
            if time.monotonic() >= next_look:
                next_look = time.monotonic() + WATCH_SECONDS
                if limit := self._limit_passed(pid, has_company, limits):
                    return limit
        return None

    def _limit_passed(self, pid: int, has_company: bool, limits: Allowance) -> str | None:
        family = usage.family() if has_company else []
        if usage.tasks(family) > limits.processes:
            return "processes"
        with self.fence.looking_in():
            if len(family) > 1 and usage.memory(family) > limits.memory:
                return "memory"
            deleted = sum(map(usage.deleted_but_open, [each.pid for each in family] or [pid]))
        if usage.disk_exceeds(limits.disk - deleted, [self.scratch, *self.fence.strays()]):
            return "disk"
        return None

    def empty_scratch(self) -> None:
        for path in self.scratch.glob("*.py"):  # as a rule, the task module is all there is
            with suppress(OSError):
                path.unlink()
        # Python's own rmtree gives up on very deep folders and on unreadable ones.
        if any(self.scratch.iterdir()):
            subprocess.run(["chmod", "-R", "u+rwx", "."], check=False, stderr=subprocess.DEVNULL)
            _delete(".", "-mindepth", "1")
        for path in self.fence.strays():
            _delete(str(path))


def _delete(*what: str) -> None:
    subprocess.run(["find", *what, "-delete"], check=True, stderr=subprocess.DEVNULL)


def _end_family(pid: int) -> int:
    """Nothing can leave the kernel's process group, so one signal ends it all."""
    os.killpg(pid, signal.SIGKILL)
    _, status = os.waitpid(pid, 0)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    return os.waitstatus_to_exitcode(status)


def main(descriptor: int, sites: list[str], private: list[str]) -> None:
    """Its first word is why it cannot confine, or null if it can."""
    control, fork_server = socket.socket(fileno=descriptor), None
    places = Places(Path.cwd(), [*map(Path, sites)], [*map(Path, private)])
    try:
        with suppress(ConnectionError):
            try:
                fence = working_fence(places)
            except NoFence as obstacle:
                control.send(json.dumps({"obstacle": str(obstacle)}).encode())
                return
            control.send(json.dumps({"obstacle": None}).encode())
            fork_server = ForkServer(control, fence)
            fork_server.serve()
    except Exception:
        if places.scratch.exists():  # or else the run is over, and has tidied up
            traceback.print_exc()
    finally:
        with suppress(OSError, subprocess.CalledProcessError):
            if fork_server:
                fork_server.empty_scratch()
            places.scratch.rmdir()
            places.scratch.parent.rmdir()
        os._exit(0)  # an orderly exit would take a second to no purpose
