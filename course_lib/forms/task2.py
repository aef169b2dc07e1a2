"""The form of the answers to 02_l2_sweep."""

from ..settings import Settings, stopped
from .answers import Answer
from .typed_numbers import TypedNumber
from .work import Work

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
    answer = work.one_of("best_lam", LAMS)
    sweep(work)
    return answer


def margin(work: Work) -> Answer[TypedNumber]:
    answer = work.figure("margin")
    sweep(work)
    return answer


def best_lam_no_stop(work: Work) -> Answer[float]:
    answer = work.one_of("best_lam_no_stop", LAMS)
    work.require(*FULL_LENGTH.values())
    return answer


def choice_changed(work: Work) -> Answer[bool]:
    answer = work.yes_or_no("choice_changed")
    work.require(*FULL_LENGTH.values())
    return answer
