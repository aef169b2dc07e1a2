"""Task 5: one honest measurement on the test set."""

import task5
from shared_checks import ranking_mistakes, refer_if_test_set_rebuilt

from autograders.checks import (
    GradedWork,
    Mistake,
    Problem,
    _,
    criterion,
    earlier_answer,
    expect,
    figures_in,
)
from course_lib import Measurement, Settings
from reference_solution.honest_test import final_runs
from reference_solution.ranking import run_of


@criterion(
    3,
    "`candidates` holds at least three different runs, each with seed 0 and `patience=20`",
    step="candidates",
)
def test_candidates(work: GradedWork) -> None:
    task5.enough_candidates(work)


@criterion(3, "`final_run` wins among them on `metric`, at `run.best`", step="choose")
def test_final_run(work: GradedWork) -> None:
    answer, candidates = task5.final_run(work), task5.candidates(work).value
    mistakes = list(ranking_mistakes(work, {settings: settings for settings in candidates}))
    if len(work.lab.looks) > 1:
        top = max(look.result.correct for look in work.lab.looks.values())
        leaders = [run for run, look in work.lab.looks.items() if look.result.correct == top]
        explanation = _("That run leads on the test set, which must have no say in the choice.")
        mistakes.insert(0, Mistake("chose-on-test-set", leaders, explanation))
    advice = _("Compare the candidates on your metric at `run.best`.")
    expect(answer, final_runs(candidates, work.metric().value), advice, mistakes)


@criterion(2, "Every candidate is trained before the test set is measured", step="measure")
def test_trained_first(work: GradedWork) -> None:
    refer_if_test_set_rebuilt(work)
    task5.trained_first(work)
    if later := list(work.lab.runs)[task5.first_look(work).runs_before :]:
        work.refer(f"It goes on to {later[0]}, not a candidate, after measuring the test set.")


@criterion(4, "The test set is measured exactly once, on `final_run`", step="measure")
def test_measured_once(work: GradedWork) -> None:
    task5.measured_once(work)


@criterion(2, "`test_acc` is the accuracy that this measurement gave", step="measure")
def test_test_acc(work: GradedWork) -> None:
    answer, results = task5.test_acc(work), measurements(work)
    mistakes = [
        validation_for_test(list(results)),
        Mistake(
            "count-for-accuracy",
            [result.correct for result in results.values()],
            _("That is the number of right answers, not their share."),
        ),
    ]
    right = [result.accuracy for result in results.values()]
    expect(answer, right, _("Read `accuracy` from what `measure_test` returned."), mistakes)


@criterion(2, "The sentence states that accuracy and the size of the test set", step="report")
def test_sentence(work: GradedWork) -> None:
    text = work.written.get("report", "")
    if not text:
        message = _("The report sentence is missing. Write it in the Markdown cell kept for it.")
        raise Problem("no-answer", message)
    results, figures = measurements(work), figures_in(text)
    whole_numbers = {figure.value for figure in figures if not figure.percent_sign}
    stated = [result.accuracy for result in results.values()]
    # A wrong `test_acc` has cost its points; a sentence that repeats it loses no more.
    stated += [f.value / (100 if f.value > 1 else 1) for f in earlier_answer(task5.test_acc, work)]
    counted = any(result.correct in whole_numbers for result in results.values())
    if not counted and not any(figure.states(value) for figure in figures for value in stated):
        mistake = validation_for_test(list(results))
        advice = _("Copy it from `test_acc`, to the whole percent or finer.")
        if any(figure.states(value) for figure in figures for value in mistake.produces):
            cause = _("The sentence gives the validation accuracy, but not the test accuracy.")
            raise Problem(mistake.code, f"{cause} {advice}")
        cause = _("The sentence does not state the measured test accuracy.")
        raise Problem("sentence-without-accuracy", f"{cause} {advice}")
    if task5.first_look(work).result.n not in whole_numbers:
        message = _(
            "The sentence does not say how many examples the test set has, so a reader cannot "
            "judge the figure. Take the number from `result.n`."
        )
        raise Problem("sentence-without-size", message)


def measurements(work: GradedWork) -> dict[Settings, Measurement]:
    """The final run's measurement, or any made instead, which has cost its own points."""
    task5.first_look(work)
    results = {run: look.result for run, look in work.lab.looks.items()}
    final = earlier_answer(lambda work: work.run("final_run"), work)
    return {run: results[run] for run in final if run in results} or results


def validation_for_test(runs: list[Settings]) -> Mistake:
    accuracies = [epoch.val_acc for run in map(run_of, runs) for epoch in (run.best, run.last)]
    explanation = _("That is the validation accuracy, which the choice itself has flattered.")
    return Mistake("validation-for-test", accuracies, explanation)
