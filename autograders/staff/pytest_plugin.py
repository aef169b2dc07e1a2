"""`pytest --notebook FILE`: one notebook, graded as always, with a verdict for each test."""

import sys
from contextlib import closing
from pathlib import Path
from typing import Any

import pytest

from autograders.engine.result import Result
from autograders.engine.stages import grade
from autograders.engine.worker import Worker

from .course.folder import Course
from .refusal import Refusal


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--notebook", type=Path, help="the notebook to check")
    parser.addoption("--unconfined", action="store_true", help="run it on a stock kernel")


def pytest_pycollect_makemodule(module_path: Path) -> None:
    """The criteria import their task module, which is beside the source notebook."""
    if module_path.parent.name == "autograders":
        for task in module_path.parents[1].glob("source/*/task*.py"):
            sys.path.append(str(task.parent))


@pytest.fixture(scope="module", name="work")
def graded_notebook(request: pytest.FixtureRequest) -> Result:
    path, confined = request.config.option.notebook, not request.config.option.unconfined
    if path is None:
        pytest.exit("Name the notebook to check, with --notebook=FILE.", returncode=4)
    try:
        course = Course.at(request.path.parents[1])
        [assignment] = course.select([request.path.stem.removeprefix("test_")])
        job = course.job(assignment, {path.name: path.read_bytes()})
    except (Refusal, OSError) as problem:
        pytest.exit(str(problem), returncode=4)
    with closing(Worker(course.worker_config(confined))) as worker:
        if obstacle := worker.obstacle():
            pytest.exit(f"This machine cannot confine, as {obstacle}. See --unconfined.", 4)
        return grade(job, worker).result


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem: Any) -> bool | None:
    """Grading has run the test already, so show its verdict as the student would read it."""
    if not hasattr(pyfuncitem.function, "criterion"):
        return None
    result: Result = pyfuncitem.funcargs["work"]
    verdict = next(v for v in result.verdicts if v.name == pyfuncitem.function.criterion.name)
    if verdict.status == "undecided":
        pytest.skip(verdict.message)
    if verdict.status != "passed":
        lines = [verdict.message, f"({verdict.points:g} points: {verdict.title})"]
        pytest.fail("\n".join([*lines, *result.reasons_to_review]), pytrace=False)
    return True
