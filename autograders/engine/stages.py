"""The grading of one submission: read, repair, execute, check, explain, draw."""

from autograders.sandbox.agent import Briefing
from course_lib.forms.plain import shown
from course_lib.language import _, in_language

from .capped_process import PastCap
from .execution.runner import Execution, Record
from .job import Job
from .notebook.autograded import autograded_notebook
from .notebook.reading import Choice, Ungradable, choose
from .notebook.repair import Cell, Repaired
from .notebook.transcript import Transcript, transcribe
from .result import Graded, Result, Verdict
from .scoring.attempt import Attempt
from .scoring.checker import Checked, check
from .scoring.evidence import Evidence, gather_evidence
from .scoring.notes import lead_with_causes, notes_on
from .scoring.review import review_reasons
from .scoring.written import written_answers
from .worker import Worker


def grade(job: Job, worker: Worker) -> Graded:
    """Always returns. A fault of ours goes to a TA, and is never the student's zero."""
    worker.tidy()
    with in_language(job.translations):
        repaired = Repaired([], job.spec)
        try:
            choice = choose(job.files, job.spec, job.fingerprints, job.limits)
            repaired = Repaired(choice.cells, job.spec)
            attempt = _execute_and_check(job, worker, repaired)
            result = _explain(job, choice, repaired, attempt)
            transcript = _draw(job, worker, attempt.cells, attempt.record)
        except Ungradable as problem:
            return _ungraded(job, repaired, Result(failure=str(problem)))
        except Exception as error:
            worker.close()
            reason = f"The grader itself failed: {error!r}"
            return _ungraded(job, repaired, Result(review_reasons=[reason]))
    notebook = autograded_notebook(transcript, job.spec, result)
    return Graded(result, transcript, notebook, attempt.record.answers, attempt.checked.runs_used)


def _execute_and_check(job: Job, worker: Worker, repaired: Repaired) -> Attempt:
    """In the student's order of cells and, if that breaks, in the original one."""

    def attempt(cells: list[Cell]) -> Attempt:
        record = _execute(job, worker, cells)
        written = written_answers(cells, record.outputs)
        checked = _check(job, worker, gather_evidence(cells, record, written))
        return Attempt(cells, record, written, checked)

    as_handed_in, original_order = attempt(repaired.cells), repaired.in_original_order()
    is_broken = as_handed_in.lost and as_handed_in.failed_own_cells
    if is_broken and original_order != repaired.cells:
        reordered = attempt(original_order)
        if reordered.checked.score > as_handed_in.checked.score:
            return reordered
    return as_handed_in


def _execute(job: Job, worker: Worker, cells: list[Cell]) -> Record:
    briefing = Briefing(
        names=job.spec.answers,
        files=job.spec.files,
        translations=job.student_translations,
        answer_items=job.limits.answer_items,
        printed_per_cell=job.limits.printed_per_cell,
    )
    code = {position: cell.source for position, cell in enumerate(cells) if cell.is_code}
    execution = Execution(
        lambda: worker.start_kernel(job.limits, briefing), worker.store, job.limits
    )
    record = execution.run(code)
    _require_set_up(job, cells, record)
    return record


def _require_set_up(job: Job, cells: list[Cell], record: Record) -> None:
    """A given cell that fails before any of the student's code has run is not their fault."""
    for position, (cell, expected) in enumerate(zip(cells, job.spec.released, strict=False)):
        if cell.origin != expected or cell.is_students:
            return
        outputs = record.outputs.get(position)
        if outputs and (outputs.error or outputs.skipped):
            error = outputs.error.evalue if outputs.error else outputs.skipped[0].error
            raise RuntimeError(f"the notebook's own set-up failed in {expected.id!r}: {error}")


def _check(job: Job, worker: Worker, evidence: Evidence) -> Checked:
    try:
        return worker.capped.call(
            check,
            job.without_files(),
            evidence,
            worker.store,
            seconds=job.limits.check_seconds,
            memory_mb=job.limits.memory_mb,
        )
    except PastCap as cap:
        raise RuntimeError(f"the checks of {job.spec.name} passed their limit of {cap}") from None


def _explain(job: Job, choice: Choice, repaired: Repaired, attempt: Attempt) -> Result:
    lead_with_causes(attempt)
    notes = [*choice.notes, *repaired.notes]
    if attempt.cells != repaired.cells:
        notes.append(_("The cells had been moved, and were run in the original order."))
    reasons = review_reasons(attempt, choice, repaired)
    return Result(
        verdicts=attempt.checked.verdicts,
        written=attempt.written,
        notes=notes + notes_on(attempt, job.limits),
        review_reasons=list(dict.fromkeys(reason.text for reason in reasons)),
        review_cells=sorted({r.position for r in reasons if r.position is not None}),
        answers={name: shown(value) for name, value in attempt.checked.reading.answers.items()},
        tallies=attempt.checked.tallies,
        limits_met=attempt.record.limits_met,
    )


def _draw(job: Job, worker: Worker, cells: list[Cell], record: Record) -> Transcript:
    """Markup that is too costly to draw is shown as plain text, which costs no points."""
    try:
        return worker.capped.call(
            transcribe,
            cells,
            record.outputs,
            record.stops,
            seconds=job.limits.drawing_seconds,
            memory_mb=job.limits.drawing_mb,
        )
    except PastCap:
        return transcribe(cells, record.outputs, record.stops, as_text=True)


def _ungraded(job: Job, repaired: Repaired, result: Result) -> Graded:
    result.written = written_answers(repaired.cells, {})
    status = "blocked" if result.failure else "error"
    result.verdicts = [Verdict.on(criterion, status) for criterion in job.spec.criteria]
    transcript = transcribe(repaired.cells, {}, {}, as_text=True)
    return Graded(result, transcript, autograded_notebook(transcript, job.spec, result))
