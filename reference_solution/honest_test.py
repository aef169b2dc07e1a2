"""Task 5: the candidate to take to the test set."""

from collections.abc import Sequence

from course_lib import Settings

from .ranking import winners


def final_runs(candidates: Sequence[Settings], metric: str) -> list[Settings]:
    return winners({settings: settings for settings in candidates}, metric)
