"""The functions among a notebook's answers, kept so that the grader can have them called."""

import builtins
import json
import pickle
import zlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from course_lib.forms.functions import Outcome, outcome_of
from course_lib.forms.plain import Function
from course_lib.language import _

from . import values

HOOK = "__regkit_call__"
MOST_BYTES = 7_000_000  # of a result, as it travels: some 650,000 numbers


def checksum(code: str) -> int:
    return zlib.crc32(code.strip().encode(errors="replace"))


class Functions:
    """Every definition is kept, since a later cell may reuse the name."""

    def __init__(self, names: Sequence[str], request: Callable[..., Any]) -> None:
        self.names, self.request = names, request
        self.defined: dict[tuple[str, Function], Callable[..., Any]] = {}
        self.latest: dict[str, Function] = {}
        setattr(builtins, HOOK, self.answer_a_call)

    def after_cell(self, variables: Mapping[str, Any], code: str) -> dict[str, Function]:
        """What stands for each answer that is now a function."""
        now = {name: variables[name] for name in self.names if callable(variables.get(name))}
        for name, function in now.items():
            if name not in self.latest or self.defined[name, self.latest[name]] is not function:
                self.latest[name] = Function(checksum(code))
                self.defined[name, self.latest[name]] = function
        return {name: self.latest[name] for name in now}

    def answer_a_call(self) -> None:
        name, function, arguments = self.request(type="call")
        if (name, function) in self.defined:
            outcome = outcome_of(self.defined[name, function], pickle.loads(arguments))
        else:
            outcome = Outcome(error=f"NameError: name {name!r} is not defined")
        value = values.encode(outcome.value)
        if len(json.dumps(value)) > MOST_BYTES:
            value, outcome = None, Outcome(error=_("The result is too large to be sent."))
        self.request(type="outcome", value=value, error=outcome.error, borrowed=outcome.borrowed)
