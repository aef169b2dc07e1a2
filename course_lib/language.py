"""Messages in the course's language. A released copy carries its catalogue; English needs none."""

import gettext
from pathlib import Path

CATALOGUE_FILE = Path(__file__).with_name("messages.mo")

catalogue = gettext.NullTranslations()
if CATALOGUE_FILE.exists():
    with CATALOGUE_FILE.open("rb") as file:
        catalogue = gettext.GNUTranslations(file)


def _(message: str, **fields: object) -> str:
    """Translate `message` and fill in its {fields}."""
    text = catalogue.gettext(message)
    return text.format(**fields) if fields else text
