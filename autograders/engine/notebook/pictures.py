"""Pictures are kept beside the text that shows them, so that no limit on text counts them."""

import base64
import hashlib
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePosixPath
from urllib.parse import quote

from autograders.engine.assignment import AssignmentSpec

from .reading import HandedCell

Pictures = Mapping[str, str]  # data URLs, by name

DATA_URL = re.compile(r"data:image/(?:png|jpe?g|gif|webp|svg\+xml);base64,[A-Za-z0-9+/=]*")
KINDS = {
    ".png": "png",
    ".jpg": "jpeg",
    ".jpeg": "jpeg",
    ".gif": "gif",
    ".webp": "webp",
    ".svg": "svg+xml",
}
DIGITS_TO_LETTERS = str.maketrans("0123456789", "ghijklmnop")


def as_attachments(text: str, attachments: Pictures) -> tuple[str, Pictures]:
    """Makes an attachment of each inline picture, and names them all after their contents.

    Colab pastes a picture into the text itself, and VS Code calls every cell's first `image.png`.
    """
    pictures = {}

    def attach(url: str) -> str:
        # Letters only, since a criterion may look for numbers in the text.
        name = hashlib.sha256(url.encode()).hexdigest()[:12].translate(DIGITS_TO_LETTERS)
        pictures[name] = url
        return f"attachment:{name}"

    for name in sorted(attachments, key=len, reverse=True):  # one may begin as another does
        for spelling in (
            name,
            quote(name, safe="()", errors="replace"),
            quote(name, errors="replace"),
        ):
            if f"attachment:{spelling}" in text:
                text = text.replace(f"attachment:{spelling}", attach(attachments[name]))
    return DATA_URL.sub(lambda found: attach(found[0]), text), pictures


def with_attachments(cells: list[HandedCell], spec: AssignmentSpec) -> list[HandedCell]:
    """`as_attachments` for the student's Markdown. Given cells must stay as they were released."""
    changed = []
    for cell in cells:
        if cell.kind == "markdown" and (cell.images or "data:image/" in cell.source):
            is_given = cell.source.strip() in spec.fingerprints or cell.is_as_released()
            if not is_given:
                source, images = as_attachments(cell.source, cell.images)
                cell = replace(cell, source=source, images=images)
        changed.append(cell)
    return changed


def pictures_among(files: Mapping[str, bytes]) -> Pictures:
    pictures = {}
    for name, data in files.items():
        if kind := KINDS.get(PurePosixPath(name).suffix.lower()):
            pictures[name] = data_url(kind, data)
    return pictures


def data_url(kind: str, data: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def without_picture_data(text: str) -> str:
    return DATA_URL.sub("a picture", text)
