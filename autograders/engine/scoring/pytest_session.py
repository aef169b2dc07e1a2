"""One long-lived pytest session: an assignment's tests are collected once, and run often."""

import contextvars
import queue
import threading
from collections.abc import Callable
from contextlib import redirect_stdout
from io import StringIO
from typing import Any

import pytest

from autograders.checks import GradedWork
from autograders.engine.content import Content, Unpacked

OPTIONS = """
    --noconftest --assert=plain --capture=no --tb=native -qq --disable-plugin-autoload
    -p no:cacheprovider -p no:faulthandler -p no:logging -p no:warnings -p no:tmpdir
    -p no:unraisableexception -p no:threadexception -p no:junitxml
"""


class PytestSession:
    """A pytest plugin that takes over the run loop, which waits in a thread of its own."""

    items: list[Any]
    work: GradedWork
    raised: BaseException | None  # by the test in hand

    def __init__(self, content: Content) -> None:
        self.orders: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self.is_alive: queue.SimpleQueue[bool] = queue.SimpleQueue()
        self.content = Unpacked(content)
        settings = self.content.root / "pytest.ini"  # so that no other folder's settings apply
        settings.touch()
        arguments = [str(self.content.test_file), "-c", str(settings), *OPTIONS.split()]
        # pytest keeps the stdout that it starts with.
        with self.content.importable(), redirect_stdout(StringIO()) as self.log:
            threading.Thread(target=self._main, args=[arguments], daemon=True).start()
            self._wait()

    def run(self, criterion: str, work: GradedWork) -> BaseException | None:
        """What the criterion's test raised. If it is parametrized, every case has to pass."""
        cases = [item for item in self.items if item.function.criterion.name == criterion]
        if not cases:
            return LookupError("pytest did not collect it")
        self.work, self.raised = work, None
        context = contextvars.copy_context()  # the caller's language and source of runs
        self.orders.put(lambda: context.run(self._run_cases, cases))
        self._wait()
        return self.raised

    def _run_cases(self, cases: list[Any]) -> None:
        for item in cases:
            item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
            if self.raised:
                return

    def _main(self, arguments: list[str]) -> None:
        try:
            pytest.main(arguments, plugins=[self])
        finally:
            self.is_alive.put(False)

    def _wait(self) -> None:
        if not self.is_alive.get():
            self.is_alive.put(False)
            raise RuntimeError(f"pytest stopped: {self.log.getvalue()}")

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        session.config.pluginmanager.unregister(name="terminalreporter")  # it hoards every report

    def pytest_runtestloop(self, session: pytest.Session) -> None:
        self.items = session.items
        while True:
            self.is_alive.put(True)
            self.orders.get()()

    @pytest.fixture(name="work")
    def work_fixture(self) -> GradedWork:
        return self.work

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: Any) -> pytest.TestReport:
        """Keeps the exception itself, and spares pytest the slow work of describing it."""
        if call.excinfo and self.raised is None:
            self.raised = call.excinfo.value
        outcome: Any = "failed" if call.excinfo else "passed"
        return pytest.TestReport(item.nodeid, item.location, {}, outcome, None, call.when)
