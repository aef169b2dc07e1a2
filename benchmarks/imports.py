"""`python -m benchmarks.imports`: each source with its roster, for a class and for ten times it."""

import random
import tempfile
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from string import ascii_lowercase

import typer

from autograders.staff.authoring.new_course import init
from autograders.staff.files import zipped
from autograders.staff.lms.spreadsheet import to_csv

from .measure import prepare, timed

ASSIGNMENT = "01_baseline"
# How each source names the file of the student with this number and name.
FILE_NAMES: dict[str, Callable[[int, str], str]] = {
    "Moodle": lambda number, name: f"{name}_{number}_assignsubmission_file/work.ipynb",
    "Canvas": lambda number, name: f"{name.replace(' ', '').lower()}_{number}_{number}_work.ipynb",
    "named files": lambda number, name: f"final work {name}.ipynb",
}


def main(students: int = 100) -> None:
    prepare()
    for source in FILE_NAMES:
        small, large = (seconds_for(source, count) for count in (students, 10 * students))
        for command in small:
            print(f"{small[command]:6.1f} s, and {large[command]:6.1f} s  {source}: {command}")


def seconds_for(source: str, students: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name:
        init(folder := Path(name), timezone="UTC")
        write_download(folder, source, students)
        rosters = "--roster roster.csv" + (" --roster worksheet.csv" if source == "Moodle" else "")
        commands = {
            "import": f"regkit import {ASSIGNMENT} work.zip {rosters}",
            "export --fill": f"regkit export {ASSIGNMENT} --fill worksheet.csv -o upload.csv",
        }
        return {
            label: timed(command.split(), folder).seconds for label, command in commands.items()
        }


def write_download(folder: Path, source: str, students: int) -> None:
    """Only the names tie the worksheet to the roster, which is the costliest way to match."""
    rng = random.Random(0)
    roster: list[list[object]] = [["student_id", "name", "lms_id"]]
    worksheet: list[list[object]] = [
        ["Identifier", "Full name", "Grade", "Last modified (submission)"]
    ]
    files = {}
    for number in range(10_000, 10_000 + students):
        name = " ".join("".join(rng.choices(ascii_lowercase, k=7)).title() for _part in range(3))
        time = datetime(2027, 3, 4) + timedelta(minutes=rng.randrange(10_000))
        roster.append([f"s{number}", name, number if source == "Canvas" else ""])
        worksheet.append([f"Participant {number}", name, "", f"{time:%A, %d %B %Y, %I:%M %p}"])
        files[FILE_NAMES[source](number, name)] = rng.randbytes(100_000)
    (folder / "roster.csv").write_text(to_csv(roster))
    (folder / "worksheet.csv").write_text(to_csv(worksheet))
    (folder / "work.zip").write_bytes(zipped(files))


if __name__ == "__main__":
    typer.run(main)
