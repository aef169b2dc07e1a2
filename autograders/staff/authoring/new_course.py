"""`regkit init`: a course folder with its own copy of the content, run by the installed engine."""

import re
import secrets
from pathlib import Path

from autograders.staff.course.catalogues import locale_of
from autograders.staff.course.settings import CONFIG_FILE, ORIGINALS_FILE, course_settings
from autograders.staff.files import write_whole, zipped
from autograders.staff.refusal import Refusal

from .kit_content import PACKAGED, kit_content


def init(folder: Path, language: str = "en", timezone: str = "", course_id: str = "") -> None:
    language = locale_of(language).replace("_", "-")
    course_settings({"timezone": timezone})
    course_id = course_id or _new_id(folder)
    if not re.fullmatch(r"[\w.-]+", course_id):
        raise Refusal(f"The course id {course_id!r} must be letters, digits and . _ - only.")
    was_cut_short = (folder / ORIGINALS_FILE).exists() and not (folder / CONFIG_FILE).exists()
    if folder.is_file() or (any(folder.glob("[!.]*")) and not was_cut_short):
        raise Refusal(f"{folder} already exists and is not an empty folder; choose another.")
    content = kit_content()
    write_whole(folder / ORIGINALS_FILE, zipped(content))
    for name, data in content.items():
        if not (folder / name).exists():  # a new repository may have its .gitignore already
            write_whole(folder / name, data)
    config = (PACKAGED / CONFIG_FILE).read_text("utf-8")
    config = config.replace('language = "en"  # or "pt-BR"', f'language = "{language}"')
    config = config.replace('timezone = ""', f'timezone = "{timezone}"')
    config = config.replace('course_id = "regularization"', f'course_id = "{course_id}"')
    write_whole(folder / CONFIG_FILE, config.encode())


def _new_id(folder: Path) -> str:
    """Courses that share an exchange are told apart by this alone, and folders' names repeat."""
    name = re.sub(r"[^a-z0-9]+", "-", folder.resolve().name.lower()).strip("-")
    return f"{name or 'course'}-{secrets.token_hex(3)}"
