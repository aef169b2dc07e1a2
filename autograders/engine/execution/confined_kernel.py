"""The grader's end of a forked, confined kernel."""

import json
import os
import pickle
import shutil
import site
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import course_lib
from autograders.engine.limits import MB, Limits
from autograders.sandbox import agent

from .clock import LONGEST_STALL_SECONDS, MachineTrouble
from .kernels import Ending, KernelDied, KernelGarbled

LIMIT_FIELDS = {"memory": "memory_mb", "disk": "disk_mb", "processes": "processes"}

# The package is importable just long enough to load, under a name that leads nowhere else.
START_FORK_SERVER = """
import json, site, sys
descriptor, sites, private, library, kit = json.loads(sys.argv.pop())
for folder in sites:
    site.addsitedir(folder)
sys.path[:0] = [kit, library]
import course_lib, sandbox.fork_server
del sys.path[:2]
sandbox.fork_server.main(descriptor, sites, private)
"""


class ForkServerClient:
    """Starts warming up at once, in its own process, and then serves one kernel at a time."""

    def __init__(self, private: tuple[Path, ...], cache: Path) -> None:
        self.control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self.control.settimeout(5 * LONGEST_STALL_SECONDS)  # its start-up counts, on a busy machine
        self.scratch = scratch = tempfile.mkdtemp(prefix="regkit-scratch-")
        user_site = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
        sites = [
            folder for folder in [*user_site, *site.getsitepackages()] if Path(folder).is_dir()
        ]
        hidden = [str(path) for path in (*private, cache, Path.home(), tempfile.gettempdir())]
        library, kit = Path(course_lib.__file__).parents[1], Path(agent.__file__).parents[1]
        arguments = json.dumps([theirs.fileno(), sites, hidden, str(library), str(kit)])
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-I", "-c", START_FORK_SERVER, arguments],
                cwd=scratch,
                env=_environment(scratch, cache),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # out of reach of the terminal and its Ctrl-C
            )

    def close(self) -> None:
        self.control.close()
        try:
            self.process.wait(timeout=10)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        shutil.rmtree(self.scratch, ignore_errors=True)  # if it was killed before it could tidy up


def _environment(scratch: str, cache: Path) -> dict[str, str]:
    """Nothing of the TA's, save what makes the libraries load and compute as they do for us."""
    kept = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "LD_LIBRARY_PATH")
    return {name: os.environ[name] for name in kept if name in os.environ} | {
        "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
        "HOME": scratch,
        "TMPDIR": scratch,
        "LANG": "C.UTF-8",
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "MPLCONFIGDIR": str(cache / "matplotlib"),  # its list of fonts is slow to make
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "MALLOC_ARENA_MAX": "2",  # each thread's arena would count against the memory limit
        "JOBLIB_MULTIPROCESSING": "0",  # process pools need /dev/shm, so `n_jobs` runs in turn
        "PIP_NO_INDEX": "1",  # `%pip install` answers at once, without retrying the network
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    }


class ConfinedKernel:
    def __init__(
        self, fork_server: ForkServerClient, limits: Limits, briefing: agent.Briefing
    ) -> None:
        self.control, self.buffer = fork_server.control, bytearray()
        (self.link, their_link), (self.orders, their_orders) = (socket.socketpair() for _ in "ab")
        order = {
            "memory": int(limits.memory_mb * MB),
            "disk": int(limits.disk_mb * MB),
            "processes": limits.processes,
        }
        with their_link, their_orders:
            descriptors = [their_link.fileno(), their_orders.fileno()]
            socket.send_fds(self.control, [json.dumps(order).encode()], descriptors)
        self.pid = self._report()["pid"]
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
            report = self._report()
        return Ending(LIMIT_FIELDS.get(report["limit"]), report["status"], report["is_disk_full"])

    def _report(self) -> dict[str, Any]:
        if not (report := self.control.recv(4096)):
            raise MachineTrouble("the process that starts confined kernels has gone")
        return json.loads(report)

    def _send(self, channel: socket.socket, value: object) -> None:
        """Pickles travel only this way, from the grader to the kernel."""
        channel.settimeout(LONGEST_STALL_SECONDS)
        try:
            channel.sendall(pickle.dumps(value))
        except TimeoutError:
            raise MachineTrouble("the kernel stopped listening") from None
        except OSError:
            raise KernelDied from None
