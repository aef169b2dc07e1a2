"""`check`, which a notebook calls after each step and at its end."""

import sys
import textwrap
from collections.abc import Sequence

from .. import lab
from ..language import _
from .answers import Problem
from .journal import hint_for, this_kernel
from .steps import Rule, Step, WholeNotebook
from .work import Work


def check(*what: Rule | Step | WholeNotebook) -> None:
    """Apply the rules to the calling notebook's variables, and print what needs mending."""
    work = Work(sys._getframe(1).f_globals, lab.current)
    problems = [problem for each in what for problem in _problems(each, work)]
    if problems and (error := this_kernel.last_error):
        cause = f"{type(error).__name__}: {error}"[:200]
        stopped = _("The cell before this one stopped with `{error}`.", error=cause)
        problems.insert(0, f"{stopped} {hint_for(type(error).__name__, '')}")
    for problem in dict.fromkeys(problems):
        print(_paragraph("✗", problem), file=sys.stderr)
    if not problems:
        print("✓", _("Complete and backed by runs. Only the grader can say whether it is right."))
    for remark in dict.fromkeys(work.remarks):
        print(_paragraph("!", remark))

    is_last = any(isinstance(each, WholeNotebook) for each in what)
    if this_kernel.may_mislead() or (is_last and this_kernel.differs_from_the_saved_notebook()):
        advice = _(
            "This kernel has not run the notebook just once from the top, so the grader may see "
            "something else. To be sure, save, restart the kernel and run all cells."
        )
        print(_paragraph("!", advice), file=sys.stderr if is_last else sys.stdout)


def _problems(what: Rule | Step | WholeNotebook, work: Work) -> list[str]:
    if isinstance(what, WholeNotebook):
        # Like the grader, take a step as it stood at its own check, or else as it stands now.
        steps = [step for step in what.steps.values() if step not in this_kernel.passed_steps]
        return _broken([*(rule for step in steps for rule in step.rules), *what.rules], work)
    if isinstance(what, Step):
        problems = _broken(what.rules, work)
        if problems:
            this_kernel.passed_steps.discard(what)
        else:
            this_kernel.passed_steps.add(what)
        return problems or _broken(what.given_cells_need, work)
    return _broken([what], work)


def _broken(rules: Sequence[Rule], work: Work) -> list[str]:
    problems = []
    for rule in [*rules, _stopped_early]:
        try:
            rule(work)
        except Problem as problem:
            problems.append(str(problem))
    return problems


def _stopped_early(work: Work) -> None:
    work.require_early_stopping(*work.relied_on)


def _paragraph(mark: str, text: str) -> str:
    return textwrap.fill(f"{mark} {text}", 80, subsequent_indent="  ")
