"""What the grading machine does to a notebook never becomes its grade."""

import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from unittest import mock

import psutil
import pytest
from helpers import A1, BIN, run

from autograders.engine.execution import clock
from autograders.staff.files import zipped

MARKED = "open('here', 'w').close(); import time; time.sleep(1)"


@contextmanager
def once_the_cell_is_running(folder, act):
    """Calls `act` with the worker, when a kernel of its own has come to MARKED."""
    folder.graded(A1, folder.blank(A1))
    worker = folder.worker()
    flag = f"{worker.fork_server.scratch}/here"

    def watch():
        while subprocess.run(["test", "-e", flag]).returncode:
            time.sleep(0.02)
        act(worker)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    yield
    watcher.join(1)
    assert not watcher.is_alive()


def kernel_of(worker):
    return psutil.Process(worker.fork_server.process.pid).children()[0]


def pause(worker):
    kernel = kernel_of(worker)
    kernel.suspend()
    time.sleep(6)
    kernel.resume()


@pytest.mark.parametrize(
    "act",
    [
        pytest.param(lambda worker: kernel_of(worker).kill(), id="the kernel is killed"),
        pytest.param(lambda worker: kernel_of(worker).send_signal(2), id="it is interrupted"),
        pytest.param(lambda worker: worker.fork_server.process.kill(), id="its parent is killed"),
        pytest.param(lambda worker: worker.capped.process.kill(), id="the checker is killed"),
        pytest.param(pause, id="it is paused for longer than the limit"),
    ],
)
def test_an_honest_notebook_keeps_its_grade(kit, act):
    with once_the_cell_is_running(kit, act):
        result = kit.graded(A1, kit.worked(A1).prepend_to("last", MARKED), cell_seconds=5).result
    assert (result.automatic_score, result.review_reasons, result.notes) == (20, [], [])


def test_a_kernel_that_stays_stopped_is_replaced(kit, monkeypatch):
    monkeypatch.setattr(clock, "LONGEST_STALL_SECONDS", 3)
    with once_the_cell_is_running(kit, lambda worker: kernel_of(worker).suspend()):
        result = kit.graded(A1, kit.worked(A1).prepend_to("last", MARKED)).result
    assert (result.automatic_score, result.review_reasons) == (20, [])


def test_a_pause_of_the_whole_machine_is_not_counted():
    with psutil.Popen([sys.executable, "-c", "import time; time.sleep(600)"]) as process:
        try:
            time.sleep(1)
            watch = clock.Clock(process.pid)
            with mock.patch.object(time, "monotonic", return_value=time.monotonic() + 301):
                assert watch.used() < 1
        finally:
            process.kill()


def test_trouble_that_persists_waits_for_a_person_and_for_the_next_run(folder):
    notebook = folder.worked(A1).prepend_to("best", "import os; os.kill(os.getpid(), 9)")
    folder.submit("ana", A1, notebook)
    for _run in range(2):
        printed = folder.regkit("grade", code=1)
        assert "Graded 1;" in printed and "killed, and not by the grader" in printed
    assert folder.grades()["ana", A1] == (11, "review")


@pytest.mark.slow
def test_a_full_temporary_disk_is_no_zero_and_is_tried_again(folder, tmp_path):
    if subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("making a small disk needs a mount namespace")
    (disk := tmp_path / "disk").mkdir()
    folder.submit(
        "ana", A1, folder.worked(A1).prepend_to("last", "open('x', 'wb').write(bytes(10**7))")
    )
    script = f"mount -t tmpfs -o size=3m none {disk} && TMPDIR={disk} {BIN}/regkit grade"
    assert "temporary disk is full" in run(
        ["unshare", "-rm", "sh", "-c", script], folder.path, code=1
    )
    assert folder.grades()["ana", A1][1] == "review"
    assert "as the earlier run had trouble" in folder.regkit("grade")
    assert folder.grades()["ana", A1] == (20, "graded")


@pytest.mark.slow
def test_a_lost_worker_and_many_more_jobs_than_cores_change_no_grade(folder):
    for n in range(8):
        folder.submit(f"s{n}", A1, folder.worked(A1).prepend_to("last", "sum(range(10**7))"))
    grader = psutil.Popen(
        [BIN / "regkit", "grade", "--jobs", "64", "--timeout", "5"], cwd=folder.path
    )
    while not any(folder.path.glob("autograded/*")):
        assert grader.poll() is None
        time.sleep(0.02)
    with suppress(psutil.Error):
        next(child for child in grader.children() if child.children()).kill()
    assert grader.wait() == 0
    grades = folder.grades()
    assert {grades[f"s{n}", A1] for n in range(8)} == {(20, "graded")}


@pytest.mark.parametrize(
    "text",
    [
        "$$a\n\n" * 9999,
        f"[a]: http://x/{'y' * 24_000}\n\n" + "[a] " * 6000,
    ],
    ids=["open formulas", "a long link, often"],
)
def test_costly_markup_stays_within_the_limits_and_costs_nothing(kit, text):
    misnested = (
        "from IPython.display import HTML\nHTML(''.join(f'<b id={n}><p>' for n in range(3500)))"
    )
    notebook = kit.worked(A1).add(text, kind="markdown").add(text, kind="markdown").add(misnested)
    graded = kit.graded(A1, notebook, drawing_seconds=1)
    assert (graded.result.automatic_score, graded.result.review_reasons) == (20, [])
    assert len(graded.notebook) < 2_000_000 and "shown plain" in graded.result.notes[-1]


def test_a_file_that_is_costly_to_read_meets_the_memory_limit(kit):
    result = kit.graded(A1, b'{"cells": [' + b"[]," * 10**7 + b"[]]}", memory_mb=200).result
    assert "limit of 200 MB" in result.failure and result.limits_met == {"memory_mb": 200}


def test_raising_a_limit_on_files_regrades_those_who_met_it(folder):
    folder.configure("c.Limits.cells = 30\nc.Limits.file_mb = 0.1")
    many = folder.worked(A1)
    for _ in range(30):
        many.add("1")
    folder.submit("many", A1, many)
    folder.submit(
        "big", A1, zipped({"a.ipynb": bytes(folder.worked(A1)) + b" " * 10**6}), name="a.zip"
    )
    folder.regkit("grade", "--jobs", 1, code=1)
    folder.configure("c.Limits.cells = 99\nc.Limits.file_mb = 2")
    assert folder.regkit("grade", "--jobs", 1).count("to 20, as a limit changed") == 2


@pytest.mark.parametrize(
    ("line", "named"),
    [("while True: pass", "passed their limit of 3 s"), ("import sys; sys.exit()", "SystemExit")],
)
def test_a_check_that_loops_or_exits_goes_to_a_person(folder, monkeypatch, line, named):
    monkeypatch.setenv("PYTEST_ADDOPTS", "--no-such-option")
    assert folder.graded(A1, folder.worked(A1)).result.automatic_score == 20
    start = "def test_sealed(work: GradedWork) -> None:\n"
    folder.edit(f"autograders/test_{A1}.py", start, f"{start}    {line}\n")
    result = folder.graded(A1, folder.worked(A1), check_seconds=3).result
    assert named in result.review_reasons[0] and result.verdicts[-1].score is None
