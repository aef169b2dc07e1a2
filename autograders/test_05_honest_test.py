"""Task 5: one honest measurement on the test set."""

import task5
from report_sentence import Sentence
from shared_checks import ranking_mistakes, require_no_other_look

from autograders.checks import (
    GradedWork,
    Mistake,
    Problem,
    Undecided,
    _,
    criterion,
    earlier_answer,
    expect,
    metrics,
    shown_beside,
)
from course_lib import Measurement, Settings
from course_lib.lab import Lab
from reference_solution.honest_test import final_runs
from reference_solution.ranking import run_of


@criterion(
    3,
    "`candidates` holds at least {{ FEWEST_CANDIDATES }} different runs, each with seed 0 and "
    "`patience=20`",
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
    if work.variables.get("metric") is not None:  # left out, it costs nothing: either will do
        task5.metric(work)
    winners = [run for metric in metrics(work) for run in final_runs(candidates, metric)]
    expect(answer, winners, advice, mistakes)


@criterion(2, "Every candidate is trained before the test set is measured", step="measure")
def test_trained_first(work: GradedWork) -> None:
    refer_if_measured_elsewhere(work)
    task5.trained_first(work)
    task5.no_candidate_added(work.at_the_end())


@criterion(4, "The test set is measured exactly once, on `final_run`", step="measure")
def test_measured_once(work: GradedWork) -> None:
    task5.measured_once(work)
    require_no_other_look(work)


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
    results = measurements(work)
    accuracies = [result.accuracy for result in results.values()]
    # A wrong `test_acc` has cost its points; a sentence that repeats it loses no more.
    for typed in earlier_answer(task5.test_acc, work):
        accuracies.append(typed.value / 100 if typed.value > 1 else typed.value)
    sentence = Sentence(text, list(results.values()), accuracies)
    if sentence.is_plainly_right():
        if "report" in work.found_elsewhere:
            raise Undecided(_("The sentence is not in its cell, so a TA reads it."))
        return
    if sentence.lacks_the_accuracy():
        mistake = validation_for_test(list(results))
        advice = _("Copy it from `test_acc`, rounded to the whole percent or finer.")
        if any(n.states(value) for n in sentence.numbers for value in mistake.produces):
            cause = _("The sentence gives the validation accuracy, but not the test accuracy.")
            raise Problem(mistake.code, f"{cause} {advice}")
        cause = _("The sentence does not state the measured test accuracy.")
        raise Problem("sentence-without-accuracy", f"{cause} {advice}")
    if sentence.lacks_the_size():
        message = _(
            "The sentence does not say how many examples the test set has, so a reader cannot "
            "judge the figure. Take the number from `result.n`."
        )
        raise Problem("sentence-without-size", message)
    raise Undecided(_("The grader cannot tell which figures are the test's, so a TA reads it."))


@shown_beside("report")
def their_measurements(work: GradedWork) -> dict[str, str]:
    results = [look.result for look in work.lab.looks.values()]
    return {
        "Test measurements": str(len(results)),
        "Test accuracy": ", ".join(f"{r.accuracy:.1%} of {r.n}" for r in results[:6]) or "none",
    }


@shown_beside("report")
def their_choice(work: GradedWork) -> dict[str, str]:
    chosen, count = task5.chosen_run(work).value, len(task5.candidates(work).value)
    return {
        "Chosen": f"{chosen}, of {count} candidates, by {' or '.join(metrics(work))}",
        "Its validation accuracy": f"{run_of(chosen).best.val_acc:.1%}",
    }


def refer_if_measured_elsewhere(work: GradedWork) -> None:
    """Some measure once, type the figure in, and take the call out so as not to measure twice."""
    if work.lab.looks:
        return
    for run in earlier_answer(task5.chosen_run, work):
        accuracy = Lab().measure_test(run_of(run)).accuracy
        for typed in earlier_answer(lambda work: work.figure("test_acc"), work):
            if typed.states(accuracy):
                work.refer("It never measures the test set, yet `test_acc` is the true figure.")


def measurements(work: GradedWork) -> dict[Settings, Measurement]:
    """The final run's measurement, or any made instead, which has cost its own points."""
    task5.first_look(work)
    results = {run: look.result for run, look in work.lab.looks.items()}
    final = earlier_answer(task5.chosen_run, work)
    return {run: results[run] for run in final if run in results} or results


def validation_for_test(runs: list[Settings]) -> Mistake:
    accuracies = [epoch.val_acc for run in map(run_of, runs) for epoch in (run.best, run.last)]
    explanation = _("That is the validation accuracy, which the choice itself may flatter.")
    return Mistake("validation-for-test", accuracies, explanation)
