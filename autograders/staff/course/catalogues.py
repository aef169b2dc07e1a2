"""gettext catalogues: the library's, the kit's, the course's, and each assignment's own."""

import ast
import io
from functools import cache
from pathlib import Path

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


def library_messages(locale: str) -> dict[str, str]:
    return _messages(LOCALES / locale / "course_lib.po")


def course_messages(locale: str, source: Path) -> dict[str, str]:
    """The kit's, and those that the course's assignments share."""
    messages: dict[str, str] = {}
    for path in [*sorted(LOCALES.glob(f"{locale}/*.po")), source / f"{locale}.po"]:
        messages |= _messages(path)
    return messages


def assignment_messages(locale: str, folder: Path) -> dict[str, str]:
    return _messages(folder / f"{locale}.po")


@cache
def messages_in(code: bytes) -> list[str]:
    """What a Python file passes to `_`."""
    messages = []
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.Call(func=ast.Name(id="_"), args=[ast.Constant(value=str(message))]):
                messages.append(message)
    return messages


def _messages(path: Path) -> dict[str, str]:
    try:
        return _parsed(path.read_bytes()) if path.exists() else {}
    except (PoFileError, ValueError) as error:
        raise Refusal(f"{path} is not a valid catalogue: {error}.") from None


@cache
def _parsed(data: bytes) -> dict[str, str]:
    catalogue = read_po(io.BytesIO(data), abort_invalid=True)
    return {str(m.id): str(m.string) for m in catalogue if m.id and m.string and not m.fuzzy}
