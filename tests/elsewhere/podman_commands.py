"""The commands, with a real Podman. The `podman` script runs these."""

import json
import subprocess
import sys
import time

import psutil
import pytest
from helpers import A1, BIN, run
from test_confinement import WITHOUT_LANDLOCK

from autograders.staff.gradebook import pools

pytestmark = pytest.mark.own_workers


def containers():
    return run(["podman", "ps", "--all", "--quiet", "--filter=volume=regkit-cache"], "/").split()


@pytest.fixture
def course(folder):
    folder.configure("c.Regkit.container_program = 'podman'")
    for n in range(6):
        notebook = folder.worked(A1).add("import time; time.sleep(1)")
        folder.submit(f"s{n}", A1, notebook.append_to("last", "val_acc = 0.5" * (n % 2)))
    return folder


def under_way(course):
    command = [BIN / "regkit", "grade", "--container", "--jobs=1"]
    grader = psutil.Popen(command, cwd=course.path, stderr=subprocess.PIPE, text=True)
    while not any(course.path.glob("autograded/*")):
        assert grader.poll() is None, grader.stderr.read()
        time.sleep(0.05)
    return grader


def assert_graded(course):
    grades = course.grades()
    assert [grades[f"s{n}", A1] for n in range(6)] == [(20, "graded"), (15, "graded")] * 3
    assert containers() == []


def test_off_linux_it_is_used_unasked_and_stores_the_same(course, monkeypatch):
    def stored():
        return [path.read_bytes() for path in sorted(course.path.glob("autograded/*/*/*.ipynb"))]

    with monkeypatch.context() as patch:
        patch.setattr(pools, "sys", type(sys)("sys"))
        pools.sys.platform = "darwin"
        assert "podman is used" in course.regkit("grade")
    assert_graded(course)
    from_the_container = stored()
    course.regkit("grade", "--force")
    assert stored() == from_the_container


def test_on_a_linux_with_no_fence_it_is_used_unasked(course):
    command = [sys.executable, "-c", WITHOUT_LANDLOCK, BIN / "regkit", "grade"]
    assert "podman is used" in run(command, course.path)
    assert_graded(course)


def test_it_has_no_network_and_no_folder_of_ours_and_survives_a_lost_worker(course):
    grader = under_way(course)
    [container] = json.loads(run(["podman", "inspect", *containers()], "/"))
    assert container["HostConfig"]["NetworkMode"] == "none"
    assert [mount["Type"] for mount in container["Mounts"]] == ["volume"]
    next(c for c in psutil.Process(container["State"]["Pid"]).children() if c.children()).kill()
    assert grader.wait() == 0
    assert_graded(course)


def test_a_lost_container_gets_one_sentence_and_the_next_run_goes_on(course):
    grader = under_way(course)
    run(["podman", "kill", *containers()], "/")
    assert "the container stopped" in grader.communicate()[1] and grader.returncode == 2
    course.regkit("grade", "--container")
    assert_graded(course)


@pytest.mark.parametrize("signal", [2, 9])
def test_the_container_goes_with_the_command(course, signal):
    grader = under_way(course)
    grader.send_signal(signal)
    grader.wait()
    for _second in range(30):
        time.sleep(1 if containers() else 0)
    assert containers() == []
