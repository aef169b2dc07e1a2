"""Pictures of the data and of runs. Each function draws one figure, which Jupyter shows."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .data import VAL_SIZE, load_data
from .language import _
from .run import Run
from .uncertainty import standard_error

BLUE, ORANGE, GREY, RED = "#0072b2", "#d55e00", "#666666", "#c00000"


def plot_digits() -> None:
    """The training images that carry a wrong label, each with that label and the true digit."""
    data = load_data()
    axes = _axes(width=8, height=3.2)
    columns, pitch_x, pitch_y = 10, 10, 13
    sheet = np.zeros((len(data.mislabelled) // columns * pitch_y, columns * pitch_x))
    for place, index in enumerate(data.mislabelled):
        top, left = place // columns * pitch_y, place % columns * pitch_x + 1
        sheet[top : top + 8, left : left + 8] = data.train.images[index].reshape(8, 8)
        caption = f"{data.train.labels[index]} ({data.true_labels[index]})"
        axes.text(left + 3.5, top + 10.5, caption, ha="center", color=RED)
    axes.imshow(sheet, cmap="gray_r", interpolation="nearest")
    axes.set(title=_("Wrong label (true digit)"), xticks=[], yticks=[], frame_on=False)


def plot_curves(run: Run) -> None:
    """Loss and accuracy by epoch, on the training and validation examples."""
    left, right = _axes(width=9, panels=2)
    for axes, figure, title in ((left, "loss", _("Loss")), (right, "acc", _("Accuracy"))):
        axes.plot(_series(run, f"train_{figure}"), color=BLUE, label=_("training"))
        axes.plot(_series(run, f"val_{figure}"), color=ORANGE, label=_("validation"))
        axes.axvline(run.best.epoch, color=GREY, linestyle=":", label=_("best epoch"))
        axes.set(title=title, xlabel=_("epoch"))
    right.legend(loc="lower right")


def plot_weight_norm(*runs: Run) -> None:
    """The sum of the squared weights by epoch, one line per run."""
    axes = _axes()
    for run in runs:
        axes.plot(_series(run, "weight_norm"), label=str(run.settings))
    axes.set(title=_("Sum of the squared weights"), xlabel=_("epoch"))
    axes.legend(loc="best", fontsize="small")


def plot_sweep(
    runs: Mapping[Any, Run],
    metric: str = "val_acc",
    *,
    at: str = "best",
    baseline: Run | None = None,
) -> None:
    """`metric` for runs given as {value: run}, read `at` each one's "best" or "last" epoch.

    Accuracies get a bar of one standard error each way.
    """
    values = sorted(runs)
    scores = [getattr(getattr(runs[value], at), metric) for value in values]
    errors = [standard_error(score, VAL_SIZE) for score in scores] if metric == "val_acc" else None
    axes = _axes(width=max(6, 0.6 * len(values)))
    axes.errorbar(range(len(values)), scores, yerr=errors, fmt="o-", color=BLUE, capsize=3)
    axes.set_xticks(range(len(values)), [_label(value) for value in values])
    axes.set(ylabel=f"run.{at}.{metric}", xlabel=_("value tried"))
    if baseline is not None:
        axes.axhline(
            getattr(baseline.best, metric), color=GREY, linestyle="--", label=_("baseline")
        )
        axes.legend(loc="best")


def plot_grid(runs: Mapping[tuple[float, float], Run], metric: str = "val_loss") -> None:
    """`metric` at the best epoch, for runs given as {(lam, p_drop): run}. Darker is better."""
    lams, p_drops = (sorted(set(values)) for values in zip(*runs, strict=True))
    scores = np.full((len(lams), len(p_drops)), np.nan)
    axes = _axes(width=5)
    for (lam, p_drop), run in runs.items():
        row, column = lams.index(lam), p_drops.index(p_drop)
        scores[row, column] = getattr(run.best, metric)
        axes.text(column, row, f"{scores[row, column]:.4f}", ha="center", va="center")
    merit = -scores if metric.endswith("loss") else scores
    axes.imshow(merit, cmap="Blues", alpha=0.55, aspect="auto", interpolation="nearest")
    axes.set_xticks(range(len(p_drops)), [_label(p_drop) for p_drop in p_drops])
    axes.set_yticks(range(len(lams)), [_label(lam) for lam in lams])
    axes.set(title=f"run.best.{metric}", xlabel="p_drop", ylabel="lam")


def _axes(width: float = 6, height: float = 3, panels: int = 1) -> Any:
    import matplotlib.pyplot as plt  # slow to import, so only when needed

    return plt.subplots(1, panels, figsize=(width, height))[1]


def _series(run: Run, figure: str) -> list[float]:
    return [getattr(epoch, figure) for epoch in run.history]


def _label(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)
