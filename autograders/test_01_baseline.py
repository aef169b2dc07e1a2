"""Task 1: reproduce the baseline."""

import task1
from shared_checks import is_as_computed, sealed_with_real_work

from autograders.checks import GradedWork, Mistake, _, criterion, earlier_answer, expect
from course_lib.settings import stopped
from reference_solution.baseline import baseline


@criterion(4, "`train_acc` is the baseline's training accuracy at the last epoch", step="last")
def test_train_acc(work: GradedWork) -> None:
    answer, run = task1.train_acc(work), baseline()
    mistakes = [
        best_for_last(run.best.train_acc),
        Mistake("validation-for-training", [run.last.val_acc], _("That is a validation figure.")),
        loss_for_accuracy(run.last.train_loss),
    ]
    expect(answer, [run.last.train_acc], _("Read `train_acc` from `run.last`."), mistakes)


@criterion(5, "`val_acc` is its validation accuracy at the last epoch", step="last")
def test_val_acc(work: GradedWork) -> None:
    answer, run = task1.val_acc(work), baseline()
    mistakes = [
        best_for_last(run.best.val_acc),
        training_for_validation(run.last.train_acc),
        loss_for_accuracy(run.last.val_loss),
        peak_accuracy(),
    ]
    expect(answer, [run.last.val_acc], _("Read `val_acc` from `run.last`."), mistakes)


@criterion(5, "`best_epoch` is the epoch of lowest validation loss", step="best")
def test_best_epoch(work: GradedWork) -> None:
    answer, run = task1.best_epoch(work), baseline()
    peak = max(epoch.val_acc for epoch in run.history)
    mistakes = [
        Mistake(
            "last-epoch-for-best",
            [run.last.epoch],
            _("That is the last epoch, long after the validation loss turned upward."),
        ),
        Mistake(
            "best-epoch-by-accuracy",
            [epoch.epoch for epoch in run.history if epoch.val_acc == peak],
            _("That is where the validation accuracy peaks; the best epoch goes by loss."),
        ),
        Mistake(
            "epochs-miscounted",
            [run.best.epoch - 1, run.best.epoch + 1],
            _("Check how you count: `run.history` starts with epoch 0, the untrained network."),
        ),
    ]
    advice = _("Find the record of `run.history` with the lowest `val_loss`, and take its `epoch`.")
    expect(answer, [run.best.epoch], advice, mistakes)


@criterion(4, "`best_val_acc` is the validation accuracy at that epoch", step="best")
def test_best_val_acc(work: GradedWork) -> None:
    answer, run = task1.best_val_acc(work), baseline()
    epochs = [run.best.epoch, *earlier_answer(task1.best_epoch, work)]
    right = [epoch.val_acc for epoch in run.history if epoch.epoch in epochs]
    mistakes = [
        Mistake(
            "last-epoch-for-best",
            [run.last.val_acc],
            _("That is the accuracy at the last epoch; this step asks for the best one."),
        ),
        peak_accuracy(),
        training_for_validation(run.best.train_acc),
        loss_for_accuracy(run.best.val_loss),
    ]
    others = {epoch.val_acc for epoch in run.history} - set(right)
    if answer.value.value in others and is_as_computed(work, answer.value):
        right = []  # although it may look like the right one, rounded
        if not any(answer.value.value in mistake.produces for mistake in mistakes):
            mistakes = [Mistake("another-epoch", others, _("That is another epoch's accuracy."))]
    expect(answer, right, _("Read `val_acc` from the record of `best_epoch`."), mistakes)


@criterion(2, "The work is done without measuring the test set")
def test_sealed(work: GradedWork) -> None:
    sealed_with_real_work(work, [task1.BASELINE, stopped()])


def best_for_last(accuracy: float) -> Mistake:
    explanation = _("That is the accuracy at the best epoch; this step asks for the last one.")
    return Mistake("best-epoch-for-last", [accuracy], explanation)


def training_for_validation(accuracy: float) -> Mistake:
    return Mistake("training-for-validation", [accuracy], _("That is a training figure."))


def loss_for_accuracy(loss: float) -> Mistake:
    return Mistake("loss-for-accuracy", [loss], _("That is a loss, not an accuracy."))


def peak_accuracy() -> Mistake:
    peak = max(epoch.val_acc for epoch in baseline().history)
    return Mistake("peak-accuracy", [peak], _("That is the highest accuracy of any epoch."))
