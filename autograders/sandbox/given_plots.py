"""Lets the grader draw the library's plot that ends a given cell, once for the whole class."""

import ast
import builtins
from collections.abc import Callable
from functools import cache
from typing import Any

import course_lib

from . import values

HOOK = "__regkit_plot__"
PLOTS = {name: plot for name, plot in vars(course_lib).items() if name.startswith("plot_")}


@cache
def with_plot_handed_over(code: str) -> tuple[str, str | None]:
    """The code to run in place of a given cell's, and the name of the plot that it ends with."""
    try:
        cell = ast.parse(code)
    except SyntaxError:  # it has IPython's magics
        return code, None
    match cell.body:
        case [*_, ast.Expr(ast.Call(func=ast.Name(id=name)) as call)] if name in PLOTS:
            call.args[:0] = [ast.Constant(name), call.func]
            call.func = ast.Name(HOOK)
            return ast.unparse(cell), name
    return code, None


def install(request: Callable[..., Any]) -> None:
    def plot(name: str, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        if function is PLOTS[name] and request(
            type="plot", arguments=values.encode(list(arguments)), options=values.encode(options)
        ):
            return None
        return function(*arguments, **options)  # and fail, if it must, as it would for the student

    setattr(builtins, HOOK, plot)
