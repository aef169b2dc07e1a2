"""Commands that write pages."""

from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from autograders.staff.terminal import say, table

from .common import Assignments, chosen_assignments, current_course

app = typer.Typer()


@app.command()
def feedback(assignments: Assignments = None) -> None:
    """Write one HTML page per graded submission."""
    course = current_course()
    from autograders.staff.gradebook.cohort import read_cohort
    from autograders.staff.pages.feedback import write

    names = chosen_assignments(course, assignments)
    with read_cohort(course) as cohort:
        by_assignment = groupby(cohort.standings(names), lambda standing: standing.assignment)
        pages = dict.fromkeys(names, 0) | {name: write(course, of) for name, of in by_assignment}
        handed_in = [assignment for _student, assignment in cohort.submissions]
    rows = [(name, n, max(handed_in.count(name) - n, 0)) for name, n in pages.items()]
    table(["assignment", "pages", "not graded yet"], rows)
    say(f"The pages are in {course.root / course.folders.feedback_directory}")


@app.command()
def report(output: Annotated[Path, Option("--output", "-o")] = Path("report.html")) -> None:
    """One page: who needs a person, and what to teach again."""
    course = current_course()
    from autograders.staff.course.outputs import safe_output
    from autograders.staff.gradebook.cohort import read_cohort
    from autograders.staff.pages.report import write

    with read_cohort(course) as cohort:
        waiting = write(
            course, cohort.standings(chosen_assignments(course, None)), safe_output(course, output)
        )
    say(f"Wrote {output}. Submissions that need a person: {waiting}.")
