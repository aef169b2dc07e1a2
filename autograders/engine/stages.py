"""The grading of one submission: read, repair, execute, check, explain, draw."""

from contextlib import closing
from functools import partial

from autograders.sandbox.agent import Briefing
from course_lib.forms.plain import shown
from course_lib.language import _, in_language

from .capped_process import PastCap
from .execution.calls import Calls
from .execution.clock import MachineTrouble
from .execution.pictures import Painter
from .execution.record import Record
from .execution.runner import Execution
from .job import Job
from .notebook.autograded import autograded_notebook
from .notebook.pictures import with_attachments
from .notebook.reading import Choice, Ungradable, choose
from .notebook.repair import Cell, Repaired
from .notebook.transcript import Transcript, transcribe
from .result import Graded, Result
from .scoring.attempt import Attempt
from .scoring.checker import Checked, check
from .scoring.evidence import Evidence, gather_evidence
from .scoring.notes import lead_with_causes, notes_on
from .scoring.review import review_reasons
from .scoring.written import written_answers
from .ungraded import troubled, ungraded
from .worker import Worker

TRIES = 5


def grade(job: Job, worker: Worker) -> Graded:
    """Always returns. A fault of ours or of the machine goes to a TA, and is never a zero."""
    worker.tidy()
    with in_language(job.translations):
        for _try in range(TRIES):
            graded = _grade_once(job, worker)
            if not graded.result.had_trouble:
                break
        return graded


def _grade_once(job: Job, worker: Worker) -> Graded:
    cells = None
    try:
        choice, repaired = _read_and_repair(job, worker)
        cells = repaired.cells
        attempt = _execute_and_check(job, worker, repaired)
        result = _explain(job, choice, repaired, attempt)
        transcript = _draw(job, worker, attempt, result)
    except Ungradable as problem:
        limits_met = job.limits.values_of([problem.limit] if problem.limit else [])
        return ungraded(job, Result(failure=str(problem), limits_met=limits_met))
    except (MachineTrouble, OSError) as trouble:
        worker.close()
        return ungraded(job, troubled(trouble), cells)
    except Exception as error:
        worker.close()
        return ungraded(job, Result(review_reasons=[f"The grader itself failed: {error}"]), cells)
    notebook = autograded_notebook(transcript, job.spec, result)
    return Graded(result, transcript, notebook, attempt.record.answers, attempt.checked.runs_used)


def _read_and_repair(job: Job, worker: Worker) -> tuple[Choice, Repaired]:
    limits = job.limits
    try:
        return worker.capped.call(
            _read, job, seconds=limits.check_seconds, memory_mb=limits.memory_mb
        )
    except PastCap as cap:
        message = _("Reading the notebook passed the limit of {limit}.", limit=cap)
        raise Ungradable(message).past("memory_mb" if cap.is_memory else "check_seconds") from None


def _read(job: Job) -> tuple[Choice, Repaired]:
    with in_language(job.translations):
        choice = choose(job.files, job.spec, job.fingerprints, job.limits)
        return choice, Repaired(with_attachments(choice.cells, job.spec), job.spec)


def _execute_and_check(job: Job, worker: Worker, repaired: Repaired) -> Attempt:
    """In the student's order of cells and, if that loses points, in others that may be meant."""
    start_kernel = partial(worker.start_kernel, job.limits, _briefing(job))

    def attempt(cells: list[Cell]) -> Attempt:
        code = {position: cell.source for position, cell in enumerate(cells) if cell.is_code}
        given = [position for position in code if not cells[position].is_students]
        draw = Painter(worker.store, worker.capped, job.limits, job.student_translations).outputs_of
        with closing(Execution(start_kernel, worker.store, job.limits, draw)) as execution:
            record = execution.run(code, given)
        _require_set_up(job, cells, record)
        written = written_answers(cells, record.outputs)
        with closing(Calls(start_kernel, worker.store, job.limits, record, code, given)) as calls:
            checked = _check(job, worker, gather_evidence(cells, record, written), calls)
        return Attempt(cells, record, written, checked)

    best = attempt(repaired.cells)
    other_orders = [repaired.in_original_order()] if best.failed_own_cells else []
    for cells in [*other_orders, repaired.in_the_order_run()]:
        if best.lost and not best.record.trouble and cells != repaired.cells:
            reordered = attempt(cells)
            if reordered.record.trouble or reordered.checked.score > best.checked.score:
                best = reordered
    return best


def _briefing(job: Job) -> Briefing:
    return Briefing(
        names=job.spec.answers,
        files=job.spec.files,
        translations=job.student_translations,
        answer_items=job.limits.answer_items,
        printed_per_cell=job.limits.printed_per_cell,
    )


def _require_set_up(job: Job, cells: list[Cell], record: Record) -> None:
    """A given cell that fails before any of the student's code has run is not their fault."""
    for position, (cell, expected) in enumerate(zip(cells, job.spec.released, strict=False)):
        if cell.origin != expected or cell.is_students:
            return
        if position in record.stops:
            raise MachineTrouble(f"the set-up cell did not finish ({record.stops[position]})")
        outputs = record.outputs.get(position)
        if outputs and (outputs.error or outputs.skipped):
            error = outputs.error.evalue if outputs.error else outputs.skipped[0].error
            raise RuntimeError(f"the notebook's own set-up failed in {expected.id!r}: {error}")


def _check(job: Job, worker: Worker, evidence: Evidence, calls: Calls) -> Checked:
    try:
        return worker.capped.call(
            check,
            job.without_files(),
            evidence,
            worker.store,
            seconds=job.limits.check_seconds,
            memory_mb=job.limits.memory_mb,
            answer=calls.outcome_of,
        )
    except PastCap as cap:
        raise RuntimeError(f"the checks of {job.spec.name} passed their limit of {cap}") from None


def _explain(job: Job, choice: Choice, repaired: Repaired, attempt: Attempt) -> Result:
    lead_with_causes(attempt)
    for answer in attempt.written:
        answer.results = attempt.checked.results.get(answer.name, {})
    notes = [*choice.notes, *repaired.notes]
    if attempt.cells != repaired.cells and attempt.cells == repaired.in_the_order_run():
        notes.append(_("The cells were run in the order of their saved numbers, not from the top."))
    elif attempt.cells != repaired.cells:
        notes.append(_("The cells had been moved, and were run in the original order."))
    reasons = review_reasons(attempt, choice, repaired)
    cut_outputs = [name for each in attempt.record.outputs.values() for name in each.limits_met]
    return Result(
        verdicts=attempt.checked.verdicts,
        written=attempt.written,
        notes=notes + notes_on(attempt, job.limits),
        review_reasons=list(dict.fromkeys(reason.text for reason in reasons)),
        review_cells=sorted({r.position for r in reasons if r.position is not None}),
        answers={name: shown(value) for name, value in attempt.checked.reading.answers.items()},
        tallies=attempt.checked.tallies,
        limits_met=job.limits.values_of([*choice.limits_met, *attempt.costly_limits, *cut_outputs]),
        had_trouble=bool(attempt.record.trouble),
    )


def _draw(job: Job, worker: Worker, attempt: Attempt, result: Result) -> Transcript:
    """Markup that is too costly to draw is shown as plain text, which costs no points."""
    limits, record, answers = job.limits, attempt.record, [each.text for each in attempt.written]
    what = (attempt.cells, record.outputs, record.stops, answers, job.spec.files)
    for _try in range(2):
        try:
            return worker.capped.call(
                transcribe, *what, seconds=limits.drawing_seconds, memory_mb=limits.drawing_mb
            )
        except PastCap as cap:
            result.limits_met |= limits.values_of(
                ["drawing_mb" if cap.is_memory else "drawing_seconds"]
            )
            break
        except (MachineTrouble, RuntimeError):  # killed from outside, or by the markup itself
            continue
    result.notes.append(
        _("Its text is too costly to draw, so it is shown plain. This costs no points.")
    )
    return transcribe(*what, as_text=True)
