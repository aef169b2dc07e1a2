"""The fast path and a stock kernel agree, and the run store can be trusted."""

import json
import time

import pytest
from helpers import A1, A5

from autograders.engine.execution import store
from autograders.engine.execution.store import RunStore, StillTraining
from course_lib import Settings

OUTPUTS = """
import sys, matplotlib.pyplot as plt
from IPython.display import SVG, Markdown
print("out", flush=True); print("err", file=sys.stderr, flush=True)
display(Markdown("*x*"), SVG("<svg xmlns='http://www.w3.org/2000/svg'/>"))
!echo shell
plt.plot([1, 2])
1 + 1
"""


@pytest.mark.parametrize("assignment", [A1, A5])
def test_same_scores_and_outputs_as_a_stock_kernel(kit, assignment):
    notebook = kit.worked(assignment).add(OUTPUTS).add("1 / 0").add("import not_here\nprint(1)")
    notebook.append_to({A1: "last", A5: "measure"}[assignment], "val_acc = 0.5")
    fast, stock = (kit.graded(assignment, notebook, confined) for confined in (True, False))
    assert fast.result.model_dump() == stock.result.model_dump()
    assert fast.result.automatic_score == {A1: 15, A5: 16}[assignment]
    for ours, theirs in zip(*(json.loads(g.notebook)["cells"] for g in (fast, stock)), strict=True):
        assert ours == theirs
    assert fast.notebook.count(b"image/png") >= 2


def test_a_stock_kernel_also_survives_loops_and_crashes(kit):
    notebook = kit.worked(A1).add("while True: pass", after="last").add("input()")
    notebook.add("import os; os._exit(3)", after="last")
    result = kit.graded(A1, notebook, confined=False, cell_seconds=5).result
    assert result.automatic_score == 20
    assert "EOFError" in result.notes[0]
    assert "code 3" in result.notes[1] and "limit of 5 s" in result.notes[2]


@pytest.fixture
def fits(monkeypatch):
    made, fit = [], store.fit
    monkeypatch.setattr(store, "fit", lambda *given: made.append(given[0]) or fit(*given))
    return made


def test_a_run_is_computed_once_unless_its_entry_is_damaged(tmp_path, fits):
    settings = Settings(epochs=2)
    history = RunStore(tmp_path).run(settings).history
    assert RunStore(tmp_path).run(settings).history == history and len(fits) == 1
    [entry] = tmp_path.glob("*.run")
    for damage in (lambda data: data[:-9] + bytes(9), lambda data: data[:100], lambda data: b""):
        entry.write_bytes(damage(entry.read_bytes()))
        assert RunStore(tmp_path).run(settings).history == history
    assert len(fits) == 4


def test_other_code_or_library_versions_do_not_share_runs(tmp_path, fits, monkeypatch):
    RunStore(tmp_path).run(Settings(epochs=1))
    monkeypatch.setattr(store, "version", lambda name: "0.0")
    monkeypatch.setattr(store, "library_fingerprint", store.library_fingerprint.__wrapped__)
    RunStore(tmp_path).run(Settings(epochs=1))
    assert len(fits) == 2


def test_the_store_keeps_the_latest_runs_that_fit(tmp_path, fits):
    runs = RunStore(tmp_path)
    for seed in (0, 1, 2, 0):
        runs.run(Settings(epochs=1, seed=seed))
        time.sleep(0.02)
    runs.prune(500_000)
    assert len(list(tmp_path.iterdir())) == 2
    runs.run(Settings(epochs=1, seed=0))
    assert len(fits) == 3


def test_an_unwritable_store_or_a_deadline_stores_nothing_wrong(tmp_path):
    (tmp_path / "file").touch()
    assert RunStore(tmp_path / "file/runs").run(Settings(epochs=1)).last.epoch == 1
    with pytest.raises(StillTraining):
        RunStore(tmp_path).run(Settings(), seconds=0)
    assert not list(tmp_path.glob("*.run"))
