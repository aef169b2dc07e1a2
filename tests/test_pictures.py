"""The grader draws the given cells' plots, and a student's own stay theirs."""

import base64
import io

import matplotlib.pyplot as plt
import pytest
from helpers import A1, A2, A4, outputs_of, printed_by

from autograders.engine.execution.pictures import Painter


def pictures(graded, containing):
    outputs = outputs_of(graded, containing)
    return [output["data"]["image/png"] for output in outputs if "data" in output]


def corner(png):
    return tuple(plt.imread(io.BytesIO(base64.b64decode(png)))[0, 0, :3])


@pytest.fixture
def drawn(monkeypatch):
    """The plots that the grader was asked for, and whether it could draw each."""
    asked, outputs_of = {}, Painter.outputs_of

    def watched(self, name, *rest):
        outputs = outputs_of(self, name, *rest)
        asked[name] = outputs is not None
        return outputs

    monkeypatch.setattr(Painter, "outputs_of", watched)
    return asked


def test_a_students_style_and_edits_stay_in_their_own_cells(kit, drawn):
    style = "import matplotlib.pyplot as plt; plt.rcParams['figure.facecolor'] = 'black'"
    own = "plot_weight_norm(run)  # mine"
    plain = kit.graded(A1, kit.worked(A1))
    styled = kit.graded(A1, kit.worked(A1).prepend_to("last", style).add(own))
    assert drawn == dict.fromkeys(
        ["plot_digits", "plot_curves", "plot_weight_norm", "plot_memorized"], True
    )
    assert pictures(styled, "plot_curves(run)") == pictures(plain, "plot_curves(run)")
    assert [corner(png) for png in pictures(styled, own)] == [(0, 0, 0)]


def test_a_picture_follows_the_students_runs_and_not_their_order(kit):
    def sweep(change):
        graded = kit.graded(A2, kit.worked(A2).append_to("sweep", change))
        [picture] = pictures(graded, "plot_sweep(runs")
        return picture

    assert sweep("") == sweep("runs = dict(reversed(runs.items()))")
    assert len({sweep(""), sweep("metric = 'val_acc'"), sweep("runs[0.02] = runs[0.01]")}) == 3


@pytest.mark.parametrize(
    ("change", "shown"),
    [
        ("runs = list(runs.values())", "needs a dictionary of whole runs"),
        ("plot_sweep = lambda *runs, **options: print('my own')", "my own"),
        ("runs = {lam: train(lam=lam) for lam in lams}", "did not stop early"),
    ],
)
def test_a_given_cell_says_what_it_would_on_the_students_computer(kit, change, shown):
    graded = kit.graded(A2, kit.worked(A2).append_to("sweep", change))
    assert shown in printed_by(graded, "plot_sweep(runs, metric)")


def test_only_a_given_cell_can_ask_for_a_picture(kit, drawn):
    asking = "__regkit_plot__('plot_confidence', __import__('course_lib').plot_confidence, None)"
    assert kit.graded(A1, kit.blank(A1).add(asking)).result.automatic_score == 0
    assert "plot_confidence" not in drawn


def test_what_the_pictures_train_is_no_evidence(kit):
    typed = kit.blank(A4).write("sweep", "technique = 'eps'")
    graded = kit.graded(A4, typed.write("edge", "last_safe, breaking_value = 0.95, 0.96"))
    assert len(pictures(graded, "plot_confidence(")) == 1
    assert "no-runs" in {verdict.mistake for verdict in graded.result.verdicts}
