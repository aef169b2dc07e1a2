"""The `regkit` command line. Each command imports what it needs, so that help is instant."""

import sys
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from datetime import timedelta
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from .refusal import Refusal
from .terminal import say, summarise, table

if TYPE_CHECKING:
    from autograders.staff.course.folder import Course
    from autograders.staff.gradebook.standings import Cohort

SOME_FAILED, REFUSED = 1, 2

app = typer.Typer(
    help="Release, grade and return the regularization assignments. Run it in a course folder.",
    epilog="Exit codes: 0 done; 1 some work could not be graded or placed; 2 refused.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
Assignment = Annotated[str, Argument(help="An assignment, such as 01_baseline.")]
Assignments = Annotated[list[str] | None, Argument(help="Default: all of them.")]
StudentId = Annotated[str, Argument(help="A student's id.")]
Language = Annotated[str, Option(help="What students read: en or pt-BR.")]


def main() -> None:
    # jsonschema, under nbgrader, would spend most of a second on a grammar that we never use.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    try:
        app()
    except (Refusal, OSError, BrokenExecutor) as refusal:
        say(refusal, stderr=True)
        sys.exit(REFUSED)


def _course() -> "Course":
    from autograders.staff.course.settings import require_course_folder

    require_course_folder(Path.cwd())  # before the slow imports
    from autograders.staff.course.folder import Course

    return Course.at(Path.cwd())


@contextmanager
def _cohort(course: "Course") -> Iterator["Cohort"]:
    from autograders.staff.gradebook.database import opened
    from autograders.staff.gradebook.standings import Cohort

    with opened(course) as book:
        yield Cohort(course, book)


@app.command()
def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    language: Language = "en",
    timezone: Annotated[str, Option(help="For due dates, such as America/Sao_Paulo.")] = "",
) -> None:
    """Make a course folder, with its own copy of the assignments."""
    from .authoring import new_course

    new_course.init(folder, language, timezone)
    say(f"Made {folder}. It holds the solutions, so keep it private. Next, in it: regkit release")


@app.command()
def release(assignments: Assignments = None) -> None:
    """Check the assignments, and build the zips to hand out."""
    course = _course()
    from autograders.staff.authoring.release import release, zip_path

    rows = [
        (
            name,
            f"{graded.result.automatic_score:g}",
            0,
            zip_path(course, name).relative_to(course.root),
        )
        for name, graded in release(course, course.select(assignments)).items()
    ]
    table(["assignment", "worked", "blank", "hand out"], rows)


@app.command("import")
def import_(
    assignment: Assignment,
    download: Annotated[Path, Argument(metavar="ZIP", help="From Canvas, Moodle or Blackboard.")],
    roster: Annotated[Path | None, Option(help="A CSV class list; it is remembered.")] = None,
    replace: Annotated[bool, Option("--replace", help="Take it even if it looks older.")] = False,
) -> None:
    """Take in an LMS download."""
    course = _course()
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
def grade(
    assignments: Assignments = None,
    student: Annotated[str | None, Option(metavar="ID", help="Only this student.")] = None,
    jobs: Annotated[
        int | None, Option(min=1, help="Notebooks at a time. Default: one a core.")
    ] = None,
    timeout: Annotated[float | None, Option(metavar="SECONDS", help="The limit per cell.")] = None,
    force: Annotated[bool, Option("--force", help="Also what has not changed.")] = False,
    unconfined: Annotated[
        bool, Option("--unconfined", help="Give notebooks your own rights.")
    ] = False,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler.")] = None,
) -> None:
    """Grade what is new or changed."""
    course = _course()
    from autograders.staff.gradebook.standings import STATUSES

    from .course import settings
    from .gradebook import grading

    names = course.select(assignments)
    if timeout is not None:
        course.limits = settings.limits(vars(course.limits) | {"cell_seconds": timeout})
    with _cohort(course) as cohort:
        only = cohort.student(student) if student else None
        chosen = [s for s in cohort.submissions.values() if s.assignment in names]
        chosen = [submission for submission in chosen if only in (None, submission.student)]
        count = grading.grade(cohort, chosen, grading.Options(force, unconfined, jobs, scheduler))
        trouble = summarise(cohort.standings(names, only), STATUSES)
    say(f"Graded {count}; {len(chosen) - count} unchanged.")
    if not chosen:
        say("Submissions go in submitted/<student>/<assignment>/; `regkit import` puts them there.")
    raise typer.Exit(SOME_FAILED if trouble else 0)


@app.command()
def feedback(assignments: Assignments = None) -> None:
    """Write one HTML page per graded submission."""
    course = _course()
    from autograders.staff.pages.feedback import write

    names = course.select(assignments)
    with _cohort(course) as cohort:
        by_assignment = groupby(cohort.standings(names), lambda standing: standing.assignment)
        pages = dict.fromkeys(names, 0) | {name: write(course, of) for name, of in by_assignment}
        handed_in = [assignment for _student, assignment in cohort.submissions]
    rows = [(name, n, max(handed_in.count(name) - n, 0)) for name, n in pages.items()]
    table(["assignment", "pages", "not graded yet"], rows)
    say(f"The pages are in {course.root / course.folders.feedback_directory}")


@app.command()
def report(output: Annotated[Path, Option("--output", "-o")] = Path("report.html")) -> None:
    """One page: who needs a person, and what to teach again."""
    course = _course()
    from autograders.staff.pages.report import write

    with _cohort(course) as cohort:
        waiting = write(course, cohort.standings(course.select(None)), output)
    say(f"Wrote {output}. Submissions that need a person: {waiting}.")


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
    course = _course()
    from autograders.staff.gradebook.standings import STATUSES
    from autograders.staff.lms.export import write_csv
    from autograders.staff.lms.grade_upload import GradeUpload
    from autograders.staff.lms.gradebook_file import LmsGradebook
    from autograders.staff.lms.importing import unplaced_entries

    from .files import write_whole

    names = course.select(assignments)
    if not fill and (column or missing_as_zero):
        raise Refusal("--column and --missing-as-zero go with --fill FILE.")
    with _cohort(course) as cohort:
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


@app.command()
def due(
    assignment: Assignment,
    when: Annotated[str, Argument(help='"2027-03-10 23:59" in the course\'s zone, or "none".')],
) -> None:
    """Set or move a due date. Penalties follow, with no regrading."""
    course = _course()
    from .gradebook import deadlines
    from .times import shown_time

    [name] = course.select([assignment])
    time = None if when.lower() == "none" else deadlines.typed_time(course, when, to_the_end=True)
    with _cohort(course) as cohort:
        deadlines.set_due(cohort.book, name, time)
        cohort.settle()
    say(f"{name} is due {shown_time(time, course.zone)}." if time else f"{name} has no due date.")


@app.command()
def extend(
    assignment: Assignment,
    student: StudentId,
    days: Annotated[float, Option(min=0, max=1000)] = 0,
    hours: Annotated[float, Option(min=0, max=1000)] = 0,
) -> None:
    """Give one student more time, in place of any earlier extension."""
    course = _course()
    from .gradebook import deadlines
    from .times import shown_time

    [name] = course.select([assignment])
    with _cohort(course) as cohort:
        student = cohort.student(student)
        time = deadlines.extend(cohort.book, name, student, timedelta(days=days, hours=hours))
        cohort.settle()
    say(f"For {student}, {name} is due {shown_time(time, course.zone)}.")


@app.command()
def handed_in(
    assignment: Assignment,
    student: StudentId,
    when: Annotated[str, Argument(help='"2027-03-11 08:15" in the course\'s zone.')],
) -> None:
    """Record a hand-in time that the LMS download did not give."""
    course = _course()
    from .gradebook import deadlines
    from .times import shown_time

    [name] = course.select([assignment])
    time = deadlines.typed_time(course, when, to_the_end=False)
    with _cohort(course) as cohort:
        if not (submission := cohort.submissions.get((cohort.student(student), name))):
            raise Refusal(f"{student} has not handed in {name}.")
        submission.set_time(time)
        cohort.settle()
    say(f"{submission.student} handed in {name} at {shown_time(time, course.zone)}.")


@app.command()
def demo(
    folder: Annotated[Path, Argument(metavar="[DIR]")] = Path("demo"), language: Language = "en"
) -> None:
    """Run all of the above on a generated class, in its own folder."""
    from autograders.staff.demo.week import demo

    demo(folder, language)
