"""The `regkit` command line."""

import gc
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from .commands import (
    attempts,
    authoring,
    canvas,
    deadlines,
    gradescope,
    grading,
    lms,
    marking,
    pages,
)
from .commands.common import REFUSED
from .refusal import Refusal
from .terminal import say

app = typer.Typer(
    help="Release, grade and return the regularization assignments. Run it in a course folder.",
    epilog="Exit codes: 0 done; 1 some work could not be graded or placed; 2 refused.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for room in (authoring, lms, grading, marking, attempts, pages, deadlines, gradescope):
    app.add_typer(room.app)
app.add_typer(canvas.app, name="canvas")


def _show_version(asked: bool) -> None:
    if asked:
        say(f"regkit {version('regkit')}")
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the installed version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # jsonschema, under nbgrader, would spend most of a second on a grammar that we never use.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    gc.set_threshold(50_000)  # or a sixth of the start-up goes to searching the imports for garbage
    try:
        app()
    except (Refusal, OSError) as refusal:
        say(refusal, stderr=True)
        sys.exit(REFUSED)
