"""Which files beside a source notebook go out with it: those that it names, and no others."""

import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

from autograders.engine.assignment import SpecCell

NEVER_RELEASED = (".po", ".pot", ".ipynb", ".pyc")  # they hold rubrics or solutions


def named_files(folder: Path, released: Sequence[SpecCell]) -> dict[str, bytes]:
    text = unquote("\n".join(cell.source for cell in released))
    files = {}
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        is_hidden = name.startswith(".") or "/." in name
        may_go_out = path.is_file() and not is_hidden and path.suffix not in NEVER_RELEASED
        if may_go_out and re.search(_mention(name), text, re.MULTILINE):
            files[name] = path.read_bytes()
    return files


def _mention(name: str) -> str:
    if "." not in name:  # a bare word, such as "solution", is a file's name only in quotes
        return rf"[\"']{re.escape(name)}[\"']"
    as_file = rf"(?<![\w./-])(\./)?{re.escape(name)}(?![\w/-]|\.\w)"
    if name.endswith(".py"):
        return rf"{as_file}|^\s*(import|from) {re.escape(name.removesuffix('.py'))}\b"
    return as_file
