"""`regkit export`: the grades as one plain CSV file."""

from collections.abc import Iterable
from pathlib import Path

from autograders.staff.files import write_whole
from autograders.staff.gradebook.standings import Standing

from .spreadsheet import as_text, to_csv

COLUMNS = ("student_id", "assignment", "score", "max_score", "status")


def write_csv(path: Path, standings: Iterable[Standing]) -> None:
    rows = sorted(
        (
            as_text(standing.student.id),
            standing.assignment,
            "" if standing.score is None else f"{standing.score:g}",
            f"{standing.max_score:g}",
            standing.status,
        )
        for standing in standings
    )
    write_whole(path, to_csv([COLUMNS, *rows]).encode())
