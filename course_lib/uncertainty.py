"""An accuracy is counted on a sample of examples, so it comes with an error bar."""

from dataclasses import dataclass
from math import sqrt

from .language import _

Z_95 = 1.959964  # a normal variable falls within this many deviations 95% of the time


def standard_error(accuracy: float, n: int) -> float:
    """How much an accuracy typically moves from one sample of `n` examples to another."""
    return sqrt(accuracy * (1 - accuracy) / n)


def wilson_interval(correct: int, n: int) -> tuple[float, float]:
    """A 95% interval for the true accuracy. Unlike ± 2 standard errors, it holds near 100%."""
    centre = (correct + Z_95**2 / 2) / (n + Z_95**2)
    reach = Z_95 * sqrt(correct * (n - correct) / n + Z_95**2 / 4) / (n + Z_95**2)
    return max(centre - reach, 0.0), min(centre + reach, 1.0)


@dataclass(frozen=True, repr=False)
class Measurement:
    """How a network did on the test set."""

    correct: int
    n: int

    @property
    def accuracy(self) -> float:
        return self.correct / self.n

    @property
    def interval(self) -> tuple[float, float]:
        return wilson_interval(self.correct, self.n)

    def __repr__(self) -> str:
        low, high = self.interval
        return _(
            "Test accuracy {accuracy:.1%} ({correct} of {n}); 95% interval {low:.1%} to {high:.1%}",
            accuracy=self.accuracy,
            correct=self.correct,
            n=self.n,
            low=low,
            high=high,
        )
