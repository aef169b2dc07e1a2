"""`course_lib` against the lesson's figures and against calculus."""

import importlib
import json
from dataclasses import replace

import numpy as np
import pytest
from helpers import ROOT
from sklearn.neural_network import MLPClassifier

from autograders.engine.execution.store import RunStore
from course_lib import (
    MLP,
    MomentumSGD,
    Settings,
    lab,
    load_data,
    measure_test,
    progress,
    train,
    wilson_interval,
)
from course_lib.augmentation import augment
from course_lib.data import Examples
from course_lib.network import dropout_mask

FIGURES = json.loads((ROOT / "tests/figures.json").read_text())


@pytest.mark.parametrize("figures", FIGURES, ids=lambda figures: str(figures["settings"]))
def test_reproduces_the_lessons_runs(figures, cache, monkeypatch):
    monkeypatch.setattr(lab, "fit", RunStore(cache / "runs").run)  # the same, once for all tests
    run = train(**figures["settings"])
    assert (run.best.epoch, run.last.epoch) == (figures["best_epoch"], figures["stop_epoch"])
    assert run.best.val_acc == figures["val_acc"]
    assert run.best.val_loss == pytest.approx(figures["val_loss"], abs=1e-6)
    assert measure_test(run).accuracy == figures["test_acc"]


def test_the_baseline_keeps_its_last_network():
    run = train()
    assert (run.last.train_acc, run.last.val_acc, run.best.epoch) == (1.0, 0.86, 13)
    assert [epoch.epoch for epoch in run.history] == list(range(201))
    assert measure_test(run).accuracy == 0.888
    assert sum(parameter.size for parameter in run.model.parameters) == 26_122
    assert "86.00%" in run._repr_html_() and "ran all 200 epochs" in repr(run)


def test_the_data_has_thirty_wrong_labels_and_no_test_split():
    data = load_data()
    assert (data.train.images.shape, data.val.images.shape) == ((300, 64), (400, 64))
    assert len(data.mislabelled) == 30
    assert set(vars(data)) == {"train", "val", "true_labels"}


@pytest.mark.parametrize(
    ("lam", "p_drop", "eps", "aug"),
    [
        (0, 0, 0, 0),
        (0.3, 0, 0, 0),
        (0, 0.3, 0, 0),
        (0, 0, 0.2, 0),
        (0, 0, 0, 1),
        (0.3, 0.3, 0.2, 1),
    ],
)
def test_gradients_match_finite_differences(lam, p_drop, eps, aug):
    rng = np.random.default_rng(1)
    network = MLP.untrained(rng, sizes=(64, 7, 5, 10))
    for bias in network.biases:
        bias += rng.normal(size=bias.shape)
    batch = Examples(*(part[:6] for part in load_data().train))
    batch = augment(batch, 12, rng) if aug else batch
    n = len(batch.labels)

    def loss():
        draws, hidden = np.random.default_rng(2), batch.images
        for weights, bias in zip(network.weights[:-1], network.biases, strict=False):
            hidden = np.maximum(hidden @ weights + bias, 0)
            hidden = hidden * (draws.random(hidden.shape) >= p_drop) / (1 - p_drop)
        logits = hidden @ network.weights[-1] + network.biases[-1]
        surprise = np.log(np.exp(logits).sum(axis=1, keepdims=True)) - logits
        data_loss = (1 - eps) * surprise[range(n), batch.labels].mean() + eps * surprise.mean()
        return data_loss + lam / 2 * sum((weights**2).sum() for weights in network.weights)

    gradients = network.gradients(batch, np.random.default_rng(2), lam=lam, p_drop=p_drop, eps=eps)
    for parameter, gradient in zip(network.parameters, gradients, strict=True):
        for index in np.ndindex(parameter.shape):
            parameter[index] += 1e-6
            above = loss()
            parameter[index] -= 2e-6
            below = loss()
            parameter[index] += 1e-6
            assert gradient[index] == pytest.approx((above - below) / 2e-6, abs=1e-7)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_fifty_steps_with_l2_agree_with_scikit_learn():
    lam, rng = 0.01, np.random.default_rng(0)
    batch, ours = Examples(*(part[:100] for part in load_data().train)), MLP.untrained(rng)
    # Its penalty is divided by the size of the batch, and its momentum is Nesterov's by default.
    options = {"alpha": lam * 100, "nesterovs_momentum": False, "learning_rate_init": 0.1}
    theirs = MLPClassifier((128, 128), solver="sgd", batch_size=100, shuffle=False, **options)
    theirs.partial_fit(*batch, classes=range(10))
    for their, our in zip(theirs.coefs_ + theirs.intercepts_, ours.parameters, strict=True):
        their[:] = our
    del theirs._optimizer  # and with it the velocity of the step that made the layers

    optimizer = MomentumSGD(ours.parameters, lr=0.1)
    for _step in range(50):
        optimizer.step(ours.gradients(batch, rng, lam=lam, p_drop=0, eps=0))
        theirs.partial_fit(*batch)
    for their, our in zip(theirs.coefs_ + theirs.intercepts_, ours.parameters, strict=True):
        np.testing.assert_allclose(our, their, rtol=0, atol=1e-12)


def test_dropout_drops_p_and_keeps_the_mean():
    mask = dropout_mask((500, 400), 0.3, np.random.default_rng(0))
    assert (mask == 0).mean() == pytest.approx(0.3, abs=0.005)
    assert mask.mean() == pytest.approx(1, abs=0.005)


@pytest.mark.parametrize(
    "bad",
    [
        {"p_drop": 1},
        {"lam": -0.1},
        {"lam": float("nan")},
        {"lam": "0.1"},
        {"lam": [0.1]},
        {"eps": 1.5},
        {"patience": 2.5},
        {"patience": True},
        {"batch": 0},
        {"lr": 0},
        {"aug": "no"},
        {"seed": -1},
    ],
)
def test_a_bad_setting_is_named(bad):
    with pytest.raises(ValueError, match=f"{next(iter(bad))} must be"):
        train(**bad)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("settings", [{"lr": 1e6}, {"lam": 1e300}, {"lam": 100, "patience": 20}])
def test_a_run_that_diverges_ends_and_says_so(settings, capsys):
    run = train(**settings)
    assert run.diverged and run.last.epoch < 5 and np.isfinite(run.best.val_loss)
    assert "diverged" in capsys.readouterr().err
    assert measure_test(run).n == 500


def test_only_another_run_is_a_second_measurement(capsys):
    measure_test(train(epochs=1, lam=0.1 + 0.2))
    measure_test(train(epochs=1, lam=0.3))
    assert capsys.readouterr().err == ""
    measure_test(train(epochs=2))
    assert "measurement number 2" in capsys.readouterr().err


def test_a_run_keeps_the_settings_as_given():
    lam = np.geomspace(0.001, 0.01, 3)[1]
    assert train(lam=lam, epochs=0).settings == replace(Settings(), lam=lam, epochs=0)


def test_wilson_interval():
    assert wilson_interval(482, 500) == pytest.approx((0.944, 0.977), abs=5e-4)
    assert wilson_interval(500, 500)[1] == pytest.approx(1)


def test_the_progress_bar_shows_only_on_slow_work(capsys, monkeypatch):
    assert list(progress("abc")) == ["a", "b", "c"]
    assert capsys.readouterr().out == ""
    monkeypatch.setattr(importlib.import_module("course_lib.progress"), "QUIET_SECONDS", 0)
    assert list(progress(iter("abc"))) == ["a", "b", "c"]
    assert "0/3" in capsys.readouterr().out
