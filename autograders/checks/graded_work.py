"""The `work` fixture."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from course_lib.forms.work import Work


@dataclass
class GradedWork(Work):
    """What the self-check sees, and also what it cannot: the notebook's text."""

    written: Mapping[str, str] = field(default_factory=dict)  # Markdown answers by cell id
    code: str = ""  # the student's own code cells
    review_reasons: list[str] = field(default_factory=list)
    tallies: dict[str, float] = field(default_factory=dict)

    def refer(self, reason: str) -> None:
        """Ask a TA to look at this notebook. Costs no points; only staff see the reason."""
        self.review_reasons.append(reason)

    def tally(self, heading: str, value: float) -> None:
        """Count `value` under `heading` in the class report."""
        self.tallies[heading] = value
