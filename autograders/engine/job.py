"""One submission, from its files to its result."""

import re
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile

from autograders.checks import GradedWork, _
from autograders.engine.execution.runner import Execution, Record
from autograders.engine.notebook.autograded import autograded
from autograders.engine.notebook.reading import Choice, Ungradable, choose
from autograders.engine.notebook.repair import Cell, Repaired
from autograders.engine.scoring.checker import session_for
from autograders.sandbox.agent import Briefing, Messages
from course_lib import lab, language

from . import worker
from .assignment import AssignmentSpec
from .content import Content
from .limits import Limits
from .result import Graded, Result, Verdict, Written

_one_at_a_time = (
    threading.Lock()
)  # the language, the reference's lab and the fork server are shared


@dataclass(frozen=True)
class Job:
    files: Mapping[str, bytes | Ungradable]
    spec: AssignmentSpec
    fingerprints: Mapping[str, frozenset[str]]  # of each assignment in the course
    content: Content
    limits: Limits
    translations: Mapping[str, str]
    student_translations: Mapping[str, str]  # the part that student code may see
    config: worker.WorkerConfig


def grade(job: Job) -> Graded:
    """Always returns. A fault of ours goes to a TA, and is never the student's zero."""
    with _one_at_a_time:
        language.catalogue = Messages(job.translations)
        repaired = Repaired([], job.spec)
        try:
            choice = choose(job.files, job.spec, job.fingerprints, job.limits)
            repaired = Repaired(choice.cells, job.spec)
            return _grade(job, choice, repaired)
        except Ungradable as problem:
            return _ungraded(job, repaired, Result(failure=str(problem)))
        except Exception as error:
            worker.close()
            return _ungraded(
                job, repaired, Result(review_reasons=[f"The grader itself failed: {error!r}"])
            )


def run_notebook(job: Job, repaired: Repaired, cells: list[Cell]) -> tuple[Record, GradedWork]:
    """Execute `cells`, and leave `course_lib.train` ready to serve the reference."""
    # The answers are the variables that the notebook's text names.
    text = " ".join(cell.source for cell in job.spec.released if cell.kind == "markdown")
    briefing = Briefing(
        names=sorted(set(re.findall(r"`([A-Za-z]\w*)`", text))),
        translations=job.student_translations,
        answer_items=job.limits.answer_items,
        printed_per_cell=job.limits.printed_per_cell,
    )
    store = worker.store(job.config)
    execution = Execution(
        lambda: worker.kernel(job.config, job.limits, briefing), store, job.limits
    )
    code = {position: cell.source for position, cell in enumerate(cells) if cell.kind == "code"}
    record = execution.run({position: text for position, text in code.items() if text.strip()})
    if cells[: len(opening := _opening(repaired))] == opening:
        for position, outputs in record.outputs.items():
            if position < len(opening) and outputs.error:  # so the fault cannot be the student's
                raise RuntimeError(f"the notebook's own set-up failed: {outputs.error.evalue}")
    known = dict(record.lab.runs)
    lab.current = lab.Lab(fit=lambda s: known.get(s) or known.setdefault(s, store.run(s)))
    own_code = "\n".join(text for position, text in code.items() if cells[position].is_students)
    most = job.limits.answer_items
    return record, GradedWork(
        record.answers, record.lab, repaired.written, own_code, most_items=most
    )


def _opening(repaired: Repaired) -> list[Cell]:
    """The instructor's cells that come before any of the student's."""
    return list(takewhile(lambda cell: not cell.is_students, repaired.in_original_order()))


def _grade(job: Job, choice: Choice, repaired: Repaired) -> Graded:
    cells, record, result = _attempt(job, choice, repaired, repaired.cells)
    reordered = repaired.in_original_order()
    if reordered != cells and result.lost_points and _broken(cells, record):
        second = _attempt(job, choice, repaired, reordered)
        if second[2].automatic_score > result.automatic_score:
            cells, record, result = second
            result.notes.append(_("The cells had been moved, and were run in the original order."))
    return Graded(result, autograded(cells, record, job.spec, result), record.answers)


def _attempt(
    job: Job, choice: Choice, repaired: Repaired, cells: list[Cell]
) -> tuple[list[Cell], Record, Result]:
    record, work = run_notebook(job, repaired, cells)
    verdicts = session_for(job.content.module(job.spec.name)).check(work)
    result = Result(
        verdicts=verdicts,
        written=_written(job.spec, repaired.written),
        tallies=work.tallies,
        limits_met=record.limits_met,
    )
    result.notes = [*filter(None, [choice.note]), *repaired.notes, *_cell_notes(job, cells, record)]
    reasons = [*work.review_reasons, *_review_reasons(result, choice, repaired, cells, record)]
    result.review_reasons = list(dict.fromkeys(reasons))
    return cells, record, result


def _broken(cells: list[Cell], record: Record) -> list[int]:
    return [
        position
        for position, outputs in record.outputs.items()
        if cells[position].is_students and (outputs.error or position in record.stops)
    ]


def _cell_notes(job: Job, cells: list[Cell], record: Record) -> list[str]:
    errors, limits = [], []
    for count, (position, outputs) in enumerate(record.outputs.items(), start=1):
        label = _("Cell [{n}]:", n=count)
        if position in record.stops:
            limits.append(f"{label} {record.stops[position]}")
        elif outputs.error and cells[position].is_students:
            errors.append(f"{label} `{outputs.error.ename}: {outputs.error.evalue[:200]}`")
        limits += [f"{label} {job.limits.explain(limit)}" for limit in sorted(outputs.limits_met)]
    return errors[:5] + limits[:5] + limits[5:][-1:]  # the last may be what ended the notebook


def _review_reasons(
    result: Result, choice: Choice, repaired: Repaired, cells: list[Cell], record: Record
) -> list[str]:
    """Signs that the student did better than the score says."""
    reasons = []
    if repaired.has_stray_text and not all(repaired.written.values()):
        reasons.append("A written answer is blank, but there is other text that may be it.")
    if result.lost_points:
        if any(cells[position].ran_cleanly for position in _broken(cells, record)):
            reasons.append("A cell that ran on the student's computer failed here.")
        if repaired.unfound and any(verdict.mistake == "no-answer" for verdict in result.verdicts):
            reasons.append("Answers are missing, and so are the cells meant for them.")
    if (choice.had_rivals and (result.lost_points or result.written)) or (
        choice.had_rejects and result.lost_points
    ):
        reasons.append("Other files were handed in too, and one may be the intended notebook.")
    return reasons


def _written(spec: AssignmentSpec, texts: Mapping[str, str]) -> list[Written]:
    return [
        Written(name=cell.id, title=cell.title, points=cell.points, text=texts[cell.id][:20_000])
        for cell in spec.written
    ]


def _ungraded(job: Job, repaired: Repaired, result: Result) -> Graded:
    status = "blocked" if result.failure else "error"
    result.written = _written(job.spec, repaired.written)
    result.verdicts = [
        Verdict.model_validate({**vars(c), "title": _(c.title), "status": status})
        for c in job.spec.criteria
    ]
    return Graded(result, autograded(repaired.cells, None, job.spec, result))
