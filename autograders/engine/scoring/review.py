"""Signs that the student did better than the score says."""

from autograders.engine.execution.runner import Record
from autograders.engine.notebook.reading import Choice
from autograders.engine.notebook.repair import Cell, Repaired
from autograders.engine.result import Result


def review_reasons(
    result: Result, choice: Choice, repaired: Repaired, cells: list[Cell], record: Record
) -> list[str]:
    reasons = []
    if repaired.has_stray_text and not all(repaired.written.values()):
        reasons.append("A written answer is blank, but there is other text that may be it.")
    if result.lost_points:
        if any(cells[position].ran_cleanly for position in record.failed_cells):
            reasons.append("A cell that ran on the student's computer failed here.")
        if repaired.unfound and any(verdict.mistake == "no-answer" for verdict in result.verdicts):
            reasons.append("Answers are missing, and so are the cells meant for them.")
    rival_may_differ = choice.had_rivals and (result.lost_points or result.written)
    if rival_may_differ or (choice.had_rejects and result.lost_points):
        reasons.append("Other files were handed in too, and one may be the intended notebook.")
    return reasons
