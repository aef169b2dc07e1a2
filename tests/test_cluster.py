"""Grading on a real Dask scheduler and two workers, on loopback."""

import json
import os
import subprocess
import time

import psutil
from helpers import A1, BIN


def test_a_worker_killed_mid_run_changes_no_score(folder, tmp_path):
    folder.edit(f"autograders/test_{A1}.py", '@criterion(2, "The work', '@criterion(3, "The work')
    peek = f"open({str(folder.path / 'gradebook.db')!r})"
    for n in range(12):
        notebook = folder.worked(A1).add("import time; time.sleep(0.3)").add(peek)
        folder.submit(
            f"s{n}", A1, notebook.append_to("last", "val_acc = 0.5") if n % 2 else notebook
        )

    contact, started = tmp_path / "scheduler.json", []

    def start(*command, name):
        (home := tmp_path / name).mkdir()
        options = ["--host=127.0.0.1", f"--scheduler-file={contact}", "--no-dashboard"]
        options.append("--dashboard-address=127.0.0.1:0")
        environment = os.environ | {"HOME": str(home), "XDG_CACHE_HOME": str(home / "cache")}
        started.append(psutil.Popen([BIN / "dask", *command, *options], cwd=home, env=environment))

    try:
        start("scheduler", "--port=0", name="scheduler")
        for name in ("one", "two"):
            start("worker", "--nthreads=1", "--no-nanny", name=name)
        while not (contact.exists() and contact.read_text().rstrip().endswith("}")):
            assert started[0].poll() is None
            time.sleep(0.1)
        address = json.loads(contact.read_text())["address"]
        grader = subprocess.Popen(
            [BIN / "regkit", "grade", "--scheduler", address], cwd=folder.path
        )
        started.append(grader)
        while not (list(folder.path.glob("autograded/*")) and started[1].children()):
            assert grader.poll() is None
            time.sleep(0.05)
        assert len(list(folder.path.glob("autograded/*"))) < 12
        started[1].kill()
        assert grader.wait(timeout=180) == 0
    finally:
        for process in reversed(started):
            process.kill()
            process.wait()

    remote = folder.grades()
    assert {remote[f"s{n}", A1] for n in (0, 1)} == {(21, "graded"), (16, "graded")}
    assert all(
        "PermissionError" in p.read_text() for p in folder.path.glob("autograded/*/*/*.ipynb")
    )
    assert list(tmp_path.glob("two/cache/regkit/runs/*.run"))
    folder.regkit("grade", "--force")
    assert folder.grades() == remote
