import os
import tempfile
from pathlib import Path

import pytest
from helpers import Folder
from hypothesis import HealthCheck, settings

from course_lib import lab

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for the programs that tests start, side by side

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("REGKIT_EXAMPLES", 15)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def cache(tmp_path_factory) -> Path:
    """One run store for all tests, across xdist's workers too."""
    base = tmp_path_factory.getbasetemp()
    return (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cache"


@pytest.fixture(scope="session")
def kit(tmp_path_factory, cache):
    """An untouched course, for tests that only run the engine."""
    with Folder(tmp_path_factory.mktemp("kit") / "course", cache) as folder:
        yield folder


@pytest.fixture
def folder(tmp_path, cache, request):
    """A course of the test's own."""
    with Folder(tmp_path / "course", cache) as folder:
        folder.has_own_workers = bool(request.node.get_closest_marker("own_workers"))
        yield folder


@pytest.fixture
def place():
    """Unlike pytest's own folders, one that another user can enter."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield Path(name)


@pytest.fixture(autouse=True)
def fresh_library(monkeypatch):
    monkeypatch.setattr(lab, "current", lab.Lab())
