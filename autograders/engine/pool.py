"""Spreads jobs over this machine's cores, or over a Dask cluster."""

import os
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import contextmanager, suppress
from functools import cache
from typing import TypeVar

import loky
import psutil

from .capped_process import ONE_THREAD
from .job import Job
from .result import Graded
from .stages import grade
from .worker import Worker, WorkerConfig

Key = TypeVar("Key")

JOBS_AHEAD = 3  # per worker: enough to keep it busy, few enough that memory stays flat


class Pool:
    def __init__(self, executor: Executor, workers: int, config: WorkerConfig) -> None:
        self.executor, self.workers, self.config = executor, workers, config

    def grade(self, jobs: Iterable[tuple[Key, Job]]) -> Iterator[tuple[Key, Graded]]:
        """Results as they come. `jobs` is consumed only as fast as they do."""
        running: dict[Future[Graded], Key] = {}
        waiting = iter(jobs)
        while True:
            while len(running) < JOBS_AHEAD * self.workers and (entry := next(waiting, None)):
                running[self.executor.submit(_grade_here, entry[1], self.config)] = entry[0]
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()


@contextmanager
def local_pool(workers: int, config: WorkerConfig) -> Iterator[Pool]:
    executor = loky.ProcessPoolExecutor(
        workers, initializer=_start_worker, initargs=(config, os.getpid()), env=ONE_THREAD
    )
    try:
        yield Pool(executor, workers, config)
    except BaseException:
        executor.shutdown(kill_workers=True)
        raise
    executor.shutdown()


@contextmanager
def cluster_pool(address: str, config: WorkerConfig) -> Iterator[Pool]:
    from distributed import Client

    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(1, timeout=60)
        yield Pool(client.get_executor(pure=False), max(sum(client.nthreads().values()), 4), config)


def _start_worker(config: WorkerConfig, parent: int) -> None:
    if hasattr(os, "setsid"):
        os.setsid()  # Ctrl-C is the parent's to handle
    threading.Thread(target=_exit_with, args=[parent], daemon=True).start()
    _worker(config, threading.get_ident())


def _grade_here(job: Job, config: WorkerConfig) -> Graded:
    return grade(job, _worker(config, threading.get_ident()))


@cache
def _worker(config: WorkerConfig, _thread: int) -> Worker:
    """Executors take only plain functions, so this is how a worker lasts from job to job."""
    return Worker(config)


def _exit_with(parent: int) -> None:
    with suppress(psutil.NoSuchProcess):
        while psutil.Process(parent).status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(1)
