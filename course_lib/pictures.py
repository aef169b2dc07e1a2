"""Pictures of the data, and of what each technique does to a network."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .augmentation import jitter
from .data import load_data
from .drawing import BLUE, GREY, ORANGE, RED, caption, new_axes
from .language import _
from .network import MLP
from .run import Run
from .settings import stopped
from .training import fit

SIDE = 8  # pixels


def plot_digits() -> None:
    """The training images that carry a wrong label, each with that label and the true digit."""
    data, axes = load_data(), new_axes(width=7, height=3.2, left=0.25)
    places = _tile(axes, data.train.images[data.mislabelled], columns=10, room_below=5)
    for (x, y), index in zip(places, data.mislabelled, strict=True):
        text = f"{data.train.labels[index]} ({data.true_labels[index]})"
        axes.text(x, y, text, ha="center", va="top", color=RED)
    caption(axes, _("Wrong label (true digit)"))


def plot_memorized(run: Run) -> None:
    """What the network calls the images with a wrong label, at its best epoch and at its last."""
    data = load_data()
    images, labels = (part[data.mislabelled] for part in data.train)
    truth = data.true_labels[data.mislabelled]
    for axes, epoch in zip(_panels(2, height=4.6), (run.best.epoch, run.last.epoch), strict=True):
        answers = _network_at(epoch, run).predict(images)
        places = _tile(axes, images, columns=6, room_below=6)
        for (x, y), answer, label, digit in zip(places, answers, labels, truth, strict=True):
            box = {"color": {label: ORANGE, digit: BLUE}.get(answer, GREY), "pad": 1}
            axes.text(x, y, f" {answer} ", ha="center", va="top", color="white", bbox=box)
        counts = _(
            "blue: sees the true digit ({seen})\norange: repeats the wrong label ({memorized})",
            seen=(answers == truth).sum(),
            memorized=(answers == labels).sum(),
        )
        caption(axes, _("Its answers at epoch {n}", n=epoch), counts)


def plot_weights(*runs: Run) -> None:
    """The weights from the 64 pixels to each of the first 32 hidden units, all on one scale."""
    units = [run.model.weights[0].T[:32] for run in runs]
    reach = np.percentile(np.abs(units), 98)
    for axes, run, weights in zip(_panels(len(runs), height=3), runs, units, strict=True):
        _tile(axes, weights, columns=8, cmap="RdBu", vmin=-reach, vmax=reach)
        norm = _("sum of the squared weights: {norm:.0f}", norm=run.model.weight_norm)
        caption(axes, f"lam = {run.settings.lam:g}", norm)


def plot_confidence(*epsilons: float) -> None:
    """How sure a network is of its validation answers, for each amount of label smoothing."""
    val, panels = load_data().val, _panels(len(epsilons), height=3)
    for axes, eps in zip(panels, epsilons, strict=True):
        probabilities = fit(stopped(eps=eps), watch=iter).model.forward(val.images)[-1]
        confidence, is_right = probabilities.max(axis=1), probabilities.argmax(axis=1) == val.labels
        axes.hist(
            [confidence[~is_right], confidence[is_right]],
            bins=np.linspace(0, 1, 11),
            stacked=True,
            color=[ORANGE, BLUE],
            label=[_("wrong answers"), _("right answers")],
        )
        axes.sharey(panels[0])
        title = _("eps = {eps:g}: {accuracy:.1%} right", eps=eps, accuracy=is_right.mean())
        caption(axes, title, _("probability given to its answer"))
    panels[0].set_ylabel(_("validation images"))
    panels[0].legend(loc="upper left")


def plot_augmented(*rotations: float) -> None:
    """Three digits, each followed by five of its copies, for each largest turn."""
    data, rng = load_data(), np.random.default_rng(0)
    originals = [data.train.images[data.true_labels == digit][0] for digit in (0, 4, 6)]
    for axes, rotation in zip(_panels(len(rotations), height=3), rotations, strict=True):
        images = []
        for original in originals:
            images += [original, *(jitter(original, rotation, rng) for _copy in range(5))]
        _tile(axes, images, columns=6)
        axes.axvline(SIDE + 1.5, color=GREY)
        caption(axes, f"rotation = {rotation:g}", _("a 0, a 4 and a 6, and copies of each"))


def _network_at(epoch: int, run: Run) -> MLP:
    """A run keeps one network. Any other is had by training again, up to that epoch."""
    kept = run.last if run.settings.patience is None else run.best
    if epoch == kept.epoch:
        return run.model
    return fit(replace(run.settings.standard(), epochs=epoch, patience=None), watch=iter).model


def _panels(count: int, height: float) -> Any:
    return np.atleast_1d(new_axes(width=4.5 * count, height=height, panels=count))


def _tile(
    axes: Any, images: Sequence[Any] | np.ndarray, columns: int, room_below: int = 2, **shades: Any
) -> list[tuple[float, float]]:
    """Show the images as one sheet. Returns the point under each, where a text can go."""
    width, height = SIDE + 2, SIDE + room_below
    sheet, places = np.zeros((len(images) // columns * height, columns * width)), []
    for number, image in enumerate(images):
        top, left = number // columns * height, number % columns * width + 1
        sheet[top : top + SIDE, left : left + SIDE] = image.reshape(SIDE, SIDE)
        places.append((left + SIDE / 2 - 0.5, top + SIDE + 0.5))
    axes.imshow(sheet, interpolation="nearest", **{"cmap": "gray_r", **shades})
    axes.set(xticks=[], yticks=[], frame_on=False)
    return places
