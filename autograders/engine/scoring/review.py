"""When a person is asked: only if they could decide otherwise than the grader has."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from autograders.engine.execution.messages import Stream
from autograders.engine.notebook.reading import Choice
from autograders.engine.notebook.repair import Repaired

from .attempt import Attempt

OWN_TRAINING = re.compile(
    r"^[^#\n]*(MomentumSGD|MLPClassifier|\.backward\(|\.fit\(|%run |!python)", re.M
)
# Mistakes against a rule that is a matter of convention, and that nobody would keep unless told.
CONVENTIONS = ("too-rough", "grid-too-narrow")


class Reason(NamedTuple):
    text: str
    position: int | None = None  # of the cell that it concerns


def review_reasons(attempt: Attempt, choice: Choice, repaired: Repaired) -> list[Reason]:
    reasons = [Reason(text, _cell_quoted(attempt, text)) for text in attempt.checked.review_reasons]
    for position, trouble in attempt.record.trouble.items():
        reasons.append(Reason(f"On every try, {trouble}. The next run tries again.", position))
    if attempt.lost:
        reasons += _limits_met(attempt)
        reasons += _skipped_statements(attempt)
        reasons += _cells_that_worked_for_the_student(attempt)
        if not reasons and _may_have_trained_unseen(attempt):
            reasons.append(Reason("It gives answers without the runs behind them."))
        if not reasons:
            reasons += _checks_that_passed_for_the_student(attempt)
        reasons += _changes_since_its_release(attempt, repaired)
        if repaired.unfound and any(verdict.mistake == "no-answer" for verdict in attempt.lost):
            reasons.append(Reason("Answers are missing, and so are the cells meant for them."))
    rival_may_be_better = choice.had_rivals and (attempt.lost or attempt.written)
    if rival_may_be_better or (choice.had_rejects and attempt.lost):
        reasons.append(
            Reason("Other files were handed in too, and one may be the intended notebook.")
        )
    return reasons


def _limits_met(attempt: Attempt) -> Iterator[Reason]:
    limits = ", ".join(f"`{name}`" for name in attempt.costly_limits)
    if limits:
        text = f"Points were lost, and it met a limit: {limits}. Raising the limit regrades it."
        yield Reason(text, next(iter(attempt.record.stops), None))


def _changes_since_its_release(attempt: Attempt, repaired: Repaired) -> Iterator[Reason]:
    earlier = "It was made from an earlier release of the notebook"
    if repaired.cells_with_other_values:
        cell = repaired.cells_with_other_values[0]
        yield Reason(f"{earlier}, whose cell `{cell}` gives other values than today's.")
    for verdict in attempt.lost:
        if verdict.title in repaired.rules_not_stated:
            yield Reason(f"{earlier}, which did not state this rule: {verdict.title}")
        elif repaired.is_of_another_release and verdict.mistake.endswith(CONVENTIONS):
            yield Reason(f"{earlier}, which may not have stated this rule: {verdict.message}")


def _checks_that_passed_for_the_student(attempt: Attempt) -> Iterator[Reason]:
    """With another version of a library, perhaps, or with a cell that has since been deleted."""
    if any(verdict.mistake == "function-failed" for verdict in attempt.lost):
        text = "A function that ran on the student's computer failed here."
    elif attempt.checked.lacking_runs:
        text = "Runs are missing that the self-check found on the student's computer."
    else:
        return
    for position, outputs in attempt.record.outputs.items():
        cell = attempt.cells[position]
        passed_there = "✓" in cell.saved_output and "✗" not in cell.saved_output
        fails_here = any(isinstance(each, Stream) and "✗" in each.text for each in outputs.kept)
        if not cell.is_students and passed_there and fails_here:
            yield Reason(text, position)
            return


def _skipped_statements(attempt: Attempt) -> Iterator[Reason]:
    skipped = [
        (p, each) for p, outputs in attempt.record.outputs.items() for each in outputs.skipped
    ]
    causes = [(position, each) for position, each in skipped if not each.is_consequence]
    if all(each.error in attempt.cells[position].saved_output for position, each in causes):
        return  # they failed for the student too
    for position, each in skipped:
        is_import = each.statement.startswith(("import ", "from "))
        may_have_trained = attempt.checked.lacking_runs and each.is_consequence and not is_import
        if attempt.cells[position].is_students and (each.may_cost_points or may_have_trained):
            cause = skipped[0][1].error[:120]
            yield Reason(f"Points may have been lost because it ran here: `{cause}`.", position)
            return


def _cells_that_worked_for_the_student(attempt: Attempt) -> Iterator[Reason]:
    """Only one that may have to do with a lost point."""
    answers = {
        name for verdict in attempt.lost for name in attempt.checked.answers_read[verdict.name]
    }
    is_work_absent = any(map(attempt.is_for_want_of_work, attempt.lost))
    for position in attempt.failed_own_cells:
        cell = attempt.cells[position]
        if cell.ran_cleanly and (is_work_absent or answers & set(re.findall(r"\w+", cell.source))):
            yield Reason("A cell that ran on the student's computer failed here.", position)
            return


def _may_have_trained_unseen(attempt: Attempt) -> bool:
    """A run that is merely missing, or has a wrong setting, is named to the student."""
    if not attempt.checked.lacking_runs:
        return False
    code = [cell.source for cell in attempt.cells if cell.is_code and cell.is_students]
    has_no_runs = not attempt.record.lab.runs and not attempt.failed_own_cells
    return has_no_runs or any(map(OWN_TRAINING.search, code))


def _cell_quoted(attempt: Attempt, reason: str) -> int | None:
    """The last of the student's cells whose saved output or code has what the reason quotes."""
    for quote in re.findall(r"`([^`]+)`", reason)[:1]:
        for position, cell in reversed(list(enumerate(attempt.cells))):
            if quote in cell.saved_output or (cell.is_students and quote in cell.source):
                return position
    return None
