"""What this kernel has run, to tell whether a run from the top could come out otherwise."""

import json
import os
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import combinations
from pathlib import Path
from typing import Any

from ..language import _
from .answers import decimal_comma_advice
from .steps import Step

DECIMAL_COMMA = re.compile(r"\d,0\d|[=\[] *0,\d+ *(?:$|[,\])#])", re.MULTILINE)
EDITED_COPY = 0.8  # how alike two cells are, where the editor does not say which is which


@dataclass
class CellRun:
    cell_id: str | None
    source: str
    error: BaseException | None = None


class Journal:
    def __init__(self) -> None:
        self.cells: list[CellRun] = []
        self.passed_steps: set[Step] = set()
        self.deleted: set[str] = set()
        self.runs_from_the_top = "NBGRADER_VALIDATING" in os.environ  # the grader sets this too
        self.shell: Any = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
        if self.shell:
            self.shell.events.register("pre_run_cell", self._before_cell)
            self.shell.events.register("post_run_cell", self._after_cell)

    @property
    def last_error(self) -> BaseException | None:
        """Of the cell that ran before this one."""
        return self.cells[-2].error if len(self.cells) > 1 else None

    def may_mislead(self) -> bool:
        """Whether the kernel may hold variables or runs that the notebook no longer makes."""
        if self.runs_from_the_top:
            return False
        ids = [cell.cell_id for cell in self.cells if cell.cell_id]
        if ids:
            return len(set(ids)) < len(ids) or not self.deleted.isdisjoint(ids)
        return any(map(_is_rerun, combinations(self.cells[-30:], 2)))

    def differs_from_the_saved_notebook(self) -> bool:
        """False too if the editor does not say where the notebook is."""
        if self.runs_from_the_top or not self.cells:
            return False
        variables = self.shell.user_ns
        with suppress(OSError, ValueError, KeyError, TypeError):
            path = Path(variables.get("__vsc_ipynb_file__") or variables["__session__"])
            cells = json.loads(path.read_bytes())["cells"]
            sources = ["".join(c["source"]).strip() for c in cells if c["cell_type"] == "code"]
            saved, ran = list(filter(None, sources)), [cell.source for cell in self.cells]
            return not any(saved[start : start + len(ran)] == ran for start in range(len(saved)))
        return False

    def _before_cell(self, info: Any) -> None:
        request = self.shell.get_parent() if hasattr(self.shell, "get_parent") else {}
        about = request.get("metadata") or {}
        self.deleted.update(about.get("deletedCells") or [])
        cell_id = about.get("cellId") or about.get("colab", {}).get("cell_id")
        is_inside_another = info.store_history is False  # as under %%capture
        if info.raw_cell.strip() and not is_inside_another:
            self.cells.append(CellRun(cell_id, info.raw_cell.strip()))

    def _after_cell(self, result: Any) -> None:
        error = result and (result.error_before_exec or result.error_in_exec)
        if error and self.cells:
            self.cells[-1].error = error
            if hint := hint_for(type(error).__name__, self.cells[-1].source):
                print(hint, file=sys.stderr)


def hint_for(error_name: str, source: str) -> str:
    """For an error whose own message hides its cause."""
    if error_name in ("SyntaxError", "ValueError", "TypeError") and DECIMAL_COMMA.search(source):
        return decimal_comma_advice()
    if error_name == "KeyboardInterrupt" and "NBGRADER_VALIDATING" in os.environ:
        return _("That is the time limit of `nbgrader validate`; the grader's may be longer.")
    return ""


def _is_rerun(pair: tuple[CellRun, CellRun]) -> bool:
    one, other = (cell.source for cell in pair)
    if "check(" in one:  # the checks are all alike
        return one == other
    return SequenceMatcher(None, one[:1000], other[:1000], autojunk=False).ratio() > EDITED_COPY


this_kernel = Journal()
