"""The library's plots in given cells. The grader draws them, so that a class can share them."""

import base64
import io
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any

from autograders.engine.capped_process import CappedProcess, PastCap
from autograders.engine.limits import Limits
from autograders.sandbox.given_plots import PLOTS
from course_lib import Run, Settings
from course_lib.language import in_language

from .messages import Display, Plot, Stream
from .store import RunStore

# Gives a plot's outputs, or None if the kernel had better draw it.
Draw = Callable[[str, Plot, Mapping[Settings, Run]], list[Stream | Display] | None]


@dataclass(frozen=True)
class Painter:
    store: RunStore
    capped: CappedProcess
    limits: Limits
    translations: Mapping[str, str]

    def outputs_of(
        self, name: str, plot: Plot, runs: Mapping[Settings, Run]
    ) -> list[Stream | Display] | None:
        try:
            arguments, options = _with_runs((plot.arguments, plot.options), runs)
            return self.store.picture(
                repr((name, _in_order(plot.arguments), _in_order(plot.options), self.translations)),
                lambda: self.capped.call(
                    draw,
                    *(name, arguments, options, self.translations),
                    seconds=self.limits.check_seconds,
                    memory_mb=self.limits.memory_mb,
                ),
            )
        except (LookupError, PastCap, RuntimeError):
            return None


def draw(
    name: str, arguments: list[Any], options: dict[str, Any], translations: Mapping[str, str]
) -> list[Stream | Display]:
    import matplotlib  # slow to import, and a class whose pictures are stored never needs it

    matplotlib.rcdefaults()  # and not the TA's own style
    matplotlib.use("agg")
    import matplotlib.pyplot as plt

    printed, png = io.StringIO(), io.BytesIO()
    try:
        with in_language(translations), redirect_stdout(printed):
            PLOTS[name](*arguments, **options)
        plt.gcf().savefig(png, format="png")
        data = {
            "image/png": base64.b64encode(png.getvalue()).decode(),
            "text/plain": repr(plt.gcf()),
        }
    finally:
        plt.close("all")
    text = [Stream(type="stream", name="stdout", text=printed.getvalue())] if printed.tell() else []
    return [*text, Display(type="display_data", data=data)]


def _with_runs(value: Any, runs: Mapping[Settings, Run]) -> Any:
    """Raises LookupError for a run that was not made here, or a value that is not simple."""
    match value:
        case Settings():
            return runs[value]
        case list() | tuple():
            return type(value)(_with_runs(item, runs) for item in value)
        case dict():
            return {_with_runs(key, runs): _with_runs(item, runs) for key, item in value.items()}
        case None | int() | float() | str():
            return value
    raise LookupError(value)


def _in_order(value: Any) -> Any:
    """No plot depends on the order of a dictionary."""
    if isinstance(value, dict):
        return sorted(map(repr, value.items()))
    return [_in_order(item) for item in value] if isinstance(value, list) else value
