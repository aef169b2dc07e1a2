"""A criterion is a pytest test with points and a title."""

from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any, TypeVar

Test = TypeVar("Test", bound=Callable[..., Any])


@dataclass(frozen=True)
class Criterion:
    name: str  # the test's name, and the criterion's id in the gradebook
    points: float
    title: str
    step: str | None  # the id of the answer cell above which the notebook states it


def criterion(points: float, title: str, *, step: str | None = None) -> Callable[[Test], Test]:
    """Make a test count. `title` states the rule, to students too, so it holds no answer."""
    if not points >= 0:
        raise ValueError(f"points must be 0 or more, not {points!r}")

    def decorate(test: Test) -> Test:
        vars(test)["criterion"] = Criterion(test.__name__, points, title, step)
        return test

    return decorate


def shown_beside(written_answer: str) -> Callable[[Test], Test]:
    """Marks a function of `work` that gives {heading: text}, for the TA who marks that answer."""

    def decorate(function: Test) -> Test:
        vars(function)["shown_beside"] = written_answer
        return function

    return decorate


def criteria_of(module: ModuleType) -> list[Criterion]:
    criteria = []
    for name, test in vars(module).items():
        if name.startswith("test") and callable(test):
            if not hasattr(test, "criterion"):
                raise ValueError(f"{name} needs a @criterion line, with its points and title")
            if test.criterion.name != name:
                raise ValueError(f"{name} is another name for {test.criterion.name}; keep one")
            criteria.append(test.criterion)
        elif name.startswith("Test") and isinstance(test, type):
            raise ValueError(f"the class {name} cannot hold criteria; make each one a function")
        elif isinstance(getattr(test, "criterion", None), Criterion):
            raise ValueError(f"pytest would not run {name}; start its name with test_")
    return criteria
