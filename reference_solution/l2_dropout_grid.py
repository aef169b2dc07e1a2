"""Task 3: L2 and dropout, each alone and then together on the student's own grid."""

from collections.abc import Sequence

from task3 import DROPOUT_ALONE, L2_ALONE

from course_lib.settings import stopped

from .ranking import winners


def lams_alone(metric: str) -> list[float]:
    return winners(L2_ALONE, metric)


def p_drops_alone(metric: str) -> list[float]:
    return winners(DROPOUT_ALONE, metric)


def best_cells(
    lams: Sequence[float], p_drops: Sequence[float], metric: str
) -> list[tuple[float, float]]:
    return winners({(lam, p): stopped(lam=lam, p_drop=p) for lam in lams for p in p_drops}, metric)


def best_lams_no_dropout(lams: Sequence[float], metric: str) -> list[float]:
    return winners({lam: stopped(lam=lam) for lam in lams}, metric)
