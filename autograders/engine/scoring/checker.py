"""Puts a notebook's record to each criterion, and turns what the test raised into a verdict."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import pytest

from autograders.checks import GradedWork, Problem
from autograders.checks.criteria import Criterion
from autograders.checks.runs import runs_from
from autograders.engine.execution.store import RunStore
from autograders.engine.job import Job
from autograders.engine.result import Verdict
from course_lib import Run, Settings
from course_lib.forms.work import MissingRuns
from course_lib.lab import Lab
from course_lib.language import _, in_language

from .pytest_session import PytestSession

_session_for = cache(PytestSession)


@dataclass(frozen=True)
class Evidence:
    answers: Mapping[str, Any]
    lab: Lab
    written: Mapping[str, str]
    code: str


@dataclass
class Checked:
    verdicts: list[Verdict] = field(default_factory=list)
    review_reasons: list[str] = field(default_factory=list)
    tallies: dict[str, float] = field(default_factory=dict)
    runs_used: list[Settings] = field(default_factory=list)

    @property
    def score(self) -> float:
        return sum(verdict.score or 0 for verdict in self.verdicts)

    @property
    def lost_points(self) -> bool:
        return any(verdict.status != "passed" for verdict in self.verdicts)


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


def check(job: Job, evidence: Evidence, store: RunStore) -> Checked:
    used: dict[Settings, Run] = {}

    def reference_run(settings: Settings) -> Run:
        if settings not in used:
            used[settings] = evidence.lab.runs.get(settings) or store.run(settings)
        return used[settings]

    session = _session_for(job.content)
    with in_language(job.translations), runs_from(reference_run), session.content.importable():
        checked = _check_each(job, evidence, session)
    checked.runs_used = list(used)
    return checked


def _check_each(job: Job, evidence: Evidence, session: PytestSession) -> Checked:
    checked = Checked()
    first_to_fail: dict[tuple[str, str], str] = {}  # by the problem's code and what it is about
    for criterion in job.spec.criteria:
        answers = DeclaredAnswers(evidence.answers, job.spec.answers)
        work = GradedWork(
            answers,
            evidence.lab,
            evidence.written,
            evidence.code,
            most_items=job.limits.answer_items,
        )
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
        checked.tallies |= work.tallies
    return checked


def _verdict(criterion: Criterion, raised: BaseException | None, work: GradedWork) -> Verdict:
    verdict = Verdict.on(criterion, "passed")
    if isinstance(raised, Problem):
        verdict.status, verdict.mistake, verdict.message = "failed", raised.code, str(raised)
        if isinstance(raised, MissingRuns):
            work.refer("It gives answers without the runs behind them.")
    elif isinstance(raised, AssertionError | pytest.fail.Exception):
        verdict.status, verdict.mistake = "failed", criterion.name
        verdict.message = str(raised) or _("This rule is not met: {rule}", rule=verdict.title)
    elif raised is not None:
        verdict.status = "error"
        verdict.message = _("The grader could not check this. A TA will mark it.")
        work.refer(f"The check {criterion.name} itself failed: {raised!r}")
    return verdict
