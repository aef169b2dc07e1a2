"""Students' Markdown and HTML as HTML that can do nothing: no scripts, styles or network."""

import re
from collections.abc import Mapping
from contextlib import suppress
from html import escape
from typing import Any

import nh3
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

LONGEST_MARKUP = 50_000  # characters; more is shown as plain text
LONGEST_FORMULA = 2000
MACRO = re.compile(r"\\((re)?new|provide|[egx]?def|let|Declare)")  # these can expand without end
TAGS = """
    a b blockquote br code dd del details div dl dt em h1 h2 h3 h4 h5 h6 hr i img kbd li ol p pre s
    small span strong sub summary sup table tbody td tfoot th thead tr u ul
    math mfrac mi mn mo mover mpadded mroot mrow mspace msqrt mstyle msub msubsup msup mtable mtd
    mtext mtr munder munderover
"""
ATTRIBUTES = {
    "a": {"href"},
    "img": {"src", "alt"},
    "math": {"display"},
    "mi": {"mathvariant"},
    "mo": {"stretchy", "fence", "form"},
    "mspace": {"width"},
    "ol": {"start"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan"},
}
EMBEDDED_IMAGE = re.compile(r"data:image/(png|jpeg|gif|svg\+xml);base64,[A-Za-z0-9+/=]*")


def _vet(tag: str, attribute: str, value: str) -> str | None:
    if attribute == "src":
        return value if EMBEDDED_IMAGE.fullmatch(value) else None
    if attribute == "href":
        return value if value.startswith(("https://", "http://")) else None
    return value


_cleaner = nh3.Cleaner(
    tags=set(TAGS.split()),
    attributes=ATTRIBUTES,
    attribute_filter=_vet,
    url_schemes={"http", "https", "data"},
)
inert = _cleaner.clean


def _formula(latex: str, options: dict[str, Any]) -> str:
    if len(latex) <= LONGEST_FORMULA and not MACRO.search(latex):
        with suppress(Exception):  # the converter has a different error for each kind of bad LaTeX
            return convert(latex, display="block" if options["display_mode"] else "inline")
    return f"<code>{escape(latex)}</code>"


# With `html` off, a tag that a student types stays visible as text.
_markdown = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_markdown.use(dollarmath_plugin, renderer=_formula, allow_labels=False, double_inline=True)


def from_markdown(text: str, images: Mapping[str, str] | None = None) -> str:
    if len(text) > LONGEST_MARKUP:
        return as_plain_text(text)
    html = _markdown.render(text)
    for name, url in (images or {}).items():
        html = html.replace(f'src="attachment:{name}"', f'src="{escape(url)}"', 1)
    return inert(html)


def as_plain_text(text: str) -> str:
    cut = text if len(text) <= LONGEST_MARKUP else f"{text[:LONGEST_MARKUP]}…"
    return f"<pre>{escape(cut)}</pre>"


def with_code_spans(text: str) -> str:
    """One of our messages, in which only `backticks` mean anything."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))
