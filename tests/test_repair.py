"""Notebooks whose cells were moved, copied, edited or stripped."""

import json

import pytest
from helpers import A1, A2, A3, A5, ASSIGNMENTS, full


def test_a_cell_pasted_twice_runs_twice_in_order(kit):
    notebook = kit.worked(A1)
    position = notebook["cells"].index(notebook.cell("best"))
    notebook["cells"].insert(position + 1, {**notebook.cell("best"), "source": "best_epoch -= 5"})
    notebook.append_to("best", "best_epoch += 5")
    assert "twice" in full(kit, A1, notebook)


def test_given_cells_come_back_when_deleted(kit):
    notebook = kit.worked(A1).add("early = train(epochs=1)", after="how")
    assert full(kit, A1, notebook.delete("setup", "check-last", "check-best", "best-text")) == ""


def test_given_cells_come_back_when_edited_and_the_edit_still_runs(kit):
    notebook = kit.worked(A1).write("setup", "import statistics").write("check-last", "assert 0")
    notebook.append_to("best", "best_epoch = statistics.median([best_epoch])")
    assert "edited" in full(kit, A1, notebook)


def test_cells_of_an_earlier_release_are_not_taken_for_edits(kit, folder):
    folder.edit(f"source/{A3}/{A3}.ipynb", "In about two lines", "Briefly")
    folder.edit(f"source/{A3}/{A3}.ipynb", '"id": "grid-intro"', '"id": "renamed"')
    notebook = kit.worked(A3).write("explanation", "YOUR ANSWER HERE")
    result = folder.graded(A3, notebook).result
    assert (result.notes, result.review_reasons, result.written[0].text) == ([], [], "")


def without_labels(notebook):
    for cell in notebook["cells"]:
        cell["metadata"] = {}
        del cell["id"]
    return notebook


@pytest.mark.parametrize("saved", [lambda notebook: notebook, without_labels])
@pytest.mark.parametrize("lams", ["0.01, 0.015)", "0.01, 0.02, 0.03)"])
def test_work_on_the_values_of_an_earlier_release_goes_to_a_person(kit, folder, lams, saved):
    folder.edit(f"source/{A2}/task2.py", "0.01, 0.02)", lams)
    notebook, old = kit.worked(A2), "[0.003, 0.006, 0.01, 0.02]"
    notebook.write("sweep", notebook.text("sweep").replace("task2.LAMS", old))
    result = folder.graded(A2, saved(notebook)).result
    assert result.lost_points and "gives other values" in " ".join(result.review_reasons)


def test_so_does_a_criterion_that_it_did_not_state_but_not_one_with_other_points(kit, folder):
    module = f"autograders/test_{A1}.py"
    folder.edit(module, "@criterion(5,", "@criterion(6,")
    wrong = kit.worked(A1).append_to("last", "train_acc = val_acc = 0.5")
    for saved in (lambda notebook: notebook, without_labels):
        result = folder.graded(A1, saved(wrong)).result
        assert result.lost_points and result.review_reasons == []
    folder.append(module, '@criterion(2, "A new rule", step="last")\ndef test_new(work): assert 0')
    for notebook in (kit.worked(A1), without_labels(kit.worked(A1))):
        [reason] = folder.graded(A1, notebook).result.review_reasons
        assert reason.endswith("did not state this rule: A new rule")


def test_cell_types_are_restored(kit):
    notebook = kit.worked(A5)
    notebook.cell("report")["cell_type"], notebook.cell("choose")["cell_type"] = "code", "markdown"
    notebook.write("choose", f"```python\n{notebook.text('choose')}\n```")
    assert "type" in full(kit, A5, notebook)


@pytest.mark.parametrize("keep_ids", [True, False])
@pytest.mark.parametrize("assignment", ASSIGNMENTS)
def test_metadata_stripped(kit, assignment, keep_ids):
    notebook = kit.worked(assignment)
    for cell in notebook["cells"]:
        cell["metadata"] = {}
        if not keep_ids:
            del cell["id"]
    full(kit, assignment, notebook)


def test_cells_reordered(kit):
    notebook = kit.worked(A2)
    notebook["cells"].reverse()
    assert "original order" in full(kit, A2, notebook)


@pytest.mark.parametrize("after", ["best", "check-best"])
def test_a_cell_further_down_that_was_run_first(kit, after):
    notebook = kit.worked(A1).append_to("last", "shift = 1").add("shift = 0", after=after)
    notebook.append_to("best", "best_epoch += shift")
    [added] = [cell for cell in notebook["cells"] if cell["source"] == "shift = 0"]
    assert kit.graded(A1, notebook).result.lost_points
    for count, cell in enumerate([notebook.cell("last"), added, notebook.cell("best")], start=1):
        cell["execution_count"] = count
    assert "saved numbers" in full(kit, A1, notebook)


def test_runs_that_the_self_check_saw_and_that_are_gone_go_to_a_person(kit):
    notebook = kit.worked(A2)
    notebook.write("no_stop", "best_lam_no_stop, choice_changed = 0.003, False")
    assert kit.graded(A2, notebook).result.review_reasons == []
    saved = {"output_type": "stream", "name": "stdout", "text": "✓ Step 3 can be graded."}
    notebook.cell("check-no_stop")["outputs"] = [saved]
    assert "self-check found" in kit.graded(A2, notebook).result.review_reasons[0]


def test_a_students_own_order_is_kept_when_it_works(kit):
    notebook = kit.worked(A1).write("best", "run = train(); best_epoch, best_val_acc = 13, 0.895")
    notebook.write("last", "train_acc, val_acc = run.last.train_acc, run.last.val_acc")
    moved = notebook.cell("last")
    notebook.delete("last")["cells"].append(moved)
    full(kit, A1, notebook)


@pytest.mark.parametrize("place", ["report", "report-text", "in the question"])
def test_a_written_answer_beside_its_cell(kit, place):
    notebook, sentence = kit.worked(A5).write("report", "YOUR ANSWER HERE"), "96.4% of 500."
    if place == "in the question":
        notebook.append_to("report-text", sentence)
    else:
        notebook.add(sentence, after=place, kind="markdown")
    full(kit, A5, notebook)


def test_a_second_notebook_with_another_written_answer_goes_to_review(kit):
    files = {f"{A3}.ipynb": kit.worked(A3).write("explanation", "todo"), "v2.ipynb": kit.worked(A3)}
    assert "Other files" in kit.graded(A3, files).result.review_reasons[0]


def test_a_notebook_written_from_scratch(kit):
    code = "from course_lib import *\n" + "\n".join(kit.course.sources[A1].solutions.values())
    full(kit, A1, json.dumps({"cells": [{"cell_type": "code", "source": code}]}).encode())


def test_answers_that_cannot_be_found_go_to_review(kit):
    result = kit.graded(A1, kit.worked(A1).delete("last", "best")).result
    assert result.automatic_score == 0 and result.review_reasons
