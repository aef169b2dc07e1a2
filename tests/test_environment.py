"""What fails only because it runs here is never the student's fault."""

import pytest
from helpers import A1, A2, full, printed_by

ELSEWHERE = [
    "import torch",
    "import torch.nn as nn, math\nlayer = nn.Linear(2, 2)\nprint(layer)",
    "from google.colab import drive\ndrive.mount('/content/drive')\n%cd /content/drive/MyDrive",
    "name = input('name: ')\nprint('Hello', name)",
    "import os\nos.chdir('C:/Users/me/course')",
    "with open('/Users/me/notes.txt') as file:\n    notes = file.read()",
    "import matplotlib\nmatplotlib.use('QtAgg')\nimport matplotlib.pyplot as plt\nplt.figure()",
    "print(np.asfarray([1]), np.only_in_their_version)",
    "import pandas as pd\npd.DataFrame([1]).append([2])\npd.read_csv('a.csv', squeeze=True)",
    "%load_ext not_installed\n%no_such_magic",
    "from my_helpers import *\nset_style()",
    "while True:\n    word = input()\n    break",
]


@pytest.mark.parametrize("lines", ELSEWHERE)
def test_the_rest_of_the_cell_runs_on(kit, lines):
    notebook = kit.worked(A1).prepend_to("last", lines)
    is_a_version = "their_version" in lines or "squeeze" in lines
    cause = "another version of the library" if is_a_version else "something that the grader lacks"
    assert cause in full(kit, A1, notebook)


def test_colabs_plotting_packages_and_any_backend_just_work(kit):
    lines = (
        "%matplotlib widget\nimport seaborn as sns, plotly.express\nfrom tqdm.notebook import tqdm"
    )
    notebook = kit.worked(A1).prepend_to("last", lines)
    notebook.append_to("last", "for n in tqdm([1]): sns.lineplot(x=[1, 2], y=[3, 4])")
    graded = kit.graded(A1, notebook)
    assert (graded.result.automatic_score, graded.result.notes) == (20, [])
    [cell] = [cell for cell in graded.transcript.cells if cell.id == "last"]
    assert "image/png" in [output.kind for output in cell.outputs]


def test_a_loop_or_a_function_runs_on_too(kit):
    sweep = """
import wandb
def logged(lam):
    wandb.log({"lam": lam})
    return train(lam=lam, patience=20)
metric, lams, runs = "val_loss", task2.LAMS, {}
for lam in lams:
    open(f"/content/{lam}.txt", "w")
    runs[lam] = logged(lam)
"""
    full(kit, A2, kit.worked(A2).write("sweep", sweep))


def test_a_students_own_try_still_sees_the_error(kit):
    cell = "try:\n    import torch\nexcept ImportError:\n    print('none')"
    graded = kit.graded(A1, kit.worked(A1).add(cell))
    assert (printed_by(graded, "import torch"), graded.result.notes) == ("none\n", [])


def test_a_person_is_asked_only_if_points_were_lost_by_it(kit):
    wrong = kit.worked(A1).prepend_to("last", "import torch").append_to("last", "val_acc = 0.5")
    result = kit.graded(A1, wrong).result
    assert (result.automatic_score, result.review_reasons) == (15, [])

    needs_it = (
        "import torch\nbest_epoch = int(torch.tensor([e.val_loss for e in run.history]).argmin())"
    )
    result = kit.graded(
        A1, kit.worked(A1).write("best", f"{needs_it}\nbest_val_acc = 0.895")
    ).result
    assert result.automatic_score == 15 and "No module named 'torch'" in result.review_reasons[0]


def test_a_real_error_still_ends_its_cell(kit):
    result = kit.graded(A1, kit.worked(A1).prepend_to("best", "import torch\nprint(typo)")).result
    assert (result.automatic_score, result.review_reasons) == (11, [])
    assert result.verdicts[2].message.startswith("Cell [6]: It stopped with `NameError")
