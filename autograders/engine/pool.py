"""Spreads jobs over this machine's cores, or over a Dask cluster."""

import os
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import contextmanager, suppress
from typing import TypeVar

import loky
import psutil

from . import worker
from .job import Job, grade
from .result import Graded

Key = TypeVar("Key")

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
JOBS_AHEAD = 3  # per worker: enough to keep it busy, few enough that memory stays flat


class Pool:
    def __init__(self, executor: Executor, workers: int) -> None:
        self.executor, self.workers = executor, workers

    def grade(self, jobs: Iterable[tuple[Key, Job]]) -> Iterator[tuple[Key, Graded]]:
        """Results as they come. `jobs` is consumed only as fast as they do."""
        running: dict[Future[Graded], Key] = {}
        waiting = iter(jobs)
        while True:
            while len(running) < JOBS_AHEAD * self.workers and (entry := next(waiting, None)):
                running[self.executor.submit(grade, entry[1])] = entry[0]
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()


@contextmanager
def local_pool(workers: int, config: worker.WorkerConfig) -> Iterator[Pool]:
    executor = loky.ProcessPoolExecutor(
        workers, initializer=_start_worker, initargs=(config, os.getpid()), env=ONE_THREAD
    )
    try:
        yield Pool(executor, workers)
    except BaseException:
        executor.shutdown(kill_workers=True)
        raise
    executor.shutdown()


@contextmanager
def cluster_pool(address: str) -> Iterator[Pool]:
    from distributed import Client

    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(1, timeout=60)
        yield Pool(client.get_executor(pure=False), max(sum(client.nthreads().values()), 4))


def _start_worker(config: worker.WorkerConfig, parent: int) -> None:
    if hasattr(os, "setsid"):
        os.setsid()  # Ctrl-C is the parent's to handle
    threading.Thread(target=_exit_with, args=[parent], daemon=True).start()
    if config.confined:
        worker.fork_server(config)


def _exit_with(parent: int) -> None:
    with suppress(psutil.NoSuchProcess):
        while psutil.Process(parent).status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(1)
