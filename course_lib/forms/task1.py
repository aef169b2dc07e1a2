"""The form of the answers to 01_baseline."""

from ..settings import Settings, stopped
from .answers import Answer
from .typed_numbers import TypedNumber
from .work import Work

BASELINE = Settings()


def train_acc(work: Work) -> Answer[TypedNumber]:
    answer = work.figure("train_acc")
    work.require(BASELINE)
    return answer


def val_acc(work: Work) -> Answer[TypedNumber]:
    answer = work.figure("val_acc")
    work.require(BASELINE)
    return answer


def best_epoch(work: Work) -> Answer[int]:
    answer = work.whole_number("best_epoch")
    past_the_best_epoch(work)
    return answer


def best_val_acc(work: Work) -> Answer[TypedNumber]:
    answer = work.figure("best_val_acc")
    past_the_best_epoch(work)
    return answer


def past_the_best_epoch(work: Work) -> None:
    """A baseline cut short by early stopping still shows its best epoch."""
    work.require_any([BASELINE, stopped()])
