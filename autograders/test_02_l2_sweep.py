"""Task 2: sweep L2 with and without early stopping."""

from collections.abc import Iterator

import task2
from shared_checks import (
    comparison_mistake,
    ranking_mistakes,
    sealed_with_real_work,
    whether_they_differ,
)

from autograders.checks import GradedWork, Mistake, _, criterion, earlier_answer, expect, metrics
from course_lib.forms.work import METRICS
from reference_solution import l2_sweep as reference
from reference_solution.ranking import merits


@criterion(2, "The sweep is under way, and `metric` says how you compare its runs", step="sweep")
def test_metric(work: GradedWork) -> None:
    task2.metric(work)


@criterion(5, "`best_lam` wins on your metric with early stopping", step="winner")
def test_best_lam(work: GradedWork) -> None:
    advice = _("Compare the runs on your metric at `run.best`.")
    expect(task2.best_lam(work), best_lams(work), advice, ranking_mistakes(work, task2.STOPPED))


@criterion(4, "`margin` is the winner's lead over the runner-up, a positive number", step="winner")
def test_margin(work: GradedWork) -> None:
    answer = task2.margin(work)
    right = [reference.margin(metric) for metric in metrics(work)]
    for lam in set(earlier_answer(task2.best_lam, work)) - set(best_lams(work)):
        for metric in metrics(work):  # a wrong winner has cost its points; follow it
            scores = merits(task2.STOPPED, metric)
            right.append(min(abs(scores[lam] - scores[other]) for other in set(scores) - {lam}))
    advice = _("Sort the figures, and take the distance between the best two.")
    expect(answer, right, advice, margin_mistakes(work), or_percent="val_acc" in metrics(work))


@criterion(4, "`best_lam_no_stop` wins on your metric at epoch 200", step="no_stop")
def test_best_lam_no_stop(work: GradedWork) -> None:
    answer = task2.best_lam_no_stop(work)
    advice = _("Compare the runs without `patience` on your metric at `run.last`.")
    mistakes = ranking_mistakes(work, task2.FULL_LENGTH, at="last")
    expect(answer, best_lams_no_stop(work), advice, mistakes)


@criterion(3, "`choice_changed` says whether those two winners differ", step="no_stop")
def test_choice_changed(work: GradedWork) -> None:
    answer = task2.choice_changed(work)
    right = whether_they_differ(
        (earlier_answer(task2.best_lam, work), best_lams(work)),
        (earlier_answer(task2.best_lam_no_stop, work), best_lams_no_stop(work)),
    )
    mistake = comparison_mistake(answer, "best_lam", "best_lam_no_stop")
    expect(answer, right, _("Compare the two with `!=`."), [mistake])


@criterion(2, "The work is done without measuring the test set")
def test_sealed(work: GradedWork) -> None:
    sealed_with_real_work(work, task2.STOPPED.values())


def best_lams(work: GradedWork) -> list[float]:
    return [lam for metric in metrics(work) for lam in reference.best_lams(metric)]


def best_lams_no_stop(work: GradedWork) -> list[float]:
    return [lam for metric in metrics(work) for lam in reference.best_lams_no_stop(metric)]


def margin_mistakes(work: GradedWork) -> Iterator[Mistake]:
    metric = metrics(work)[0]
    first, second, *rest = sorted(merits(task2.STOPPED, metric).values(), reverse=True)
    yield Mistake(
        "margin-over-wrong-run",
        [first - score for score in rest],
        _("That is the lead over a run further down, not over the runner-up."),
    )
    yield Mistake(
        "score-for-margin", [abs(first), abs(second)], _("That is one run's figure, not a lead.")
    )
    yield Mistake(
        "relative-margin",
        [scale * (first - second) / abs(base) for base in (first, second) for scale in (1, 100)],
        _("That is a ratio; this step asks for a plain difference."),
    )
    yield Mistake(
        "other-metric",
        [reference.margin(other) for other in METRICS if other != metric],
        _("That is the lead on the metric you did not choose."),
    )
