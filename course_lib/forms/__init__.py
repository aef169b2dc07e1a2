"""The self-check: is each answer there, of the right kind, and backed by runs?

`task1` to `task5` hold those rules, one function per answer. The grader reads your answers
through the same functions, and only then asks whether they are right.
"""

import sys
import textwrap
from collections.abc import Callable

from .. import lab
from ..language import _
from . import task1, task2, task3, task4, task5
from .answers import Problem
from .work import Work, sealed

__all__ = ["check", "sealed", "task1", "task2", "task3", "task4", "task5"]


def check(*rules: Callable[[Work], object]) -> None:
    """Apply `rules` to the calling notebook's variables, and print what needs mending."""
    work = Work(sys._getframe(1).f_globals, lab.current)
    problems = []
    for rule in rules:
        try:
            rule(work)
        except Problem as problem:
            problems.append(str(problem))
    for message in dict.fromkeys(problems):
        print(textwrap.fill(f"✗ {message}", 90, subsequent_indent="  "), file=sys.stderr)
    if not problems:
        print("✓", _("Complete and backed by runs. Only the grader can say whether it is right."))
