"""`python -m benchmarks.pytorch_step`: our training step beside PyTorch's. It needs `torch`."""

from typing import Any

import numpy as np
import torch
from torch import nn

from course_lib import MLP, MomentumSGD, load_data
from course_lib.training import shuffled_batches

LAM, EPS, LR, EPOCHS = 0.01, 0.1, 0.1, 30


def largest_difference(decay_biases: bool) -> float:
    """Between any parameter of ours and PyTorch's, from the same weights and batches."""
    rng = np.random.default_rng(0)
    ours = MLP.untrained(rng)
    layers = [_linear(*layer) for layer in zip(ours.weights, ours.biases, strict=True)]
    theirs = nn.Sequential(layers[0], nn.ReLU(), layers[1], nn.ReLU(), layers[2])
    weights, biases = [layer.weight for layer in layers], [layer.bias for layer in layers]
    groups = [{"params": weights}, {"params": biases, "weight_decay": LAM if decay_biases else 0}]
    their_optimizer = torch.optim.SGD(groups, lr=LR, momentum=0.9, weight_decay=LAM)
    our_optimizer, loss = MomentumSGD(ours.parameters, LR), nn.CrossEntropyLoss(label_smoothing=EPS)

    for _epoch in range(EPOCHS):
        for batch in shuffled_batches(load_data().train, 32, rng):
            our_optimizer.step(ours.gradients(batch, rng, lam=LAM, p_drop=0, eps=EPS))
            their_optimizer.zero_grad()
            loss(theirs(torch.tensor(batch.images)), torch.tensor(batch.labels)).backward()
            their_optimizer.step()
    pairs = zip(ours.parameters, weights + biases, strict=True)
    return max(np.abs(our - their.detach().numpy().T).max() for our, their in pairs)


def _linear(weights: np.ndarray, biases: np.ndarray) -> Any:
    layer = nn.Linear(*weights.shape, dtype=torch.float64)
    layer.load_state_dict({"weight": torch.tensor(weights.T), "bias": torch.tensor(biases)})
    return layer


print(f"PyTorch {torch.__version__}, {10 * EPOCHS} steps with lam={LAM} and eps={EPS}")
print(f"With the biases spared: {largest_difference(decay_biases=False):.1e}")
print(f"With weight_decay on every parameter: {largest_difference(decay_biases=True):.1e}")
