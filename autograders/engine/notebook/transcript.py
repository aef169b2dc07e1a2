"""The notebook as the grader ran it, made inert once for every page that shows it."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from html import escape
from typing import Literal

from pydantic import BaseModel
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers.python import PythonLexer

from autograders.engine.execution.messages import Display, Error, Skipped, Stream
from autograders.engine.execution.outputs import Outputs

from .markup import LONGEST_MARKUP, as_plain_text, from_html, from_markdown
from .pictures import DATA_URL, Pictures, data_url, pictures_among
from .repair import Cell

LEXER, FORMATTER = PythonLexer(), HtmlFormatter(nowrap=True)
MOST_CHARACTERS = 20_000_000  # of HTML for one notebook; the rest is shown as plain text


class ShownOutput(BaseModel):
    kind: Literal["stdout", "stderr", "error", "value", "html", "image/png", "image/jpeg"]
    content: str  # inert HTML, an image in base64, or else plain text


class ShownCell(BaseModel):
    id: str  # in the assignment; empty for a cell that the student added
    is_students: bool
    html: str  # inert: the prose as drawn, or the code as coloured
    code: str | None = None  # None for prose
    count: int | None = None  # as in [3]
    outputs: list[ShownOutput] = []
    saved_output: str = ""  # the text that it showed on the student's own computer


class Transcript(BaseModel):
    cells: list[ShownCell] = []
    answers: dict[str, str] = {}  # inert HTML, by the text of each written answer


def transcribe(
    cells: list[Cell],
    outputs: Mapping[int, Outputs],
    stops: Mapping[int, str],
    answers: Sequence[str] = (),
    files: Mapping[str, bytes] | None = None,
    as_text: bool = False,
) -> Transcript:
    """One cell for each of `cells`. With `as_text`, no markup is parsed, so the cost is linear.

    `files` are those released with the notebook, whose text may show the pictures among them.
    """
    counts = {position: count for count, position in enumerate(outputs, start=1)}
    transcript, room = Transcript(), MOST_CHARACTERS
    released = pictures_among(files or {})
    for position, cell in enumerate(cells):
        shown = _shown_cell(cell, released, as_text)
        if len(shown.html) > room:
            shown = _shown_cell(cell, released, as_text=True)
        room -= len(shown.html)
        if position in outputs:
            shown.count = counts[position]
            for output in outputs[position].kept:
                drawn = _shown_output(output, as_text)
                if len(drawn.content) > room:
                    drawn = _shown_output(output, as_text=True)
                room -= len(drawn.content)
                if drawn.content.strip():  # a progress bar leaves a blank line
                    shown.outputs.append(drawn)
        if position in stops:
            shown.outputs.append(ShownOutput(kind="stderr", content=stops[position]))
        transcript.cells.append(shown)
    if not as_text:  # an answer may be gathered from several cells, and from what they printed
        attached = {name: url for cell in cells for name, url in cell.images.items()}
        transcript.answers = {
            text: from_markdown(text, {**released, **attached}) for text in answers
        }
    return transcript


def _shown_cell(cell: Cell, released: Pictures, as_text: bool) -> ShownCell:
    shown = ShownCell(
        id=cell.origin.id if cell.origin else "", is_students=cell.is_students, html=""
    )
    if cell.kind == "code":
        shown.code, shown.saved_output = cell.source[:LONGEST_MARKUP], _on_screen(cell.saved_output)
        shown.html = escape(shown.code) if as_text else _coloured(shown.code)
    elif as_text or cell.kind == "raw":
        shown.html = as_plain_text(cell.source)
    elif cell.is_students:
        shown.html = from_markdown(cell.source, {**released, **cell.images})
    else:
        shown.html = given_text(cell.source, tuple(released.items()))
    return shown


def _shown_output(output: Stream | Display | Error | Skipped, as_text: bool) -> ShownOutput:
    if isinstance(output, Skipped):
        return ShownOutput(kind="error", content=_on_screen(output.error))
    if isinstance(output, Stream):
        return ShownOutput(kind=output.name, content=_on_screen(output.text))
    if isinstance(output, Error):
        return ShownOutput(kind="error", content=_on_screen(f"{output.ename}: {output.evalue}"))
    for kind, text in output.data.items():
        if kind in ("image/png", "image/jpeg"):
            text = "".join(text.split())
            if DATA_URL.fullmatch(f"data:{kind};base64,{text}"):
                return ShownOutput.model_validate({"kind": kind, "content": text})
        elif kind == "image/svg+xml":  # as an <img>, an SVG runs no script
            url = data_url("svg+xml", text.encode())
            return ShownOutput(kind="html", content=f'<img src="{url}">')
        elif kind != "text/plain" and not as_text:
            html = from_html(text) if kind == "text/html" else from_markdown(text)
            if html and html.strip():  # a script, as of an interactive plot, leaves nothing
                return ShownOutput(kind="html", content=html)
    return ShownOutput(kind="value", content=_on_screen(output.data.get("text/plain", "")))


@lru_cache(maxsize=256)
def given_text(text: str, pictures: tuple[tuple[str, str], ...] = ()) -> str:
    """The instructor's comes up in every notebook, and is drawn once."""
    return from_markdown(text, dict(pictures))


def _coloured(code: str) -> str:
    """Line by line unless a string spans several: Pygments is slow, and a class shares many."""
    if '"""' in code or "'''" in code or "\\\n" in code:
        return _highlighted(code)
    return "\n".join(map(_highlighted, code.strip("\n").split("\n")))


@lru_cache(maxsize=2048)
def _highlighted(code: str) -> str:
    return highlight(code, LEXER, FORMATTER).rstrip()


def _on_screen(text: str) -> str:
    """What a terminal would leave: no colour codes, and a progress bar's last state only."""
    if "\x1b" not in text and "\r" not in text:
        return text
    lines = re.sub(r"\x1b\[[0-9;]*[A-Za-z]|\x1b", "", text).split("\n")
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)
