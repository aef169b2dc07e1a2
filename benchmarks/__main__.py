"""`python -m benchmarks`: regkit beside stock nbgrader, on the same class in the same run."""

import compileall
import csv
import os
import platform
import shutil
import sysconfig
import tempfile
from pathlib import Path
from statistics import median
from typing import Annotated

import typer

import autograders
import course_lib
from autograders.staff.authoring.new_course import init
from autograders.staff.course.folder import Course
from autograders.staff.files import write_whole, zipped

from .breakdown import breakdown
from .generated_class import generated
from .measure import Cost, timed

STOCK_CONFIG = 'c = get_config()\nc.CourseDirectory.course_id = "stock"\n'


def main(
    students: int = 100,
    sample: Annotated[int, typer.Option(help="How many of them stock nbgrader grades.")] = 4,
    seed: int = 0,
    large: Annotated[int, typer.Option(help="Also grade a class of this size.")] = 0,
    paths: Annotated[bool, typer.Option(help="Also time every other command.")] = True,
) -> None:
    for folder in (sysconfig.get_path("purelib"), *autograders.__path__, *course_lib.__path__):
        compileall.compile_dir(folder, quiet=2)
    cores = len(os.sched_getaffinity(0))
    print(f"{cores} cores, {platform.platform()}, Python {platform.python_version()}, seed {seed}")
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        course = generated(work / "course", students, seed)

        stock = {n: stock_seconds(course, work / f"stock{n}", sample, n) for n in {1, cores}}
        best_stock = min(stock.values())
        for n in sorted(stock):
            cost = cold(course, n)
            each = cost.seconds / students
            print(
                f"{n} core(s): stock {stock[n]:.1f} s a student, regkit {each:.2f} s "
                f"({cost.seconds:.0f} s for {students}): {best_stock / each:.1f} times as fast. "
                f"Peak {cost.peak_mb:.0f} MB, {cost.worker_peak_mb:.0f} MB a worker."
            )
        again = median(timed(["regkit", "grade"], course.root).seconds for _ in range(3))
        print(f"Nothing changed: {again:.1f} s, {again / cost.seconds:.1%} of the cold run.")
        if paths:
            other_paths(course, students, best_stock)
            forget(course)
            seconds = breakdown(course)
            for part, spent in seconds.most_common():
                print(f"{spent / seconds.total():6.1%}  {part}")
        if large:
            big = generated(work / "large", large, seed)
            grown = cold(big, cores)
            print(
                f"{large} students: {grown.seconds / large:.2f} s a student. Peak "
                f"{grown.peak_mb:.0f} MB ({grown.peak_mb / cost.peak_mb - 1:+.0%}), "
                f"{grown.worker_peak_mb:.0f} MB a worker."
            )
            print(f"Nothing changed: {timed(['regkit', 'grade'], big.root).seconds:.1f} s")
            staff_commands(big)


def forget(course: Course) -> None:
    """No gradebook, no results, no stored run."""
    (course.root / "gradebook.db").unlink(missing_ok=True)
    for folder in (".regkit", "autograded", "backups"):
        shutil.rmtree(course.root / folder, ignore_errors=True)


def cold(course: Course, cores: int) -> Cost:
    forget(course)
    cost = timed(["regkit", "grade"], course.root, cores)
    check_scores(course)
    return cost


def check_scores(course: Course) -> None:
    timed(["regkit", "export", "-o", "grades.csv"], course.root)
    with (course.root / "grades.csv").open() as file:
        for row in csv.DictReader(file):
            automatic = sum(c.points for c in course.spec(row["assignment"]).criteria)
            if row["score"] != f"{automatic:g}" or row["status"] not in ("graded", "needs_marking"):
                raise SystemExit(f"A right submission got {row}")


def stock_seconds(course: Course, folder: Path, sample: int, cores: int) -> float:
    """Per student. Stock runs the same notebooks, whose self-checks are its test cells."""
    write_whole(folder / "nbgrader_config.py", STOCK_CONFIG.encode())
    for student in sorted((course.root / "submitted").iterdir())[:sample]:
        shutil.copytree(student, folder / "submitted" / student.name)
    seconds = 0.0
    for name, source in course.sources.items():
        write_whole(folder / "source" / name / f"{name}.ipynb", source.notebook(source.solutions))
        for file, data in source.spec.files.items():
            write_whole(folder / "source" / name / file, data)
        timed(["nbgrader", "generate_assignment", name], folder)
        # A whole class would share each command's start-up, so the sample is not charged for it.
        seconds += timed(["nbgrader", "autograde", name], folder, cores).seconds
        seconds -= timed(["nbgrader", "autograde", name], folder, cores).seconds
    for notebook in folder.glob("autograded/*/*/*.ipynb"):
        if '"output_type": "error"' in (text := notebook.read_text()) or "image/png" not in text:
            raise SystemExit(f"{notebook} did not run properly under stock nbgrader")
    return seconds / sample


def show(label: str, command: list[str], folder: Path, repeats: int = 3) -> None:
    print(f"{median(timed(command, folder).seconds for _ in range(repeats)):7.2f} s  {label}")


def staff_commands(course: Course) -> None:
    for command in ("feedback", "report", "export -o grades.csv"):
        show(f"regkit {command}", ["regkit", *command.split()], course.root)
    name = next(iter(course.sources))
    notebooks = sorted(course.root.glob(f"autograded/*/{name}/*.ipynb"))  # with plots, as handed in
    download = {f"s_{n}_{n}_a.ipynb": path.read_bytes() for n, path in enumerate(notebooks, 100)}
    with tempfile.TemporaryDirectory() as other:
        init(Path(other))
        write_whole(Path(other, "lms.zip"), zipped(download))
        show("regkit import, one assignment", ["regkit", "import", name, "lms.zip"], Path(other), 1)


def other_paths(course: Course, students: int, stock: float) -> None:
    root = course.root
    show("regkit --help", ["regkit", "--help"], root)
    show("regkit grade, one student", ["regkit", "grade", "--student", "s0000", "--force"], root)
    show("regkit release", ["regkit", "release"], root)
    staff_commands(course)
    forget(course)
    seconds = sum(timed(["nbgrader", "autograde", name], root).seconds for name in course.sources)
    check_scores(course)
    print(
        f"{seconds:7.2f} s  nbgrader autograde, cold: {stock * students / seconds:.1f} times stock"
    )
    show("import course_lib", ["python", "-c", "import course_lib"], root)
    for name, source in course.sources.items():
        write_whole(root / "worked.ipynb", source.notebook(source.solutions))
        show(f"{name} on a student's computer", ["jupyter", "execute", "worked.ipynb"], root)


typer.run(main)
