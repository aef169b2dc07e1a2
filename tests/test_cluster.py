"""Grading on a real Dask scheduler and its workers, on loopback."""

import json
import os
import shutil
import subprocess
import time

import psutil
import pytest
from helpers import A1, BIN, ROOT


class Cluster:
    def __init__(self, path):
        self.path, self.contact, self.started = path, path / "scheduler.json", []
        self.scheduler = self.start("scheduler", "--port=0", name="scheduler")

    def start(self, *command, name, **environment):
        (home := self.path / name).mkdir()
        options = ["--host=127.0.0.1", f"--scheduler-file={self.contact}", "--no-dashboard"]
        options.append("--dashboard-address=127.0.0.1:0")
        environment = (
            os.environ | {"HOME": str(home), "XDG_CACHE_HOME": str(home / "cache")} | environment
        )
        self.started.append(
            psutil.Popen([BIN / "dask", *command, *options], cwd=home, env=environment)
        )
        return self.started[-1]

    def worker(self, name, **environment):
        return self.start("worker", "--nthreads=1", "--no-nanny", name=name, **environment)

    def address(self):
        while not (self.contact.exists() and self.contact.read_text().rstrip().endswith("}")):
            assert self.scheduler.poll() is None
            time.sleep(0.1)
        return json.loads(self.contact.read_text())["address"]

    def grade_until_under_way(self, folder):
        command = [BIN / "regkit", "grade", "--scheduler", self.address()]
        grader = subprocess.Popen(command, cwd=folder.path, stderr=subprocess.PIPE, text=True)
        self.started.append(grader)
        while not any(folder.path.glob("autograded/*")):
            assert grader.poll() is None, grader.stderr.read()
            time.sleep(0.05)
        return grader


@pytest.fixture
def cluster(tmp_path):
    cluster = Cluster(tmp_path)
    yield cluster
    for process in reversed(cluster.started):
        if process.poll() is None:
            process.kill()
        process.wait()


def hand_in(folder, students):
    peek = f"open({str(folder.path / 'gradebook.db')!r})"
    for n in range(students):
        notebook = folder.worked(A1).add("import time; time.sleep(0.3)").add(peek)
        folder.submit(
            f"s{n}", A1, notebook.append_to("last", "val_acc = 0.5") if n % 2 else notebook
        )


@pytest.mark.slow
def test_a_worker_killed_mid_run_changes_no_score(folder, cluster, tmp_path):
    folder.edit(f"autograders/test_{A1}.py", '@criterion(2, "The work', '@criterion(3, "The work')
    hand_in(folder, 12)
    one, _two = cluster.worker("one"), cluster.worker("two")
    grader = cluster.grade_until_under_way(folder)
    one.kill()
    assert grader.wait(timeout=180) == 0

    grades = folder.grades()
    assert [grades[f"s{n}", A1] for n in range(12)] == [(21, "graded"), (16, "graded")] * 6
    assert all(
        "PermissionError" in p.read_text() for p in folder.path.glob("autograded/*/*/*.ipynb")
    )
    assert list(tmp_path.glob("two/cache/regkit/runs/*.run"))


def test_a_lost_scheduler_gets_one_sentence(folder, cluster):
    hand_in(folder, 30)
    cluster.worker("one")
    grader = cluster.grade_until_under_way(folder)
    cluster.scheduler.kill()
    printed = grader.communicate(timeout=180)[1]
    assert printed == "Grading stopped, as the scheduler was lost. What was graded is kept.\n", (
        printed
    )
    assert grader.returncode == 2


def test_a_worker_with_another_version_of_the_kit_is_refused(folder, cluster, tmp_path):
    for package in ("autograders", "course_lib"):
        shutil.copytree(ROOT / package, tmp_path / "kit" / package)
    with (tmp_path / "kit/course_lib/training.py").open("a") as file:
        file.write("DIVERGED = 1e9\n")
    hand_in(folder, 1)
    cluster.worker("one", PYTHONPATH=str(tmp_path / "kit"))
    printed = folder.run("regkit", "grade", "--scheduler", cluster.address(), code=2)
    assert "another version of the kit" in printed and not (folder.path / "autograded").exists()
