"""Instructors' commands."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from autograders.staff.terminal import say, table

from .common import REFUSED, SOME_FAILED, Assignments, Language, chosen_assignments, current_course

app = typer.Typer()


@app.command()
def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    language: Language = "en",
    timezone: Annotated[str, Option(help="For due dates, such as America/Sao_Paulo.")] = "",
    course_id: Annotated[str, Option(help="For nbgrader's exchange. Default: a new one.")] = "",
) -> None:
    """Make a course folder, with its own copy of the assignments."""
    from autograders.staff.authoring import new_course

    new_course.init(folder, language, timezone, course_id)
    say(f"Made {folder}. It holds the solutions, so keep it private. Next, in it: regkit release")


@app.command()
def release(assignments: Assignments = None) -> None:
    """Check the assignments, and build the zips to hand out."""
    course = current_course()
    from autograders.staff.authoring.release import release, zip_path

    released = release(course, chosen_assignments(course, assignments))
    rows = [
        (
            name,
            f"{worked.result.automatic_score:g}",
            0,
            zip_path(course, name).relative_to(course.root),
        )
        for name, worked in released.worked.items()
    ]
    if rows:
        table(["assignment", "worked", "blank", "hand out"], rows)
    for line in [*released.notes, *released.refusals]:
        say(line, stderr=True)
    if released.refusals or (course.held_up and not assignments):
        raise typer.Exit(SOME_FAILED if rows else REFUSED)


@app.command()
def upgrade() -> None:
    """Bring a course made by an earlier release up to date, keeping its edits and marks."""
    course = current_course()
    from autograders.staff.authoring.gate import inspect
    from autograders.staff.authoring.upgrade.applying import upgrade

    report = upgrade(course)
    for line in report or ["The course's content is up to date."]:
        say(line)
    course = current_course()  # as it is now
    inspections = inspect(course, chosen_assignments(course, None))
    faults = {name: found.fault for name, found in inspections.items() if found.fault}
    for name, fault in faults.items():
        say(f"needs mending: {name}: {fault}", stderr=True)
    if faults or course.held_up:
        raise typer.Exit(SOME_FAILED)
    if report:
        say("Each assignment passes its checks. Next: regkit release, then regkit grade")


@app.command()
def demo(
    folder: Annotated[Path, Argument(metavar="[DIR]")] = Path("demo"), language: Language = "en"
) -> None:
    """Run a whole week on a generated class, in its own folder."""
    from autograders.staff.demo.week import demo

    demo(folder, language)
