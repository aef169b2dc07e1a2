"""An assignment as the instructor set it."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

from autograders.checks.criteria import Criterion

Kind = Literal["code", "markdown"]
# given: text or code that students only read or run; check: a self-check; rules: generated from
# the criteria; answer: the student's; written: the student's, marked by a TA; rubric: staff only.
Role = Literal["given", "check", "rules", "answer", "written", "rubric"]


@dataclass(frozen=True)
class SpecCell:
    id: str
    kind: Kind
    role: Role
    source: str  # as released: a stub, where the student is to answer
    points: float = 0
    title: str = ""  # of a written answer

    @property
    def is_students(self) -> bool:
        return self.role in ("answer", "written")


@dataclass(frozen=True)
class AssignmentSpec:
    name: str
    cells: tuple[SpecCell, ...]
    criteria: tuple[Criterion, ...]
    steps: Mapping[str, tuple[str, ...]]  # the names of each step's answers, by its cell's id
    files: Mapping[str, bytes]  # what students get beside the notebook, the task module included

    @property
    def answers(self) -> list[str]:
        return [name for names in self.steps.values() for name in names]

    @property
    def released(self) -> list[SpecCell]:
        return [cell for cell in self.cells if cell.role != "rubric"]

    @property
    def written(self) -> list[SpecCell]:
        return [cell for cell in self.cells if cell.role == "written"]

    def rubrics_of(self, answer: SpecCell) -> list[SpecCell]:
        following = self.cells[self.cells.index(answer) + 1 :]
        return list(takewhile(lambda cell: cell.role == "rubric", following))

    @property
    def points(self) -> dict[str, float]:
        """The points of each criterion and written answer, by its name in the gradebook."""
        automatic = {criterion.name: criterion.points for criterion in self.criteria}
        return automatic | {cell.id: cell.points for cell in self.written}

    @property
    def total(self) -> float:
        return sum(self.points.values())

    @property
    def stubs(self) -> set[str]:
        """What an answer cell holds until the student fills it in."""
        return {cell.source.strip() for cell in self.cells if cell.is_students}

    @property
    def fingerprints(self) -> frozenset[str]:
        """Texts by which a handed-in notebook shows which assignment it is."""
        return frozenset(mark for cell in self.released for mark in (cell.id, cell.source.strip()))
