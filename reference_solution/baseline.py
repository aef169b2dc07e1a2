"""Task 1: the 200-epoch run with every technique off."""

from course_lib import Run
from course_lib.forms import task1

from .ranking import run_of


def baseline() -> Run:
    return run_of(task1.BASELINE)
