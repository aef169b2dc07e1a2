"""`pytest --notebook FILE`: one notebook, executed as in grading and checked by plain pytest."""

from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from autograders.checks import GradedWork, Problem
from autograders.engine import worker
from autograders.engine.execution.kernels import confinement_obstacle
from autograders.engine.job import run_notebook
from autograders.engine.notebook.reading import Ungradable, choose
from autograders.engine.notebook.repair import Repaired
from autograders.staff.course.folder import Course

from .refusal import Refusal


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--notebook", type=Path, help="the notebook to check")
    parser.addoption("--unconfined", action="store_true", help="run it on a stock kernel")


@pytest.fixture(scope="module")
def work(request: pytest.FixtureRequest) -> Iterator[GradedWork]:
    path, confined = request.config.option.notebook, not request.config.option.unconfined
    if path is None:
        pytest.exit("Name the notebook to check, with --notebook=FILE.", returncode=4)
    if confined and (obstacle := confinement_obstacle()):
        pytest.exit(f"This machine cannot confine, as {obstacle}; see --unconfined.", returncode=4)
    try:
        course = Course.at(request.path.parents[1])
        assignment = request.path.stem.removeprefix("test_")
        job = course.job(assignment, {path.name: path.read_bytes()}, course.worker_config(confined))
        repaired = Repaired(
            choose(job.files, job.spec, job.fingerprints, job.limits).cells, job.spec
        )
    except (Refusal, Ungradable, OSError) as problem:
        pytest.fail(str(problem), pytrace=False)
    try:
        yield run_notebook(job, repaired, repaired.cells)[1]
    finally:
        worker.close()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: Any, call: Any) -> Generator[None, Any, Any]:
    """Show a broken rule as the student would read it, not as a traceback."""
    report = yield
    criterion = getattr(item.function, "criterion", None)
    if criterion and call.excinfo and isinstance(call.excinfo.value, Problem):
        report.longrepr = f"{call.excinfo.value}\n({criterion.points:g} points: {criterion.title})"
    return report
