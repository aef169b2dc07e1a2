"""The grading of one submission: read, repair, execute, check, explain, draw."""

from dataclasses import dataclass

from autograders.sandbox.agent import Briefing
from course_lib.language import _, in_language

from .capped_process import PastCap
from .execution.runner import Execution, Record
from .job import Job
from .notebook.autograded import autograded_notebook
from .notebook.reading import Choice, Ungradable, choose
from .notebook.repair import Cell, Repaired
from .notebook.transcript import Transcript, transcribe
from .result import Graded, Result, Verdict, Written
from .scoring.checker import Checked, Evidence, check
from .scoring.notes import cell_notes
from .scoring.review import review_reasons
from .worker import Worker


@dataclass
class Attempt:
    """The cells in one order, and what came of them."""

    cells: list[Cell]
    record: Record
    checked: Checked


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
        return Attempt(cells, record, _check(job, worker, repaired, cells, record))

    as_handed_in, original_order = attempt(repaired.cells), repaired.in_original_order()
    is_broken = as_handed_in.checked.lost_points and as_handed_in.record.failed_cells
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
        if position in record.outputs and (error := record.outputs[position].error):
            raise RuntimeError(
                f"the notebook's own set-up failed in {expected.id!r}: {error.evalue}"
            )


def _check(
    job: Job, worker: Worker, repaired: Repaired, cells: list[Cell], record: Record
) -> Checked:
    code = "\n".join(cell.source for cell in cells if cell.is_code and cell.is_students)
    evidence = Evidence(record.answers, record.lab, repaired.written, code)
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
    result = Result(
        verdicts=attempt.checked.verdicts,
        written=_written(job, repaired),
        tallies=attempt.checked.tallies,
        limits_met=attempt.record.limits_met,
    )
    result.notes = [*choice.notes, *repaired.notes]
    if attempt.cells != repaired.cells:
        result.notes.append(_("The cells had been moved, and were run in the original order."))
    result.notes += cell_notes(attempt.cells, attempt.record, job.limits)
    reasons = review_reasons(result, choice, repaired, attempt.cells, attempt.record)
    result.review_reasons = list(dict.fromkeys([*attempt.checked.review_reasons, *reasons]))
    return result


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


def _written(job: Job, repaired: Repaired) -> list[Written]:
    texts = repaired.written
    return [
        Written(name=cell.id, title=cell.title, points=cell.points, text=texts[cell.id][:20_000])
        for cell in job.spec.written
    ]


def _ungraded(job: Job, repaired: Repaired, result: Result) -> Graded:
    result.written = _written(job, repaired)
    status = "blocked" if result.failure else "error"
    result.verdicts = [Verdict.on(criterion, status) for criterion in job.spec.criteria]
    transcript = transcribe(repaired.cells, {}, {}, as_text=True)
    return Graded(result, transcript, autograded_notebook(transcript, job.spec, result))
