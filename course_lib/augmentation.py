"""Data augmentation: a digit turned or moved a little is still the same digit."""

import numpy as np

from .data import Examples

COPIES = 4


def jitter(image: np.ndarray, rotation: float, rng: np.random.Generator) -> np.ndarray:
    """`image` (64,) turned by up to `rotation` degrees, then moved by up to one pixel."""
    from scipy import ndimage  # slow to import, so only when needed

    angle = rng.uniform(-rotation, rotation)
    right, down = rng.uniform(-1, 1, size=2)
    turned = ndimage.rotate(image.reshape(8, 8), angle, reshape=False, order=1)
    return ndimage.shift(turned, (down, right), order=1).clip(0, 1).ravel()


def augment(examples: Examples, rotation: float, rng: np.random.Generator) -> Examples:
    """The examples and `COPIES` jittered copies of each. A wrong label is copied too."""
    copies = [jitter(image, rotation, rng) for _ in range(COPIES) for image in examples.images]
    return Examples(np.vstack([examples.images, *copies]), np.tile(examples.labels, 1 + COPIES))
