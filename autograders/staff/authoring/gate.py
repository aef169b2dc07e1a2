"""What an assignment has to pass before it is released: a worked and a blank notebook, graded."""

from collections.abc import Sequence
from dataclasses import dataclass

import loky

from autograders.engine.execution.kernels import confinement_obstacle
from autograders.engine.execution.store import RunStore, use_one_blas_thread
from autograders.engine.notebook.transcript import Transcript
from autograders.engine.pool import local_pool
from autograders.engine.result import Graded, Result
from autograders.staff.course.folder import Course
from autograders.staff.terminal import tracked

from .proofreading import proofread
from .stability import stability_warnings


@dataclass(frozen=True)
class Inspection:
    worked: Graded
    fault: str | None  # why it must not be released
    warnings: list[str]


def inspect(course: Course, assignments: Sequence[str]) -> dict[str, Inspection]:
    config = course.worker_config(confined=confinement_obstacle() is None)  # our own notebooks
    jobs = []
    for name in assignments:
        source = course.sources[name]
        for kind, answers in (("worked", source.solutions), ("blank", None)):
            jobs.append(
                ((name, kind), course.job(name, {f"{name}.ipynb": source.notebook(answers)}))
            )
    with local_pool(min(loky.cpu_count(), len(assignments)), config) as pool:
        graded = dict(tracked(pool.grade(jobs), "Checking", len(jobs)))

    use_one_blas_thread()
    store, inspections = RunStore(config.cache_folder / "runs"), {}
    for name in assignments:
        worked, blank = graded[name, "worked"], graded[name, "blank"]
        faults, warnings = proofread(course.sources[name], course.locale)
        fault = (
            next(iter(faults), None)
            or _failing_cell(worked.transcript)
            or _fault_of_worked(worked.result)
            or _failing_self_check(worked.transcript)
            or _fault_of_blank(blank.result)
        )
        warnings += stability_warnings(worked.runs_used, store)
        inspections[name] = Inspection(worked, fault, warnings)
    return inspections


def _failing_cell(worked: Transcript) -> str | None:
    for cell in worked.cells:
        for output in cell.outputs:
            if output.kind == "error":
                advice = ""
                if output.content.startswith("FileNotFoundError"):
                    advice = " A file goes out if it is there and a given cell names it."
                return (
                    f"with the worked solution, cell {cell.id!r} fails: {output.content}.{advice}"
                )
    return None


def _failing_self_check(worked: Transcript) -> str | None:
    for cell in worked.cells:
        for output in cell.outputs:
            if output.kind == "stderr" and output.content.startswith("✗"):
                return (
                    f"the self-check {cell.id!r}, whose rules are in the task module's STEPS, "
                    f"rejects the worked solution: {output.content}"
                )
    return None


def _fault_of_worked(worked: Result) -> str | None:
    troubles = worked.reasons_to_review + worked.notes
    for verdict in worked.verdicts:
        if verdict.is_lost:
            causes = " ".join([verdict.message, *troubles])
            return f"the worked solution fails {verdict.name}. {causes}"
    return f"the worked solution does not run cleanly. {' '.join(troubles)}" if troubles else None


def _fault_of_blank(blank: Result) -> str | None:
    for verdict in blank.verdicts:
        if verdict.score != 0:
            outcome = "breaks" if verdict.score is None else "earns the points of"
            return " ".join(
                [f"the blank notebook {outcome} {verdict.name}.", *blank.review_reasons]
            )
    return None
