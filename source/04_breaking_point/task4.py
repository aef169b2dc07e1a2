"""04_breaking_point: its values, its steps, and the form and evidence that each answer needs.

Students get this file, so it holds no right answer.
"""

import math
from dataclasses import dataclass

from course_lib.forms import Step
from course_lib.forms.answers import Answer, Problem, resolve
from course_lib.forms.work import Work, covers
from course_lib.language import _
from course_lib.settings import Settings, stopped

BASELINE = stopped()


@dataclass(frozen=True)
class Technique:
    name: str
    step: float | None = None  # the widest gap between the two answers; None is a factor of 2
    strongest: float = math.inf

    def settings(self, value: float) -> Settings:
        return stopped(aug=self.name == "rotation", **{self.name: value})

    def strength(self, value: float) -> float:
        return -value if self.name == "patience" else value

    def close(self, one: float, other: float) -> bool:
        low, high = sorted((one, other))
        return high <= (2 * low if self.step is None else low + self.step) * (1 + 1e-5)

    def stronger(self, values: list[float], than: float) -> list[float]:
        return [value for value in values if self.strength(value) > self.strength(than)]


TECHNIQUES = {
    "lam": Technique("lam"),
    "p_drop": Technique("p_drop", step=0.1),
    "eps": Technique("eps", step=0.1, strongest=1),
    "rotation": Technique("rotation", strongest=180),  # half a turn each way is every angle
    "patience": Technique("patience", step=1, strongest=0),
}


def technique(work: Work) -> Technique:
    return TECHNIQUES[work.word("technique", list(TECHNIQUES)).value]


def tried(work: Work) -> list[float]:
    """The values trained with everything else as in the baseline, weakest first."""
    chosen = technique(work)
    values = {
        value
        for run in work.lab.runs.values()
        if (value := getattr(run.settings, chosen.name)) is not None
        and chosen.strength(value) <= chosen.strength(chosen.strongest)
        and covers(run, chosen.settings(value))
    }
    return sorted(values, key=chosen.strength)


def sweep(work: Work) -> None:
    chosen = technique(work)
    if chosen.name == "rotation" and work.lab.runs and not any(s.aug for s in work.lab.runs):
        message = _("No run has `aug=True`, and without it `rotation` does nothing. Add it.")
        raise Problem("rotation-without-aug", message)
    work.require(BASELINE)
    if all(chosen.settings(value) == BASELINE for value in tried(work)):
        for answer in (last_safe, breaking_value):  # whose runs a longer run may stand in for
            answer(work)


def last_safe(work: Work) -> Answer[float]:
    return _value(work, "last_safe")


def breaking_value(work: Work) -> Answer[float]:
    return _value(work, "breaking_value")


def neighbours(work: Work) -> None:
    chosen, safe, breaking = technique(work), last_safe(work), breaking_value(work)
    pair = f"{safe.quote}, {breaking.quote}"
    if chosen.strength(safe.value) >= chosen.strength(breaking.value):
        message = _(
            "{pair}: the breaking value must be the stronger of the two. "
            "For `patience` that is the smaller one; for the others, the larger.",
            pair=pair,
        )
        raise Problem("values-in-wrong-order", message)
    for between in chosen.stronger(tried(work), than=safe.value):
        if chosen.strength(between) < chosen.strength(breaking.value):
            message = _(
                "{pair}: these are not neighbours, since you also tried {between:g}. "
                "Sort the values tried and take two that stand side by side.",
                pair=pair,
                between=between,
            )
            raise Problem("not-neighbours", message)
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


def _value(work: Work, name: str) -> Answer[float]:
    chosen, answer = technique(work), work.figure(name)
    meant = resolve(answer, tried(work), or_percent=chosen.name in ("p_drop", "eps"))
    value = answer.value.value if meant is None else meant
    try:
        settings = chosen.settings(value)
    except ValueError as error:
        raise Problem("impossible-setting", f"{answer.quote}: {error}", about=name) from None
    work.require(settings)
    return Answer(value, answer.quote)


STEPS = {
    "sweep": Step(["technique"], rules=[sweep]),
    "edge": Step(["last_safe", "breaking_value"], rules=[neighbours, tried_beyond]),
}
