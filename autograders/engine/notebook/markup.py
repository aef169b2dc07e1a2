"""Students' Markdown and HTML as HTML that can do nothing: no scripts, style sheets or network."""

import re
from collections.abc import Sequence
from html import escape
from typing import Any
from urllib.parse import unquote

import nh3
from markdown_it import MarkdownIt
from markdown_it.token import Token

from .formulas import Formulas
from .pictures import DATA_URL, Pictures, as_attachments, without_picture_data

LONGEST_MARKUP = 50_000  # characters, pictures apart; more is shown as plain text
MOST_PICTURE_CHARACTERS = 15_000_000  # in one text, which may show a picture many times
WEB = ("https://", "http://")
HTML_TAGS = """
    a abbr b big blockquote br caption center code dd del details div dl dt em figcaption figure
    font h1 h2 h3 h4 h5 h6 hr i img ins kbd li mark ol p pre q s small span strike strong sub
    summary sup table tbody td tfoot th thead tr tt u ul
"""
MATHML_TAGS = """
    math menclose mfrac mi mmultiscripts mn mo mover mpadded mphantom mprescripts mroot mrow mspace
    msqrt mstyle msub msubsup msup mtable mtd mtext mtr munder munderover
"""
TAGS = {*HTML_TAGS.split(), *MATHML_TAGS.split()}
ATTRIBUTES = {
    "*": {"style", "align", "displaystyle", "scriptlevel"},
    "a": {"href"},
    "details": {"open"},
    "font": {"color", "size"},
    "img": {"src", "alt", "width"},
    "ol": {"start"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan"},
    "math": {"display"},
    "menclose": {"notation"},
    "mfrac": {"linethickness"},
    "mi": {"mathvariant"},
    "mo": {"form", "largeop", "lspace", "maxsize", "minsize", "movablelimits", "rspace"}
    | {"stretchy", "symmetric"},
    "mover": {"accent"},
    "mpadded": {"width", "height", "depth"},
    "mspace": {"width", "height"},
    "munder": {"accentunder"},
}
# None of these loads anything, or takes an element out of its cell.
STYLES = """
    background-color border-bottom border-left border-right border-top color font-style
    font-weight justify-items margin-left padding-left padding-right text-align text-decoration
    width
"""
TAG_START = re.compile(r"<(/?([a-zA-Z][\w-]*))")


def from_markdown(text: str, pictures: Pictures | None = None) -> str:
    """`pictures` are the attachments and the files that the text may show."""
    text, inline = as_attachments(text, {})
    if len(text) > LONGEST_MARKUP:
        return as_plain_text(text)
    formulas = Formulas()
    html = formulas.put_back(_markdown.render(formulas.take_out(text)))
    return _inert(html, {**(pictures or {}), **inline})


def from_html(html: str) -> str | None:
    """None if it is too long to draw."""
    html, pictures = as_attachments(html, {})
    return _inert(html, pictures) if len(html) <= LONGEST_MARKUP else None


def as_plain_text(text: str) -> str:
    text = without_picture_data(text)
    cut = text if len(text) <= LONGEST_MARKUP else f"{text[:LONGEST_MARKUP]}…"
    return f"<pre>{escape(cut)}</pre>"


def with_code_spans(text: str) -> str:
    """One of our messages, in which only `backticks` mean anything."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))


def _inert(html: str, pictures: Pictures) -> str:
    room = MOST_PICTURE_CHARACTERS

    def vetted(_tag: str, attribute: str, value: str) -> str | None:
        nonlocal room
        if attribute == "src":
            url = pictures.get(unquote(value).removeprefix("attachment:").removeprefix("./"), "")
            room -= len(url)
            return url if room >= 0 and DATA_URL.fullmatch(url) else None
        if attribute == "href":
            return value if value.startswith(WEB) else None
        return value

    return nh3.clean(
        html,
        tags=TAGS,
        attributes=ATTRIBUTES,
        attribute_filter=vetted,
        url_schemes={"http", "https", "attachment"},
        filter_style_properties=set(STYLES.split()),
    )


def _typed_html(_renderer: Any, tokens: Sequence[Token], index: int, *_rest: Any) -> str:
    """A tag that is not drawn stays visible: in `a<tol and b>c` it is part of the answer."""

    def vetted(found: re.Match[str]) -> str:
        return found[0] if found[2].lower() in TAGS else f"&lt;{found[1]}"

    return TAG_START.sub(vetted, tokens[index].content)


def _picture(renderer: Any, tokens: Sequence[Token], index: int, *rest: Any) -> str:
    """One from the web is never fetched, so it becomes a link."""
    address = str(tokens[index].attrs["src"])
    if address.startswith(WEB):
        return f'<a href="{escape(address)}">{escape(tokens[index].content or address)}</a>'
    return renderer.image(tokens, index, *rest)


_markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_markdown.add_render_rule("html_block", _typed_html)
_markdown.add_render_rule("html_inline", _typed_html)
_markdown.add_render_rule("image", _picture)
