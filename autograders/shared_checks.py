"""Rules and known mistakes that several tasks have in common."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from autograders.checks import GradedWork, Mistake, _, figures_in, metrics
from course_lib import Settings
from course_lib.forms import sealed
from course_lib.forms.answers import Answer, Problem
from course_lib.forms.typed_numbers import TypedNumber
from course_lib.forms.work import METRICS
from reference_solution.ranking import losers, winners

LOADS_THE_DIGITS = re.compile(
    r"^[^#\n]*\b(load_digits(?=\s*\()|import\s+load_digits\s+as|digits\.csv|optdigits"
    r"|_set_test_aside|_open_test_set)",
    re.MULTILINE,
)
ROUNDS = re.compile(r"^(?! *print\().*(round|ceil|quantize|format|\bint\(|\.\d[fg%])", re.M)
# What `measure_test` shows, in English and in Portuguese.
MEASUREMENT = re.compile(
    r"^.*(?:Test accuracy|Acurácia de teste) \S+ \((\d+) (?:of|de) 500\);.*", re.M
)
# Its warning, and the self-check's.
FURTHER_LOOK = re.compile(
    r"^.*(?:(?:test measurement number|medida de teste número) \d"
    r"|✗.*(?:test set was measured on|teste foi medido em"
    r"|test set stays sealed|o teste fica lacrado)).*",
    re.M,
)


def require_no_other_look(work: GradedWork) -> None:
    """Any look at the test set that the grader's own logbook does not hold."""
    if work.took_test_images:
        message = _(
            "The notebook takes the test images out of the library, which is a look at the test "
            "set. Remove that, and decide on validation figures."
        )
        raise Problem("test-set-opened", message)
    if found := LOADS_THE_DIGITS.search(work.code):  # they are public, so this is only a lead
        work.refer(f"It loads the digits itself (`{found[1]}`), so it may have seen the test set.")
    logged = {look.result.correct for look in work.lab.looks.values()}
    others = [
        each for each in MEASUREMENT.finditer(work.saved_output) if int(each[1]) not in logged
    ]
    found = FURTHER_LOOK.search(work.saved_output) or next(iter(others), None)
    if found:
        work.refer(f"Its saved output shows a further look at the test set: `{found[0][:200]}`")


def sealed_with_real_work(work: GradedWork, real_work: Iterable[Settings]) -> None:
    sealed(work)
    require_no_other_look(work)
    # With another seed it is real work too, and has cost the other points.
    seeds = sorted({0, *(run.seed for run in work.lab.runs)})
    try:
        work.require_any(replace(each, seed=seed) for each in real_work for seed in seeds)
    except Problem as problem:
        # No answer rests on these runs, so their absence is nothing for a TA to review.
        raise Problem(problem.code, str(problem), problem.about) from None


def is_as_computed(work: GradedWork, number: TypedNumber) -> bool:
    """Whether the code neither has it typed in nor rounds anything, so that it is exact."""
    is_typed = any(typed.states(number.value) for typed in figures_in(work.code))
    return not is_typed and not ROUNDS.search(work.code)


def ranking_mistakes(
    work: GradedWork, runs: Mapping[Any, Settings], at: str = "best"
) -> Iterator[Mistake]:
    """The winners that come of ranking `runs` in a wrong way, likeliest first."""
    metric = metrics(work)[0]
    [other] = set(METRICS) - {metric}
    yield Mistake(
        "worst-for-best",
        losers(runs, metric, at),
        _("That run is the worst: a loss is better when lower, an accuracy when higher."),
    )
    yield Mistake(
        "other-metric",
        winners(runs, other, at),
        _("That run wins on `{other}`, but you chose `{metric}`.", other=other, metric=metric),
    )
    if at == "best":
        explanation = _("That run wins at `run.last`; early stopping is judged at `run.best`.")
        yield Mistake("last-epoch-for-best", winners(runs, metric, "last"), explanation)
        endless = {key: replace(settings, patience=None) for key, settings in runs.items()}
        if all(map(work.made, endless.values())):
            yield Mistake(
                "no-early-stopping",
                winners(endless, metric, "last") + winners(endless, metric),
                _("That run wins without early stopping; this step asks for `patience=20`."),
            )
    else:
        explanation = _("That run wins at `run.best`, which is early stopping in hindsight.")
        yield Mistake("best-epoch-for-last", winners(runs, metric), explanation)
    yield Mistake(
        "chose-on-training-set",
        winners(runs, "train_loss", at) + winners(runs, "train_acc", at),
        _("That run fits the training set best, which rewards memorizing wrong labels."),
    )


def whether_they_differ(
    first: tuple[list[float], list[float]], second: tuple[list[float], list[float]]
) -> set[bool]:
    """The acceptable answers, given (the student's own choice, the right choices) for each.

    A right choice binds the student. After a wrong one, following it is as good as the truth.
    """
    sides = [own if own and own[0] in right else own + right for own, right in (first, second)]
    return {a != b for a in sides[0] for b in sides[1]}


def comparison_mistake(answer: Answer[bool], first: str, second: str) -> Mistake:
    explanation = _("That contradicts `{first}` and `{second}`.", first=first, second=second)
    return Mistake("contradicts-own-answers", [answer.value], explanation)
