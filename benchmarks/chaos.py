"""`python -m benchmarks.chaos`: a class graded quietly, and again with its processes under attack.

It kills and pauses only the descendants of the `regkit grade` that it has started.
"""

import random
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
import typer

from autograders.engine.result import Result
from autograders.staff.course.folder import Course
from autograders.staff.gradebook.cohort import read_cohort

from .generated_class import generated

REGKIT = Path(sys.executable).with_name("regkit")
ROLES = {1: "worker", 2: "fork server or checker", 3: "kernel"}  # by depth under the command
CHANCES = {1: 1, 2: 2, 3: 12}


def main(students: int = 100, seed: int = 0, busy_loops: int = 4, seconds_apart: float = 2) -> None:
    with tempfile.TemporaryDirectory() as name:
        quiet = generated(Path(name, "quiet"), students, seed)
        troubled = Course.at(shutil.copytree(quiet.root, Path(name, "troubled")))
        start = time.monotonic()
        subprocess.run([REGKIT, "grade"], cwd=quiet.root, check=True, stdout=subprocess.DEVNULL)
        print(f"Quiet: {time.monotonic() - start:.0f} s")

        start = time.monotonic()
        load = [
            subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(busy_loops)
        ]
        try:
            blows = grade_under_attack(troubled, random.Random(seed), seconds_apart)
        finally:
            for process in load:
                process.kill()
        print(f"Troubled: {time.monotonic() - start:.0f} s, with {dict(sorted(blows.items()))}")

        expected, found = outcomes(quiet), outcomes(troubled)
        differing = [key for key in expected if found[key] != expected[key]]
        for key in differing:
            print(key, found[key])
        print(f"{len(differing)} of {len(expected)} results differ.")
        raise typer.Exit(bool(differing))


def grade_under_attack(course: Course, rng: random.Random, seconds_apart: float) -> Counter[str]:
    grader = psutil.Popen([REGKIT, "grade"], cwd=course.root, stdout=subprocess.DEVNULL)
    blows: Counter[str] = Counter()
    while grader.poll() is None:
        time.sleep(rng.expovariate(1 / seconds_apart))
        with suppress(psutil.Error, IndexError):
            [depth] = rng.choices(list(CHANCES), list(CHANCES.values()))
            victims = [child for child in grader.children() if child.children()]
            for _generation in range(depth - 1):
                victims = [child for victim in victims for child in victim.children()]
            victim = rng.choice(victims)
            if rng.random() < 0.5:
                victim.kill()
                blows[f"{ROLES[depth]} killed"] += 1
            else:
                victim.suspend()
                threading.Timer(rng.uniform(0.5, 5), resume, [victim]).start()
                blows[f"{ROLES[depth]} paused"] += 1
    return blows


def resume(process: psutil.Process) -> None:
    with suppress(psutil.Error):
        process.resume()


def outcomes(course: Course) -> dict[tuple[str, str], tuple[str, Result | None]]:
    """Each submission's status and its whole result, every message included."""
    with read_cohort(course) as cohort:
        standings = cohort.standings(list(course.sources))
        return {(s.student.id, s.assignment): (s.status, s.result) for s in standings}


if __name__ == "__main__":
    typer.run(main)
