"""What is particular to one notebook, in forms that survive a light disguise."""

import builtins
import io
import keyword
import re
import tokenize
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from autograders.engine.notebook.reading import HandedCell

# As Jupyter and VS Code make them, and as Colab does. Ids such as `cell-3` are alike by chance.
RANDOM_ID = re.compile(
    r"(?=.*[a-f])(?=.*\d)[0-9a-f]{8}[0-9a-f-]*|(?=.*[a-z].*[A-Z])(?=.*[A-Z].*[a-z])[\w-]{12}"
)
SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
SHORTEST_REMARK, LONG_REMARK = 3, 7  # words
FEWEST_NUMBERS, FEWEST_TOKENS, FINELY_CHOSEN = 3, 25, 3  # the last is in significant digits
SHORTEST_NAME, LONGEST_CELL = 4, 20_000  # characters
RESERVED = frozenset([*keyword.kwlist, *dir(builtins)])


class Trait(NamedTuple):
    kind: str
    key: str


class Place(NamedTuple):
    """Where a notebook has a trait."""

    quote: str
    cell: str


def words_in(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def traits_of(cells: list[HandedCell]) -> dict[Trait, Place]:
    traits: dict[Trait, Place] = {}
    for cell in cells:
        source = cell.source[:LONGEST_CELL]
        found = [
            (Trait("cell id", each), each) for each in cell.labels if RANDOM_ID.fullmatch(each)
        ]
        found += _in_code(source) if cell.kind == "code" else _in_prose(source)
        for trait, quote in found:
            traits.setdefault(trait, Place(quote, source))
    return traits


def _in_prose(text: str) -> Iterator[tuple[Trait, str]]:
    for sentence in SENTENCE_END.split(text):
        if words := words_in(sentence):
            yield Trait("prose", " ".join(words)), sentence.strip()


def _in_code(source: str) -> Iterator[tuple[Trait, str]]:
    tokens = []
    with suppress(tokenize.TokenError, SyntaxError, ValueError):  # what came before still counts
        for token in tokenize.generate_tokens(io.StringIO(source).readline):
            if token.string.strip():
                tokens.append(token)
    for token in tokens:
        if token.type == tokenize.COMMENT and (words := words_in(token.string)):
            yield Trait("comment", " ".join(words)), token.string
    code = [token for token in tokens if token.type != tokenize.COMMENT]
    yield from _numbers(code)
    shape = []
    for position, token in enumerate(code):
        before = code[position - 1].string if position else ""
        after = code[position + 1].string if position + 1 < len(code) else ""
        is_keyword_argument = after == "=" and before in ("(", ",")
        is_own = token.string not in RESERVED and before != "." and not is_keyword_argument
        if token.type == tokenize.NAME and is_own:
            shape.append("x")
            if len(token.string) >= SHORTEST_NAME:
                yield Trait("variable", token.string), token.string
        else:
            shape.append("0" if token.type in (tokenize.NUMBER, tokenize.STRING) else token.string)
    if len(shape) >= FEWEST_TOKENS:
        yield Trait("code", " ".join(shape)), f"{code[0].line.strip()} …"


def _numbers(code: list[tokenize.TokenInfo]) -> Iterator[tuple[Trait, str]]:
    """A cell's values in any order and spelling, and each that is finely chosen."""
    values = set()
    for token in code:
        if token.type == tokenize.NUMBER:
            with suppress(ValueError):
                values.add(float(token.string))
    if len(values) >= FEWEST_NUMBERS:
        listed = ", ".join(f"{value:g}" for value in sorted(values))
        yield Trait("values", listed), listed
    for value in sorted(values):
        if float(f"{value:.{FINELY_CHOSEN - 1}g}") != value:
            yield Trait("odd value", f"{value:g}"), f"{value:g}"
