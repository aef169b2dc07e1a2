"""Commands that talk to Canvas."""

from typing import Annotated

import typer
from typer import Option

from autograders.staff.terminal import say

from .common import SOME_FAILED, Assignment, current_course
from .lms import show_imported

app = typer.Typer(
    help="Work in and grades out through Canvas's API, with the token in CANVAS_TOKEN.",
    no_args_is_help=True,
)

Url = Annotated[str | None, Option(help="The assignment's page in Canvas; `pull` remembers it.")]
Timeout = Annotated[float, Option(min=0.1, metavar="SECONDS", help="How long to wait for Canvas.")]


@app.command()
def pull(
    assignment: Assignment,
    url: Url = None,
    replace: Annotated[
        bool, Option("--replace", help="Take it in place of all earlier attempts.")
    ] = False,
    timeout: Timeout = 60,
) -> None:
    """Bring in the roster, the groups and every attempt."""
    course = current_course()
    from autograders.staff.gradebook import database
    from autograders.staff.lms.canvas import client, records
    from autograders.staff.lms.canvas.pull import pull as pull_work

    [name] = course.select([assignment])
    with database.writing(course) as session:
        address = records.address_of(session, name, url)
        with client.connected(address, timeout) as canvas:
            done = pull_work(course, session, name, canvas, replace)
    show_imported(done)


@app.command()
def push(
    assignment: Assignment,
    url: Url = None,
    yes: Annotated[bool, Option("--yes", help="Do not ask.")] = False,
    overwrite: Annotated[
        list[str] | None, Option(metavar="ID", help="Replace this student's grade in Canvas.")
    ] = None,
    timeout: Timeout = 60,
) -> None:
    """Send final grades, each with a comment and the feedback page. Asks first."""
    course = current_course()
    from autograders.staff.gradebook.cohort import edit_cohort
    from autograders.staff.lms.canvas import client, records
    from autograders.staff.lms.canvas.push import Push

    [name] = course.select([assignment])
    # The lock is held throughout, so that what is sent is what was shown, and is sent once.
    with edit_cohort(course) as cohort:
        address = records.address_of(cohort.session, name, url)
        with client.connected(address, timeout) as canvas:
            sender = Push(cohort, name, canvas, overwrite or [])
            changes = sender.changes()
            due = [change for change in changes if change.is_due]
            held = [change for change in changes if change.obstacle]
            title, points = sender.assignment.name, sender.assignment.points_possible
            say(f"{title}, out of {points:g}, at {address}")
            for change in [*due, *held]:
                say(change)
            if sender.waiting:
                say(f"not final yet: {', '.join(sender.waiting)}")
            if sender.unmatched:
                say(f"NOT SENT, as Canvas does not list them: {', '.join(sender.unmatched)}")
                say("Excuse those who have left the course, in `regkit mark`.")
            if sender.withdrawn:
                withdrawn = ", ".join(sender.withdrawn)
                say(f"no work counts for them now, so clear their grades in Canvas: {withdrawn}")
            if due and not yes:
                typer.confirm(f"Send these {len(due)} to Canvas?", abort=True)
            sent = 0
            for change in due:
                outcome = sender.send(change)
                if outcome.obstacle:
                    say(outcome)
                    held.append(outcome)
                else:
                    sent += 1
    say(f"Sent {sent}; {len(held)} left alone; {len(changes) - sent - len(held)} were up to date.")
    raise typer.Exit(SOME_FAILED if held or sender.unmatched or sender.withdrawn else 0)
