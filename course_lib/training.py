"""The training loop, with early stopping."""

import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from .augmentation import augment
from .data import Data, Examples, load_data
from .network import MLP, MomentumSGD
from .progress import progress
from .run import Epoch, Run
from .settings import Settings

DIVERGED = 1e12  # a weight norm from which there is no way back; healthy ones are near 1e3


@np.errstate(all="ignore")  # a run that overflows is reported as diverged
def fit(settings: Settings, watch: Callable[[range], Iterable[int]] = progress) -> Run:
    """Train a new network. Notebooks call this through `train`, which also logs the run."""
    data = load_data()
    rng = np.random.default_rng(settings.seed)
    examples = augment(data.train, settings.rotation, rng) if settings.aug else data.train
    network = MLP.untrained(np.random.default_rng(settings.seed))
    optimizer = MomentumSGD(network.parameters, settings.lr)
    techniques = {"lam": settings.lam, "p_drop": settings.p_drop, "eps": settings.eps}

    history = [take_stock(0, network, data)]
    best, best_network = history[0], network.copy()
    for epoch in watch(range(1, settings.epochs + 1)):
        for batch in shuffled_batches(examples, settings.batch, rng):
            optimizer.step(network.gradients(batch, rng, **techniques))

        now = take_stock(epoch, network, data)
        history.append(now)
        if now.val_loss < best.val_loss:
            best, best_network = now, network.copy()  # without the copy, nothing to restore
        if out_of_patience(now, best, settings.patience) or now.weight_norm > DIVERGED:
            break

    model = network if settings.patience is None else best_network
    return Run(settings, tuple(history), model, diverged=history[-1].weight_norm > DIVERGED)


def out_of_patience(now: Epoch, best: Epoch, patience: int | None) -> bool:
    """Early stopping: more than `patience` epochs have passed since the best one."""
    return patience is not None and now.epoch - best.epoch > patience


def shuffled_batches(examples: Examples, size: int, rng: np.random.Generator) -> Iterator[Examples]:
    order = rng.permutation(len(examples.labels))
    for start in range(0, len(order), size):
        chosen = order[start : start + size]
        yield Examples(examples.images[chosen], examples.labels[chosen])


def take_stock(epoch: int, network: MLP, data: Data) -> Epoch:
    figures = (*network.evaluate(data.train), *network.evaluate(data.val), network.weight_norm)
    # Infinity, unlike NaN, loses every comparison for "lowest".
    return Epoch(epoch, *(math.inf if math.isnan(figure) else figure for figure in figures))
