"""`train` and `measure_test`, and the logbook in which both leave an entry."""

import sys
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from .data import _set_test_aside
from .language import _
from .run import Run
from .settings import Settings
from .training import fit
from .uncertainty import Measurement


@np.errstate(all="ignore")  # a diverged network can be measured too
def _open_test_set(run: Run) -> Measurement:
    _pool, test = _set_test_aside()
    correct = (run.model.predict(test.images) == test.labels).sum()
    return Measurement(int(correct), len(test.labels))


class Look(NamedTuple):
    """One look at the test set."""

    result: Measurement
    runs_before: int  # how many different runs had been made by then


@dataclass
class Lab:
    """Does the work and logs it, oldest entry first. Repeating something adds no entry."""

    runs: dict[Settings, Run] = field(default_factory=dict)
    looks: dict[Settings, Look] = field(default_factory=dict)

    def train(self, settings: Settings) -> Run:
        run = fit(settings.standard())
        self.runs.setdefault(run.settings, run)
        return replace(run, settings=settings)

    def measure_test(self, run: Run) -> Measurement:
        settings = run.settings.standard()
        if settings not in self.looks:
            self.looks[settings] = Look(_open_test_set(run), len(self.runs))
        return self.looks[settings].result


current = Lab()  # this kernel's logbook


def train(
    *,
    lam: float = Settings.lam,
    p_drop: float = Settings.p_drop,
    eps: float = Settings.eps,
    aug: bool = Settings.aug,
    rotation: float = Settings.rotation,
    patience: int | None = Settings.patience,
    epochs: int = Settings.epochs,
    lr: float = Settings.lr,
    batch: int = Settings.batch,
    seed: int = Settings.seed,
) -> Run:
    """Train a new network. The same settings always give the same run.

    lam        strength of the L2 penalty
    p_drop     probability of dropping each hidden unit
    eps        label smoothing
    aug        add four turned and shifted copies of each training image
    rotation   the largest turn, in degrees; it matters only with `aug=True`
    patience   stop once more than this many epochs have passed since the lowest validation
               loss, and restore that epoch's network; `None` trains for all `epochs`
    """
    run = current.train(Settings(**locals()))
    if run.diverged:
        print(f"{run.settings}: {run.ending}", file=sys.stderr)
    return run


def measure_test(run: Run) -> Measurement:
    """Measure `run.model` on the sealed test set. Do it once, after every choice is made."""
    if not isinstance(run, Run):
        message = _("measure_test takes a run made by train, not {kind}.", kind=type(run).__name__)
        raise TypeError(message)
    looks_before = len(current.looks)
    result = current.measure_test(run)
    if len(current.looks) > looks_before > 0:
        warning = _(
            "This is test measurement number {n}. Once the test set helps you choose between "
            "runs, it no longer gives an honest estimate.",
            n=len(current.looks),
        )
        print(warning, file=sys.stderr)
    return result
