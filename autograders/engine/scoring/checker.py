"""Puts a notebook's record to each criterion, and turns what the test raised into a verdict."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from types import FunctionType, ModuleType
from typing import Any

import pytest

from autograders.checks import GradedWork, Problem, Undecided
from autograders.checks.criteria import Criterion
from autograders.checks.graded_work import Call
from autograders.checks.runs import runs_from
from autograders.engine.execution.store import RunStore
from autograders.engine.job import Job
from autograders.engine.result import Verdict
from course_lib import Run, Settings
from course_lib.forms.functions import Outcome
from course_lib.forms.plain import shown
from course_lib.forms.work import MissingRuns
from course_lib.language import _, in_language

from .evidence import Evidence
from .pytest_session import PytestSession
from .readings import Reading, Readings

_session_for = cache(PytestSession)


@dataclass
class Checked:
    reading: Reading
    verdicts: list[Verdict] = field(default_factory=list)
    review_reasons: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    tallies: dict[str, float] = field(default_factory=dict)
    results: dict[str, dict[str, str]] = field(default_factory=dict)  # by written answer
    lacking_runs: set[str] = field(default_factory=set)  # the criteria that failed for want of runs
    answers_read: dict[str, set[str]] = field(default_factory=dict)  # by criterion
    yes_or_no_answers: set[str] = field(default_factory=set)
    runs_used: list[Settings] = field(default_factory=list)  # by the reference solution

    @property
    def score(self) -> float:
        return sum(verdict.score or 0 for verdict in self.verdicts)

    @property
    def lost_points(self) -> bool:
        return any(verdict.is_lost for verdict in self.verdicts)


class DeclaredAnswers(Mapping[str, Any]):
    """Notes which answers a check reads, so that a hand mark is doubted only if those change."""

    def __init__(self, values: Mapping[str, Any], declared: list[str]) -> None:
        self.values_by_name, self.declared = values, declared
        self.read: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self.declared:
            raise NameError(f"no step in the task module's STEPS has the answer {name!r}")
        self.read[name] = self.values_by_name.get(name)
        return self.values_by_name[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.values_by_name)

    def __len__(self) -> int:
        return len(self.values_by_name)


def check(
    job: Job, evidence: Evidence, store: RunStore, in_kernel: Callable[[Call], Outcome]
) -> Checked:
    evidence = replace(evidence, in_kernel=in_kernel)
    used: dict[Settings, Run] = {}

    def reference_run(settings: Settings) -> Run:
        if settings not in used:
            used[settings] = evidence.lab.runs.get(settings) or store.run(settings)
        return used[settings]

    session = _session_for(job.content)
    with in_language(job.translations), runs_from(reference_run), session.content.importable():
        checked = _best_reading(job, evidence, session)
        work = _work(job, evidence, checked.reading.answers, run_count=None)
        checked.results = _results_to_show(import_module(job.content.test_module), work)
    checked.runs_used = list(used)
    return checked


def _best_reading(job: Job, evidence: Evidence, session: PytestSession) -> Checked:
    readings = Readings(evidence, job.spec.steps)
    tried: dict[str, Checked] = {}

    def checked_as(reading: Reading) -> Checked:
        if repr(reading) not in tried:
            tried[repr(reading)] = _check_each(job, evidence, reading, session)
        return tried[repr(reading)]

    def improved(best: Checked, is_allowed: Callable[[Reading], bool]) -> Checked:
        for change in readings.changes():
            if best.lost_points and is_allowed(reading := best.reading.changed(change)):
                best = max(best, checked_as(reading), key=lambda checked: checked.score)
        return best

    # Of a yes and a no, only the last counts, or giving both would always win.
    last_only = readings.both_values_given(checked_as(readings.at_step_ends).yes_or_no_answers)
    first = checked_as(readings.at_step_ends.changed(Reading(last_only)))
    best = improved(first, lambda reading: readings.is_fair(reading, last_only))
    generous = improved(best, lambda reading: True)
    for name, value in generous.reading.answers.items():
        if generous.score > best.score and repr(value) != repr(best.reading.answers.get(name)):
            best.review_reasons.append(
                f"`{name}` is given several values. An earlier one, `{shown(value)}`, would earn "
                "more: accept it if the later ones are only exploring."
            )
    return best


def _check_each(job: Job, evidence: Evidence, reading: Reading, session: PytestSession) -> Checked:
    checked = Checked(reading)
    first_to_fail: dict[tuple[str, str], str] = {}  # by the problem's code and what it is about
    for criterion in job.spec.criteria:
        answers = DeclaredAnswers(reading.answers_for(criterion.step or ""), job.spec.answers)
        work = _work(job, evidence, answers, reading.run_counts.get(criterion.step or ""))
        raised = session.run(criterion.name, work)
        verdict = _verdict(criterion, raised, work)
        if isinstance(raised, Problem) and raised.about:
            first = first_to_fail.setdefault((raised.code, raised.about), criterion.name)
            if first != criterion.name:
                verdict.status, verdict.blocked_by = "blocked", first
        basis = (sorted(answers.read.items()), verdict.mistake, work.review_reasons)
        verdict.basis = hashlib.sha256(repr(basis).encode()).hexdigest()[:16]
        checked.verdicts.append(verdict)
        checked.review_reasons += work.review_reasons
        checked.remarks += work.remarks
        checked.tallies |= work.tallies
        checked.answers_read[criterion.name] = set(answers.read)
        checked.yes_or_no_answers |= work.yes_or_no_answers
        if isinstance(raised, MissingRuns):
            checked.lacking_runs.add(criterion.name)
    return checked


def _work(
    job: Job, evidence: Evidence, answers: Mapping[str, Any], run_count: int | None
) -> GradedWork:
    return GradedWork(
        answers,
        evidence.lab,
        written=evidence.written,
        found_elsewhere=evidence.found_elsewhere,
        code=evidence.code,
        saved_output=evidence.saved_output,
        last_values=evidence.moments[-1].answers,
        took_test_images=evidence.took_test_images,
        in_kernel=evidence.in_kernel,
        run_count=run_count,
        most_items=job.limits.answer_items,
    )


def _results_to_show(module: ModuleType, work: GradedWork) -> dict[str, dict[str, str]]:
    results: dict[str, dict[str, str]] = {}
    for function in vars(module).values():
        if isinstance(function, FunctionType) and hasattr(function, "shown_beside"):
            with suppress(Problem):
                texts = {str(heading): str(text) for heading, text in function(work).items()}
                results.setdefault(function.shown_beside, {}).update(texts)
    return results


def _verdict(criterion: Criterion, raised: BaseException | None, work: GradedWork) -> Verdict:
    verdict = Verdict.on(criterion, "passed")
    if isinstance(raised, Problem):
        verdict.status, verdict.mistake, verdict.message = "failed", raised.code, str(raised)
    elif isinstance(raised, Undecided):
        verdict.status, verdict.message = "undecided", str(raised)
    elif isinstance(raised, AssertionError | pytest.fail.Exception):
        verdict.status, verdict.mistake = "failed", criterion.name
        verdict.message = str(raised) or _("This rule is not met: {rule}", rule=verdict.title)
    elif raised is not None:
        verdict.status = "error"
        verdict.message = _("The grader could not check this. A TA will mark it.")
        work.refer(f"The check {criterion.name} itself failed: {raised!r}")
    return verdict
