"""Task 1: the 200-epoch run with every technique off."""

import task1

from course_lib import Run

from .ranking import run_of


def baseline() -> Run:
    return run_of(task1.BASELINE)
