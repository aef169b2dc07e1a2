"""The command that builds a Gradescope autograder."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from autograders.staff.terminal import say

from .common import Assignment, current_course

app = typer.Typer()


class Scores(StrEnum):
    after_due_date = "after_due_date"
    after_published = "after_published"
    visible = "visible"


@app.command()
def gradescope(
    assignment: Assignment,
    output: Annotated[
        Path | None,
        Option("-o", "--output", metavar="ZIP", help="Default: ASSIGNMENT-autograder.zip."),
    ] = None,
    scores: Annotated[
        Scores, Option(help="When students see scores and verdicts.")
    ] = Scores.after_due_date,
    minutes: Annotated[int, Option(min=5, max=40, help="The timeout set on Gradescope.")] = 10,
    memory: Annotated[
        int, Option(min=768, metavar="MB", help="The memory set on Gradescope.")
    ] = 768,
) -> None:
    """Build an autograder to upload to Gradescope."""
    course = current_course()
    from autograders.staff.course.outputs import safe_output
    from autograders.staff.files import write_whole
    from autograders.staff.gradescope.archive import autograder_zip, plan_for

    [name] = course.select([assignment])
    path = safe_output(course, output or Path(f"{name}-autograder.zip"))
    visibility: Any = scores.value
    plan = plan_for(course, name, visibility, minutes, memory)
    write_whole(path, autograder_zip(plan, course.settings.extra_packages))

    spec, limits = plan.job.spec, plan.job.limits
    say(f"Wrote {path}. It holds the solutions, so give it to no student.")
    say(f"Set the autograder's points to {sum(each.points for each in spec.criteria):g}.")
    for cell in spec.written:
        say(f"Add a manually graded question of {cell.points:g} points: {cell.title or cell.id}")
    say(
        f"There, a notebook may use {limits.notebook_seconds:g} s ({limits.cell_seconds:g} s a "
        f"cell) and {limits.memory_mb:g} MB."
    )
