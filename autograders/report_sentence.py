"""What a report's sentence says about a test measurement, as far as that is beyond doubt."""

import re
from dataclasses import dataclass

from autograders.checks import clauses, figures_in
from course_lib import Measurement
from course_lib.forms.typed_numbers import TypedNumber

INTERVAL = r"\b(c\.?i|i\.?c|interval\w*|confi\w+|wilson)\b"
CONFIDENCE_LEVEL = re.compile(rf"95 *%(?= *(de )?{INTERVAL})|{INTERVAL}( +[a-zç]+){{0,3}} +95 *%")
SETTING = re.compile(
    r"(\b(lam|drop|dropout|p|eps|rotation|patience|epochs)|λ|ε) *= *[\d.,]+"
    r"|\b\d+ +(epochs|[ée]pocas|steps|passos|iterations|iterações)\b"
)
OTHER_SET = re.compile(r"\b(val\b|valid|trein|train)")
OTHER_SIZE_FOR_THE_TEST = re.compile(r"\b[34]00( +(?!val|tr)\w+){0,2} +test")
# In a formula, `~~` is a space and strikes nothing out.
BEYOND_US = re.compile(r"ninety|eighty|noventa|oitenta|hundred|!\[|<img|\$[^$]*~~", re.IGNORECASE)
LOWEST_ACCURACY = 0.35  # a smaller figure is a setting, an error rate or a margin


@dataclass
class Sentence:
    text: str
    results: list[Measurement]
    accuracies: list[float]  # any of which it may state

    @property
    def numbers(self) -> list[TypedNumber]:
        return [number for clause in clauses(self.text) for number in _numbers_in(clause)]

    def is_plainly_right(self) -> bool:
        """It gives the accuracy and the size, and no figure that could be meant in their place."""
        claims, follows_another_set = [], False
        for clause in filter(str.strip, clauses(self.text)):
            numbers, names_another_set = _numbers_in(clause), bool(OTHER_SET.search(clause))
            # As in "on validation (400 images)".
            gives_its_size = follows_another_set and "test" not in clause
            if (names_another_set or gives_its_size) and not OTHER_SIZE_FOR_THE_TEST.search(clause):
                numbers = [number for number in numbers if number.value not in (300, 400)]
            follows_another_set = names_another_set and "test" not in clause
            if not follows_another_set:
                claims += numbers
        return (
            any(map(self._is_the_accuracy, claims))
            and any(map(self._is_the_size, claims))
            and all(map(self._is_accounted_for, claims))
        )

    def lacks_the_accuracy(self) -> bool:
        errors = [1 - result.accuracy for result in self.results]
        errors_counted = [result.n - result.correct for result in self.results]
        for number in self.numbers:
            if self._is_the_accuracy(number) or number.value in errors_counted:
                return False
            if any(number.states(error) for error in errors):
                return False
        return not BEYOND_US.search(self.text)

    def lacks_the_size(self) -> bool:
        return not any(map(self._is_the_size, self.numbers)) and not BEYOND_US.search(self.text)

    def _is_the_accuracy(self, number: TypedNumber) -> bool:
        is_count = not number.percent_sign and number.value in [r.correct for r in self.results]
        return is_count or any(number.states(accuracy) for accuracy in self.accuracies)

    def _is_the_size(self, number: TypedNumber) -> bool:
        return not number.percent_sign and number.value == self.results[0].n

    def _is_accounted_for(self, number: TypedNumber) -> bool:
        if self._is_the_accuracy(number) or self._is_the_size(number):
            return True
        bounds = [bound for result in self.results for bound in result.interval]
        if re.search(INTERVAL, self.text.lower()) and any(map(number.states, bounds)):
            return True
        is_percentage = number.percent_sign or number.value >= 1
        return (number.value / 100 if is_percentage else number.value) < LOWEST_ACCURACY


def _numbers_in(clause: str) -> list[TypedNumber]:
    return figures_in(SETTING.sub("", CONFIDENCE_LEVEL.sub("", clause)))
