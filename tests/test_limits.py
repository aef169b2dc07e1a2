"""Past a limit, the student is told which, and keeps what does not depend on that cell."""

import pytest
from helpers import A1, printed_by

STUBBORN = "while True:\n try:\n  while True: pass\n except BaseException: pass"
FORK = "import os, time\nfor _ in range({n}):\n if os.fork() == 0:\n  {child}; time.sleep(60)\n"
LINK = "import gc; [link] = [o for o in gc.get_objects() if type(o).__name__ == 'Link']\n"


@pytest.mark.parametrize(
    ("cell", "limits", "told"),
    [
        ("while True: pass", {"cell_seconds": 3}, "limit of 3 s for one cell"),
        (STUBBORN, {"cell_seconds": 3}, "limit of 3 s for one cell"),
        ("train(epochs=10**9)", {"cell_seconds": 3}, "limit of 3 s for one cell"),
        ("while True: print(train(epochs=1))", {"cell_seconds": 3}, "limit of 3 s for one cell"),
        ("import os; os._exit(7)", {}, "exit, with code 7"),
        ("import ctypes; ctypes.string_at(0)", {}, "Segmentation fault"),
        ("x = []\nwhile True: x.append(bytearray(10**7))", {"memory_mb": 300}, "limit is 300 MB"),
        ("np.ones(10**9)", {}, "limit is 2000 MB"),
        (
            FORK.format(n=4, child="x = b'x' * 10**8") + "time.sleep(60)",
            {"memory_mb": 300},
            "300 MB",
        ),
        ("open('big', 'wb').write(bytes(10**7))", {"disk_mb": 5}, "5 MB of files"),
        ("for n in range(10**9): open(str(n), 'w').close()", {"disk_mb": 5}, "5 MB of files"),
        (
            "import tempfile, time\nfiles = [tempfile.TemporaryFile() for _ in range(9)]\n"
            "for file in files: file.write(bytes(10**6))\ntime.sleep(60)",
            {"disk_mb": 5},
            "5 MB of files",
        ),
        (FORK.format(n=50, child="pass"), {"processes": 8}, "8 processes"),
        ("for n in range(99): train(epochs=0, seed=n)", {"runs": 9}, "9 different training runs"),
        ("print('x' * 10**8)", {}, "100000 characters"),
        ("for _ in range(10**6): print('x' * 100)", {}, "100000 characters"),
        ("display('x' * 10**7)", {}, "limit of 5 MB"),
        ("for _ in range(99): display('x' * 10**5)", {}, "limit of 5 MB"),
        (LINK + "link.connection.sendall(b'not json\\n'); input()", {}, "connection"),
        (LINK + "while True: link.connection.sendall(bytes(10**6))", {}, "connection"),
        (LINK + "link.send(type='train', settings={'lam': 'x'})", {}, "connection"),
    ],
)
def test_one_bad_cell_between_the_steps(kit, cell, limits, told):
    graded = kit.graded(A1, kit.worked(A1).add(cell, after="last"), **limits)
    assert graded.result.automatic_score == 20, graded.result
    assert told in " ".join(graded.result.notes)
    assert len(graded.notebook) < 5_500_000


def test_a_step_that_never_ends_loses_only_its_own_points(kit):
    notebook = kit.worked(A1).write("last", "run = train()\nwhile True: pass")
    graded = kit.graded(A1, notebook, cell_seconds=3)
    assert graded.result.automatic_score == 11
    assert "limit of 3 s" in printed_by(graded, "while True")


def test_many_slow_cells_meet_the_notebooks_limit(kit):
    notebook = kit.worked(A1)
    for _ in range(30):
        notebook.add("import time; time.sleep(1)", after="check-last")
    result = kit.graded(A1, notebook, notebook_seconds=5).result
    assert result.automatic_score == 11 and "time limit of 5 s" in result.notes[-1]


def test_a_notebook_that_keeps_crashing_keeps_its_points_so_far(kit):
    notebook = kit.worked(A1)
    for _ in range(9):
        notebook.add("import os; os._exit(0)", after="check-last")
    assert kit.graded(A1, notebook).result.automatic_score == 11


def test_an_answer_past_its_size_limit_costs_only_itself(kit):
    result = kit.graded(A1, kit.worked(A1).append_to("last", "val_acc = np.zeros(10**7)")).result
    assert result.automatic_score == 15 and "limit of 1000" in result.verdicts[1].message
    result = kit.graded(
        A1, kit.worked(A1).append_to("last", "val_acc = '0.8600'"), answer_items=5
    ).result
    assert result.automatic_score == 15 and "limit of 5 " in result.verdicts[1].message
