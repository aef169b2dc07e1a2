"""Comparing an answer with the right ones, and with what known mistakes produce."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from course_lib.forms.answers import Answer, Problem
from course_lib.forms.typed_numbers import TypedNumber
from course_lib.forms.work import METRICS, Work
from course_lib.language import _

Value = TypeVar("Value")


@dataclass(frozen=True)
class Mistake:
    code: str  # how the class report counts it
    produces: Collection[Any]
    explanation: str  # for the student; it must not give the right answer away


def expect(
    answer: Answer[Any],
    right: Iterable[Any],
    advice: str,
    mistakes: Iterable[Mistake] = (),
    or_percent: bool = True,
) -> None:
    """Pass if `answer` is one of `right`. Otherwise explain the first mistakes that fit it."""

    def among(values: Iterable[Any]) -> bool:
        if isinstance(answer.value, TypedNumber):
            return any(answer.value.states(value, or_percent=or_percent) for value in values)
        return answer.value in values

    right = list(right)
    if among(right):
        return
    received = _("Received {answer}.", answer=answer.quote)
    is_rough = isinstance(answer.value, TypedNumber) and any(map(answer.value.is_rough_for, right))
    more_digits = _("Give two significant digits or more.")
    if fitting := [mistake for mistake in mistakes if among(mistake.produces)]:
        # With few values to choose from, two mistakes can give the same one.
        causes = f" {_('There is another possible cause.')} ".join(
            mistake.explanation for mistake in fitting[:2]
        )
        message = f"{received} {causes} {advice}"
        if is_rough:  # there is no telling which it is
            raise Problem(f"{fitting[0].code}-or-too-rough", f"{message} {more_digits}")
        raise Problem(fitting[0].code, message)
    if is_rough:
        raise Problem("too-rough", f"{received} {more_digits}")
    raise Problem("wrong-value", f"{received} {_('Your runs do not bear this out.')} {advice}")


def earlier_answer(read: Callable[[Work], Answer[Value]], work: Work) -> list[Value]:
    """The student's answer to an earlier step, if readable, so that later steps can follow it."""
    try:
        return [read(work).value]
    except Problem:
        return []


def metrics(work: Work) -> list[str]:
    """The chosen metric. Without one, which has cost its own points, either will do."""
    return earlier_answer(Work.metric, work) or list(METRICS)
