"""The grading command."""

from typing import Annotated

import typer
from typer import Option

from autograders.staff.terminal import say, summarise

from .common import SOME_FAILED, Assignments, chosen_assignments, current_course, has_held_up_work

app = typer.Typer()


@app.command()
def grade(
    assignments: Assignments = None,
    student: Annotated[str | None, Option(metavar="ID", help="Only this student.")] = None,
    jobs: Annotated[
        int | None, Option(min=1, help="Notebooks at a time. One a core; two a core at most.")
    ] = None,
    timeout: Annotated[float | None, Option(metavar="SECONDS", help="The limit per cell.")] = None,
    force: Annotated[bool, Option("--force", help="Also what has not changed.")] = False,
    unconfined: Annotated[
        bool, Option("--unconfined", help="Give notebooks your own rights.")
    ] = False,
    container: Annotated[bool, Option("--container", help="In Docker or Podman.")] = False,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler.")] = None,
) -> None:
    """Grade what is new or changed."""
    course = current_course()
    from autograders.staff.course import settings
    from autograders.staff.gradebook import grading
    from autograders.staff.gradebook.cohort import edit_cohort
    from autograders.staff.gradebook.standings import STATUSES

    names = chosen_assignments(course, assignments)
    if timeout is not None:
        course.limits = settings.limits(vars(course.limits) | {"cell_seconds": timeout})
    with edit_cohort(course) as cohort:
        only = cohort.student(student) if student else None
        chosen = [s for s in cohort.submissions.values() if s.assignment in names]
        chosen = [submission for submission in chosen if only in (None, submission.student)]
        options = grading.Options(force, unconfined, jobs, scheduler, container)
        count = grading.grade(cohort, chosen, options)
        trouble = summarise(cohort.standings(names, only), STATUSES)
    say(f"Graded {count}; {len(chosen) - count} unchanged.")
    if not chosen:
        say("Submissions go in submitted/<student>/<assignment>/; `regkit import` puts them there.")
    if has_held_up_work(course, assignments):
        trouble = True
    raise typer.Exit(SOME_FAILED if trouble else 0)
