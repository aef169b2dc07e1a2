"""The command about a student's attempts."""

import os
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from autograders.staff.refusal import Refusal
from autograders.staff.terminal import say

from .common import Assignment, StudentId, current_course

if TYPE_CHECKING:
    from autograders.staff.gradebook.attempts import Attempt, History
    from autograders.staff.gradebook.cohort import Cohort

app = typer.Typer()


@app.command()
def attempts(
    assignment: Assignment,
    student: StudentId,
    use: Annotated[
        str | None, Option(metavar="N", help='The attempt that is to count, or "best" to undo.')
    ] = None,
) -> None:
    """List a student's attempts, and choose the one that counts."""
    course = current_course()
    from autograders.staff.gradebook.attempts import choice_path, choose
    from autograders.staff.gradebook.cohort import edit_cohort, read_cohort

    [name] = course.select([assignment])
    with (edit_cohort if use else read_cohort)(course) as cohort:
        student = cohort.student(student)
        listed = _attempts(cohort, student, name)
        if use:
            numbers = [str(number) for number in range(1, len(listed) + 1)]
            if use not in [*numbers, "best"]:
                raise Refusal(f"There is no attempt {use}; give {', '.join(numbers)} or best.")
            for history, _attempt in listed:
                choice_path(history.latest.submission).unlink(missing_ok=True)
            if use != "best":
                choose(listed[int(use) - 1][1], cohort.all_histories(student, name))
            cohort.choose_work()
            listed = _attempts(cohort, student, name)
        group = cohort.groups.get((student, name))
        for number, (history, attempt) in enumerate(listed, start=1):
            owner = attempt.submission.student
            counts = attempt is history.counting and (not group or group.owner == owner)
            say(f"{number}. {'; '.join(_facts(history, attempt, counts))}")
        [standing] = cohort.standings([name], student)
    if standing.submission and not standing.result:
        say("Run `regkit grade` to grade the attempt that counts.")


def _attempts(cohort: "Cohort", student: str, name: str) -> list[tuple["History", "Attempt"]]:
    """Those of all of a group's members."""
    histories = cohort.all_histories(student, name)
    if not histories:
        raise Refusal(f"{student} has not handed in {name}.")
    return [(history, attempt) for history in histories for attempt in history.attempts]


def _facts(history: "History", attempt: "Attempt", counts: bool) -> list[str]:
    from autograders.staff.times import shown_time

    submission, origin = attempt.submission, attempt.origin
    facts = [shown_time(submission.time, submission.course.zone) if submission.time else "no time"]
    if history.is_late(attempt):
        facts.append("late")
    if attempt.is_draft:
        facts.append("a draft")
    if origin and history.is_of_others(attempt):
        facts.append(f"handed in by {', '.join(origin.authors)}")
    if origin and origin.is_withdrawn:
        facts.append("replaced by another import")
    if attempt.trial and attempt.trial.result.failure:
        facts.append(attempt.trial.result.failure)
    elif attempt.trial:
        points = attempt.trial.result.automatic_score
        facts.append(f"{points:g} automatic points")
        if (left := round(history.after_penalty(attempt, points), 2)) != points:
            facts.append(f"{left:g} after the penalty")
    facts.append(os.path.relpath(submission.folder))
    if counts:
        facts.append("COUNTS, as chosen" if history.chosen else "COUNTS")
    return facts
