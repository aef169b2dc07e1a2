"""`python -m benchmarks.paths`: every command, on a generated class of a given size."""

import shutil
import tempfile
from pathlib import Path
from statistics import median

import typer

from autograders.staff.authoring.new_course import init
from autograders.staff.authoring.upgrade import from_0_1_0
from autograders.staff.course.folder import Course
from autograders.staff.files import write_whole, zipped

from .cold import grade_and_feedback, require_full_marks
from .generated_class import generated
from .measure import prepare, timed

WRITTEN = "03_l2_dropout_grid"  # an assignment with a written answer


def main(students: int = 100, seed: int = 1, repeats: int = 3) -> None:
    prepare()
    with tempfile.TemporaryDirectory() as name:
        course = generated(Path(name, "course"), students, seed)
        cost = grade_and_feedback(course)
        require_full_marks(course)
        print(f"{cost.seconds / students:7.2f} s  grade and feedback, cold, a student")
        print(f"{cost.peak_mb:7.0f} MB at its peak, and {cost.worker_peak_mb:.0f} MB a worker")
        for command in (
            "--help",
            "grade",
            "grade --student s0000 --force",
            "feedback",
            f"feedback {WRITTEN} --zip feedback.zip",
            "report",
            "export -o grades.csv",
            f"mark {WRITTEN} --sheet sheet.xlsx",
            f"mark {WRITTEN} --from sheet.xlsx",
            f"due {WRITTEN} 2030-01-01",
            "release",
        ):
            show(f"regkit {command}", course.root, repeats)
        show(f"nbgrader autograde {WRITTEN}", course.root, repeats)
        time_import(course, Path(name, "other"))
        time_upgrade(course)


def show(command: str, folder: Path, repeats: int = 1) -> None:
    seconds = median(timed(command.split(), folder).seconds for _ in range(repeats))
    print(f"{seconds:7.2f} s  {command}", flush=True)


def time_import(course: Course, other: Path) -> None:
    notebooks = sorted(course.root.glob(f"autograded/*/{WRITTEN}/*.ipynb"))  # with their plots
    download = {f"s_{n}_{n}_a.ipynb": path.read_bytes() for n, path in enumerate(notebooks, 100)}
    init(other)
    write_whole(other / "lms.zip", zipped(download))
    show(f"regkit import {WRITTEN} lms.zip", other)


def time_upgrade(course: Course) -> None:
    """The class's gradebook and files, under the content that release 0.1.0 stored."""
    for folder in ("source", "autograders", "reference_solution"):
        shutil.rmtree(course.root / folder)
    (course.root / ".regkit-originals.zip").unlink()
    for path, data in from_0_1_0.originals().items():
        write_whole(course.root / path, data)
    show("regkit upgrade", course.root)


if __name__ == "__main__":
    typer.run(main)
