"""What the student is told about how their notebook ran."""

from autograders.engine.limits import Limits
from course_lib.forms.journal import hint_for
from course_lib.language import _

from .attempt import Attempt
from .evidence import end_of_step

MOST_OF_A_KIND = 5


def notes_on(attempt: Attempt, limits: Limits) -> list[str]:
    errors, skips, cuts = [], [], []
    for position, outputs in attempt.record.outputs.items():
        if position in attempt.record.stops:
            cuts.append(_why_it_ended(attempt, position))
        elif outputs.error and attempt.cells[position].is_students:
            errors.append(_why_it_ended(attempt, position))
        label = _label(attempt, position)
        cuts += [f"{label} {limits.explain(limit)}" for limit in sorted(outputs.limits_met)]
        skips += [
            f"{label} {_skipped(s.statement, s.error)}"
            for s in outputs.skipped
            if not s.is_consequence
        ]
    del cuts[MOST_OF_A_KIND:-1]  # the last may be what ended the notebook
    return [*errors[:MOST_OF_A_KIND], *skips[:MOST_OF_A_KIND], *cuts, *_on_answers(attempt)]


def lead_with_causes(attempt: Attempt) -> None:
    """An answer or a run that is absent because a cell failed is explained by that, first."""
    failed = attempt.failed_own_cells
    steps = {cell.origin.id: position for position, cell in enumerate(attempt.cells) if cell.origin}
    for verdict in filter(attempt.is_for_want_of_work, attempt.lost):
        if verdict.step not in steps:
            continue
        start = steps[verdict.step]
        own = [p for p in failed if start <= p <= end_of_step(attempt.cells, start)]
        if own:
            error = attempt.record.outputs[own[0]].error
            follows_another = error is not None and error.ename == "NameError"
            cause = _why_it_ended(attempt, failed[0] if follows_another else own[0])
            verdict.message = f"{cause} {verdict.message}"


def _why_it_ended(attempt: Attempt, position: int) -> str:
    label, error = _label(attempt, position), attempt.record.outputs[position].error
    if position in attempt.record.stops or error is None:
        return f"{label} {attempt.record.stops[position]}"
    hint = hint_for(error.ename, attempt.cells[position].source)
    quote = f"{error.ename}: {error.evalue[:200]}".removesuffix(".")
    stopped = _("It stopped with `{error}`.", error=quote)
    return " ".join(filter(None, [label, stopped, hint]))


def _label(attempt: Attempt, position: int) -> str:
    return _("Cell [{n}]:", n=attempt.count_of(position))


def _skipped(statement: str, error: str) -> str:
    quoted = {"statement": statement.partition("\n")[0][:80], "error": error[:120]}
    if error.startswith(("AttributeError", "TypeError")):
        return _(
            "`{statement}` has a misspelt name, or one from another version of the library "
            "(`{error}`). It was skipped, with whatever depends on it, and the rest ran.",
            **quoted,
        )
    return _(
        "`{statement}` needs something that the grader lacks (`{error}`). It was skipped, with "
        "whatever depends on it, and the rest ran.",
        **quoted,
    )


def _on_answers(attempt: Attempt) -> list[str]:
    notes = [
        _("There is no `{name}`, so `{other}` was read in its place.", name=name, other=other)
        for name, other in attempt.record.misnamed.items()
        if name in attempt.checked.reading.answers
    ]
    if any(answer.is_elsewhere for answer in attempt.written):
        notes.append(_("A written answer is not in its cell, so the TA is shown your other text."))
    return [*notes, *dict.fromkeys(attempt.checked.remarks)]
