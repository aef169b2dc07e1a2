"""The zip, and what it makes of submissions. `elsewhere/gradescope` sets it up in a container."""

import json
import pickle
import subprocess
import zipfile
from dataclasses import replace

import pytest
from helpers import A1, A2, A3

from autograders.staff.gradescope import autograder
from autograders.staff.gradescope.archive import plan_for


@pytest.fixture
def results(kit, tmp_path):
    def results(assignment, notebook, name="my work/é.ipynb", of=kit, **limits):
        plan = plan_for(of.course, assignment, "after_due_date", 10, 768)
        plan = replace(plan, job=replace(plan.job, limits=replace(plan.job.limits, **limits)))
        (path := tmp_path / "submission" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(bytes(notebook))
        autograder.grade_submission(plan, tmp_path, kit.worker())
        return json.loads((tmp_path / "results/results.json").read_text())

    return results


def at_once(results):
    return [results["output"], *(t for t in results["tests"] if t["visibility"] == "visible")]


def scores(results):
    return [test.get("score") for test in results["tests"] if "score" in test or "tags" in test]


def test_the_zip_is_laid_out_as_gradescope_wants(folder):
    folder.configure("c.Limits.memory_mb = 300")
    printed = folder.regkit("gradescope", A3, "-o", "a.zip")
    assert "points to 16" in printed and "question of 4 points" in printed and "300 MB" in printed
    with zipfile.ZipFile(folder.path / "a.zip") as archive:
        for script in ("setup.sh", "run_autograder"):
            assert archive.getinfo(script).external_attr >> 16 & 0o111
            subprocess.run(["bash", "-n"], input=archive.read(script), check=True)
        plan = pickle.loads(archive.read("plan.pickle"))
    assert plan.job.content == folder.course.sources[A3].content
    assert (plan.scores, plan.job.limits.notebook_seconds) == ("after_due_date", 75)
    assert "own files" in folder.regkit("gradescope", A3, "-o", f"release/{A3}.zip", code=2)


def test_right_and_wrong_look_the_same_until_the_due_date(kit, results):
    right = results(A2, kit.worked(A2))
    notebook = kit.worked(A2).append_to("winner", "margin = 0.3")
    wrong = results(A2, notebook)
    assert at_once(right) == at_once(wrong) and at_once(right)[1]["status"] == "passed"
    expected = kit.graded(A2, notebook).result
    assert (right["score"], wrong["score"]) == (20, expected.automatic_score) != (20, 20)
    assert scores(wrong) == [verdict.score for verdict in expected.verdicts]


def test_a_fault_of_form_is_shown_at_once_in_the_courses_language(folder, results):
    folder.configure('c.Regkit.language = "pt-BR"')
    output, self_check = at_once(results(A1, folder.blank(A1), of=folder))
    assert "prazo" in output and self_check["name"] == "Conferência"
    assert self_check["status"] == "failed" and "✗" in self_check["output"]


def test_what_needs_a_person_has_no_score(kit, results, capsys):
    notebook = kit.worked(A1).write("best", "import torch\nbest_epoch = torch.zeros(1)")
    found = results(A1, notebook)
    assert 0 not in scores(found) and None in scores(found)
    assert found["extra_data"]["needs_a_person"] and "Needs a person" in capsys.readouterr().out
    assert "TA" not in json.dumps(at_once(found))


def test_a_file_that_is_no_notebook_is_named_at_once(results):
    found = results(A1, b"%PDF-1.4", name="work.pdf")
    assert "`work.pdf` is a PDF" in at_once(found)[1]["output"] and set(scores(found)) == {None}


def test_an_autograder_that_is_cut_short_leaves_the_work_to_a_person(
    kit, results, tmp_path, monkeypatch
):
    monkeypatch.setattr(autograder, "grade", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        results(A3, kit.worked(A3))
    found = json.loads((tmp_path / "results/results.json").read_text())
    assert set(scores(found)) == {None} and "a TA will look" in at_once(found)[1]["output"]
