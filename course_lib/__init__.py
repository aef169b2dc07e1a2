"""A small network, a small data set, and five ways to keep one from memorizing the other.

Read in this order: `data`, `network`, `augmentation`, `training`, `lab`.
"""

from .data import load_data
from .lab import measure_test, train
from .network import MLP, MomentumSGD
from .pictures import plot_augmented, plot_confidence, plot_digits, plot_memorized, plot_weights
from .plots import plot_curves, plot_grid, plot_sweep, plot_weight_norm
from .progress import progress
from .run import Epoch, Run
from .settings import Settings
from .uncertainty import Measurement, standard_error, wilson_interval

__all__ = [
    "MLP",
    "Epoch",
    "Measurement",
    "MomentumSGD",
    "Run",
    "Settings",
    "load_data",
    "measure_test",
    "plot_augmented",
    "plot_confidence",
    "plot_curves",
    "plot_digits",
    "plot_grid",
    "plot_memorized",
    "plot_sweep",
    "plot_weight_norm",
    "plot_weights",
    "progress",
    "standard_error",
    "train",
    "wilson_interval",
]
