"""A pool whose workers are in one container, which has no network and sees no folder of ours."""

import itertools
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from typing import IO

from autograders.engine.capped_process import send
from autograders.engine.job import Job
from autograders.engine.pool import Pool, PoolFailure
from autograders.engine.result import Graded
from autograders.engine.worker import WorkerConfig

from . import inside
from .image import last_words
from .installation import CACHE, PYTHON

STOP_SECONDS = 30
# Without Landlock, root in the container needs these to run each kernel as another user.
CAPABILITIES = ("CHOWN", "DAC_OVERRIDE", "FOWNER", "KILL", "SETGID", "SETUID")
OPTIONS = [
    "--rm",
    "--interactive",
    "--pull=never",
    "--network=none",
    "--log-driver=none",  # or the results would be kept in the machine's logs
    "--security-opt=no-new-privileges",
    "--cap-drop=ALL",
    *(f"--cap-add={name}" for name in CAPABILITIES),
    f"--volume=regkit-cache:{CACHE}",  # a named volume: the run store, from one run to the next
]


class ContainerPool(Pool):
    lost_worker = BrokenExecutor

    def __init__(self, jobs: IO[bytes], replies: IO[bytes], log: IO[bytes]) -> None:
        self.jobs, self.replies, self.log = jobs, replies, log
        self.numbers = itertools.count()
        self.waiting: dict[int, Future[Graded]] = {}
        workers = replies.readline().strip()
        if not workers.isdigit():
            raise self._failure("did not start")
        super().__init__(int(workers))
        self.reader = threading.Thread(target=self._take_replies, daemon=True)
        self.reader.start()

    def submit(self, job: Job) -> Future[Graded]:
        number = next(self.numbers)
        future = self.waiting[number] = Future()
        with suppress(OSError):  # if it has stopped, `look_after_workers` says so
            send(self.jobs, (number, job))
        return future

    def look_after_workers(self) -> None:
        if not self.reader.is_alive():
            raise self._failure("stopped")

    def _take_replies(self) -> None:
        with suppress(ValueError):  # a line that was cut short
            for line in self.replies:
                reply = inside.Reply.model_validate_json(line)
                future = self.waiting.pop(reply.number)
                if reply.graded:
                    future.set_result(Graded(*reply.graded))
                elif reply.failure:
                    future.set_exception(PoolFailure(f"in the container, {reply.failure}"))
                else:
                    future.set_exception(BrokenExecutor())

    def _failure(self, what: str) -> PoolFailure:
        self.log.seek(0)
        return PoolFailure(f"the container {what} (it said: {last_words(self.log.read())})")


@contextmanager
def container_pool(
    program: str, image: str, jobs: int | None, count: int, config: WorkerConfig
) -> Iterator[Pool]:
    """For `count` notebooks, `jobs` at a time."""
    serve = [PYTHON, "-m", inside.__name__, str(jobs or 0), str(count), str(config.store_mb)]
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            [program, "run", *OPTIONS, image, *serve],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            start_new_session=True,  # Ctrl-C is ours to handle
        )
        assert process.stdin and process.stdout
        try:
            yield ContainerPool(process.stdin, process.stdout, log)
        finally:
            with suppress(OSError):
                process.stdin.close()  # which ends it, as it would if we were killed
            with suppress(subprocess.TimeoutExpired):
                process.wait(STOP_SECONDS)
            process.kill()
