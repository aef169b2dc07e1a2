"""The numbers that a piece of Markdown states, in English or Portuguese."""

import re

from course_lib.forms.typed_numbers import NUMBER, TypedNumber

SPELLINGS = {
    r"(?s)<!--.{0,2000}?-->": " ",
    r"(?s)~~.{0,2000}?~~|<(s|del|strike)>.{0,2000}?</\1>": " ",  # struck out
    r"</?[a-z]+(\s+[\w-]+\s*=[^<>]*)?/?>|\]\([^()\s]*\)": " ",  # a tag, or a link's address
    r"\{,\}": ",",  # LaTeX's decimal comma
    r"\\[,;! ]|[\\$*_~{}`]": " ",
    r"\b(per ?cent|por ?cento)\b": "%",
    r"\b(five[ -]hundred|quinhent[oa]s)\b": "500",
}
CLAUSE_END = re.compile(
    r"[;()\[\]\n]|[.,](?!\d)|\b(?:and|but|while|against|versus|vs|e|mas|enquanto|contra)\b"
)


def figures_in(text: str) -> list[TypedNumber]:
    matches = NUMBER.finditer(_respelled(text))
    return [TypedNumber.written(found) for found in matches if len(found["digits"]) < 40]


def clauses(text: str) -> list[str]:
    """In lower case, and without the markup."""
    return CLAUSE_END.split(_respelled(text).lower())


def _respelled(text: str) -> str:
    for spelling, meaning in SPELLINGS.items():
        text = re.sub(spelling, meaning, text, flags=re.IGNORECASE)
    return text
