"""Everything that decides the outcome of a training run."""

import math
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from .language import _

PATIENCE = 20  # the course's early stopping


@dataclass(frozen=True, kw_only=True, repr=False)
class Settings:
    lam: float = 0.0  # strength of the L2 penalty
    p_drop: float = 0.0  # probability of dropping a hidden unit
    eps: float = 0.0  # label smoothing
    aug: bool = False  # whether to augment the training set
    rotation: float = 12.0  # the augmentation's largest turn, in degrees
    patience: int | None = None  # epochs to wait for a new best; None never stops early
    epochs: int = 200
    lr: float = 0.1
    batch: int = 32
    seed: int = 0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not getattr(Settings, name):  # the defaults need no checking
                object.__setattr__(self, name, _checked(name, value))

    def standard(self) -> "Settings":
        """The same experiment without differences that mean nothing, as in 0.1 + 0.2 and 0.3."""
        rounded: dict[str, Any] = {
            name: float(f"{value:.6g}")
            for name, value in vars(self).items()
            if type(value) is float
        }
        if not self.aug:
            rounded["rotation"] = Settings.rotation
        is_standard = rounded.items() <= vars(self).items()
        return self if is_standard else replace(self, **rounded)

    def __repr__(self) -> str:
        changed = [
            f"{name}={value:g}" if type(value) is float else f"{name}={value}"
            for name, value in vars(self).items()
            if value != getattr(Settings, name)
        ]
        return f"train({', '.join(changed)})"


def stopped(**changes: Any) -> Settings:
    """Settings with the course's early stopping, and everything else off unless named."""
    return Settings(**{"patience": PATIENCE, **changes})


def _checked(name: str, value: Any) -> float | int | bool | None:
    """`value` as a plain Python value, if it is one that the setting `name` can take."""
    if getattr(value, "shape", None) == ():  # a NumPy scalar
        value = value.item()
    number = isinstance(value, Real) and type(value) is not bool and 0 <= float(value) < math.inf
    whole = number and value == int(value)
    kind: type = float
    match name:
        case "patience" if value is None:
            return None
        case "aug":
            kind, valid, rule = bool, isinstance(value, int) and value in (0, 1), _("True or False")
        case "lam" | "rotation":
            valid, rule = number, _("a number, 0 or more")
        case "p_drop":
            valid, rule = number and value < 1, _("a number from 0 up to, but not including, 1")
        case "eps":
            valid, rule = number and value <= 1, _("a number from 0 to 1")
        case "lr":
            valid, rule = number and value > 0, _("a number above 0")
        case "batch":
            kind, valid, rule = int, whole and value > 0, _("a whole number, 1 or more")
        case _:
            kind, valid, rule = int, whole, _("a whole number, 0 or more")
    if not valid:
        raise ValueError(
            _("{name} must be {rule}, not {value!r}.", name=name, rule=rule, value=value)
        )
    return kind(value)
