"""The numbers that a piece of Markdown states, in English or Portuguese."""

import re

from course_lib.forms.typed_numbers import NUMBER, TypedNumber

SPELLINGS = {
    r"\{,\}": ",",  # LaTeX's decimal comma
    r"\\[,;! ]|[\\$*_~{}`]": " ",
    r"\b(per ?cent|por ?cento)\b": "%",
    r"\b(five[ -]hundred|quinhent[oa]s)\b": "500",
}


def figures_in(text: str) -> list[TypedNumber]:
    for spelling, meaning in SPELLINGS.items():
        text = re.sub(spelling, meaning, text, flags=re.IGNORECASE)
    return [
        TypedNumber.written(found) for found in NUMBER.finditer(text) if len(found["digits"]) < 40
    ]
