"""Reading each kind of answer from a notebook's variables."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from ..language import _
from ..settings import Settings
from .plain import MOST_ITEMS, Function, Other, TooLarge, plain, shown
from .typed_numbers import NUMBER, TypedNumber

Value = TypeVar("Value")

YES_OR_NO = dict.fromkeys(("true", "yes", "sim", "verdadeiro"), True) | dict.fromkeys(
    ("false", "no", "não", "nao", "falso"), False
)


class Problem(Exception):
    """A broken rule. `code` names the kind of mistake; the message is for the student.

    `about` names the answer or run at fault, where other rules may stumble on the same one.
    """

    def __init__(self, code: str, message: str, about: str = "") -> None:
        super().__init__(message)
        self.code, self.about = code, about


@dataclass(frozen=True)
class Answer(Generic[Value]):
    value: Value
    quote: str  # the answer as the student left it, for messages


@dataclass
class Answers:
    variables: Mapping[str, Any]
    most_items: int = field(default=MOST_ITEMS, kw_only=True)
    remarks: list[str] = field(default_factory=list, kw_only=True)  # on slips that cost nothing

    def forgive(self, quote: str, meant: object) -> None:
        self.remarks.append(_("{answer} was read as `{meant}`.", answer=quote, meant=shown(meant)))

    def raw(self, name: str) -> Answer[Any]:
        value = plain(self.variables.get(name), self.most_items)
        if value is None or value == Other("..."):
            message = _(
                "`{name}` is undefined or None. Set it, and run its cell without errors.", name=name
            )
            raise Problem("no-answer", message, about=name)
        if value == TooLarge():
            message = _(
                "`{name}` is past the limit of {n} items or characters. Keep only the answer.",
                name=name,
                n=self.most_items,
            )
            raise Problem("answer-too-large", message, about=name)
        return Answer(value, f"`{name} = {shown(value)}`")

    def single(self, name: str) -> Answer[Any]:
        """One value, even if it came wrapped in a list or array of one."""
        answer = self.raw(name)
        match answer.value:
            case [only]:
                return Answer(only, answer.quote)
            case tuple((int(whole), int(part))) if part >= 0:
                self.remarks.append(f"{answer.quote}: {decimal_comma_advice()}")
                return Answer(f"{whole}.{part}", answer.quote)
        return answer

    def figure(self, name: str, part: str = "") -> Answer[TypedNumber]:
        """One number. If the answer is a whole record or run, `part` is the field that is meant."""
        answer = self.single(name)
        if (meant := _parts_of(answer.value).get(part)) is not None:
            self.forgive(answer.quote, meant)
            answer = Answer(meant, answer.quote)
        if (figure := _as_figure(answer.value)) is None:
            raise _wrong_kind(answer, _("one number"))
        return Answer(figure, answer.quote)

    def figures(self, name: str) -> Answer[list[TypedNumber]]:
        answer = self.raw(name)
        items = _flattened(answer.value)
        if len(items) >= 4 and set(items[::2]) == {0} and all(type(item) is int for item in items):
            raise Problem("decimal-comma", f"{answer.quote}: {decimal_comma_advice()}", about=name)
        figures = [_as_figure(item) for item in items]
        if not isinstance(answer.value, list | tuple) or None in figures:
            raise _wrong_kind(answer, _("a list of numbers"))
        return Answer([figure for figure in figures if figure], answer.quote)

    def whole_number(self, name: str, part: str = "") -> Answer[int]:
        answer = self.figure(name, part)
        if answer.value.value % 1:
            raise _wrong_kind(answer, _("a whole number"))
        return Answer(int(answer.value.value), answer.quote)

    def yes_or_no(self, name: str) -> Answer[bool]:
        answer = self.single(name)
        if (value := as_yes_or_no(answer.value)) is None:
            raise _wrong_kind(answer, _("True or False"))
        return Answer(value, answer.quote)

    def word(
        self, name: str, options: Sequence[str], other_names: Mapping[str, str] | None = None
    ) -> Answer[str]:
        """`other_names` has, for an option, a pattern of other things that people call it."""
        answer = self.single(name)
        typed = simplified(answer.value) if isinstance(answer.value, str) else ""
        for option in options:
            if typed == simplified(option):
                return Answer(option, answer.quote)
        for option, pattern in (other_names or {}).items():
            if re.fullmatch(pattern, typed):
                self.forgive(answer.quote, option)
                return Answer(option, answer.quote)
        raise _not_an_option(answer, options)

    def one_of(
        self, name: str, options: Sequence[float], or_percent: bool = False, part: str = ""
    ) -> Answer[float]:
        answer = self.figure(name, part)
        meant = resolve(answer, options, or_percent)
        if meant is not None:
            return Answer(meant, answer.quote)
        if answer.value.value in range(len(options)):
            message = _(
                "{answer} looks like a position in a list, which is what argmin and argmax give. "
                "Answer with the value at that position.",
                answer=answer.quote,
            )
            raise Problem("position-for-value", message, about=answer.quote)
        raise _not_an_option(answer, options)

    def run(self, name: str) -> Answer[Settings]:
        answer = self.single(name)
        if not isinstance(answer.value, Settings):
            raise _wrong_kind(answer, _("a whole run, as `train` returns it"), is_field=False)
        return answer

    def function(self, name: str) -> Answer[Function]:
        is_large = plain(self.variables.get(name), self.most_items) == TooLarge()
        answer: Answer[Any] = (
            Answer(None, f"`{name}`") if is_large else self.raw(name)
        )  # size is not its fault
        if not isinstance(answer.value, Function):
            raise _wrong_kind(answer, _("a function"), is_field=False)
        return answer

    def runs(self, name: str) -> Answer[list[Settings]]:
        answer = self.raw(name)
        items = answer.value if isinstance(answer.value, list | tuple) else [None]
        runs = []
        for item in items:  # a run may come paired with a name or a score
            inside = [leaf for leaf in _flattened(item) if isinstance(leaf, Settings)]
            if not inside:
                raise _wrong_kind(answer, _("a list of runs, as `train` returns them"))
            runs += inside
        return Answer(list(dict.fromkeys(runs)), answer.quote)


def as_yes_or_no(value: Any) -> bool | None:
    if isinstance(value, list | tuple) and len(value) == 1:
        value = value[0]
    if isinstance(value, str):
        return YES_OR_NO.get(value.strip().lower())
    return bool(value) if value in (True, False) else None


def decimal_comma_advice() -> str:
    return _("Python reads a decimal comma as a separator. Write 0.25, not 0,25.")


def resolve(
    answer: Answer[TypedNumber], options: Sequence[float], or_percent: bool
) -> float | None:
    """The option that a possibly rounded figure stands for, if any."""
    fitting = answer.value.among(options, or_percent=or_percent)
    if len(fitting) > 1:
        message = _(
            "{answer} could be a rounding of any of {options}. Give more digits.",
            answer=answer.quote,
            options=shown(fitting),
        )
        raise Problem("too-few-digits", message, about=answer.quote)
    return fitting[0] if fitting else None


def _parts_of(value: Any) -> dict[str, Any]:
    if isinstance(value, Settings):
        return vars(value)
    return dict(value.fields) if isinstance(value, Other) else {}


def simplified(text: str) -> str:
    """For comparing words: no accents, case, spaces or punctuation."""
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if c.isalnum())


def _as_figure(value: Any) -> TypedNumber | None:
    if isinstance(value, str) and (found := NUMBER.fullmatch(value.strip())):
        return TypedNumber.written(found) if len(value) < 40 else None
    return TypedNumber.of(value) if type(value) in (int, float) and math.isfinite(value) else None


def _flattened(value: Any) -> list[Any]:
    nested = isinstance(value, list | tuple)
    return [leaf for item in value for leaf in _flattened(item)] if nested else [value]


def _wrong_kind(answer: Answer[Any], kind: str, is_field: bool = True) -> Problem:
    message = _("{answer} should be {kind}.", answer=answer.quote, kind=kind)
    example = {"Epoch": "run.last.epoch, run.last.val_acc", "Measurement": "result.accuracy"}
    if is_field and isinstance(answer.value, Other) and answer.value.kind in example:
        advice = _("Pick one field of the record, as in `{code}`.", code=example[answer.value.kind])
        return Problem("record-for-field", f"{message} {advice}", about=answer.quote)
    return Problem("wrong-type", message, about=answer.quote)


def _not_an_option(answer: Answer[Any], options: Sequence[Any]) -> Problem:
    listed = ", ".join(f"`{shown(option)}`" for option in options)
    message = _("{answer} should be one of {options}.", answer=answer.quote, options=listed)
    return Problem("not-an-option", message, about=answer.quote)
