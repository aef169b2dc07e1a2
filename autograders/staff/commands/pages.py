"""Commands that write pages."""

from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from autograders.staff.refusal import Refusal
from autograders.staff.terminal import say, table

from .common import SOME_FAILED, Assignments, chosen_assignments, current_course

if TYPE_CHECKING:
    from autograders.staff.gradebook.cohort import Cohort

app = typer.Typer()


@app.command()
def feedback(
    assignments: Assignments = None,
    archive: Annotated[
        Path | None, Option("--zip", metavar="FILE", help="Also pack the final pages, to return.")
    ] = None,
) -> None:
    """Write one HTML page per graded submission."""
    course = current_course()
    from autograders.staff.course.outputs import safe_output
    from autograders.staff.gradebook.cohort import read_cohort
    from autograders.staff.pages.feedback import write

    names = chosen_assignments(course, assignments)
    if archive and len(names) != 1:
        raise Refusal("With --zip, name one assignment.")
    if archive:
        safe_output(course, archive)
    with read_cohort(course) as cohort:
        by_assignment = groupby(cohort.standings(names), lambda standing: standing.assignment)
        pages = dict.fromkeys(names, 0) | {name: write(course, of) for name, of in by_assignment}
        handed_in = [assignment for _student, assignment in cohort.submissions]
        is_whole = _write_zip(cohort, names[0], archive) if archive else True
    rows = [(name, n, max(handed_in.count(name) - n, 0)) for name, n in pages.items()]
    table(["assignment", "pages", "not graded yet"], rows)
    say(f"The pages are in {course.root / course.folders.feedback_directory}")
    raise typer.Exit(0 if is_whole else SOME_FAILED)


def _write_zip(cohort: "Cohort", assignment: str, path: Path) -> bool:
    """Returns whether every final page could be addressed."""
    from autograders.staff.files import write_whole, zipped
    from autograders.staff.lms.feedback_zip import feedback_zip

    archive = feedback_zip(cohort, assignment)
    write_whole(path, zipped(archive.files))
    if archive.waiting:
        say(f"left out, as their score is not final: {', '.join(archive.waiting)}")
    if archive.unaddressed:
        who = ", ".join(archive.unaddressed)
        say(f"LEFT OUT, as no worksheet given to `import --roster` lists them: {who}")
    use = (
        'In Moodle, choose "Upload multiple feedback files in a zip", after the worksheet.'
        if archive.is_for_moodle
        else "Give each student only the file that has their id."
    )
    say(f"Wrote {path}, with {len(archive.files)} page(s). {use}")
    return not archive.unaddressed


@app.command()
def report(
    output: Annotated[Path, Option("--output", "-o")] = Path("report.html"),
    against: Annotated[
        list[Path] | None, Option(metavar="FOLDER", help="An earlier term, to look for copies.")
    ] = None,
) -> None:
    """One page: who needs a person, signs of copying, and what to teach again."""
    course = current_course()
    from autograders.staff.course.outputs import safe_output
    from autograders.staff.gradebook.cohort import read_cohort
    from autograders.staff.pages.report import write

    with read_cohort(course) as cohort:
        standings = cohort.standings(chosen_assignments(course, None))
        waiting = write(
            course, standings, safe_output(course, output), cohort.groups, against or []
        )
    say(f"Wrote {output}. Submissions that need a person: {waiting}.")
