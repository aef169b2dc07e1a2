"""A process for work whose cost a submission or a check decides, so that it can be cut short."""

import math
import os
import pickle
import queue
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, TypeVar

import psutil

from . import temporary
from .execution.clock import TICK_SECONDS, Clock, MachineTrouble
from .limits import MB
from .notebook.reading import Ungradable

Value = TypeVar("Value")

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
START = """
import sys
sys.path[:] = sys.argv[2:]
import autograders.engine.stages
autograders.engine.capped_process.serve(sys.argv[1])
"""


class PastCap(Exception):
    """The work took more time or memory than it was given."""

    def __init__(self, cap: str, is_memory: bool) -> None:
        super().__init__(cap)
        self.is_memory = is_memory


@dataclass(frozen=True)
class Question:
    """From the function that is running, to the process that called it."""

    about: Any


class CappedProcess:
    """Runs one function call at a time. It starts at once, and again after being cut short."""

    is_ready: bool

    def __init__(self) -> None:
        self._start()

    def call(
        self,
        function: Callable[..., Value],
        *arguments: Any,
        seconds: float,
        memory_mb: float,
        answer: Callable[[Any], Any] | None = None,
    ) -> Value:
        """With `answer`, the function gets one more argument, which calls it in this process."""
        if self.process.poll() is not None:
            self.close()
            self._start()
        try:
            if not self.is_ready:  # its start-up is not the caller's time
                self.is_ready = self._reply(seconds=math.inf, memory_mb=math.inf)
            with suppress(OSError):  # if it has died, the wait for a reply says so
                send(self.requests, (function, arguments, answer is not None))
            reply = self._reply(seconds, memory_mb, answer)
        except BaseException:
            self.close()
            raise
        if isinstance(reply, Exception):
            raise reply
        return reply

    def close(self) -> None:
        self.process.kill()
        with suppress(OSError):
            self.requests.close()
        self.process.wait()
        temporary.remove(self.folder)

    def _start(self) -> None:
        # pytest would take options and plugins from the environment.
        environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
        self.folder = Path(tempfile.mkdtemp(prefix="regkit-checker-"))
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", START, self.folder, *filter(None, sys.path)],
            env=environment | ONE_THREAD | temporary.environment_for(self.folder),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert self.process.stdin and self.process.stdout
        self.requests = self.process.stdin
        self.replies, self.is_ready = received(self.process.stdout, lambda: None), False

    def _reply(self, seconds: float, memory_mb: float, answer: Any = None) -> Any:
        clock = Clock(self.process.pid)
        most_memory = self._memory() + memory_mb * MB
        while clock.used() < seconds:
            with suppress(queue.Empty):
                if (reply := self.replies.get(timeout=TICK_SECONDS)) is None:
                    raise MachineTrouble(
                        "the process that reads, checks and draws notebooks was killed"
                    )
                if not isinstance(reply, Question):
                    return reply
                with clock.on_its_behalf():
                    send(self.requests, answer(reply.about))
            if self._memory() > most_memory:
                raise PastCap(f"{memory_mb:g} MB", is_memory=True)
        raise PastCap(f"{seconds:g} s", is_memory=False)

    def _memory(self) -> int:
        with suppress(psutil.Error):
            return psutil.Process(self.process.pid).memory_info().rss
        return 0


def serve(folder: str) -> None:
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a check may print
    requests = received(sys.stdin.buffer, at_the_end=lambda: _leave(Path(folder)))

    def ask(about: Any) -> Any:
        send(replies, Question(about))
        return requests.get()

    send(replies, True)
    while request := requests.get():
        function, arguments, may_ask = request
        try:
            reply = function(*arguments, ask) if may_ask else function(*arguments)
        except (OSError, Ungradable) as error:
            reply = error
        except Exception as error:  # whose own class may not be one that pickle can carry
            reply = RuntimeError(repr(error))
        send(replies, reply)


def _leave(folder: Path) -> None:
    """The worker has gone, so nobody else is left to remove the folder that it gave us."""
    temporary.remove(folder)
    os._exit(0)


def send(pipe: IO[bytes], value: object) -> None:
    pipe.write(pickle.dumps(value))
    pipe.flush()


def received(pipe: IO[bytes], at_the_end: Callable[[], None]) -> queue.SimpleQueue[Any]:
    """What comes through the pipe, and then None."""
    values: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def read() -> None:
        with pipe, suppress(EOFError, pickle.UnpicklingError):
            while True:
                values.put(pickle.load(pipe))
        at_the_end()
        values.put(None)

    threading.Thread(target=read, daemon=True).start()
    return values
