"""The container's own process: jobs come in on stdin, and replies go out on stdout."""

import os
import queue
import sys
import threading
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from autograders.engine.capped_process import received
from autograders.engine.execution.kernels import confinement_obstacle
from autograders.engine.notebook.transcript import Transcript
from autograders.engine.pool import LocalPool, local_pool, worker_count
from autograders.engine.result import Graded, Result
from autograders.engine.worker import WorkerConfig
from autograders.sandbox.fence import CLOSE_PROC

from .installation import CACHE


class Reply(BaseModel):
    """JSON, so that even what broke out of the fence could run nothing outside the container."""

    number: int  # the job's
    graded: tuple[Result, Transcript, bytes] | None = None
    failure: str = ""  # if there is neither, its worker was lost


def own_container_config(store_mb: float, *private: Path) -> WorkerConfig:
    """For a container that runs nothing else, where we may follow the fence's advice ourselves."""
    config = WorkerConfig(True, private, Path(CACHE), store_mb)
    if CLOSE_PROC in (confinement_obstacle(config.hidden) or ""):
        with suppress(OSError):
            Path("/proc").chmod(0o550)  # the workers try again, and report what is still wrong
    return config


def main(jobs: int, count: int, store_mb: float) -> None:
    """Its first line says how many workers there are. It ends when stdin does."""
    replies, one_at_a_time = os.fdopen(os.dup(sys.stdout.fileno()), "wb"), threading.Lock()
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # nothing else may write among the replies

    def say(line: str) -> None:
        with one_at_a_time:
            replies.write(line.encode() + b"\n")
            replies.flush()

    def reply(number: int, future: Future[Graded]) -> None:
        say(_reply(number, future).model_dump_json())

    with local_pool(worker_count(jobs, count), own_container_config(store_mb)) as pool:
        say(str(pool.workers))
        orders = received(sys.stdin.buffer, at_the_end=lambda: os._exit(0))
        while True:
            try:
                number, job = orders.get(timeout=1)
            except queue.Empty:
                pool.look_after_workers()
            else:
                pool.submit(job).add_done_callback(partial(reply, number))


def _reply(number: int, future: Future[Graded]) -> Reply:
    try:
        graded = future.result()
    except LocalPool.lost_worker:
        return Reply(number=number)
    except Exception as failure:
        return Reply(number=number, failure=str(failure) or repr(failure))
    return Reply(number=number, graded=(graded.result, graded.transcript, graded.notebook))


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3]))
