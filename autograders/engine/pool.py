"""Spreads jobs over workers, and gives a job to another if its worker is lost."""

import os
import sys
import tempfile
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import loky
import psutil

from course_lib.language import in_language

from . import temporary
from .capped_process import ONE_THREAD
from .execution.clock import LONGEST_STALL_SECONDS
from .job import Job
from .result import Graded
from .stages import grade
from .ungraded import troubled, ungraded
from .version import code_digest
from .worker import Worker, WorkerConfig

Key = TypeVar("Key")

JOBS_AHEAD = 3  # per worker: enough to keep it busy, few enough that memory stays flat
MOST_LOSSES = 5  # of workers while one job was out


class PoolFailure(Exception):
    """No job can be graded until something is mended. What has been graded stands."""


class CannotConfine(PoolFailure):
    def __init__(self, obstacle: str) -> None:
        super().__init__(obstacle)
        self.obstacle = obstacle

    def __str__(self) -> str:
        return f"a worker cannot confine students' code, because {self.obstacle}"


@dataclass
class Sent:
    key: Any
    job: Job
    losses: int = 0


class Pool(ABC):
    lost_worker: type[Exception]  # what a job raises if its worker goes

    def __init__(self, workers: int) -> None:
        self.workers = workers

    def grade(self, jobs: Iterable[tuple[Key, Job]]) -> Iterator[tuple[Key, Graded]]:
        """Results as they come. `jobs` is consumed only as fast as they do."""
        running: dict[Future[Graded], Sent] = {}
        waiting = iter(jobs)
        while True:
            while len(running) < JOBS_AHEAD * self.workers and (entry := next(waiting, None)):
                running[self.submit(entry[1])] = Sent(*entry)
            if not running:
                return
            done = wait(running, timeout=1, return_when=FIRST_COMPLETED).done
            if not done:
                self.look_after_workers()
            for future in done:
                sent = running.pop(future)
                try:
                    yield sent.key, future.result()
                except self.lost_worker:
                    sent.losses += 1
                    if sent.losses < MOST_LOSSES:
                        running[self.submit(sent.job)] = sent
                    else:
                        with in_language(sent.job.translations):
                            graded = ungraded(
                                sent.job, troubled("its worker was lost on every try")
                            )
                        yield sent.key, graded

    @abstractmethod
    def submit(self, job: Job) -> Future[Graded]: ...

    @abstractmethod
    def look_after_workers(self) -> None:
        """Called for each second in which no result comes."""


class ExecutorPool(Pool):
    executor: Executor

    def __init__(self, workers: int, config: WorkerConfig) -> None:
        super().__init__(workers)
        self.config = config

    def submit(self, job: Job) -> Future[Graded]:
        return self.executor.submit(_grade_here, job, self.config, code_digest())


class LocalPool(ExecutorPool):
    lost_worker = BrokenExecutor

    def __init__(self, workers: int, config: WorkerConfig, folder: Path) -> None:
        super().__init__(workers, config)
        self.folder, self.seconds_stopped = folder, 0
        self.start()

    def start(self) -> None:
        self.executor = loky.ProcessPoolExecutor(
            self.workers,
            initializer=_start_worker,
            initargs=(self.config, os.getpid(), self.folder),
            env=ONE_THREAD | temporary.environment_for(self.folder),
        )

    def submit(self, job: Job) -> Future[Graded]:
        try:
            return super().submit(job)
        except BrokenExecutor:
            self.start()
            return super().submit(job)

    def look_after_workers(self) -> None:
        with suppress(psutil.Error):
            children = psutil.Process().children()
            stopped = [child for child in children if child.status() == psutil.STATUS_STOPPED]
            self.seconds_stopped = self.seconds_stopped + 1 if stopped else 0
            if self.seconds_stopped > LONGEST_STALL_SECONDS:
                stopped[0].kill()  # so that its job goes to a new one


def worker_count(asked: int | None, jobs: int) -> int:
    cores = loky.cpu_count()  # more workers than twice that would only use up memory
    return min(asked or cores, 2 * cores, jobs)


@contextmanager
def local_pool(workers: int, config: WorkerConfig) -> Iterator[Pool]:
    """All the temporary files of its workers are in one folder, which goes with it."""
    folder = Path(tempfile.mkdtemp(prefix="regkit-run-"))
    folder.chmod(0o711)  # a kernel may be another user's; all that is inside is closed in turn
    pool = LocalPool(workers, config, folder)
    try:
        yield pool
    finally:
        executor: Any = pool.executor
        executor.shutdown(kill_workers=sys.exc_info()[1] is not None)
        temporary.remove(folder)


def _start_worker(config: WorkerConfig, parent: int, folder: Path) -> None:
    if sys.platform != "win32":
        os.setsid()  # Ctrl-C is the parent's to handle
    threading.Thread(target=_exit_with, args=[parent, folder], daemon=True).start()
    _worker(config, threading.get_ident())


def _grade_here(job: Job, config: WorkerConfig, senders_code: str) -> Graded:
    if senders_code != code_digest():
        raise PoolFailure("a worker runs another version of the kit; install the same on each")
    worker = _worker(config, threading.get_ident())
    if obstacle := worker.obstacle():
        worker.close()  # so that a worker that outlasts this run tries afresh for the next
        raise CannotConfine(obstacle)
    return grade(job, worker)


@cache
def _worker(config: WorkerConfig, _thread: int) -> Worker:
    """Executors take only plain functions, so this is how a worker lasts from job to job."""
    return Worker(config)


def _exit_with(parent: int, folder: Path) -> None:
    with suppress(psutil.NoSuchProcess):
        while psutil.Process(parent).status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    temporary.remove(folder)
    os._exit(1)
