"""Commands that exchange files with a learning management system."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from autograders.staff.refusal import Refusal
from autograders.staff.terminal import say, summarise, table

from .common import (
    SOME_FAILED,
    Assignment,
    Assignments,
    chosen_assignments,
    current_course,
    has_held_up_work,
)

if TYPE_CHECKING:
    from autograders.staff.lms.importing import Imported

app = typer.Typer()


@app.command("import")
def import_(
    assignment: Assignment,
    download: Annotated[
        Path, Argument(help="An LMS's zip, or a folder or zip of work named after students.")
    ],
    roster: Annotated[
        list[Path] | None, Option(help="A class list, or Moodle's worksheet. Can be repeated.")
    ] = None,
    student: Annotated[
        str | None, Option(metavar="ID", help="The file or folder is this one student's.")
    ] = None,
    time: Annotated[
        str | None, Option(help='With --student: when it came, as "2027-03-11 08:15".')
    ] = None,
    replace: Annotated[
        bool, Option("--replace", help="Take it in place of all earlier attempts.")
    ] = False,
) -> None:
    """Take in an LMS download, a folder of work, or one student's file."""
    course = current_course()
    from autograders.staff.gradebook.deadlines import typed_time
    from autograders.staff.lms.importing import import_download, import_one

    [name], rosters = course.select([assignment]), roster or []
    if student:
        when = typed_time(course, time, to_the_end=False) if time else None
        done = import_one(course, name, download, student, *rosters, time=when, replace=replace)
    elif time:
        raise Refusal("--time goes with --student ID.")
    else:
        done = import_download(course, name, download, *rosters, replace=replace)
    show_imported(done, name_the_missing=not student)


def show_imported(done: "Imported", name_the_missing: bool = True) -> None:
    for name, reason in done.unplaced.items():
        say(f"not placed: {name}: {reason}")
    for note in done.notes:
        say(note)
    if name_the_missing:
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
def unplaced(
    assignment: Assignment,
    dismiss: Annotated[bool, Option("--dismiss", help="They are nobody's work.")] = False,
) -> None:
    """List the files that an import could not place."""
    course = current_course()
    from autograders.staff.gradebook.cohort import edit_cohort, read_cohort
    from autograders.staff.gradebook.unplaced import read_unplaced, still_unplaced, write_unplaced

    [name] = course.select([assignment])
    with (edit_cohort if dismiss else read_cohort)(course) as cohort:
        waiting = still_unplaced(course, name, list(cohort.standings([name])))
        if dismiss:
            entries = read_unplaced(course, name)
            for entry in entries:
                entry.is_dismissed |= entry in waiting
            write_unplaced(course, name, entries)
    for entry in waiting:
        say(f"{'dismissed' if dismiss else 'not placed'}: {entry.name}: {entry.reason}")
    if not waiting:
        say("No file is waiting to be placed.")
    elif not dismiss:
        say(f"Place one with `regkit import {name} FILE --student ID`, or --dismiss them all.")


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
    overwrite: Annotated[
        bool, Option("--overwrite", help="With --fill: also replace grades given in the LMS.")
    ] = False,
) -> None:
    """Write the grades as CSV, or into an LMS's gradebook file."""
    course = current_course()
    from autograders.staff.course.outputs import safe_output
    from autograders.staff.files import write_whole
    from autograders.staff.gradebook.cohort import read_cohort
    from autograders.staff.gradebook.standings import STATUSES
    from autograders.staff.gradebook.unplaced import still_unplaced
    from autograders.staff.lms.export import write_csv
    from autograders.staff.lms.grade_upload import GradeUpload
    from autograders.staff.lms.gradebook_file import LmsGradebook
    from autograders.staff.lms.uploaded import note_uploaded, uploaded_scores

    safe_output(course, output)
    names = chosen_assignments(course, assignments)
    if not fill and (column or missing_as_zero or overwrite):
        raise Refusal("--column, --missing-as-zero and --overwrite go with --fill FILE.")
    with read_cohort(course) as cohort:
        standings, earlier = list(cohort.standings(names)), uploaded_scores(cohort.session)
    is_partial = has_held_up_work(course, assignments)
    if is_partial:
        say(f"{output} will lack the grades of {', '.join(course.held_up)}.", stderr=True)
    if fill:
        book = LmsGradebook(fill)
        if book.sheet.is_workbook != (output.suffix.lower() == ".xlsx"):
            raise Refusal(f"{fill} is written back as it came, so end {output} in the same way.")
        upload = GradeUpload(book, bool(assignments), column, missing_as_zero, course, overwrite)
        upload.participants, upload.earlier = cohort.participants, earlier
        upload.unplaced = {name: still_unplaced(course, name, standings) for name in names}
        write_whole(output, upload.fill(standings))
        note_uploaded(course, upload.scores)
        for note in upload.notes:
            say(note)
        say(f"Wrote {output} for {upload.book.lms.title()}, with {len(upload.scores)} score(s).")
        raise typer.Exit(SOME_FAILED if upload.unmatched or is_partial else 0)
    write_csv(output, standings)
    summarise(standings, STATUSES)
    say(f"Wrote {output}.")
    raise typer.Exit(SOME_FAILED if is_partial else 0)
