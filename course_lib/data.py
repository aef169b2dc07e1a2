"""The lesson's data: 8 × 8 handwritten digits, few of them, and one label in ten wrong.

The images are scikit-learn's copy of the UCI optical digits set (E. Alpaydin and C. Kaynak).
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

CLASSES = 10
TRAIN_SIZE, VAL_SIZE, TEST_SIZE = 300, 400, 500
WRONG_LABELS = 30


class Examples(NamedTuple):
    images: np.ndarray  # (n, 64), pixels from 0 to 1
    labels: np.ndarray  # (n,), digits from 0 to 9


@dataclass(frozen=True)
class Data:
    train: Examples
    val: Examples
    true_labels: np.ndarray  # the training labels before some were spoiled

    @property
    def mislabelled(self) -> np.ndarray:
        """Positions of the training examples whose label is wrong."""
        return np.flatnonzero(self.train.labels != self.true_labels)


def load_data() -> Data:
    """The training and validation examples. The test set is behind `measure_test`."""
    data = _training_data()
    for array in (*data.train, *data.val, data.true_labels):
        array.flags.writeable = False  # every run shares them
    return data


@cache
def _training_data() -> Data:
    pool, _sealed = _set_test_aside()
    train, rest = _split(pool, train_size=TRAIN_SIZE)
    val = Examples(rest.images[:VAL_SIZE], rest.labels[:VAL_SIZE])
    noisy = Examples(train.images, _spoil(train.labels, np.random.default_rng(7)))
    return Data(noisy, val, train.labels)


def _spoil(labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    chosen = rng.choice(len(labels), size=WRONG_LABELS, replace=False)
    spoiled = labels.copy()
    spoiled[chosen] += rng.integers(1, CLASSES, size=WRONG_LABELS)  # never 0: always another digit
    return spoiled % CLASSES


@cache
def _set_test_aside() -> tuple[Examples, Examples]:
    from sklearn.datasets import load_digits  # slow to import, so only when needed

    pixels, labels = load_digits(return_X_y=True)
    return _split(Examples(pixels / 16, labels), test_size=TEST_SIZE)


def _split(examples: Examples, **size: int) -> tuple[Examples, Examples]:
    """Two parts, each with the digits in the same proportions as the whole."""
    from sklearn.model_selection import train_test_split

    parts = train_test_split(*examples, random_state=0, stratify=examples.labels, **size)
    return Examples(*parts[0::2]), Examples(*parts[1::2])
