"""Messages in the course's language. A released copy carries its own; English needs none."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

TRANSLATIONS_FILE = Path(__file__).with_name("translations.json")
RELEASED = json.loads(TRANSLATIONS_FILE.read_bytes()) if TRANSLATIONS_FILE.exists() else {}

_translations: ContextVar[Mapping[str, str]] = ContextVar("translations", default=RELEASED)


def _(message: str, **fields: object) -> str:
    """Translate `message` and fill in its {fields}."""
    text = _translations.get().get(message, message)
    return text.format(**fields) if fields else text


@contextmanager
def in_language(translations: Mapping[str, str]) -> Iterator[None]:
    """Use other translations inside a `with` block, in this thread only."""
    token = _translations.set(translations)
    try:
        yield
    finally:
        _translations.reset(token)
