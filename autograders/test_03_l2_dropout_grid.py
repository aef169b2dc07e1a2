"""Task 3: L2 and dropout together."""

from dataclasses import replace

import task3
from shared_checks import (
    comparison_mistake,
    ranking_mistakes,
    sealed_with_real_work,
    whether_they_differ,
)

from autograders.checks import (
    GradedWork,
    Mistake,
    Problem,
    _,
    criterion,
    earlier_answer,
    expect,
    metrics,
    run_of,
    shown_beside,
)
from course_lib.settings import stopped
from reference_solution import l2_dropout_grid as reference
from reference_solution.ranking import winners


@criterion(1, "`metric` names the validation figure by which you compare your runs", step="alone")
def test_metric(work: GradedWork) -> None:
    task3.metric(work)


@criterion(2, "`lam_alone` wins among the runs with L2 alone", step="alone")
def test_lam_alone(work: GradedWork) -> None:
    advice = _("Compare the runs on your metric at `run.best`.")
    expect(task3.lam_alone(work), lams_alone(work), advice, ranking_mistakes(work, task3.L2_ALONE))


@criterion(2, "`p_alone` wins among the runs with dropout alone", step="alone")
def test_p_alone(work: GradedWork) -> None:
    answer, advice = task3.p_alone(work), _("Compare the runs on your metric at `run.best`.")
    expect(answer, p_drops_alone(work), advice, ranking_mistakes(work, task3.DROPOUT_ALONE))


@criterion(
    3,
    "`lams` and `p_drops` hold three positive values each, reaching below and above `lam_alone` "
    "and `p_alone`, and all nine pairs are trained",
    step="grid",
)
def test_grid(work: GradedWork) -> None:
    task3.grid_shape(work)
    lams, p_drops = task3.lams(work).value, task3.p_drops(work).value
    # Around the true winners it is right, whatever the student took them to be.
    if not (
        any(
            task3.surrounds(lams, lam)
            for lam in lams_alone(work) + earlier_answer(task3.lam_alone, work)
        )
        and any(
            task3.surrounds(p_drops, p)
            for p in p_drops_alone(work) + earlier_answer(task3.p_alone, work)
        )
    ):
        task3.grid(work)


@criterion(3, "`best_lam` and `best_p` are the best cell of your grid", step="grid")
def test_best_cell(work: GradedWork) -> None:
    answer, advice = task3.best_cell(work), _("Compare all nine runs on your metric at `run.best`.")
    expect(answer, best_cells(work), advice, ranking_mistakes(work, task3.cells(work)))


@criterion(2, "`best_lam_no_dropout` wins among your `lams` with no dropout", step="interaction")
def test_best_lam_no_dropout(work: GradedWork) -> None:
    answer = task3.best_lam_no_dropout(work)
    advice = _("Compare your three `lams` with no dropout, on your metric at `run.best`.")
    explanation = _("That is `lam_alone`, which won among other values.")
    mistakes = [
        Mistake("earlier-winner-reused", earlier_answer(task3.lam_alone, work), explanation),
        *ranking_mistakes(work, task3.without_dropout(work)),
    ]
    expect(answer, best_lams_no_dropout(work), advice, mistakes)


@criterion(2, "`interaction` says whether that λ differs from `best_lam`", step="interaction")
def test_interaction(work: GradedWork) -> None:
    answer = task3.interaction(work)
    right = whether_they_differ(
        (earlier_answer(task3.best_lam, work), [lam for lam, _p in best_cells(work)]),
        (earlier_answer(task3.best_lam_no_dropout, work), best_lams_no_dropout(work)),
    )
    advice = _("Compare the two with `!=`. On some grids they are equal, and saying so is right.")
    expect(answer, right, advice, [comparison_mistake(answer, "best_lam", "best_lam_no_dropout")])


@criterion(1, "The work is done without measuring the test set")
def test_sealed(work: GradedWork) -> None:
    sealed_with_real_work(work, task3.SINGLES)


@shown_beside("explanation")
def their_winners(work: GradedWork) -> dict[str, str]:
    answers = {
        "Best λ without dropout": earlier_answer(task3.best_lam_no_dropout, work),
        "Best λ with dropout": earlier_answer(task3.best_lam, work),
    }
    return {heading: f"{own[0]:g}" if own else "not given" for heading, own in answers.items()}


@shown_beside("explanation")
def their_grid(work: GradedWork) -> dict[str, str]:
    task3.cells(work)
    metric, columns = metrics(work)[0], [0, *task3.p_drops(work).value]
    lines = ["λ \\ p  " + "".join(f"{p_drop:8.3g}" for p_drop in columns)]
    for lam in task3.lams(work).value:
        runs = [run_of(stopped(lam=lam, p_drop=p_drop)) for p_drop in columns]
        lines.append(f"{lam:<7.3g}" + "".join(f"{getattr(run.best, metric):8.4f}" for run in runs))
    return {f"Their grid, {metric}": "\n".join(lines)}


def lams_alone(work: GradedWork) -> list[float]:
    return [lam for metric in metrics(work) for lam in reference.lams_alone(metric)]


def p_drops_alone(work: GradedWork) -> list[float]:
    return [p for metric in metrics(work) for p in reference.p_drops_alone(metric)]


def best_cells(work: GradedWork) -> list[tuple[float, float]]:
    lams, p_drops = task3.lams(work).value, task3.p_drops(work).value
    right = [cell for m in metrics(work) for cell in reference.best_cells(lams, p_drops, m)]
    cells = task3.cells(work)
    try:
        work.require_early_stopping(*cells.values())
    except Problem:  # which has cost the grid's points, so follow the runs that they made
        endless = {cell: replace(settings, patience=None) for cell, settings in cells.items()}
        right += [cell for metric in metrics(work) for cell in winners(endless, metric)]
    return right


def best_lams_no_dropout(work: GradedWork) -> list[float]:
    lams = task3.lams(work).value
    return [lam for metric in metrics(work) for lam in reference.best_lams_no_dropout(lams, metric)]
