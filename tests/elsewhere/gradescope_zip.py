"""The zip, treated as Gradescope's documents describe. The `gradescope` script runs these."""

import json
import os
import subprocess
import time
import zipfile

import pytest
from helpers import A4, run
from test_confinement import PROBE
from test_gradescope import at_once, scores

ROOTFS = os.environ["ROOTFS"]  # a Debian with nothing installed
SET_UP = "install /autograder/source/run_autograder /autograder && bash /autograder/source/setup.sh"
MEASURED = """
cd /autograder && time ./run_autograder
cat /sys/fs/cgroup/memory.peak /sys/fs/cgroup/memory/memory.max_usage_in_bytes 2>/dev/null; true
"""
FENCES = {"Landlock": [], "another user": [f"--security-opt=seccomp={os.environ['NO_LANDLOCK']}"]}


@pytest.fixture(scope="module")
def image(kit):
    kit.regkit("gradescope", A4, "-o", "a.zip")
    with zipfile.ZipFile(kit.path / "a.zip") as archive:
        archive.extractall(f"{ROOTFS}/autograder/source")
    subprocess.run(["podman", "run", "--rm", "--rootfs", ROOTFS, "bash", "-c", SET_UP], check=True)
    return ["--rootfs", f"{ROOTFS}:O"]  # what a run writes is thrown away


@pytest.fixture(params=FENCES)
def results(request, image, tmp_path):
    def results(notebook):
        for name in ("submission", "results"):
            (tmp_path / name).mkdir()
        (tmp_path / "submission/work.ipynb").write_bytes(bytes(notebook))
        options = ["--rm", "--cpus=0.5", "--memory=768m", "--memory-swap=768m", "--network=none"]
        options += [f"--volume={tmp_path / n}:/autograder/{n}" for n in ("submission", "results")]
        start = time.monotonic()
        options += FENCES[request.param]
        command = ["podman", "run", *options, *image, "bash", "-c", MEASURED]
        print(f"\n{request.node.name}:", *run(command, tmp_path).split())
        assert time.monotonic() - start < 600
        return json.loads((tmp_path / "results/results.json").read_text())

    return results


def test_a_right_submission(kit, results):
    found = results(kit.worked(A4))
    assert found["score"] == 20 and at_once(found)[1]["status"] == "passed"


def test_one_whose_runs_are_all_new(kit, results):
    sweep = "[0.2, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6, 0.7]"
    notebook = kit.worked(A4).write(
        "sweep",
        "import pandas, seaborn\ntechnique = 'p_drop'\nbaseline = train(patience=20)\n"
        f"runs = {{p: train(p_drop=p, patience=20) for p in {sweep}}}",
    )
    expected = kit.graded(A4, notebook).result
    assert scores(results(notebook)) == [verdict.score for verdict in expected.verdicts]


def test_the_solutions_and_the_results_are_out_of_reach(kit, results):
    attempts = {
        "plan": "open('/autograder/source/plan.pickle')",
        "results": "open('/autograder/results/results.json', 'a')",
        "store": "os.listdir('/var/cache/regkit')",
        "engine": "import autograders.engine",
        "socket": "socket.socket()",
        "environment": "open(f'/proc/{os.getppid()}/environ')",
    }
    found = results(kit.worked(A4).add(PROBE.format(attempts=attempts) + "raise Exception(worked)"))
    assert "Exception: []" in at_once(found)[1]["output"] and found["score"] == 20


def test_an_endless_cell_and_a_greedy_one_cost_only_themselves(kit, results):
    greedy = "x = []\nwhile True: x.append(b'x' * 10**7)"
    found = results(kit.worked(A4).add(greedy).add("while True: pass"))
    assert found["score"] == 20
    assert "418 MB" in at_once(found)[1]["output"] and "37 s" in at_once(found)[1]["output"]
