"""The README in each zip: the students' guide, in the course's language and with its limits."""

import re
from collections.abc import Mapping

from autograders.engine.limits import Limits

from .kit_content import PACKAGED

LIMIT = re.compile(r"<!--(\w+)-->\d+")  # the name of a limit, and its default


def sections() -> list[str]:
    """Each is one message of the catalogue."""
    text = (PACKAGED / "docs/students.md").read_text("utf-8")
    return re.split(r"\n\n(?=## )", text.strip())


def readme(translations: Mapping[str, str], limits: Limits) -> str:
    text = "\n\n".join(translations.get(section, section) for section in sections())
    return LIMIT.sub(lambda found: f"{getattr(limits, found[1]):g}", text) + "\n"
