"""Lets a cell run on past a statement that fails only because it runs here.

Each statement is put inside its own `try`. If what it raises comes of a package, a file, a window
or a prompt that the grader lacks, it is reported and skipped, and so are the statements that need
what it would have defined. Any other error ends the cell, as it would for the student.
"""

import ast
import builtins
import copy
import errno
import re
import sys
import traceback
from collections.abc import Callable, Collection
from dataclasses import dataclass
from types import FrameType, FunctionType, ModuleType
from typing import Any

from course_lib.forms.functions import outcome_of

HOOK, LAST_VALUE = "__regkit_may_skip__", "__regkit_last_value__"
DEEPEST = 4  # Python allows only so many nested blocks
MOST_SKIPS = 10_000  # past that, it is a loop waiting for a prompt
NOT_WRAPPED = (ast.Global, ast.Nonlocal, ast.Pass, ast.Break, ast.Continue, ast.Raise)
# A `try` is left alone inside, since the student handles those errors.
LOOKED_INTO = (ast.For, ast.While, ast.If, ast.With, ast.FunctionDef)
ENVIRONMENT_ERRORS = {
    "ImportError",
    "OSError",
    "EOFError",
    "StdinNotImplementedError",
    "UsageError",  # an unknown magic
    "CalledProcessError",
    "TclError",
}
LIBRARIES = ("numpy", "scipy", "sklearn", "pandas", "matplotlib", "seaborn", "plotly")
DISK_ERRORS = (errno.EFBIG, errno.ENOSPC, errno.EDQUOT)  # a limit, or the machine's own trouble


@dataclass
class Statement:
    node: ast.stmt
    is_reported: bool = False

    def names(self, context: type) -> set[str]:
        nodes = ast.walk(self.node)
        return {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, context)}

    @property
    def defines(self) -> set[str]:
        names = self.names(ast.Store)
        for node in ast.walk(self.node):
            if isinstance(node, ast.alias):
                names.add((node.asname or node.name).partition(".")[0])
            elif isinstance(node, ast.FunctionDef | ast.ClassDef):
                names.add(node.name)
        return names

    def changes(self, variables: dict[str, Any]) -> bool:
        """Whether it would have changed, or returned, data that other statements may use."""
        for node in ast.walk(self.node):
            match node:
                case ast.Return(value=ast.expr()):
                    return True
                case ast.Name(id=name, ctx=ast.Store()) if _is_data(variables.get(name)):
                    return True
                case ast.Subscript(value=ast.Name(id=name), ctx=ast.Store()) if name in variables:
                    return True
                case ast.Attribute(value=ast.Name(id=name), attr="append" | "extend" | "update"):
                    return name in variables
        return False


class RunOn:
    """One of IPython's `ast_transformers`."""

    def __init__(self, answers: Collection[str], report: Callable[..., object]) -> None:
        self.answers, self.report = set(answers), report
        self.statements: list[Statement] = []
        self.undefined: set[str] = set()  # by statements that were skipped
        self.skips = 0
        setattr(builtins, HOOK, self.may_skip)

    def visit(self, cell: ast.Module) -> ast.Module:
        self.skips = 0
        last = cell.body[-1] if cell.body else None
        if not isinstance(last, ast.Expr):
            cell.body = self._wrapped(cell.body, depth=0)
            return cell
        cell.body[-1:] = [_keep(ast.Constant(None), last), _keep(last.value, last)]
        shown = ast.copy_location(ast.Expr(ast.Name(LAST_VALUE, ast.Load())), last)
        cell.body = [*self._wrapped(cell.body, depth=0), shown]
        return cell

    def may_skip(self, number: int) -> bool:
        statement, error, frame = self.statements[number], sys.exc_info()[1], sys._getframe(1)
        is_consequence = self._is_consequence(error)
        self.skips += 1
        variables = {**frame.f_globals, **frame.f_locals}
        is_ours = _comes_of_running_here(error) or (
            _may_come_of_a_version(error, variables) and not _is_in_a_graded_function(frame)
        )
        if not (is_consequence or is_ours) or self.skips > MOST_SKIPS:
            return False
        self.undefined |= statement.defines
        if not statement.is_reported:
            statement.is_reported = True
            self.report(
                statement=ast.unparse(statement.node).removeprefix(f"{LAST_VALUE} = ")[:500],
                error=f"{type(error).__name__}: {error}"[:500],
                is_consequence=is_consequence,
                may_cost_points=self._may_cost_points(statement, variables),
            )
        return True

    def _is_consequence(self, error: BaseException | None) -> bool:
        name = re.search(r"'(\w+)'", str(error)) if isinstance(error, NameError) else None
        return name is not None and not self.undefined.isdisjoint([name[1], "*"])

    def _may_cost_points(self, statement: Statement, variables: dict[str, Any]) -> bool:
        if statement.defines & self.answers or statement.changes(variables):
            return True
        for name in statement.names(ast.Load):
            value = variables.get(name)
            is_own_function = isinstance(value, FunctionType) and value.__module__ == "__main__"
            if is_own_function or name in ("train", "measure_test"):
                return True
        return False

    def _wrapped(self, body: list[ast.stmt], depth: int) -> list[ast.stmt]:
        return [self._in_try(node, depth) for node in body]

    def _in_try(self, node: ast.stmt, depth: int) -> ast.stmt:
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        is_future = isinstance(node, ast.ImportFrom) and node.module == "__future__"
        if is_docstring or is_future or isinstance(node, NOT_WRAPPED):
            return node
        self.statements.append(Statement(node))
        number = len(self.statements) - 1
        inner = node
        if isinstance(node, LOOKED_INTO) and depth < DEEPEST:
            inner = copy.copy(node)  # the statement keeps its own text, for the report
            for part in ("body", "orelse"):
                if hasattr(node, part):
                    setattr(inner, part, self._wrapped(getattr(node, part), depth + 1))
        return ast.copy_location(ast.Try([inner], [_handler(number)], [], []), node)


def _handler(number: int) -> ast.ExceptHandler:
    """`except Exception: if not may_skip(number): raise`."""
    may_skip = ast.Call(ast.Name(HOOK, ast.Load()), [ast.Constant(number)], [])
    unless = ast.If(ast.UnaryOp(ast.Not(), may_skip), [ast.Raise()], [])
    return ast.ExceptHandler(ast.Name("Exception", ast.Load()), None, [unless])


def _keep(value: ast.expr, place: ast.stmt) -> ast.stmt:
    """So that the value that a cell ends with is still shown, from outside its `try`."""
    return ast.copy_location(ast.Assign([ast.Name(LAST_VALUE, ast.Store())], value), place)


def _comes_of_running_here(error: BaseException | None) -> bool:
    if error is None or getattr(error, "errno", None) in DISK_ERRORS:
        return False
    kinds = {kind.__name__ for kind in type(error).__mro__}
    return bool(kinds & ENVIRONMENT_ERRORS) or _comes_of_running_here(error.__cause__)


def _may_come_of_a_version(error: BaseException | None, variables: dict[str, Any]) -> bool:
    """A name or an option that one of the libraries has dropped, or has yet to gain."""
    if isinstance(error, AttributeError):
        owner = (
            error.obj.__name__ if isinstance(error.obj, ModuleType) else type(error.obj).__module__
        )
        is_removed_from_numpy = str(error).startswith(("module 'numpy'", "`np."))
        return is_removed_from_numpy or owner.partition(".")[0] in LIBRARIES
    call = re.match(r"([\w.]+)\(\) got an unexpected keyword", str(error))
    return isinstance(error, TypeError) and call is not None and call[1] not in variables


def _is_in_a_graded_function(frame: FrameType) -> bool:
    """There a typo, which looks just like another version's name, has to fail."""
    return any(each.f_code is outcome_of.__code__ for each, _line in traceback.walk_stack(frame))


def _is_data(value: object) -> bool:
    return isinstance(value, int | float | str | list | dict | tuple)
