"""Which runs win. Ties are common on 400 examples, so winners come as a list."""

from collections.abc import Mapping
from typing import TypeVar

from autograders.checks import run_of
from course_lib import Settings

Key = TypeVar("Key")


def merits(runs: Mapping[Key, Settings], metric: str, at: str = "best") -> dict[Key, float]:
    """Each run's `metric` at its "best" or "last" epoch, signed so that more is better."""
    sign = -1 if metric.endswith("loss") else 1
    return {key: sign * getattr(getattr(run_of(s), at), metric) for key, s in runs.items()}


def winners(runs: Mapping[Key, Settings], metric: str, at: str = "best") -> list[Key]:
    scores = merits(runs, metric, at)
    return [key for key, score in scores.items() if score == max(scores.values())]


def losers(runs: Mapping[Key, Settings], metric: str, at: str = "best") -> list[Key]:
    scores = merits(runs, metric, at)
    return [key for key, score in scores.items() if score == min(scores.values())]
