"""The grader's end of a forked, confined kernel."""

import json
import pickle
import shutil
import socket
import subprocess
from functools import cached_property
from pathlib import Path
from typing import Any

from autograders.engine.limits import MB, Limits
from autograders.sandbox import agent

from .clock import LONGEST_STALL_SECONDS, MachineTrouble
from .kernels import Ending, KernelDied, KernelGarbled
from .sandbox_process import new_scratch, sandbox_command, sandbox_environment

LIMIT_FIELDS = {"memory": "memory_mb", "disk": "disk_mb", "processes": "processes"}
LONGEST_REPORT = 100_000  # bytes


class ForkServerClient:
    """Starts warming up at once, in its own process, and then serves one kernel at a time."""

    def __init__(self, private: tuple[Path, ...], cache: Path) -> None:
        self.control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self.control.settimeout(5 * LONGEST_STALL_SECONDS)  # its start-up counts, on a busy machine
        self.scratch = scratch = new_scratch()
        fonts = {"MPLCONFIGDIR": str(cache / "matplotlib")}  # its list of fonts is slow to make
        with theirs:
            self.process = subprocess.Popen(
                sandbox_command("fork_server", private, theirs.fileno()),
                cwd=scratch,
                env=sandbox_environment(scratch) | fonts,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # out of reach of the terminal and its Ctrl-C
            )

    @cached_property
    def obstacle(self) -> str | None:
        """Why it cannot confine, if it cannot. It has tried before it serves any kernel."""
        return self.report()["obstacle"]

    def report(self) -> dict[str, Any]:
        if not (report := self.control.recv(LONGEST_REPORT)):
            raise MachineTrouble("the process that starts confined kernels has gone")
        return json.loads(report)

    def close(self) -> None:
        self.control.close()
        try:
            self.process.wait(timeout=10)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        shutil.rmtree(self.scratch.parent, ignore_errors=True)  # if it was killed, and could not


class ConfinedKernel:
    def __init__(
        self, fork_server: ForkServerClient, limits: Limits, briefing: agent.Briefing
    ) -> None:
        if fork_server.obstacle:
            raise MachineTrouble(f"it cannot confine, because {fork_server.obstacle}")
        self.fork_server, self.control, self.buffer = fork_server, fork_server.control, bytearray()
        (self.link, their_link), (self.orders, their_orders) = (socket.socketpair() for _ in "ab")
        order = {
            "memory": int(limits.memory_mb * MB),
            "disk": int(limits.disk_mb * MB),
            "processes": limits.processes,
        }
        with their_link, their_orders:
            descriptors = [their_link.fileno(), their_orders.fileno()]
            socket.send_fds(self.control, [json.dumps(order).encode()], descriptors)
        self.pid = self.fork_server.report()["pid"]
        self._send(self.orders, briefing)

    def execute(self, code: str) -> None:
        self._send(self.orders, code)

    def receive(self, seconds: float) -> bytes | None:
        if b"\n" not in self.buffer:
            self.link.settimeout(seconds)
            try:
                chunk = self.link.recv(1 << 20)
            except TimeoutError:
                return None
            except ConnectionError:
                chunk = b""
            if not chunk:
                raise KernelDied
            self.buffer += chunk
        end = self.buffer.find(b"\n")
        if end < 0:
            if len(self.buffer) > agent.MESSAGE_BYTES:
                raise KernelGarbled
            return None
        line = bytes(self.buffer[:end])
        del self.buffer[: end + 1]
        return line

    def reply(self, value: object) -> None:
        self._send(self.link, value)

    def interrupt(self) -> None:
        self.control.send(b"interrupt")

    def close(self) -> Ending:
        with self.link, self.orders:
            self.control.send(b"stop")
            report = self.fork_server.report()
        return Ending(LIMIT_FIELDS.get(report["limit"]), report["status"], report["is_disk_full"])

    def _send(self, channel: socket.socket, value: object) -> None:
        """Pickles travel only this way, from the grader to the kernel."""
        channel.settimeout(LONGEST_STALL_SECONDS)
        try:
            channel.sendall(pickle.dumps(value))
        except TimeoutError:
            raise MachineTrouble("the kernel stopped listening") from None
        except OSError:
            raise KernelDied from None
