"""02_l2_sweep: its values, its steps, and the form and evidence that each answer needs.

Students get this file, so it holds no right answer.
"""

from course_lib.forms import Step, WholeNotebook, runs_by, sealed
from course_lib.forms.answers import Answer, Problem
from course_lib.forms.typed_numbers import TypedNumber
from course_lib.forms.work import Work
from course_lib.language import _
from course_lib.settings import Settings, stopped

LAMS = (0.003, 0.006, 0.01, 0.02)
STOPPED = {lam: stopped(lam=lam) for lam in LAMS}
FULL_LENGTH = {lam: Settings(lam=lam) for lam in LAMS}


def metric(work: Work) -> Answer[str]:
    answer = work.metric()
    work.require_any(STOPPED.values())
    return answer


def sweep(work: Work) -> None:
    work.require(*STOPPED.values())


def best_lam(work: Work) -> Answer[float]:
    answer = work.one_of("best_lam", LAMS, part="lam")
    sweep(work)
    return answer


def margin(work: Work) -> Answer[TypedNumber]:
    answer = work.figure("margin")
    sweep(work)
    if answer.value.value < 0:
        raise Problem("negative-margin", f"{answer.quote}: {_('A lead is a positive number.')}")
    return answer


def best_lam_no_stop(work: Work) -> Answer[float]:
    answer = work.one_of("best_lam_no_stop", LAMS, part="lam")
    work.require(*FULL_LENGTH.values())
    return answer


def choice_changed(work: Work) -> Answer[bool]:
    answer = work.yes_or_no("choice_changed")
    work.require(*FULL_LENGTH.values())
    return answer


STEPS = {
    "sweep": Step(["metric"], rules=[metric, sweep], given_cells_need=[runs_by("runs", "lam")]),
    "winner": Step(["best_lam", "margin"], rules=[best_lam, margin]),
    "no_stop": Step(
        ["best_lam_no_stop", "choice_changed"],
        rules=[best_lam_no_stop, choice_changed],
        given_cells_need=[runs_by("full_runs", "lam")],
    ),
}
NOTEBOOK = WholeNotebook(STEPS, rules=[sealed])
