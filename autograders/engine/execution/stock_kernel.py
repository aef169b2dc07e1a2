"""A stock Jupyter kernel, with no fence around it. It runs wherever Jupyter does."""

import base64
import os
import pickle
import subprocess
import tempfile
import time
from typing import Any

import zmq
from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpecManager

from autograders.sandbox import agent

from .kernels import Ending, KernelDied

START_SECONDS = 120
END_OF_INPUT = "\x04"


class StockKernel:
    def __init__(self, briefing: agent.Briefing) -> None:
        self.scratch = tempfile.TemporaryDirectory(prefix="regkit-", ignore_cleanup_errors=True)
        # With no folders to search, the only kernel is the Python that runs us.
        self.manager = KernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
        self.manager.start_kernel(
            cwd=self.scratch.name,
            env={name: value for name, value in os.environ.items() if name != "MPLBACKEND"},
            extra_arguments=["--HistoryManager.enabled=False"],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        provisioner: Any = self.manager.provisioner
        self.process = provisioner.process
        self.pid = self.process.pid
        self.client = self.manager.client()
        self.client.start_channels(hb=False)
        self.client.wait_for_ready(START_SECONDS)
        module = f"__import__('importlib').import_module({agent.__name__!r})"
        install = f"{module}.install_over_stdin({briefing!r})"
        reply = self.client.execute(install, silent=True, reply=True, timeout=START_SECONDS)
        if reply["content"]["status"] != "ok":
            self.close()
            raise RuntimeError(f"the kernel could not be set up: {reply['content'].get('evalue')}")
        self.poller, self.cell = zmq.Poller(), ""
        for channel in (self.client.iopub_channel, self.client.stdin_channel):
            self.poller.register(channel.socket, zmq.POLLIN)

    def execute(self, code: str) -> None:
        self.cell = self.client.execute(code, allow_stdin=True, stop_on_error=False)

    def receive(self, seconds: float) -> bytes | None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            ready = dict(self.poller.poll(100))
            if self.client.iopub_channel.socket in ready:
                message = self.client.get_iopub_msg()
                kind, content = message["msg_type"], message["content"]
                if kind in agent.OUTPUTS:
                    return agent.encode({**content, "type": kind})
                this_cell = message["parent_header"].get("msg_id") == self.cell
                if this_cell and content.get("execution_state") == "idle":
                    return agent.encode({"type": "done"})
            elif ready:
                prompt = self.client.get_stdin_msg()["content"]["prompt"]
                if prompt.startswith(agent.REQUEST_PROMPT):
                    return prompt.removeprefix(agent.REQUEST_PROMPT).encode()
                self.client.input(END_OF_INPUT)
            elif not self.manager.is_alive():
                raise KernelDied
        return None

    def reply(self, value: object) -> None:
        self.client.input(base64.b64encode(pickle.dumps(value)).decode())

    def interrupt(self) -> None:
        self.manager.interrupt_kernel()

    def close(self) -> Ending:
        status = self.process.poll()
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)
        self.scratch.cleanup()
        return Ending(status=status)
