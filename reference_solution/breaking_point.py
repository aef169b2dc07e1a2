"""Task 4: where each technique starts to hurt, and goes on hurting."""

from itertools import pairwise

from task4 import BASELINE, Technique

from .ranking import run_of

# Weakest first, and coarse on purpose: accuracy wavers near the edge, and any fall that a
# student finds between two rungs is as real as another.
LADDERS: dict[str, tuple[float, ...]] = {
    "lam": (0.001, 0.003, 0.01, 0.02, 0.05, 0.1),
    "p_drop": (0.1, 0.2, 0.3, 0.4, 0.6, 0.8),
    "eps": (0.1, 0.5, 0.7, 0.9, 0.99, 1.0),
    "rotation": (12, 20, 30, 60, 90, 180),
    "patience": (20, 10, 5, 2, 1, 0),
}


def hurts(technique: Technique, value: float) -> bool:
    return run_of(technique.settings(value)).best.val_acc < run_of(BASELINE).best.val_acc


def lasting_fall(technique: Technique) -> tuple[float, float]:
    """The last rung that does not hurt, and the next, from which all of them do."""
    steps = list(pairwise(LADDERS[technique.name]))
    return next((weak, strong) for weak, strong in reversed(steps) if not hurts(technique, weak))
