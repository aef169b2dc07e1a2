"""01_baseline: its values, its steps, and the form and evidence that each answer needs.

Students get this file, so it holds no right answer.
"""

from course_lib import Run
from course_lib.forms import Step, WholeNotebook, a_record, sealed
from course_lib.forms.answers import Answer
from course_lib.forms.typed_numbers import TypedNumber
from course_lib.forms.work import Work
from course_lib.settings import Settings, stopped

BASELINE = Settings()


def train_acc(work: Work) -> Answer[TypedNumber]:
    answer = work.figure("train_acc", part="train_acc")
    work.require(BASELINE)
    return answer


def val_acc(work: Work) -> Answer[TypedNumber]:
    answer = work.figure("val_acc", part="val_acc")
    work.require(BASELINE)
    return answer


def best_epoch(work: Work) -> Answer[int]:
    answer = work.whole_number("best_epoch", part="epoch")
    past_the_best_epoch(work)
    return answer


def best_val_acc(work: Work) -> Answer[TypedNumber]:
    answer = work.figure("best_val_acc", part="val_acc")
    past_the_best_epoch(work)
    return answer


def past_the_best_epoch(work: Work) -> None:
    """A baseline cut short by early stopping still shows its best epoch."""
    work.require_any([BASELINE, stopped()])


STEPS = {
    "last": Step(
        ["train_acc", "val_acc"],
        rules=[train_acc, val_acc],
        given_cells_need=[a_record("run", Run, "train")],
    ),
    "best": Step(["best_epoch", "best_val_acc"], rules=[best_epoch, best_val_acc]),
}
NOTEBOOK = WholeNotebook(STEPS, rules=[sealed])
