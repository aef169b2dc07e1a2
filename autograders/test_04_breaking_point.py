"""Task 4: find where a technique starts to hurt."""

import task4
from shared_checks import sealed_with_real_work

from autograders.checks import GradedWork, Problem, _, criterion, earlier_answer
from course_lib.forms.answers import Answer
from reference_solution.breaking_point import hurts, lasting_fall
from reference_solution.ranking import run_of


@criterion(
    2,
    "The early-stopped baseline is trained, and so are values of `technique` with all else off",
    step="sweep",
)
def test_sweep(work: GradedWork) -> None:
    task4.sweep(work)


@criterion(
    6,
    "`last_safe` is a value you tried that does not hurt, and the last one before `breaking_value`",
    step="edge",
)
def test_last_safe(work: GradedWork) -> None:
    technique, answer = task4.technique(work), task4.last_safe(work)
    if hurts(technique, answer.value):
        message = _(
            "{answer} already hurts: its validation accuracy is below the early-stopped "
            "baseline's. Compare both at `run.best`, and look among the weaker values.",
            answer=answer.quote,
        )
        raise Problem("safe-value-hurts", message)
    if not all(hurts(technique, value) for value in values_after(work, answer.value)):
        message = _(
            "{answer} is not the last: you also tried a stronger value that does not hurt. "
            "Sort the values tried, and walk back from `breaking_value`.",
            answer=answer.quote,
        )
        raise Problem("not-the-last-safe-value", message)


@criterion(
    6,
    "`breaking_value` is the next value you tried; it hurts, so does every stronger one, and it "
    "is no chance dip with a recovery hidden in a gap of your sweep",
    step="edge",
)
def test_breaking_value(work: GradedWork) -> None:
    technique, answer = task4.technique(work), task4.breaking_value(work)
    work.tally(f"Breaking points of {technique.name}", answer.value)
    if not hurts(technique, answer.value):
        raise does_not_hurt(technique, answer.value, answer.quote)
    require_no_recovery(work, technique, answer)
    require_no_gap(work, technique, answer)
    skipped = values_between(work)
    if skipped and hurts(technique, skipped[-1]):
        message = _(
            "{answer} is past the edge: the value that you tried just before it hurts too. "
            "Take the first value of the fall.",
            answer=answer.quote,
        )
        raise Problem("past-the-edge", message)


@criterion(
    2,
    "`breaking_value` is the stronger of the two, and they are at most a factor of "
    "{{ WIDEST_FACTOR }} apart ({{ WIDEST_STEP }} apart for `p_drop` and `eps`, 1 for `patience`)",
    step="edge",
)
def test_neighbours(work: GradedWork) -> None:
    task4.neighbours(work)


@criterion(2, "You tried a value stronger than `breaking_value`, if there is one", step="edge")
def test_tried_beyond(work: GradedWork) -> None:
    task4.tried_beyond(work)


@criterion(2, "The work is done without measuring the test set")
def test_sealed(work: GradedWork) -> None:
    alone = [
        technique.settings(getattr(run, name))
        for run in work.lab.runs
        for name, technique in task4.TECHNIQUES.items()
    ]
    sealed_with_real_work(work, [task4.BASELINE, *alone])


def values_between(work: GradedWork) -> list[float]:
    """None if either answer is unreadable, which has cost its own points."""
    try:
        return task4.between(work)
    except Problem:
        return []


def values_after(work: GradedWork, safe: float) -> list[float]:
    """Up to `breaking_value` or, with none to go by, up to where the fall lasts."""
    if earlier_answer(task4.breaking_value, work):
        return values_between(work)
    technique = task4.technique(work)
    _still_safe, fallen = lasting_fall(technique)
    stronger = technique.stronger(task4.tried(work), than=safe)
    return [value for value in stronger if technique.strength(value) < technique.strength(fallen)]


def require_no_recovery(
    work: GradedWork, technique: task4.Technique, answer: Answer[float]
) -> None:
    _still_safe, fallen = lasting_fall(technique)
    for stronger in technique.stronger(task4.tried(work), than=answer.value):
        # Deep inside the fall, the odd value recovers by chance; that is not held against anyone.
        is_before_the_fall = technique.strength(stronger) < technique.strength(fallen)
        if is_before_the_fall and not hurts(technique, stronger):
            message = _(
                "{answer} is a dip that does not last: you also tried {stronger:g}, which is "
                "stronger and does not hurt. Start from the strongest value and walk back.",
                answer=answer.quote,
                stronger=stronger,
            )
            raise Problem("dip-that-recovers", message)


def require_no_gap(work: GradedWork, technique: task4.Technique, answer: Answer[float]) -> None:
    """The student's own sweep has to carry the fall, in close steps, to where it lasts."""
    still_safe, _fallen = lasting_fall(technique)
    reached = answer.value
    for stronger in technique.stronger(task4.tried(work), than=answer.value):
        if technique.close(reached, stronger):
            reached = stronger
    if technique.strength(reached) <= technique.strength(still_safe):
        message = _(
            "{answer} is a chance dip: stronger values that you skipped do not hurt. "
            "Fill in the gaps of your sweep beyond it.",
            answer=answer.quote,
        )
        raise Problem("chance-dip", message)


def does_not_hurt(technique: task4.Technique, value: float, quote: str) -> Problem:
    run, baseline = run_of(technique.settings(value)).best, run_of(task4.BASELINE).best
    if run.val_acc == baseline.val_acc:
        code, cause = "tie-taken-for-harm", _("It ties with the baseline, and a tie is no harm.")
    elif run.val_loss > baseline.val_loss:
        code, cause = "judged-by-loss", _("Its loss is worse, but this task goes by accuracy.")
    else:
        code, cause = "breaking-value-is-safe", _("Its accuracy is above the baseline's.")
    message = _(
        "{answer} does not hurt. {cause} Look among stronger values, where `run.best.val_acc` "
        "falls below the early-stopped baseline's.",
        answer=quote,
        cause=cause,
    )
    return Problem(code, message)
