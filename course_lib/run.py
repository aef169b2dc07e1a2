"""What a training run leaves behind."""

from dataclasses import dataclass
from html import escape
from typing import NamedTuple

from .language import _
from .network import MLP
from .settings import Settings


class Epoch(NamedTuple):
    """The network's figures at the end of one epoch."""

    epoch: int  # 0 is the untrained network
    train_loss: float
    train_acc: float  # against the labels as given, wrong ones included
    val_loss: float
    val_acc: float
    weight_norm: float  # the sum of the squared weights


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    settings: Settings
    history: tuple[Epoch, ...]  # history[n] is epoch n
    model: MLP  # the restored best network when `patience` is set, else the last
    diverged: bool  # whether training ended because the weights blew up

    @property
    def best(self) -> Epoch:
        """The epoch of lowest validation loss."""
        return min(self.history, key=lambda epoch: epoch.val_loss)

    @property
    def last(self) -> Epoch:
        """The epoch at which training ended."""
        return self.history[-1]

    @property
    def ending(self) -> str:
        if self.diverged:
            return _("diverged at epoch {n}; try a smaller lr or lam", n=self.last.epoch)
        if self.last.epoch < self.settings.epochs:
            return _("stopped early at epoch {n}", n=self.last.epoch)
        return _("ran all {n} epochs", n=self.last.epoch)

    def __repr__(self) -> str:
        best = self.best
        figures = f"epoch={best.epoch}, val_loss={best.val_loss:.4f}, val_acc={best.val_acc:.4f}"
        return f"<{self.settings}: {self.ending}; best: {figures}>"

    def _repr_html_(self) -> str:
        """How Jupyter shows a run."""
        formats = ("d", ".4f", ".2%", ".4f", ".2%", ".1f")
        rows = ["<th></th>" + "".join(f"<th>{name}</th>" for name in Epoch._fields)]
        for label, epoch in (("best", self.best), ("last", self.last)):
            cells = (f"<td>{text}</td>" for text in map(format, epoch, formats))
            rows.append(f"<th>{label}</th>{''.join(cells)}")
        table = "".join(f"<tr>{row}</tr>" for row in rows)
        return f"<p><code>{self.settings}</code> {escape(self.ending)}</p><table>{table}</table>"
