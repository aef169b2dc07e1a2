"""Lets a TA run `pytest autograders/test_01_baseline.py --notebook FILE`."""

import sys
from pathlib import Path

# This course's own `shared_checks` and `reference_solution`, ahead of the installed ones.
sys.path[:0] = [str(folder) for folder in Path(__file__).parents[:2]]

from autograders.staff.pytest_plugin import *  # noqa: E402, F403
