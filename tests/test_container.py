"""What can be tested with no Docker or Podman. `elsewhere/podman` runs the rest."""

import re
import sys
from importlib.metadata import version

import pytest
from helpers import A1, ROOT

from autograders.engine.container import installation
from autograders.engine.container.inside import Reply
from autograders.staff.gradebook import pools


@pytest.fixture
def waiting(folder, tmp_path, monkeypatch):
    """A course with work to grade, on a machine whose only programs are in `bin`."""
    folder.submit("ana", A1, folder.worked(A1))
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    return folder


def test_off_linux_and_with_no_container_grading_refuses(waiting, monkeypatch):
    monkeypatch.setattr(pools, "sys", type(sys)("sys"))
    pools.sys.platform = "darwin"
    printed = waiting.regkit("grade", code=2)
    for part in ("does not run Linux", "neither Docker nor Podman is installed", "--unconfined"):
        assert part in printed
    assert not (waiting.path / "autograded").exists()


@pytest.mark.parametrize(
    ("failing", "told"),
    [
        ("info", "`docker info` fails (start it; it says: no info)"),
        ("image|build", "the image could not be built (no build)"),
        ("run", "the container did not start (it said: no run)"),
    ],
)
def test_a_failing_docker_is_quoted(waiting, tmp_path, failing, told):
    docker = tmp_path / "bin/docker"
    docker.write_text(f'#!/bin/sh\ncase $1 in {failing}) echo "no $1" >&2; exit 1;; esac\n')
    docker.chmod(0o755)
    assert told in waiting.regkit("grade", "--container", code=2)
    assert not (waiting.path / "autograded").exists()


def test_options_that_contradict_are_refused(waiting):
    assert "neither" in waiting.regkit("grade", "--container", "--unconfined", code=2)


def test_the_image_has_this_kit_and_these_versions_but_no_assignment():
    names = installation.kit_files()
    assert {"kit/course_lib/lab.py", "kit/autograders/engine/stages.py"} <= set(names)
    assert [name for name in names if re.search(r"test_0|task\d|reference_|shared_", name)] == []
    versions = installation.package_files(["hypothesis"])["packages/versions.txt"].decode().split()
    for package in ("numpy", "joblib", "hypothesis"):
        assert f"{package}=={version(package)}" in versions


def test_the_hashed_libraries_are_the_versions_that_the_kit_requires():
    pins = re.findall(r"^(\S+==\S+) .*--hash=", (ROOT / installation.HASHED).read_text(), re.M)
    assert len(pins) == 2
    for file in ("pyproject.toml", "constraints.txt"):
        assert all(pin in (ROOT / file).read_text() for pin in pins)


def test_a_result_leaves_the_container_as_it_was(kit):
    notebook = kit.worked(A1).append_to("last", "val_acc = float('nan'); print('é\\ud800\\n')")
    graded = kit.graded(A1, notebook)
    parts = (graded.result, graded.transcript, graded.notebook)
    line = Reply(number=1, graded=parts).model_dump_json()
    assert "\n" not in line and Reply.model_validate_json(line).graded == parts
