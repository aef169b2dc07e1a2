"""The self-check: is each answer there, of the right kind, and backed by runs?

The task module beside your notebook holds those rules, one function per answer. The grader reads
your answers through the same functions, and only then asks whether they are right.
"""

import sys
import textwrap
from collections.abc import Callable

from .. import lab
from ..language import _
from .answers import Problem
from .steps import Step
from .work import Work, sealed

__all__ = ["Step", "check", "sealed"]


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
