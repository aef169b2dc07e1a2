"""Task 2: the best of four L2 strengths, with and without early stopping."""

from task2 import FULL_LENGTH, STOPPED

from .ranking import merits, winners


def best_lams(metric: str) -> list[float]:
    return winners(STOPPED, metric)


def margin(metric: str) -> float:
    *_others, second, first = sorted(merits(STOPPED, metric).values())
    return first - second


def best_lams_no_stop(metric: str) -> list[float]:
    return winners(FULL_LENGTH, metric, at="last")
