"""Finds each written answer: in its cell, in what code beside it shows, or anywhere else."""

import re
from collections.abc import Iterator

from autograders.engine.execution.messages import Display, Stream
from autograders.engine.execution.outputs import Outputs
from autograders.engine.notebook.repair import Cell, beside
from autograders.engine.result import Written

LONGEST = 20_000  # characters
# How many words make a text a possible answer, by where it stands.
IN_ITS_CELL = 4  # fewer, as in "see above", and the search goes on
IN_MARKDOWN, AT_THE_TOP, PRINTED, IN_CODE = 3, 12, 3, 8
COMMENTS_AND_STRINGS = re.compile(
    r"""(?:#.*\n?[ \t]*)+|\"{3}[^\"]*\"{3}|'{3}[^']*'{3}|"[^"\n]*"|'[^'\n]*'"""
)


def written_answers(cells: list[Cell], outputs: dict[int, Outputs]) -> list[Written]:
    answers = []
    for cell in cells:
        if cell.origin and cell.origin.role == "written":
            texts = list(_in_place(cells, outputs, cell))
            is_elsewhere = bool(texts) and not _is_meant_as_the_answer(cells, outputs, cell)
            if len(" ".join(texts).split()) < IN_ITS_CELL:
                others = [text for text in _anywhere(cells, outputs) if text not in texts]
                texts, is_elsewhere = texts + others, is_elsewhere or bool(others)
            answer = Written(
                name=cell.origin.id,
                title=cell.origin.title,
                points=cell.origin.points,
                text="\n\n".join(dict.fromkeys(texts))[:LONGEST],
                is_elsewhere=is_elsewhere,
            )
            answers.append(answer)
    return answers


def _in_place(cells: list[Cell], outputs: dict[int, Outputs], answer: Cell) -> Iterator[str]:
    if answer.source:
        yield answer.source
    for position in beside(cells, answer):
        cell = cells[position]
        if cell.is_code and cell.origin is None:
            shown = "\n".join(_shown(outputs.get(position))).strip()
            if not answer.source:
                yield shown or cell.source
            elif shown and _words(cell.source) & _words(shown):
                yield shown


def _is_meant_as_the_answer(cells: list[Cell], outputs: dict[int, Outputs], answer: Cell) -> bool:
    """Beside an empty answer, code that only shows a figure may be there for another reason."""
    return bool(answer.source) or any(
        _is_in(_words(cells[position].source), line)
        for position in beside(cells, answer)
        for line in _shown(outputs.get(position))
    )


def _anywhere(cells: list[Cell], outputs: dict[int, Outputs]) -> Iterator[str]:
    fewest = AT_THE_TOP  # where people put their names
    for position, cell in enumerate(cells):
        if cell.origin and cell.is_students:
            fewest = IN_MARKDOWN
        if not cell.is_students or (cell.origin and cell.origin.role == "written"):
            continue
        if cell.kind != "code":
            if len(cell.source.split()) >= fewest or "![" in cell.source:
                yield cell.source
            continue
        stub = cell.origin.source if cell.origin else ""
        prose = [
            text for text in COMMENTS_AND_STRINGS.findall(cell.source) if text.strip() not in stub
        ]
        own_words = _words(" ".join(text for text in prose if not text.startswith("#")))
        shown = [line for line in _shown(outputs.get(position)) if _is_in(own_words, line)]
        yield from shown
        for text in prose:
            if len(_words(text)) >= IN_CODE and (text.startswith("#") or not shown):
                yield text.strip()


def _shown(outputs: Outputs | None) -> Iterator[str]:
    for output in outputs.kept if outputs else []:
        if isinstance(output, Stream) and output.name == "stdout":
            yield from output.text.splitlines()
        elif isinstance(output, Display) and not any("image" in kind for kind in output.data):
            yield next(iter(output.data.values()), "")


def _is_in(own_words: set[str], line: str) -> bool:
    """What the library shows of a run or a measurement is not in the student's own words."""
    words = _words(line)
    return len(words & own_words) >= max(PRINTED, len(words) / 2)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\b[^\W\d_]{2,}\b", text.lower()))
