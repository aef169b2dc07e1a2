"""Puts a handed-in notebook back together: the student's cells, and the instructor's as set."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from autograders.engine.assignment import AssignmentSpec, SpecCell
from course_lib.language import _

from .other_release import likest, rules_not_stated, states_other_values
from .reading import HandedCell

FENCE = re.compile(r"^```\w*[ \t]*$\n?", re.MULTILINE)


@dataclass(eq=False)
class Cell:
    kind: str
    source: str
    origin: SpecCell | None = None  # None for a cell that the student added
    ran_cleanly: bool = False
    images: Mapping[str, str] = field(default_factory=dict)
    saved_output: str = ""
    count: int = 0

    @property
    def is_code(self) -> bool:
        return self.kind == "code" and bool(self.source.strip())

    @property
    def is_students(self) -> bool:
        return self.origin is None or self.origin.is_students


class Repaired:
    """The cells in the student's order, with notes on what had to be mended."""

    def __init__(self, handed: list[HandedCell], spec: AssignmentSpec) -> None:
        self.spec = spec
        self.cells: list[Cell] = []
        self.notes: list[str] = []
        self.unfound: list[SpecCell] = []  # answer cells that could not be identified
        self.is_of_another_release = False
        self.cells_with_other_values: list[str] = []
        self.rules_not_stated: list[str] = []  # the titles of criteria
        self.placed: dict[str, Cell] = {}
        by_label = {cell.id: cell for cell in spec.released}
        by_source = {c.source.strip(): c for c in spec.released if not c.is_students}
        for cell in handed:
            labelled = (by_label[label] for label in cell.labels if label in by_label)
            self._take(cell, next(labelled, None) or by_source.get(cell.source.strip()))
        self._compare_unlabelled_texts()
        self._restore_missing()
        for origin in spec.written:
            self._gather(self.placed[origin.id])
        self.notes = list(dict.fromkeys(self.notes))

    def in_original_order(self) -> list[Cell]:
        """Each added cell goes along with the instructor's cell that it followed."""
        rank, ranks = -1, {}
        for cell in self.cells:
            rank = ranks[cell] = self.spec.cells.index(cell.origin) if cell.origin else rank
        return sorted(self.cells, key=ranks.__getitem__)

    def in_the_order_run(self) -> list[Cell]:
        """Each added cell goes above those of the student's that they ran after it."""
        cells: list[Cell] = []
        for cell in self.cells:
            place = len(cells)
            if cell.origin is None and cell.is_code and cell.count:
                for position, above in reversed(list(enumerate(cells))):
                    if above.is_students and above.is_code:
                        if above.count <= cell.count:
                            break
                        place = position
            cells.insert(place, cell)
        return cells

    def _take(self, handed: HandedCell, origin: SpecCell | None) -> None:
        if origin is None:
            if handed.source.strip() not in {"", *self.spec.stubs} and not handed.is_as_released():
                self._add(handed, handed.kind, handed.source)
        elif origin.is_students:
            self._take_answer(handed, origin)
        else:
            self._take_given(handed, origin)

    def _take_answer(self, handed: HandedCell, origin: SpecCell) -> None:
        source = handed.source
        if origin.id in self.placed:
            self.notes.append(_("An answer cell appears twice; both copies were kept, in order."))
            if source.strip():  # a copy is often reused as a cell of another type
                self._add(handed, handed.kind, source)
            return
        if handed.kind == "code" and origin.kind != "code" and _shows_something(source):
            self._add(HandedCell(origin.kind, ""), origin.kind, "", origin)
            self._add(handed, "code", source)  # what it shows is the written answer
            return
        if handed.kind != origin.kind:
            self.notes.append(_("An answer cell's type had been changed, and was restored."))
            source = FENCE.sub("", source) if origin.kind == "code" else source
        self._add(handed, origin.kind, source, origin)

    def _take_given(self, handed: HandedCell, origin: SpecCell) -> None:
        """The instructor's cell comes back, and whatever the student put in it stays beside it."""
        differs = handed.source.strip() not in ("", origin.source.strip())
        edited = differs and not handed.is_as_released()
        self.is_of_another_release |= differs and not edited
        if differs and origin.kind != "code":
            self._compare_texts(handed.source, origin)
        if edited:
            self.notes.append(_("A given cell had been edited; the original was put back."))
        if edited and handed.kind == "code":
            self._add(handed, "code", handed.source)
        if origin.id not in self.placed:
            self._add(
                HandedCell(origin.kind, "", saved_output=handed.saved_output),
                origin.kind,
                origin.source,
                origin,
            )
        if edited and handed.kind != "code":
            given = set(origin.source.splitlines())
            added = "\n".join(line for line in handed.source.splitlines() if line not in given)
            if added.strip():
                self._add(handed, "markdown", added)

    def _compare_unlabelled_texts(self) -> None:
        """A notebook that has lost its labels shows its release only by its words."""
        texts = [cell.source for cell in self.cells if not cell.origin and cell.kind != "code"]
        for origin in self.spec.released:
            is_absent = not origin.is_students and origin.id not in self.placed
            if is_absent and origin.kind != "code" and (theirs := likest(origin.source, texts)):
                self._compare_texts(theirs, origin)

    def _compare_texts(self, theirs: str, origin: SpecCell) -> None:
        if origin.role == "rules":
            self.rules_not_stated += rules_not_stated(theirs, origin)
        elif states_other_values(theirs, origin.source):
            self.cells_with_other_values.append(origin.id)

    def _add(
        self, handed: HandedCell, kind: str, source: str, origin: SpecCell | None = None
    ) -> None:
        self.cells.append(
            Cell(
                kind,
                source,
                origin,
                handed.ran_cleanly,
                handed.images,
                handed.saved_output,
                handed.count,
            )
        )
        if origin:
            self.placed[origin.id] = self.cells[-1]

    def _restore_missing(self) -> None:
        position, in_preamble = 0, True
        for origin in self.spec.released:
            in_preamble = in_preamble and not origin.is_students
            if origin.id not in self.placed:
                # The imports go before the student's own cells; anything later, after them.
                end = position if in_preamble else self._end_of_own_cells(position)
                own_code = [cell for cell in self.cells[position:end] if cell.kind == "code"]
                if origin.is_students:
                    self.unfound.append(origin)
                if origin.is_students and origin.kind == "code" and own_code:
                    cell = own_code[0]
                    cell.origin = origin
                else:
                    cell = Cell(origin.kind, "" if origin.is_students else origin.source, origin)
                    self.cells.insert(end, cell)
                self.placed[origin.id] = cell
            position = self.cells.index(self.placed[origin.id]) + 1
        if self.unfound:
            self.notes.append(_("Some answer cells had lost their labels or been deleted."))

    def _end_of_own_cells(self, position: int) -> int:
        later = range(position, len(self.cells))
        return next((i for i in later if self.cells[i].origin), len(self.cells))

    def _gather(self, answer: Cell) -> None:
        """A written answer takes in the student's Markdown cells on either side of it."""
        assert answer.origin
        nearby = [self.cells[position] for position in beside(self.cells, answer)]
        parts = [c for c in nearby if c is answer or (not c.origin and c.kind != "code")]
        if answer.kind == "code":
            parts = [answer]
        texts = (part.source.replace(answer.origin.source, "").strip() for part in parts)
        answer.source = "\n\n".join(dict.fromkeys(filter(None, texts)))
        answer.images = {name: url for part in parts for name, url in part.images.items()}
        self.cells = [cell for cell in self.cells if cell is answer or cell not in parts]


def beside(cells: list[Cell], answer: Cell) -> range:
    """The positions of an answer cell and of those that the student added on either side of it."""

    def is_added(cell: Cell) -> bool:
        return cell.origin is None or cell.origin.role == "rules"

    start = end = cells.index(answer)
    while start > 0 and is_added(cells[start - 1]):
        start -= 1
    while end + 1 < len(cells) and cells[end + 1].origin is None:
        end += 1
    return range(start, end + 1)


def _shows_something(code: str) -> bool:
    """Whether it is code that works something out, and not prose in a cell of the wrong type."""
    try:
        nodes = ast.walk(ast.parse(code))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return any(isinstance(node, ast.Call | ast.JoinedStr) for node in nodes)
