"""Where a run's notebooks are graded: on this machine, in a container, or on a cluster."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec

from autograders.engine.execution.kernels import NOT_LINUX
from autograders.engine.job import Job
from autograders.engine.pool import CannotConfine, Key, Pool, PoolFailure, local_pool, worker_count
from autograders.engine.result import Graded
from autograders.staff.course.folder import Course
from autograders.staff.refusal import Refusal
from autograders.staff.terminal import say, tracked


@dataclass(frozen=True)
class Options:
    force: bool = False
    unconfined: bool = False
    jobs: int | None = None
    scheduler: str | None = None
    container: bool = False


class Pools:
    """This machine's workers are tried first, as they probe their own fence in any case."""

    def __init__(self, course: Course, options: Options) -> None:
        if options.container and (options.unconfined or options.scheduler):
            raise Refusal("--container goes with neither --unconfined nor --scheduler.")
        self.options, self.settings = options, course.settings
        # An option outranks a setting; of two settings, the safer counts.
        self.in_container = options.container or (
            self.settings.container and not options.unconfined
        )
        confined = self.in_container or not (options.unconfined or self.settings.unconfined)
        self.config = course.worker_config(confined, remote=bool(options.scheduler))
        self.obstacle = NOT_LINUX if confined and sys.platform != "linux" else None

    def grade(
        self, jobs: Callable[[], Iterable[tuple[Key, Job]]], count: int, label: str
    ) -> Iterator[tuple[Key, Graded]]:
        try:
            with self._pool(count) as pool:
                yield from tracked(pool.grade(jobs()), label, count)
        except PoolFailure as failure:
            if not isinstance(failure, CannotConfine) or self.options.scheduler:
                raise Refusal(f"Grading stopped, as {failure}. What was graded is kept.") from None
            self.obstacle = failure.obstacle
            yield from self.grade(jobs, count, label)

    def _pool(self, count: int) -> AbstractContextManager[Pool]:
        if self.options.scheduler:
            if not find_spec("distributed"):
                raise Refusal("--scheduler needs Dask; install the kit with its `cluster` extra.")
            from autograders.engine.cluster import cluster_pool

            return cluster_pool(self.options.scheduler, self.config)
        if self.in_container or self.obstacle:
            return self._container_pool(count)
        return local_pool(worker_count(self.options.jobs, count), self.config)

    def _container_pool(self, count: int) -> AbstractContextManager[Pool]:
        from autograders.engine.container.image import NoContainer, built_image, working_program
        from autograders.engine.container.pool import container_pool

        settings, tell = self.settings, partial(say, stderr=True)
        try:
            program = working_program(settings.container_program)
            if not self.in_container:
                tell(f"This machine cannot confine students' code itself, so {program} is used.")
                self.in_container = True
            image = built_image(program, settings.container_base, settings.extra_packages, tell)
        except NoContainer as cause:
            if self.in_container:
                raise Refusal(f"No container can be started, because {cause}.") from None
            raise Refusal(
                f"This machine cannot confine students' code, because {self.obstacle}. A container "
                f"would do, but {cause}. Mend either, or accept the risk with --unconfined "
                "(c.Regkit.unconfined = True for nbgrader)."
            ) from None
        return container_pool(program, image, self.options.jobs, count, self.config)
