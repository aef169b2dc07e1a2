"""Runs an assignment's pytest module on each record, in one long-lived pytest session."""

import hashlib
import queue
import threading
from collections.abc import Iterator, Mapping
from contextlib import redirect_stdout
from dataclasses import replace
from functools import lru_cache
from io import StringIO
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from autograders.checks import GradedWork, Problem, _
from autograders.engine.result import Verdict
from course_lib.forms.work import MissingRuns

OPTIONS = """
    --noconftest --assert=plain --capture=no --tb=native -qq --disable-plugin-autoload
    -p no:cacheprovider -p no:faulthandler -p no:logging -p no:warnings -p no:tmpdir
    -p no:unraisableexception -p no:threadexception -p no:junitxml
"""


class ReadVariables(Mapping[str, Any]):
    """Notes which answers a check reads, so that a hand mark is doubted only if those change."""

    def __init__(self, variables: Mapping[str, Any]) -> None:
        self.variables = variables
        self.read: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        self.read[name] = self.variables.get(name)
        return self.variables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.variables)

    def __len__(self) -> int:
        return len(self.variables)


class Session:
    """A pytest plugin that takes over the run loop: the tests are collected once and run often."""

    work: GradedWork
    raised: BaseException | None  # by the test in hand

    def __init__(self, module: ModuleType) -> None:
        self.inbox: queue.SimpleQueue[GradedWork] = queue.SimpleQueue()
        self.outbox: queue.SimpleQueue[list[Verdict] | None] = queue.SimpleQueue()
        path = Path(str(module.__file__))
        settings = path.with_name("pytest.ini")  # so that no other folder's settings apply
        settings.touch()
        arguments = [str(path), "-c", str(settings), *OPTIONS.split()]
        with redirect_stdout(StringIO()) as self.log:  # pytest keeps the stdout that it starts with
            threading.Thread(target=self._main, args=[arguments], daemon=True).start()
            self._next()

    def check(self, work: GradedWork) -> list[Verdict]:
        self.inbox.put(work)
        return self._next()

    def _main(self, arguments: list[str]) -> None:
        try:
            pytest.main(arguments, plugins=[self])
        finally:
            self.outbox.put(None)

    def _next(self) -> list[Verdict]:
        if (verdicts := self.outbox.get()) is None:
            self.outbox.put(None)
            raise RuntimeError(f"pytest stopped: {self.log.getvalue()}")
        return verdicts

    def pytest_runtestloop(self, session: pytest.Session) -> None:
        self.outbox.put([])
        while True:
            work = self.inbox.get()
            self.outbox.put(self._verdicts(session, work))

    @pytest.fixture(name="work")
    def work_fixture(self) -> GradedWork:
        return self.work

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: Any) -> pytest.TestReport:
        """Keeps the exception itself, and spares pytest the slow work of describing it."""
        self.raised = self.raised or (call.excinfo and call.excinfo.value)
        outcome: Any = "failed" if call.excinfo else "passed"
        return pytest.TestReport(item.nodeid, item.location, {}, outcome, None, call.when)

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        session.config.pluginmanager.unregister(name="terminalreporter")  # it hoards every report

    def _verdicts(self, session: pytest.Session, work: GradedWork) -> list[Verdict]:
        verdicts: list[Verdict] = []
        for item in session.items:
            variables = ReadVariables(work.variables)
            self.work, self.raised = replace(work, variables=variables), None
            reasons_before = len(work.review_reasons)
            item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
            verdict = _verdict(item, self.raised, work)
            if verdict.status == "failed" and any(v.message == verdict.message for v in verdicts):
                verdict.status = "blocked"
            read = (
                sorted(variables.read.items()),
                verdict.mistake,
                work.review_reasons[reasons_before:],
            )
            verdict.basis = hashlib.sha256(repr(read).encode()).hexdigest()[:16]
            verdicts.append(verdict)
        return verdicts


def _verdict(item: Any, raised: BaseException | None, work: GradedWork) -> Verdict:
    criterion = item.function.criterion
    verdict = Verdict(
        name=criterion.name, title=_(criterion.title), points=criterion.points, status="passed"
    )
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


session_for = lru_cache(maxsize=None)(Session)
