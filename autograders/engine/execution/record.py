"""All that is known of a notebook's execution."""

from dataclasses import dataclass, field
from typing import Any

from course_lib.lab import Lab

from .outputs import Outputs


@dataclass(frozen=True)
class Moment:
    """How things stood when a cell ended."""

    answers: dict[str, Any]
    run_count: int


@dataclass
class Record:
    lab: Lab  # the grader's own logbook
    answers: dict[str, Any] = field(default_factory=dict)  # the latest
    misnamed: dict[str, str] = field(default_factory=dict)
    took_test_images: bool = False
    moments: dict[int, Moment] = field(default_factory=dict)  # by position in the notebook
    outputs: dict[int, Outputs] = field(default_factory=dict)
    stops: dict[int, str] = field(default_factory=dict)  # why a cell was cut short
    limits_met: dict[str, float] = field(default_factory=dict)  # those that cut a cell short
    trouble: dict[int, str] = field(default_factory=dict)  # what the machine did to a cell

    @property
    def failed_cells(self) -> list[int]:
        return [p for p, outputs in self.outputs.items() if outputs.error or p in self.stops]
