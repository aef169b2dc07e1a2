"""What the student is told about how their notebook ran."""

from autograders.engine.execution.runner import Record
from autograders.engine.limits import Limits
from autograders.engine.notebook.repair import Cell
from course_lib.language import _

MOST_OF_A_KIND = 5


def cell_notes(cells: list[Cell], record: Record, limits: Limits) -> list[str]:
    errors, cuts = [], []
    for count, (position, outputs) in enumerate(record.outputs.items(), start=1):
        label = _("Cell [{n}]:", n=count)
        if position in record.stops:
            cuts.append(f"{label} {record.stops[position]}")
        elif outputs.error and cells[position].is_students:
            errors.append(f"{label} `{outputs.error.ename}: {outputs.error.evalue[:200]}`")
        cuts += [f"{label} {limits.explain(limit)}" for limit in sorted(outputs.limits_met)]
    del cuts[MOST_OF_A_KIND:-1]  # the last may be what ended the notebook
    return errors[:MOST_OF_A_KIND] + cuts
