"""What the criteria are given of a notebook."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from autograders.engine.execution.record import Moment, Record
from autograders.engine.notebook.repair import Cell
from autograders.engine.result import Written
from course_lib.lab import Lab


@dataclass(frozen=True)
class Evidence:
    lab: Lab
    moments: list[Moment]  # the start, and then the end of each cell: cell [n] is moments[n]
    steps: Mapping[str, range] = field(default_factory=dict)  # the moments within each step
    written: Mapping[str, str] = field(default_factory=dict)
    found_elsewhere: Collection[str] = ()
    code: str = ""
    saved_output: str = ""
    took_test_images: bool = False
    in_kernel: Any = None  # the line to the student's functions, in the process that checks


def gather_evidence(cells: list[Cell], record: Record, written: list[Written]) -> Evidence:
    def moment_after(position: int) -> int:
        return sum(ran <= position for ran in record.moments)

    steps = {}
    for position, cell in enumerate(cells):
        if cell.origin and cell.origin.is_students:
            end = moment_after(end_of_step(cells, position))
            steps[cell.origin.id] = range(min(moment_after(position - 1) + 1, end), end + 1)
    return Evidence(
        lab=record.lab,
        moments=[Moment({}, 0), *record.moments.values()],
        steps=steps,
        written={answer.name: answer.text for answer in written},
        found_elsewhere=[answer.name for answer in written if answer.is_elsewhere],
        code="\n".join(cell.source for cell in cells if cell.is_code and cell.is_students),
        saved_output="\n".join(cell.saved_output for cell in cells),
        took_test_images=record.took_test_images,
    )


def end_of_step(cells: list[Cell], position: int) -> int:
    """A step is its answer cell and the cells added under it, up to the next given one."""
    while position + 1 < len(cells) and cells[position + 1].origin is None:
        position += 1
    return position
