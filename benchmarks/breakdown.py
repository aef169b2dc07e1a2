"""`python -m benchmarks.breakdown`: where one worker's time goes, from a cold run store."""

import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import typer

from autograders.engine import stages
from autograders.engine.execution import confined_kernel, pictures, store
from autograders.engine.worker import Worker
from autograders.staff.course.folder import Course
from autograders.staff.gradebook.submissions import find_submissions

from .generated_class import generated
from .measure import prepare

PARTS = {
    "training, each distinct run once": (store, "fit"),
    "reading the run store": (store.RunStore, "run"),
    "the given cells' pictures": (pictures.Painter, "outputs_of"),
    "the notebooks' cells": (confined_kernel.ConfinedKernel, "receive"),
    "forking and confining": (confined_kernel.ConfinedKernel, "__init__"),
    "ending the kernel": (confined_kernel.ConfinedKernel, "close"),
    "pytest": (stages, "_check"),
    "drawing the notebook": (stages, "_draw"),
    "the rest of the engine": (stages, "grade"),
}


def breakdown(course: Course) -> Counter[str]:
    """Seconds in each part, not counting the parts that it calls."""
    seconds: Counter[Any] = Counter()

    def clocked(label: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(*arguments: Any, **options: Any) -> Any:
            start, counted = time.perf_counter(), seconds.total()
            try:
                return function(*arguments, **options)
            finally:
                own = time.perf_counter() - start - (seconds.total() - counted)
                seconds[label] += own  # type: ignore[assignment]

        return wrapper

    for label, (owner, name) in PARTS.items():
        mock.patch.object(owner, name, clocked(label, getattr(owner, name))).start()
    worker = Worker(course.worker_config(confined=True))
    try:
        for submission in find_submissions(course, list(course.sources), []).values():
            stages.grade(course.job(submission.assignment, submission.files()), worker)
    finally:
        mock.patch.stopall()
        worker.close()
    return seconds


def main(students: int = 100, seed: int = 0) -> None:
    prepare()
    with tempfile.TemporaryDirectory() as name:
        seconds = breakdown(generated(Path(name, "course"), students, seed))
    for part, spent in seconds.most_common():
        print(f"{spent / seconds.total():6.1%}  {part}")


if __name__ == "__main__":
    typer.run(main)
