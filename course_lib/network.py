"""A 64-128-128-10 network (26,122 parameters) and the optimizer that trains it.

Conventions:
- The loss is the cross-entropy averaged over the batch, plus (lam / 2) * sum(W**2).
- The L2 penalty covers the weights and spares the biases.
- `p_drop` is the probability that a hidden unit is dropped, not kept.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .data import CLASSES, Examples

LAYER_SIZES = (64, 128, 128, CLASSES)


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))  # the shift avoids overflow
    return odds / odds.sum(axis=1, keepdims=True)


def smoothed_targets(labels: np.ndarray, eps: float) -> np.ndarray:
    """Label smoothing: spread `eps` evenly over the classes, and give the label the rest."""
    return eps / CLASSES + (1 - eps) * (labels[:, None] == np.arange(CLASSES))


def dropout_mask(shape: tuple[int, ...], p_drop: float, rng: np.random.Generator) -> np.ndarray:
    """Inverted dropout: survivors are scaled up, so that prediction needs no correction."""
    return (rng.random(shape) >= p_drop) / (1 - p_drop)


@dataclass(eq=False, repr=False)
class MLP:
    weights: list[np.ndarray]  # one (inputs, outputs) matrix per layer
    biases: list[np.ndarray]  # one (outputs,) vector per layer

    @classmethod
    def untrained(cls, rng: np.random.Generator, sizes: tuple[int, ...] = LAYER_SIZES) -> "MLP":
        """He initialization: variance 2 / inputs keeps the signal's scale through ReLU layers."""
        weights = [rng.normal(0, np.sqrt(2 / n), (n, m)) for n, m in pairwise(sizes)]
        return cls(weights, [np.zeros(m) for m in sizes[1:]])

    def forward(
        self, images: np.ndarray, masks: list[np.ndarray] | None = None
    ) -> list[np.ndarray]:
        """What each layer holds, from the images (n, 64) to the class probabilities (n, 10)."""
        layers = [images]
        for i in range(len(self.weights) - 1):
            hidden = np.maximum(layers[i] @ self.weights[i] + self.biases[i], 0)  # ReLU
            layers.append(hidden * masks[i] if masks else hidden)  # dropout
        return [*layers, softmax(layers[-1] @ self.weights[-1] + self.biases[-1])]

    def gradients(
        self, batch: Examples, rng: np.random.Generator, *, lam: float, p_drop: float, eps: float
    ) -> list[np.ndarray]:
        """Backpropagation: the gradient of the loss on `batch` for each of `parameters`."""
        n = len(batch.labels)
        masks = [dropout_mask((n, len(b)), p_drop, rng) for b in self.biases[:-1] if p_drop]
        *inputs, probabilities = self.forward(batch.images, masks)

        # `error` is the gradient of the loss with respect to layer i's output before activation.
        error = (probabilities - smoothed_targets(batch.labels, eps)) / n
        for_weights, for_biases = [], []
        for i in reversed(range(len(self.weights))):
            gradient = inputs[i].T @ error
            if lam:
                gradient += lam * self.weights[i]  # L2
            for_weights.append(gradient)
            for_biases.append(error.sum(axis=0))
            if i > 0:
                error = (error @ self.weights[i].T) * (inputs[i] > 0)  # back through ReLU
                if masks:
                    error *= masks[i - 1]  # and through dropout
        return for_weights[::-1] + for_biases[::-1]

    def predict(self, images: np.ndarray) -> np.ndarray:
        """The most probable digit for each image."""
        return self.forward(images)[-1].argmax(axis=1)

    def evaluate(self, examples: Examples) -> tuple[float, float]:
        """Plain cross-entropy and accuracy: no dropout, smoothing or penalty, so runs compare."""
        probabilities = self.forward(examples.images)[-1]
        of_label = probabilities[np.arange(len(examples.labels)), examples.labels]
        loss = -np.log(of_label + 1e-12).mean()
        return float(loss), float((probabilities.argmax(axis=1) == examples.labels).mean())

    @property
    def parameters(self) -> list[np.ndarray]:
        return self.weights + self.biases

    @property
    def weight_norm(self) -> float:
        """The sum of the squared weights: what L2 charges for."""
        return float(sum(np.vdot(w, w) for w in self.weights))

    def copy(self) -> "MLP":
        return MLP([w.copy() for w in self.weights], [b.copy() for b in self.biases])


class MomentumSGD:
    """velocity <- momentum * velocity - lr * gradient;  parameter <- parameter + velocity."""

    def __init__(self, parameters: list[np.ndarray], lr: float, momentum: float = 0.9) -> None:
        self.parameters, self.lr, self.momentum = parameters, lr, momentum
        self.velocities = [np.zeros_like(parameter) for parameter in parameters]

    def step(self, gradients: list[np.ndarray]) -> None:
        for parameter, velocity, gradient in zip(
            self.parameters, self.velocities, gradients, strict=True
        ):
            velocity *= self.momentum
            velocity -= self.lr * gradient
            parameter += velocity
