"""A notebook's cells in one order, and what came of them."""

from dataclasses import dataclass

from autograders.engine.execution.record import Record
from autograders.engine.notebook.repair import Cell
from autograders.engine.result import Verdict, Written

from .checker import Checked


@dataclass
class Attempt:
    cells: list[Cell]
    record: Record
    written: list[Written]
    checked: Checked

    @property
    def lost(self) -> list[Verdict]:
        return [verdict for verdict in self.checked.verdicts if verdict.is_lost]

    @property
    def failed_own_cells(self) -> list[int]:
        return [
            position for position in self.record.failed_cells if self.cells[position].is_students
        ]

    @property
    def costly_limits(self) -> list[str]:
        """The limits met that can cost points, unlike those on output."""
        is_too_large = any(verdict.mistake == "answer-too-large" for verdict in self.lost)
        return [*self.record.limits_met, *(["answer_items"] if is_too_large else [])]

    def is_for_want_of_work(self, verdict: Verdict) -> bool:
        """Whether an answer or a run is absent, as when a cell has not run to its end."""
        return verdict.mistake == "no-answer" or verdict.name in self.checked.lacking_runs

    def count_of(self, position: int) -> int:
        """The number that a cell is shown with, as in [3]."""
        return list(self.record.outputs).index(position) + 1
