"""Commands that exchange files with a learning management system."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from autograders.staff.refusal import Refusal
from autograders.staff.terminal import say, summarise, table

from .common import SOME_FAILED, Assignment, Assignments, chosen_assignments, current_course

app = typer.Typer()


@app.command("import")
def import_(
    assignment: Assignment,
    download: Annotated[Path, Argument(metavar="ZIP", help="From Canvas, Moodle or Blackboard.")],
    roster: Annotated[Path | None, Option(help="A CSV class list; it is remembered.")] = None,
    replace: Annotated[bool, Option("--replace", help="Take it even if it looks older.")] = False,
) -> None:
    """Take in an LMS download."""
    course = current_course()
    from autograders.staff.lms.importing import import_download

    done = import_download(course, course.select([assignment])[0], download, roster, replace)
    for who in (who for who, outcome in done.outcomes.items() if outcome == "older"):
        say(f"set aside: {who}: a later attempt is in place; --replace would take this one")
    for name, reason in done.unplaced.items():
        say(f"not placed: {name}: {reason}")
    for who in done.not_on_roster:
        say(f"not on the roster: {who}")
    for student in done.missing:
        say(f"missing: {student.id} {student.name}")
    outcomes = ("new", "updated", "unchanged", "older")
    counts = [
        *map(list(done.outcomes.values()).count, outcomes),
        len(done.unplaced),
        len(done.missing),
    ]
    table(["from", *outcomes, "not placed", "missing"], [[done.lms.title(), *counts]])
    raise typer.Exit(0 if done.outcomes else SOME_FAILED)


@app.command()
def export(
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The file to write.")],
    assignments: Assignments = None,
    fill: Annotated[
        Path | None, Option(help="Fill in this gradebook, downloaded from the LMS.")
    ] = None,
    column: Annotated[str | None, Option(help="With --fill: the assignment's title there.")] = None,
    missing_as_zero: Annotated[
        bool, Option("--missing-as-zero", help="With --fill: 0 where nothing was handed in.")
    ] = False,
) -> None:
    """Write the grades as CSV, or into an LMS's gradebook file."""
    course = current_course()
    from autograders.staff.course.outputs import safe_output
    from autograders.staff.files import write_whole
    from autograders.staff.gradebook.cohort import read_cohort
    from autograders.staff.gradebook.standings import STATUSES
    from autograders.staff.lms.export import write_csv
    from autograders.staff.lms.grade_upload import GradeUpload
    from autograders.staff.lms.gradebook_file import LmsGradebook
    from autograders.staff.lms.importing import unplaced_entries

    safe_output(course, output)
    names = chosen_assignments(course, assignments)
    if not fill and (column or missing_as_zero):
        raise Refusal("--column and --missing-as-zero go with --fill FILE.")
    with read_cohort(course) as cohort:
        standings = list(cohort.standings(names))
    if fill:
        upload = GradeUpload(LmsGradebook(fill), bool(assignments), column, missing_as_zero)
        upload.unplaced = {name: unplaced_entries(course, name) for name in names}
        write_whole(output, upload.fill(standings))
        for note in upload.notes:
            say(note)
        say(f"Wrote {output} for {upload.book.lms.title()}, with {upload.scores} score(s).")
        raise typer.Exit(SOME_FAILED if upload.unmatched else 0)
    write_csv(output, standings)
    summarise(standings, STATUSES)
    say(f"Wrote {output}.")
