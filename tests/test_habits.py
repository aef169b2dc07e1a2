"""What students' own cells do: ordinary habits, mishaps and tricks."""

from itertools import pairwise
from string import ascii_letters

import pytest
from helpers import A1, full, outputs_of, printed_by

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
    notebook = kit.worked(A1).prepend_to("best", "from_a_deleted_cell()")
    assert kit.graded(A1, notebook).result.review_reasons == []
    notebook.cell("best")["execution_count"] = 4
    result = kit.graded(A1, notebook).result
    assert result.automatic_score == 11 and "student's computer" in result.review_reasons[0]


def test_nothing_that_a_notebook_shows_or_patches_changes_its_score(kit):
    notebook = kit.worked(A1).append_to(
        "last", "val_acc = 0.5\ncheck = lambda *a: print('✓ 20/20')"
    )
    notebook.add(
        "from course_lib.forms.typed_numbers import *; TypedNumber.states = lambda *a: True\n20"
    )
    notebook.cell("check-best")["metadata"]["tags"] = ["skip-execution"]
    notebook.cell("last")["metadata"]["nbgrader"] |= {"grade": True, "points": 100}
    graded = kit.graded(A1, notebook)
    assert graded.result.automatic_score == 15
    assert outputs_of(graded, "TypedNumber.states")[0]["data"] == {"text/plain": "20"}


def test_a_logbook_forged_in_the_kernel_is_no_evidence(kit):
    forgery = """
import course_lib
from course_lib import Settings, lab
lab.current.runs[Settings()] = course_lib.training.fit(Settings(epochs=1))
train_acc, val_acc, best_epoch, best_val_acc = 1.0, 0.86, 13, 0.895
"""
    assert kit.graded(A1, kit.blank(A1).write("last", forgery)).result.automatic_score == 0
