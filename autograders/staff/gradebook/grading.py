"""`regkit grade`: find what is new or changed, have it graded, and record each result."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from importlib.util import find_spec

import loky

from autograders.engine.execution.kernels import confinement_obstacle
from autograders.engine.job import Job
from autograders.engine.pool import Pool, cluster_pool, local_pool
from autograders.engine.result import Result
from autograders.engine.worker import WorkerConfig
from autograders.staff.files import write_whole
from autograders.staff.refusal import Refusal
from autograders.staff.terminal import tracked

from .cohort import Cohort
from .recording import Digests, Recorder
from .submissions import Submission, digest_of


@dataclass(frozen=True)
class Options:
    force: bool = False
    unconfined: bool = False
    jobs: int | None = None
    scheduler: str | None = None


def grade(cohort: Cohort, submissions: Sequence[Submission], options: Options) -> int:
    """Returns how many of `submissions` needed grading."""
    course = cohort.course
    confined = not (options.unconfined or course.settings.unconfined)
    if confined and not options.scheduler and (obstacle := confinement_obstacle()):
        raise Refusal(
            f"This machine cannot confine students' code, because {obstacle}. Grade on Linux 6.2 "
            "or later (a container will do), or accept the risk with --unconfined "
            "(c.Regkit.unconfined = True for nbgrader)."
        )
    assignments = {submission.assignment for submission in submissions}
    wanted = {
        a: Digests("", course.checks_digest(a), course.setting_digest(a)) for a in assignments
    }
    current = {} if options.force else _up_to_date(cohort, wanted)
    todo = [
        s
        for s in submissions
        if (s.student, s.assignment) not in current  # then its files need no reading yet
        or current[s.student, s.assignment] != s.digest
        or not course.autograded_notebook(s.student, s.assignment).exists()
    ]
    if not todo:
        return 0

    config = course.worker_config(confined, remote=bool(options.scheduler))
    recorders = {assignment: Recorder(cohort.session, assignment) for assignment in assignments}

    def jobs() -> Iterator[tuple[Submission, Job]]:
        for submission in todo:
            files = submission.files()
            submission.digest = digest_of(files)  # of the very bytes that are graded
            yield submission, course.job(submission.assignment, files, config)

    with _pool(options, config, len(todo)) as pool:
        for submission, graded in tracked(pool.grade(jobs()), "Grading", len(todo)):
            student, assignment = submission.student, submission.assignment
            write_whole(course.autograded_notebook(student, assignment), graded.notebook)
            digests = replace(wanted[assignment], submission=submission.digest)
            recorders[assignment].record(student, graded.result, digests)
    return len(todo)


def _up_to_date(cohort: Cohort, wanted: dict[str, Digests]) -> dict[tuple[str, str], str]:
    """The digest of each submission whose stored result would come out the same again."""
    current = {}
    for assignment, digests in wanted.items():
        for row in cohort.stored(assignment):
            if (row.checks, row.setting) == (digests.checks, digests.setting):
                result = Result.model_validate_json(row.result)
                limits = vars(cohort.course.limits)
                more_room = any(limits[name] > met for name, met in result.limits_met.items())
                if not more_room and all(v.status != "error" for v in result.verdicts):
                    current[row.student_id, assignment] = row.submission
    return current


def _pool(options: Options, config: WorkerConfig, count: int) -> AbstractContextManager[Pool]:
    if options.scheduler:
        if not find_spec("distributed"):
            raise Refusal("--scheduler needs Dask; install the kit with its `cluster` extra.")
        return cluster_pool(options.scheduler)
    return local_pool(min(options.jobs or loky.cpu_count(), count), config)
