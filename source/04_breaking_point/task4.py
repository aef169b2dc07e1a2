"""04_breaking_point: its values, its steps, and the form and evidence that each answer needs.

Students get this file, so it holds no right answer.
"""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from course_lib import Run
from course_lib.forms import Step, WholeNotebook, a_record, runs_by, sealed
from course_lib.forms.answers import Answer, Problem, resolve
from course_lib.forms.work import MissingRuns, Work, covers
from course_lib.language import _
from course_lib.settings import Settings, stopped

WIDEST_FACTOR = 2  # between the two answers
WIDEST_STEP = 0.1  # instead, for `p_drop` and `eps`
BASELINE = stopped()


@dataclass(frozen=True)
class Technique:
    name: str
    step: float | None = None  # the widest gap between the two answers; None goes by factor
    strongest: float = math.inf

    def settings(self, value: float) -> Settings:
        return _settings(self.name, value)

    def strength(self, value: float) -> float:
        return -value if self.name == "patience" else value

    def close(self, one: float, other: float) -> bool:
        low, high = sorted((one, other))
        return high <= (WIDEST_FACTOR * low if self.step is None else low + self.step) * (1 + 1e-5)

    def stronger(self, values: list[float], than: float) -> list[float]:
        return [value for value in values if self.strength(value) > self.strength(than)]


@cache  # the rules ask for the same few many times over
def _settings(name: str, value: float) -> Settings:
    return stopped(aug=name == "rotation", **{name: value})


TECHNIQUES = {
    "lam": Technique("lam"),
    "p_drop": Technique("p_drop", step=WIDEST_STEP),
    "eps": Technique("eps", step=WIDEST_STEP, strongest=1),
    "rotation": Technique("rotation", strongest=180),  # half a turn each way is every angle
    "patience": Technique("patience", step=1, strongest=0),
}
OTHER_NAMES = {
    "lam": "lambda|λ|.*l2.*|weightdecay|ridge",
    "p_drop": "p|drop|.*dropout.*",
    "eps": "epsilon|ε|.*smooth.*|suaviza.*",
    "rotation": "aug|.*(augment|aumento|rota).*",
    "patience": "paciencia|.*(earlystop|parada).*",
}


def technique(work: Work) -> Technique:
    """The one that is named or, if that is no use, the only one that the runs sweep."""
    try:
        named = TECHNIQUES[work.word("technique", list(TECHNIQUES), OTHER_NAMES).value]
    except Problem:
        if swept := _only_one_swept(work):
            return swept
        raise
    return named if _is_swept(work, named) else _only_one_swept(work) or named


def tried(work: Work) -> list[float]:
    """The values trained so far with everything else as in the baseline, weakest first."""
    return _values_of(work, technique(work))


def some_values(work: Work) -> None:
    chosen = technique(work)
    if _is_swept(work, chosen):
        return
    if not work.lab.runs:
        work.require(BASELINE)
    if chosen.name == "rotation" and not any(run.aug for run in work.lab.runs):
        message = _("No run has `aug=True`, and without it `rotation` does nothing. Add it.")
        raise Problem("rotation-without-aug", message, about="the sweep")
    for run in work.lab.runs:  # one that sets the technique, but something else too
        if (value := getattr(run, chosen.name)) not in (getattr(BASELINE, chosen.name), None):
            work.require(chosen.settings(value))
    message = _("No value of `{name}` has been trained, apart from the baseline.", name=chosen.name)
    raise MissingRuns("nothing-swept", message, about="the sweep")


def sweep(work: Work) -> None:
    some_values(work)
    work.require(BASELINE)
    chosen = technique(work)
    swept = [settings for settings in map(chosen.settings, tried(work)) if settings != BASELINE]
    if not any(settings in work.lab.runs for settings in swept):  # and not just one stray run
        work.require_early_stopping(*swept)


def last_safe(work: Work) -> Answer[float]:
    return _in_order(work, "last_safe")


def breaking_value(work: Work) -> Answer[float]:
    return _in_order(work, "breaking_value")


def between(work: Work) -> list[float]:
    """The values tried between the two answers, weakest first."""
    chosen, safe, breaking = technique(work), last_safe(work), breaking_value(work)
    stronger = chosen.stronger(tried(work), than=safe.value)
    return [value for value in stronger if chosen.strength(value) < chosen.strength(breaking.value)]


def side_by_side(work: Work) -> None:
    for value in between(work):
        message = _(
            "{pair}: these are not neighbours, since you also tried {between:g}. "
            "Sort the values tried and take two that stand side by side.",
            pair=f"{last_safe(work).quote}, {breaking_value(work).quote}",
            between=value,
        )
        raise Problem("not-neighbours", message)


def neighbours(work: Work) -> None:
    chosen = technique(work)
    safe, breaking = _value(work, "last_safe"), _value(work, "breaking_value")
    pair = f"{safe.quote}, {breaking.quote}"
    if chosen.strength(safe.value) >= chosen.strength(breaking.value):
        message = _(
            "{pair}: the breaking value must be the stronger of the two. "
            "For `patience` that is the smaller one; for the others, the larger.",
            pair=pair,
        )
        raise Problem("values-in-wrong-order", message)
    if not chosen.close(safe.value, breaking.value):
        message = _("{pair}: these are too far apart. Try values between them.", pair=pair)
        raise Problem("gap-too-wide", message)


def tried_beyond(work: Work) -> None:
    chosen, breaking = technique(work), breaking_value(work)
    if breaking.value != chosen.strongest and not chosen.stronger(tried(work), breaking.value):
        message = _(
            "{answer} is the strongest value you tried, so nothing shows that the fall lasts. "
            "Try at least one stronger value.",
            answer=breaking.quote,
        )
        raise Problem("nothing-tried-beyond", message)


def _values_of(work: Work, chosen: Technique) -> list[float]:
    values = set()
    for run in work.runs_so_far:
        value = getattr(run.settings, chosen.name)
        if value is None or chosen.strength(value) > chosen.strength(chosen.strongest):
            continue
        if covers(run, chosen.settings(value)):
            values.add(value)
    return sorted(values, key=chosen.strength)


def _only_one_swept(work: Work) -> Technique | None:
    swept = [each for each in TECHNIQUES.values() if _is_swept(work, each)]
    if len(swept) != 1:
        return None
    work.forgive("`technique`", swept[0].name)
    return swept[0]


def _is_swept(work: Work, chosen: Technique) -> bool:
    return any(chosen.settings(value) != BASELINE for value in _values_of(work, chosen))


def _in_order(work: Work, name: str) -> Answer[float]:
    """Two answers that are swapped cost their order, under `neighbours`, and nothing else."""
    answer = _value(work, name)
    with suppress(Problem):
        safe, breaking = _value(work, "last_safe"), _value(work, "breaking_value")
        if technique(work).stronger([safe.value], than=breaking.value):
            return breaking if name == "last_safe" else safe
    return answer


def _value(work: Work, name: str) -> Answer[float]:
    chosen = technique(work)
    answer = work.figure(name, part=chosen.name)
    some_values(work)
    meant = resolve(answer, tried(work), or_percent=chosen.name in ("p_drop", "eps"))
    value = answer.value.value if meant is None else meant
    try:
        settings = chosen.settings(value)
    except ValueError as error:
        raise Problem("impossible-setting", f"{answer.quote}: {error}", about=name) from None
    work.require(settings)
    if chosen.name == "patience" and value not in tried(work):  # a longer run is another value
        message = _("{answer} is not among the values that you tried.", answer=answer.quote)
        raise MissingRuns("missing-run", message, about=str(settings))
    return Answer(value, answer.quote)


STEPS = {
    "sweep": Step(
        ["technique"],
        rules=[sweep],
        given_cells_need=[runs_by("runs"), a_record("baseline", Run, "train")],
    ),
    "edge": Step(["last_safe", "breaking_value"], rules=[side_by_side, neighbours, tried_beyond]),
}
NOTEBOOK = WholeNotebook(STEPS, rules=[sealed])
