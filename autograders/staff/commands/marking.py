"""The marking command."""

import getpass
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from autograders.staff.refusal import Refusal
from autograders.staff.terminal import say

from .common import SOME_FAILED, chosen_assignments, current_course

app = typer.Typer()


@app.command()
def mark(
    assignment: Annotated[str | None, Argument(help="Default: all of them.")] = None,
    marker: Annotated[
        str | None, Option("--as", metavar="NAME", help="Who marks. Default: your login.")
    ] = None,
    port: Annotated[int | None, Option(min=0, max=65535, help="Default: 8642, if free.")] = None,
    browser: Annotated[bool, Option(help="Open the page, or only print its address.")] = True,
    sheet: Annotated[
        Path | None, Option(metavar="FILE", help="Write what is unmarked, as .xlsx or .csv.")
    ] = None,
    shares: Annotated[int, Option(min=1, max=100, help="Split the sheet among so many TAs.")] = 1,
    filled: Annotated[
        list[Path] | None, Option("--from", metavar="FILE", help="Read a sheet's marks back.")
    ] = None,
) -> None:
    """Mark written answers and decide reviews, on a page or in a sheet."""
    course = current_course()
    if sheet and filled:
        raise Refusal("Give --sheet or --from, not both.")
    if (sheet or filled) and not assignment:
        raise Refusal("Name the assignment, as in `regkit mark ASSIGNMENT --sheet marks.xlsx`.")
    if shares > 1 and not sheet:
        raise Refusal("--shares splits a sheet; name it with --sheet.")
    names = chosen_assignments(course, [assignment] if assignment else None)

    if sheet:
        from autograders.staff.marking.sheets import write_sheets

        written = write_sheets(course, names[0], sheet, shares)
        for path, count in written.items():
            say(f"Wrote {path}. Answers to mark: {count}.")
    elif filled:
        from autograders.staff.marking.sheets import read_sheets

        report = read_sheets(course, names[0], filled, marker)
        for problem in report.problems:
            say(f"not applied: {problem}")
        say(
            f"Applied {report.applied}; {report.unchanged} already there; {report.blank} blank; "
            f"{len(report.problems)} not applied."
        )
        raise typer.Exit(SOME_FAILED if report.problems else 0)
    else:
        from autograders.staff.marking.desk import Desk
        from autograders.staff.marking.server import serve

        serve(Desk(course, names), marker or getpass.getuser(), port, browser)
