"""`python -m benchmarks.growth`: what a notebook costs at one and at ten times a large size."""

import json
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from statistics import median

from autograders.engine.stages import grade
from autograders.engine.worker import Worker
from autograders.staff.authoring.new_course import init
from autograders.staff.course.folder import Course

PARAGRAPH = "The **loss** falls as $\\lambda$ grows, and `val_acc` rises.\n\n"
# What is added to a worked notebook, at `n` times the size.
SHAPES: dict[str, Callable[[int], list[tuple[str, str]]]] = {
    "100 code cells": lambda n: [("code", f"x = {i}\nprint(x)") for i in range(100 * n)],
    "100 Markdown cells": lambda n: [("markdown", f"{i}. {PARAGRAPH * 3}") for i in range(100 * n)],
    "a cell of 300 lines": lambda n: [("code", "x = 1\n" * 300 * n)],
    "10 cells that print 40 kB": lambda n: [("code", "print('word ' * 8000)")] * 10 * n,
    "50 changes to an answer": lambda n: [("code", f"best_epoch = {i}") for i in range(50 * n)],
}


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        init(Path(name))
        course = Course.at(Path(name))
        assignment, source = next(iter(course.sources.items()))

        def seconds(added: list[tuple[str, str]]) -> float:
            notebook = json.loads(source.notebook(source.solutions))
            notebook["cells"] += [{"cell_type": kind, "source": text} for kind, text in added]
            job = course.job(assignment, {f"{assignment}.ipynb": json.dumps(notebook).encode()})
            times = []
            for _repeat in range(3):
                start = time.perf_counter()
                assert not grade(job, worker).result.lost_points
                times.append(time.perf_counter() - start)
            return median(times)

        with closing(Worker(course.worker_config(confined=True))) as worker:
            print(f"{seconds([]):5.2f} s  the worked notebook")
            for label, shape in SHAPES.items():
                once, tenfold = seconds(shape(1)), seconds(shape(10))
                print(f"{once:5.2f} s, and {tenfold:5.2f} s at ten times  {label}")


if __name__ == "__main__":
    main()
