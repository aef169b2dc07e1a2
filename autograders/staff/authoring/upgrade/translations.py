"""Merging the catalogues. A message may have moved to another one, or been reworded."""

import ast
import difflib
import io
from contextlib import suppress

from babel.messages.catalog import Catalog
from babel.messages.pofile import read_po, write_po

from autograders.staff.authoring.kit_content import Files

from .notebooks import cells_by_id

HEADER = b'msgid ""\nmsgstr "Content-Type: text/plain; charset=utf-8\\n"\n\n'


def merge_catalogues(original: Files, yours: Files, new: Files, merged: Files) -> dict[str, int]:
    """Puts the catalogues into `merged`, and returns how many edits each of yours had."""
    in_use = _texts(merged)
    result, changed = _catalogues(new), set()
    edits: dict[str, int] = {}
    for path, catalogue in _catalogues(yours).items():
        before = read_po(io.BytesIO(original.get(path, b"")))
        for message in catalogue:
            text, old = str(message.id), before.get(message.id)
            if not text or not message.string or message.fuzzy:
                continue
            is_edited = old is None or old.string != message.string
            if is_edited:
                edits[path] = edits.get(path, 0) + 1
                if text not in in_use:  # so the kit has reworded the English
                    text = next(iter(difflib.get_close_matches(text, in_use, n=1)), text)
            homes = [name for name in result if _same_language(name, path) and text in result[name]]
            if is_edited or (text in in_use and not homes):
                for home in [path] if path in homes or not homes else homes:
                    result.setdefault(home, Catalog(fuzzy=False)).delete(text)
                    result[home].add(text, message.string)
                    changed.add(home)
    changed |= _lend_to_own_assignments(result, merged, new)
    for path, catalogue in result.items():
        if path in changed:
            write_po(file := io.BytesIO(), catalogue, width=100, omit_header=True)
            merged[path] = HEADER + file.getvalue()
        elif any(name.startswith(path.rpartition("/")[0] + "/") for name in merged):
            merged[path] = new[path]
    return edits


def _lend_to_own_assignments(catalogues: dict[str, Catalog], merged: Files, new: Files) -> set[str]:
    """A message that the instructor's assignment borrows may now be in another's catalogue."""
    changed = set()
    for name in {
        path.split("/")[1] for path in merged.keys() - new.keys() if path.endswith(".ipynb")
    }:
        texts = _texts({path: data for path, data in merged.items() if name in path})
        for path, catalogue in list(catalogues.items()):
            own = f"source/{name}/{path.rpartition('/')[2]}"
            for text in sorted(texts) if path.count("/") > 1 else []:
                if text and text in catalogue and text not in catalogues.get(own, ()):
                    catalogues.setdefault(own, Catalog(fuzzy=False)).add(
                        text, catalogue[text].string
                    )
                    changed.add(own)
    return changed


def _catalogues(files: Files) -> dict[str, Catalog]:
    return {
        path: read_po(io.BytesIO(data), abort_invalid=True)
        for path, data in files.items()
        if path.endswith(".po")
    }


def _same_language(one: str, other: str) -> bool:
    return one.rpartition("/")[2] == other.rpartition("/")[2]


def _texts(files: Files) -> set[str]:
    texts = set()
    for path, data in files.items():
        with suppress(SyntaxError, ValueError, KeyError):  # a draft, which `release` will name
            if path.endswith(".py"):
                nodes = ast.walk(ast.parse(data))
                texts |= {str(node.value) for node in nodes if isinstance(node, ast.Constant)}
            elif path.endswith(".ipynb"):
                for cell in cells_by_id(data).values():
                    texts |= {"".join(cell["source"]), cell["metadata"].get("title", "")}
    return texts
