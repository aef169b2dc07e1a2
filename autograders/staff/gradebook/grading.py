"""`regkit grade`: find what is new or changed, have it graded, and record each result."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from autograders.engine.job import Job
from autograders.engine.limits import Limits
from autograders.engine.result import Graded
from autograders.staff.terminal import say

from .attempts import store_trial
from .cohort import Cohort
from .groups import groupmates_ever
from .pools import Options, Pools
from .recording import Digests, Recorder, Stored
from .submissions import Submission, digest_of
from .transcripts import are_whole, write_graded


def grade(cohort: Cohort, submissions: Sequence[Submission], options: Options) -> int:
    """Prints each score that moves, and returns how many of `submissions` needed grading."""
    course = cohort.course
    pools = Pools(course, options)
    wanted = {name: Digests.of(course, name) for name in {s.assignment for s in submissions}}
    keys = [(submission.student, submission.assignment) for submission in submissions]

    # Which of several attempts counts depends on what each would score.
    untried = _untried_attempts(cohort, keys, wanted, options.force)
    for attempt, graded in _graded(untried, "Comparing attempts", pools):
        digests = replace(wanted[attempt.assignment], submission=attempt.digest)
        store_trial(cohort.session, attempt.assignment, Stored(graded.result, digests))
    cohort.choose_work()

    counting = [cohort.submissions[key] for key in keys if key in cohort.submissions]
    todo = counting if options.force else _out_of_date(cohort, counting, wanted)
    recorders = {assignment: Recorder(cohort.session, assignment) for assignment in wanted}
    groupmates, notebooks = groupmates_ever(cohort.participants), cohort.notebook_ids
    for submission, graded in _graded(todo, "Grading", pools):
        student, assignment = submission.student, submission.assignment
        write_graded(course, student, assignment, graded)
        digests = replace(wanted[assignment], submission=submission.digest)
        stored = Stored(graded.result, digests)
        keys_of_mates = sorted(groupmates.get((student, assignment), set()) & notebooks.keys())
        theirs = [notebooks[key] for key in keys_of_mates]
        if change := recorders[assignment].record(student, stored, theirs):
            say(change)
    return len(todo)


def _graded(
    todo: Sequence[Submission], label: str, pools: Pools
) -> Iterator[tuple[Submission, Graded]]:
    def jobs() -> Iterator[tuple[Submission, Job]]:
        for submission in todo:
            files = submission.files()
            submission.digest = digest_of(files)  # of the very bytes that are graded
            yield submission, submission.course.job(submission.assignment, files)

    if todo:
        yield from pools.grade(jobs, len(todo), label)


def _untried_attempts(
    cohort: Cohort, keys: list[tuple[str, str]], wanted: dict[str, Digests], force: bool
) -> list[Submission]:
    untried = {}
    for student, assignment in keys:
        history = cohort.histories.get((student, assignment))
        for attempt in history.rivals if history else []:
            trial = attempt.trial
            if force or not (
                trial and _is_current(trial, wanted[assignment], cohort.course.limits)
            ):
                untried[assignment, attempt.submission.digest] = attempt.submission
    return list(untried.values())


def _out_of_date(
    cohort: Cohort, submissions: Sequence[Submission], wanted: dict[str, Digests]
) -> list[Submission]:
    graded_files = {}  # the digest of each file whose result would come out the same again
    for assignment, digests in wanted.items():
        for row in cohort.stored(assignment):
            if row.result and _is_current(Stored.of(row), digests, cohort.course.limits):
                graded_files[row.student_id, assignment] = row.submission

    def is_graded(submission: Submission) -> bool:
        key = submission.student, submission.assignment
        return (
            key in graded_files  # first, since the digest means reading the files
            and graded_files[key] == submission.digest
            and are_whole(cohort.course, *key)
        )

    return [submission for submission in submissions if not is_graded(submission)]


def _is_current(stored: Stored, wanted: Digests, limits: Limits) -> bool:
    result = stored.result
    has_more_room = any(getattr(limits, name) > met for name, met in result.limits_met.items())
    return (
        replace(stored.digests, submission="") == wanted
        and not has_more_room
        and not result.is_unfinished
    )
