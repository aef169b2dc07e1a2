"""05_honest_test: its values, its steps, and the form and evidence that each answer needs.

Students get this file, so it holds no right answer.
"""

from dataclasses import replace

from course_lib import Measurement
from course_lib.forms import Step, WholeNotebook, a_record
from course_lib.forms.answers import Answer, Problem
from course_lib.forms.typed_numbers import TypedNumber
from course_lib.forms.work import MissingRuns, Work
from course_lib.lab import Look
from course_lib.language import _
from course_lib.settings import PATIENCE, Settings

FEWEST_CANDIDATES = 3


def candidates(work: Work) -> Answer[list[Settings]]:
    """As listed or, if that list is no use, every run so far that could be one."""
    try:
        answer = work.runs("candidates")
    except Problem:
        runs = [run.settings for run in work.runs_so_far]
        eligible = [run for run in runs if run.seed == 0 and run.patience == PATIENCE]
        if not eligible:
            raise
        work.forgive("`candidates`", eligible)
        return Answer(eligible, "`candidates`")
    work.require(*answer.value)
    return answer


def enough_candidates(work: Work) -> None:
    runs = candidates(work).value
    # A larger `epochs` that early stopping never reaches changes nothing.
    made = [work.lab.runs[run] for run in runs if run in work.lab.runs]
    different = {replace(run.settings, epochs=run.last.epoch) for run in made}
    if len(different) < FEWEST_CANDIDATES:
        message = _(
            "`candidates` holds {n} different run(s). Train at least {fewest} that differ.",
            n=len(different),
            fewest=FEWEST_CANDIDATES,
        )
        raise Problem("too-few-candidates", message)
    for run in runs:
        if run.seed != 0:
            message = _(
                "The candidate `{run}` has another seed. Use seed 0: a lucky seed is not a "
                "better configuration.",
                run=run,
            )
            raise Problem("wrong-seed", message)
        if run.patience != PATIENCE:
            message = _("The candidate `{run}` needs `patience=20`, like the others.", run=run)
            raise Problem("candidate-without-early-stopping", message)


def chosen_run(work: Work) -> Answer[Settings]:
    """`final_run` or, if that is a name or a position, the one run that was measured."""
    try:
        return work.run("final_run")
    except Problem:
        if len(work.lab.looks) != 1:
            raise
    [measured] = work.lab.looks
    work.forgive("`final_run`", measured)
    return Answer(measured, f"`final_run = {measured}`")


def metric(work: Work) -> Answer[str]:
    return work.metric()


def final_run(work: Work) -> Answer[Settings]:
    answer = chosen_run(work)
    if answer.value not in candidates(work).value:
        message = _("{answer} is not in `candidates`. Choose among them.", answer=answer.quote)
        raise Problem("final-run-not-a-candidate", message)
    return answer


def first_look(work: Work) -> Look:
    if not work.lab.looks:
        message = _("The test set was never measured. Call `measure_test(final_run)` once.")
        kind = Problem if work.variables.get("test_acc") is None else MissingRuns
        raise kind("test-never-measured", message, about="the test set")
    return next(iter(work.lab.looks.values()))


def trained_first(work: Work) -> None:
    _require_in_time(work, candidates(work).value)


def no_candidate_added(work: Work) -> None:
    """At the end of the notebook, where the name may also have been used for something else."""
    try:
        runs, runs_before = work.runs("candidates").value, first_look(work).runs_before
    except Problem:
        return
    if len(set(runs) & set(list(work.lab.runs)[:runs_before])) > 1:
        _require_in_time(work, [run for run in runs if run.seed == 0])


def _require_in_time(work: Work, runs: list[Settings]) -> None:
    in_time = list(work.lab.runs)[: first_look(work).runs_before]
    for run in runs:
        if run not in in_time:
            message = _(
                "The candidate `{run}` was trained after the test set had been measured. "
                "Train them all first, then restart the kernel and run the notebook from the top.",
                run=run,
            )
            raise Problem("trained-after-test", message)


def measured_once(work: Work) -> None:
    one_look(work)
    [measured], final = work.lab.looks, chosen_run(work)
    if measured != final.value:
        message = _(
            "The test set was measured on `{run}`, but {answer}. Put `final_run` in that call, "
            "restart the kernel and run from the top, and say in your sentence that you looked "
            "twice.",
            run=measured,
            answer=final.quote,
        )
        raise Problem("measured-another-run", message)


def one_look(work: Work) -> None:
    first_look(work)
    if len(work.lab.looks) > 1:
        message = _(
            "The test set was measured on {n} different runs, so it may have guided the choice. "
            "Keep only `measure_test(final_run)`, restart the kernel and run from the top, "
            "and say in your sentence that you looked more than once.",
            n=len(work.lab.looks),
        )
        raise Problem("test-measured-repeatedly", message)


def test_acc(work: Work) -> Answer[TypedNumber]:
    answer = work.figure("test_acc", part="accuracy")
    first_look(work)
    return answer


STEPS = {
    "candidates": Step(["candidates"], rules=[enough_candidates]),
    "choose": Step(["metric", "final_run"], rules=[metric, final_run]),
    "measure": Step(
        ["test_acc"],
        rules=[trained_first, measured_once, test_acc],
        given_cells_need=[a_record("result", Measurement, "measure_test")],
    ),
}
NOTEBOOK = WholeNotebook(STEPS, rules=[one_look, no_candidate_added])
