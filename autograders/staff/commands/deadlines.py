"""Commands about due dates."""

from datetime import timedelta
from typing import Annotated

import typer
from typer import Argument, Option

from autograders.staff.refusal import Refusal
from autograders.staff.terminal import say

from .common import Assignment, StudentId, current_course

app = typer.Typer()


@app.command()
def due(
    assignment: Assignment,
    when: Annotated[str, Argument(help='"2027-03-10 23:59" in the course\'s zone, or "none".')],
) -> None:
    """Set or move a due date. Penalties follow, with no regrading."""
    course = current_course()
    from autograders.staff.gradebook import deadlines
    from autograders.staff.gradebook.cohort import edit_cohort
    from autograders.staff.times import shown_time

    [name] = course.select([assignment])
    time = None if when.lower() == "none" else deadlines.typed_time(course, when, to_the_end=True)
    with edit_cohort(course) as cohort:
        deadlines.set_due(cohort.session, name, time)
    say(f"{name} is due {shown_time(time, course.zone)}." if time else f"{name} has no due date.")


@app.command()
def extend(
    assignment: Assignment,
    student: StudentId,
    days: Annotated[float, Option(min=0, max=1000)] = 0,
    hours: Annotated[float, Option(min=0, max=1000)] = 0,
) -> None:
    """Give one student more time, in place of any earlier extension."""
    course = current_course()
    from autograders.staff.gradebook import deadlines
    from autograders.staff.gradebook.cohort import edit_cohort
    from autograders.staff.times import shown_time

    [name] = course.select([assignment])
    with edit_cohort(course) as cohort:
        student = cohort.student(student)
        time = deadlines.extend(cohort.session, name, student, timedelta(days=days, hours=hours))
    say(f"For {student}, {name} is due {shown_time(time, course.zone)}.")


@app.command()
def handed_in(
    assignment: Assignment,
    student: StudentId,
    when: Annotated[str, Argument(help='"2027-03-11 08:15" in the course\'s zone.')],
) -> None:
    """Record a hand-in time that the LMS download did not give."""
    course = current_course()
    from autograders.staff.gradebook import deadlines
    from autograders.staff.gradebook.cohort import edit_cohort
    from autograders.staff.times import shown_time

    [name] = course.select([assignment])
    time = deadlines.typed_time(course, when, to_the_end=False)
    with edit_cohort(course) as cohort:
        [standing] = cohort.standings([name], cohort.student(student))
        if not (submission := standing.submission):
            raise Refusal(f"{student} has not handed in {name}.")
        submission.set_time(time)
    say(f"{submission.student} handed in {name} at {shown_time(time, course.zone)}.")
