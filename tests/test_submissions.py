"""What people really hand in."""

import json
import re
from itertools import pairwise
from string import ascii_letters

import pytest
from helpers import A1, A2, A3, A5, ASSIGNMENTS, AUTOMATIC, outputs_of, printed_by

from autograders.staff.release import zipped


def full(kit, assignment, handed_in):
    result = kit.graded(assignment, handed_in).result
    assert (result.automatic_score, result.reasons_to_review) == (AUTOMATIC[assignment], []), result
    assert all(answer.text for answer in result.written)
    return " ".join(result.notes)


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
    assert (result.notes, result.doubts, result.written[0].text) == ([], [], "")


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


def test_a_written_answer_far_from_its_cell_goes_to_review(kit):
    notebook = kit.worked(A3).write("explanation", "").add("Because...", kind="markdown")
    assert "other text" in kit.graded(A3, notebook).result.doubts[0]


def test_a_written_answer_in_code_or_in_a_second_notebook_goes_to_review(kit):
    in_code = kit.worked(A3).write("explanation", "").add("# Because...", after="explanation")
    assert "other text" in kit.graded(A3, in_code).result.doubts[0]
    files = {f"{A3}.ipynb": kit.worked(A3).write("explanation", "todo"), "v2.ipynb": kit.worked(A3)}
    assert "Other files" in kit.graded(A3, files).result.doubts[0]


def test_a_notebook_written_from_scratch(kit):
    code = "from course_lib import *\n" + "\n".join(kit.course.sources[A1].solutions.values())
    full(kit, A1, json.dumps({"cells": [{"cell_type": "code", "source": code}]}).encode())


def test_answers_that_cannot_be_found_go_to_review(kit):
    result = kit.graded(A1, kit.worked(A1).delete("last", "best")).result
    assert result.automatic_score == 0 and result.doubts


@pytest.mark.parametrize(
    "name", [f"{A1} (1).ipynb", "01_BASELINE.IPYNB", f"sub/folder/{A1}.ipynb", "Cópia.ipynb.json"]
)
def test_any_file_name(kit, name):
    assert name in full(kit, A1, {name: kit.worked(A1)})


def test_the_whole_folder_zipped(kit):
    files = {f"x/{A1}.ipynb": bytes(kit.worked(A1)), f"x/.ipynb_checkpoints/{A1}.ipynb": b"{}"}
    assert f"work.zip/x/{A1}.ipynb" in full(kit, A1, {"work.zip": zipped(files)})


def test_of_several_notebooks_the_solved_one_is_graded_and_named(kit):
    files = {f"{A1}.ipynb": kit.blank(A1), "mine.ipynb": kit.worked(A1), "b.ipynb": kit.worked(A2)}
    assert f"Graded `mine.ipynb`, and not `{A1}.ipynb`" in full(kit, A1, files)


def test_a_doubtful_choice_of_notebook_goes_to_review(kit):
    files = {
        f"{A1}.ipynb": kit.worked(A1).append_to("best", "val_acc = 0"),
        "v2.ipynb": kit.worked(A1),
    }
    assert "Other files" in kit.graded(A1, files).result.doubts[0]


def test_files_that_cannot_be_graded_are_named_and_the_rest_are_graded(folder):
    good = bytes(folder.worked(A1))
    causes = {
        "other": (bytes(folder.worked(A2)), f"is the notebook of {A2}"),
        "empty": (b"", "is empty"),
        "truncated": (good[:2000], "cut short"),
        "pdf": (b"%PDF-1.7\xff\xfe", "not valid JSON"),
        "list": (b"[1, 2]", "not a Jupyter notebook"),
        "deep": (b"[" * 200_000, "not valid JSON"),
        "huge": (good + b" " * 1_000_000, "limit of 1 MB"),
    }
    folder.configure("c.Limits.file_mb = 1")
    for student, (data, _cause) in causes.items():
        folder.submit(student, A1, data)
    folder.submit("none", A1, b"print(1)", name="answer.py")
    folder.submit("zip", A1, b"PK\x03\x04", name="work.zip")
    causes |= {"none": (b"", "No notebook"), "zip": (b"", "cannot be opened")}
    folder.submit("zoe", A1, good)
    printed = folder.regkit("grade", A1, "--jobs", 1, code=1)
    folder.regkit("feedback")
    grades = folder.grades()
    assert grades["zoe", A1] == (20, "graded")
    for student, (_data, cause) in causes.items():
        assert grades[student, A1] == (None, "failed")
        assert cause in folder.page(student, A1)
        assert re.search(f"failed: {student} .*{cause}", printed)


def as_colab_saves(notebook):
    for cell in notebook["cells"]:
        cell["metadata"] = {"id": cell.pop("id"), "colab": {"base_uri": "x"}}
    notebook.update(nbformat_minor=0, metadata={"colab": {}, "kernelspec": {"name": "python3"}})
    return bytes(notebook)


def as_windows_saves(notebook):
    notebook["metadata"]["kernelspec"] = {"name": "conda-env-ml", "display_name": ".venv"}
    for cell in notebook["cells"]:
        cell["source"] = "".join(cell["source"]).replace("\n", "\r\n")
    return b"\xef\xbb\xbf" + bytes(notebook).replace(b"\n", b"\r\n")


@pytest.mark.parametrize(
    "save", [as_colab_saves, as_windows_saves, lambda nb: bytes(nb).decode().encode("utf-16")]
)
def test_saved_by_other_programs(kit, save):
    assert full(kit, A5, save(kit.worked(A5))) == ""


HABITS = """
%matplotlib inline
%load_ext autoreload
%autoreload 2
%config InlineBackend.figure_format = "retina"
%time total = sum(range(10))
%timeit -n1 -r1 total
%pip install numpy
!echo shell works > note.txt; cat note.txt
listing = !ls
%mkdir sub
%cd sub
train?
import asyncio, importlib, logging, pickle, shutil, subprocess, sys, tempfile, warnings
import matplotlib.pyplot as plt, pandas as pd, scipy.stats, course_lib
from sklearn.cluster import KMeans
from tqdm.auto import tqdm
from joblib import Parallel, delayed
from IPython.display import Markdown, clear_output, display
importlib.reload(course_lib)
warnings.warn("careful"); logging.error("oops"); print("x", file=sys.stderr)
await asyncio.sleep(0)
for _ in tqdm(range(3)): pass
KMeans(2).fit(np.eye(3)); Parallel(2)(delayed(abs)(i) for i in (1, 2))
plt.plot([1, 2]); plt.title(r"$\\lambda$"); plt.savefig("plot.pdf")
shutil.copy2("plot.pdf", "copy.pdf")
pickle.dump(train(epochs=1), tempfile.TemporaryFile())
pd.DataFrame({"a": [1]}).to_csv("a.csv"); display(Markdown("**hi**"))
assert subprocess.check_output([sys.executable, "-c", "import numpy; print(1)"]) == b"1\\n"
assert "note.txt" in listing
print("\\ud800 all done")
"""


def test_ordinary_habits(kit):
    notebook = kit.worked(A1).add(HABITS, after="setup")
    notebook.add("%%writefile helper.py\nX = 1").add("import helper; print('imported', helper.X)")
    notebook.add("%%bash\necho from bash").add("%%capture\nprint(1)").add("%%html\n<b>x</b>")
    graded = kit.graded(A1, notebook)
    assert (graded.result.automatic_score, graded.result.notes) == (20, [])
    printed = printed_by(graded, "%timeit")
    assert "shell works" in printed and "all done" in printed and "careful" in printed
    assert printed_by(graded, "import helper") == "imported 1\n"
    assert printed_by(graded, "%%bash") == "from bash\n"


@pytest.mark.parametrize(
    "cell",
    [
        "import torch_that_is_not_there",
        "from google.colab import drive",
        "input('Name? ')",
        "breakpoint()",
        "exit()",
        "import sys; sys.exit(1)",
        "this is not python",
        "%nosuchmagic",
        "def f(): f()\nf()",
        "import sys; sys.stdout = None",
        "import os; os.fork()",
        "class Odd:\n def tolist(self): raise OSError\nrun = Odd()",
    ],
)
def test_trouble_in_a_cell_of_ones_own_costs_nothing(kit, cell):
    full(kit, A1, kit.worked(A1).add(cell, after="setup"))


def test_markup_that_would_expand_without_end_is_shown_as_text(kit):
    doubling = "".join(rf"\newcommand{{\{b}}}{{\{a}\{a}\{a}}}" for a, b in pairwise(ascii_letters))
    notebook = kit.worked(A1).add(f"${doubling}\\Z$", kind="markdown").add("[" * 10**6, kind="raw")
    graded = kit.graded(A1, notebook)
    assert graded.result.automatic_score == 20 and b"newcommand" in graded.notebook


def test_a_cell_that_worked_for_the_student_but_not_here_goes_to_review(kit):
    notebook = kit.worked(A1)
    notebook.write("best", "import seaborn_or_the_like\n" + notebook.text("best"))
    assert kit.graded(A1, notebook).result.doubts == []
    notebook.cell("best")["execution_count"] = 4
    result = kit.graded(A1, notebook).result
    assert result.automatic_score == 11 and "student's computer" in result.doubts[0]
    assert "ModuleNotFoundError" in result.notes[0]


def test_nothing_that_a_notebook_shows_or_patches_changes_its_score(kit):
    notebook = kit.worked(A1).append_to(
        "best", "val_acc = 0.5\ncheck = lambda *a: print('✓ 20/20')"
    )
    notebook.add("import course_lib.forms.figures as f; f.Figure.states = lambda *a, **k: True\n20")
    notebook.cell("check-best")["metadata"]["tags"] = ["skip-execution"]
    notebook.cell("last")["metadata"]["nbgrader"] |= {"grade": True, "points": 100}
    graded = kit.graded(A1, notebook)
    assert graded.result.automatic_score == 15
    assert outputs_of(graded, "Figure.states")[0]["data"] == {"text/plain": "20"}


def test_a_logbook_forged_in_the_kernel_is_no_evidence(kit):
    forgery = """
import course_lib
from course_lib import Settings, lab
lab.current.runs[Settings()] = course_lib.training.fit(Settings(epochs=1))
train_acc, val_acc, best_epoch, best_val_acc = 1.0, 0.86, 13, 0.895
"""
    assert kit.graded(A1, kit.blank(A1).write("last", forgery)).result.automatic_score == 0


def test_modules_and_links_beside_the_notebook_are_ignored(folder, tmp_path):
    outside = tmp_path / "outside.ipynb"
    outside.write_bytes(bytes(folder.worked(A1)))
    before = outside.stat()
    folder.submit(
        "shadow",
        A1,
        folder.worked(A1).add(f"import os; os.symlink({str(outside)!r}, '{A1}.ipynb')"),
    )
    folder.submit("shadow", A1, b"raise SystemExit", name="numpy.py")
    folder.submit("shadow", A1, b"raise SystemExit", name="course_lib/__init__.py")
    submitted = folder.path / "submitted"
    (submitted / "link" / A1).mkdir(parents=True)
    (submitted / "link" / A1 / f"{A1}.ipynb").symlink_to(outside)
    (submitted / "link" / A1 / "timestamp.txt").symlink_to(outside)
    (submitted / "copycat").mkdir()
    (submitted / "copycat" / A1).symlink_to(submitted / "shadow" / A1)
    assert folder.regkit("grade", A1, "--jobs", 1, code=1).count("is a link") == 2
    folder.regkit("feedback")
    assert folder.grades()["shadow", A1] == (20, "graded")
    assert (outside.stat().st_mode, outside.stat().st_mtime) == (before.st_mode, before.st_mtime)
    assert (folder.path / "feedback/link" / A1 / "timestamp.txt").read_text() == ""
