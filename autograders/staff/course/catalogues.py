"""gettext catalogues: one that students get, one for the kit, and one for a course's content."""

import io
from functools import cache
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.mofile import write_mo
from babel.messages.pofile import PoFileError, read_po

from autograders.staff.refusal import Refusal

LOCALES = Path(__file__).with_name("locale")
SOURCE_LANGUAGE = "en"


def locale_of(language: str) -> str:
    """The catalogue's name for a language as people type it: pt-BR, pt_br."""
    known = [SOURCE_LANGUAGE, *sorted(folder.name for folder in LOCALES.iterdir())]
    for locale in known:
        if locale.lower() == language.strip().lower().replace("-", "_"):
            return locale
    listed = " and ".join(locale.replace("_", "-") for locale in known)
    raise Refusal(f"There is no language {language!r}; the kit speaks {listed}.")


def student_messages(locale: str) -> dict[str, str]:
    return _messages(LOCALES / locale / "course_lib.po")


def all_messages(locale: str, source: Path) -> dict[str, str]:
    kit = _messages(LOCALES / locale / "kit.po")
    return student_messages(locale) | kit | _messages(source / f"{locale}.po")


def compiled(messages: dict[str, str]) -> bytes:
    """A .mo file."""
    catalogue = Catalog(fuzzy=False, charset="utf-8")
    for message, translation in messages.items():
        catalogue.add(message, translation)
    write_mo(file := io.BytesIO(), catalogue)
    return file.getvalue()


def _messages(path: Path) -> dict[str, str]:
    try:
        return _parsed(path.read_bytes()) if path.exists() else {}
    except (PoFileError, ValueError) as error:
        raise Refusal(f"{path} is not a valid catalogue: {error}.") from None


@cache
def _parsed(data: bytes) -> dict[str, str]:
    catalogue = read_po(io.BytesIO(data), abort_invalid=True)
    return {str(m.id): str(m.string) for m in catalogue if m.id and m.string and not m.fuzzy}
