"""`python -m benchmarks`: regkit beside stock nbgrader, on the same class in the same run."""

import os
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from autograders.staff.course.folder import Course

from .cold import grade_and_feedback, require_full_marks, short_of_full_marks
from .generated_class import generated
from .measure import prepare
from .stock import stock_seconds
from .training import training_seconds


def main(
    students: int = 100,
    unshared: Annotated[int, typer.Option(help="Students in the class that shares no value.")] = 20,
    sample: Annotated[int, typer.Option(help="How many of each stock nbgrader grades.")] = 2,
    seed: int = 0,
) -> None:
    prepare()
    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as name:
        print(f"{students} students, seed {seed}")
        course = generated(Path(name, "round", "course"), students, seed)
        compare(course, students, sample, sorted({1, cores}))
        require_full_marks(course)
        if unshared:
            print(f"{unshared} students who share no freely chosen value")
            course = generated(Path(name, "own", "course"), unshared, seed, share_values=False)
            compare(course, unshared, sample, [cores])
            # An odd value may fall on the other side of assignment 4's noisy edge.
            print(f"  Short of full marks: {short_of_full_marks(course) or 'none'}")


def compare(course: Course, students: int, sample: int, core_counts: list[int]) -> None:
    stock, ours = {}, {}
    for cores in core_counts:  # in turns, since a machine's speed drifts
        stock[cores] = stock_seconds(course, course.root.with_name(f"stock{cores}"), sample, cores)
        ours[cores] = grade_and_feedback(course, cores)
    best_stock = min(stock.values())
    for cores, cost in ours.items():
        each = cost.seconds / students
        print(
            f"  {cores} core(s): stock {stock[cores]:.1f} s a student, regkit {each:.2f} s: "
            f"{best_stock / each:.1f} times as fast. "
            f"Peak {cost.peak_mb:.0f} MB, {cost.worker_peak_mb:.0f} MB a worker."
        )
    count, seconds = training_seconds(course)
    print(
        f"  Its {count} distinct runs alone take {seconds / students:.2f} s a student, which "
        f"allows at most {best_stock * students / seconds:.1f} times a core."
    )


typer.run(main)
