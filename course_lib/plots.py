"""Charts of runs. Each function draws one figure, which Jupyter shows."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .data import VAL_SIZE
from .drawing import BLUE, GREY, ORANGE, caption, new_axes
from .language import _
from .run import Run
from .uncertainty import standard_error


def plot_curves(run: Run) -> None:
    """Loss and accuracy by epoch, on the training and validation examples."""
    left, right = new_axes(width=9, panels=2)
    for axes, figure, title in ((left, "loss", _("Loss")), (right, "acc", _("Accuracy"))):
        axes.plot(_series(run, f"train_{figure}"), color=BLUE, label=_("training"))
        axes.plot(_series(run, f"val_{figure}"), color=ORANGE, label=_("validation"))
        axes.axvline(run.best.epoch, color=GREY, linestyle=":", label=_("best epoch"))
        caption(axes, title, _("epoch"))
    right.set_ylim(max(run.best.val_acc - 0.3, 0), 1.01)  # the first epochs would squash the rest
    right.legend(loc="lower right")


def plot_weight_norm(run: Run) -> None:
    """The sum of the squared weights by epoch."""
    axes = new_axes()
    axes.plot(_series(run, "weight_norm"), color=BLUE)
    axes.axvline(run.best.epoch, color=GREY, linestyle=":", label=_("best epoch"))
    caption(axes, _("Sum of the squared weights"), _("epoch"))
    axes.legend(loc="lower right")


def plot_sweep(
    runs: Mapping[Any, Run],
    metric: str = "val_acc",
    *,
    at: str = "best",
    baseline: Run | None = None,
) -> None:
    """`metric` for runs given as {value: run}, read `at` each one's "best" or "last" epoch."""
    _require_runs(runs, "{value: run}")
    if at == "best" and any(run.settings.patience is None for run in runs.values()):
        print(_("Some of these runs have no `patience`, so they did not stop early."))
    values = sorted(runs)
    scores = [getattr(getattr(runs[value], at), metric) for value in values]
    errors = [standard_error(score, VAL_SIZE) for score in scores] if metric == "val_acc" else None
    axes = new_axes(width=max(6, 0.6 * len(values)))
    axes.errorbar(range(len(values)), scores, yerr=errors, fmt="o-", color=BLUE, capsize=3)
    axes.set_xticks(range(len(values)), [_label(value) for value in values])
    title = f"run.{at}.{metric}" + (_(" ± one standard error") if errors else "")
    caption(axes, title, _("{setting}, in order (not to scale)", setting=_varied(runs)))
    if baseline is not None:
        level = getattr(baseline.best, metric)
        axes.axhline(level, color=GREY, linestyle="--", label=_("baseline"))
        axes.legend(loc="lower left")
        if errors and min(scores) < level - 0.15:  # a collapse would squash the edge
            _cut_off_below(axes, level - 0.15, scores)


def plot_grid(runs: Mapping[tuple[float, float], Run], metric: str = "val_loss") -> None:
    """`metric` at the best epoch, for runs given as {(lam, p_drop): run}."""
    _require_runs(runs, "{(lam, p_drop): run}")
    lams, p_drops = (sorted(set(values)) for values in zip(*runs, strict=True))
    scores = np.full((len(lams), len(p_drops)), np.nan)
    axes = new_axes(width=5.5, left=1.2)
    for (lam, p_drop), run in runs.items():
        row, column = lams.index(lam), p_drops.index(p_drop)
        scores[row, column] = getattr(run.best, metric)
        axes.text(column, row, f"{scores[row, column]:.4f}", ha="center", va="center")
    merit = -scores if metric.endswith("loss") else scores
    low, high = np.nanmin(merit), np.nanmax(merit)
    shades = {"cmap": "Blues", "vmin": low, "vmax": 2 * high - low}  # light enough to write on
    axes.imshow(merit, aspect="auto", interpolation="nearest", **shades)
    axes.set_xticks(range(len(p_drops)), [_label(p_drop) for p_drop in p_drops])
    axes.set_yticks(range(len(lams)), [_label(lam) for lam in lams])
    caption(axes, f"run.best.{metric} ({_('darker is better')})", "p_drop", "lam")


def _require_runs(runs: Any, shape: str) -> None:
    if not (runs and isinstance(runs, Mapping) and all(type(r) is Run for r in runs.values())):
        raise TypeError(_("This plot needs a dictionary of whole runs, as {shape}.", shape=shape))


def _cut_off_below(axes: Any, floor: float, scores: list[float]) -> None:
    axes.set_ylim(bottom=floor)
    for place, score in enumerate(scores):
        if score < floor:
            axes.text(place, floor + 0.003, f"↓{score:.2f}", color=BLUE, ha="center", va="bottom")


def _varied(runs: Mapping[Any, Run]) -> str:
    """The names of the settings in which they differ."""
    first, *others = (vars(run.settings) for run in runs.values())
    names = [name for name in first if any(other[name] != first[name] for other in others)]
    return ", ".join(names) or _("values tried")


def _series(run: Run, figure: str) -> list[float]:
    return [getattr(epoch, figure) for epoch in run.history]


def _label(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)
