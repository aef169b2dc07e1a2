"""ipykernel's own kernel and shell, speaking over inherited sockets instead of ZeroMQ.

That saves the connection handshakes, and lets the fence forbid opening any socket at all.
"""

import io
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ipykernel.ipkernel import IPythonKernel
from ipykernel.zmqshell import ZMQInteractiveShell
from jupyter_client.session import Session
from traitlets.config import Config

from . import agent


class Link:
    """The line to the grader. An interrupt waits until a message is whole."""

    def __init__(self, connection: socket.socket) -> None:
        self.connection, self.replies = connection, connection.makefile("rb")
        self.owner, self.sending = os.getpid(), threading.RLock()
        self.busy = self.interrupted = False

    def on_interrupt(self, *_: object) -> None:
        self.interrupted = self.busy
        if not self.busy:
            raise KeyboardInterrupt

    @contextmanager
    def _whole(self) -> Iterator[None]:
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        self.busy = True
        try:
            yield
        finally:
            self.busy = False
        if self.interrupted:
            self.on_interrupt()

    def send(self, **message: Any) -> None:
        line = agent.encode(message)
        if len(line) > agent.MESSAGE_BYTES:
            line = agent.encode({"type": "dropped"})
        if os.getpid() == self.owner:
            with self._whole(), self.sending:
                self.connection.sendall(line)

    def ask(self, line: bytes) -> Any:
        with self._whole():
            with self.sending:
                self.connection.sendall(line)
            return pickle.load(self.replies)


class Printed(io.TextIOBase):
    """stdout or stderr. Text past the cell's allowance is dropped here, as it is produced."""

    encoding = "utf-8"

    def __init__(self, name: str, link: Link) -> None:
        self.name, self.link = name, link
        self.pending: list[str] = []
        self.room = 0

    def writable(self) -> bool:
        return True

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        if self.room > 0:
            self.pending.append(text[: self.room])
            self.room -= len(text)
        return len(text)

    def flush(self) -> None:
        text, self.pending = "".join(self.pending), []
        if text:
            self.link.send(type="stream", name=self.name, text=text)


class LinkSession(Session):
    link: Link | None = None

    def send(self, stream: Any, msg_or_type: Any, content: Any = None, *_: Any, **__: Any) -> None:
        if isinstance(msg_or_type, dict):
            msg_or_type, content = msg_or_type["msg_type"], msg_or_type["content"]
        if self.link and msg_or_type in agent.OUTPUTS:
            self.link.send(type=msg_or_type, **content)


class Shell(ZMQInteractiveShell):
    def system(self, cmd: str) -> None:
        """`!command`, through a pipe: the fence has no terminals."""
        with subprocess.Popen(
            self.var_expand(cmd, depth=1),
            shell=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        ) as process:
            while process.stdout and (text := process.stdout.read(4096)):
                sys.stdout.write(text)
        self.user_ns["_exit_code"] = process.returncode

    def enable_gui(self, gui: Any = None) -> None:
        """Inline figures need no event loop."""

    def ask_exit(self) -> None:
        """`exit()` must not keep the later cells from running."""


def warm_kernel() -> IPythonKernel:
    """A kernel that has already done everything slow that a notebook would make it do."""
    sys.modules["debugpy"] = None  # type: ignore[assignment]  # slow to load, and of no use here
    config = Config({"HistoryManager": {"enabled": False}, "IPCompleter": {"use_jedi": False}})
    kernel = IPythonKernel.instance(config=config, session=LinkSession(), shell_class=Shell)
    shell: Any = kernel.shell
    shell.run_cell(WARM_UP, silent=True).raise_error()
    return kernel


WARM_UP = """
def _warm_up():
    import course_lib, course_lib.forms, numpy.random, matplotlib.pyplot as plt
    from IPython.display import display

    history = tuple(course_lib.Epoch(n, *[1 / (n + 1)] * 5) for n in range(200))
    run = course_lib.Run(course_lib.Settings(patience=20), history, None, False)
    course_lib.plot_curves(run)
    course_lib.plot_sweep({0.1: run}, baseline=run)
    course_lib.plot_grid({(0.1, 0.1): run})
    display(run)
    plt.show()
_warm_up()
del _warm_up
"""


def serve(kernel: Any, connection: socket.socket, commands: socket.socket) -> None:
    """Run cells as they are sent, until the grader hangs up."""
    link, orders = Link(connection), commands.makefile("rb")
    kernel.session.link = link
    streams = Printed("stdout", link), Printed("stderr", link)
    briefing = pickle.load(orders)
    agent.install(link.ask, briefing)
    while os.getpid() == link.owner:
        code = pickle.load(orders)
        sys.stdout, sys.stderr = streams
        for stream in streams:
            stream.room = briefing["printed_per_cell"] + 1  # the grader must see the overflow
        signal.signal(signal.SIGINT, link.on_interrupt)
        kernel.shell.run_cell(code, store_history=True)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        for stream in streams:
            stream.flush()
        link.send(type="done")
