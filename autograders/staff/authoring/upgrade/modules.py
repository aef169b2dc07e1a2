"""Merging a Python module, definition by definition."""

import ast
import re
from collections.abc import Iterator

from .three_way import Merged, merge_parts

POINTS = re.compile(r"(?<=@criterion\()(\s*)([\d.]+)")
HEADING, TITLE_OF = "the imports", "the title of "


def merge_module(original: bytes, yours: bytes, new: bytes) -> tuple[bytes, Merged[str]]:
    parts = [_parts(source.decode().replace("\r\n", "\n")) for source in (original, yours, new)]
    original_points, your_points, new_points = (_take_points(each) for each in parts)
    original_parts, your_parts, new_parts = parts
    # Imports are no edit in themselves: they follow from what is kept.
    merged = merge_parts(original_parts, your_parts | {HEADING: original_parts[HEADING]}, new_parts)

    # Points are shared out together, so a mix of two sharings would be neither's.
    points = your_points | new_points
    if any(your_points.get(key, old) != old for key, old in original_points.items()):
        points = new_points | your_points
        merged.edited.append("the points")
        if new_points != original_points:
            merged.clashes.append(
                f"the points (the kit's are now {', '.join(new_points.values())})"
            )
    for key in points.keys() & merged.parts.keys():
        merged.parts[key] = POINTS.sub(rf"\g<1>{points[key]}", merged.parts[key], count=1)

    _restore_what_is_used(merged.parts, your_parts)
    return _text(merged.parts).encode(), merged


def _parts(source: str) -> dict[str, str]:
    """Each top-level statement, with the blank lines and comments above it, by its name."""
    lines, parts, end = source.splitlines(keepends=True), {HEADING: ""}, 0
    for number, node in enumerate(ast.parse(source).body):
        start, end = end, node.end_lineno or end
        text = "".join(lines[start:end])
        is_docstring = number == 0 and isinstance(node, ast.Expr)
        if is_docstring or isinstance(node, ast.Import | ast.ImportFrom):
            parts[HEADING] += text
        elif isinstance(node, ast.FunctionDef) and "@criterion" in text:
            parts[TITLE_OF + node.name] = "".join(lines[start : node.lineno - 1])
            parts[node.name] = "".join(lines[node.lineno - 1 : end])
        else:
            key = _name_of(node)
            while key in parts:
                key += " again"
            parts[key] = text
    if "".join(lines[end:]).strip():
        parts["the last comment"] = "".join(lines[end:])
    return {key: text.rstrip("\n") + "\n" for key, text in parts.items()}


def _name_of(node: ast.stmt) -> str:
    match node:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return name
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
    return ast.unparse(node).partition("\n")[0]


def _take_points(parts: dict[str, str]) -> dict[str, str]:
    points = {}
    for key, text in parts.items():
        if key.startswith(TITLE_OF) and (found := POINTS.search(text)):
            points[key], parts[key] = found[2], POINTS.sub(r"\g<1>0", text, count=1)
    return points


def _restore_what_is_used(parts: dict[str, str], yours: dict[str, str]) -> None:
    """A part that is kept may need an import or a helper that the new version has dropped."""
    available = dict(_imported(yours[HEADING])) | yours
    while True:
        nodes = ast.walk(ast.parse(_text(parts)))
        used = {node.id for node in nodes if isinstance(node, ast.Name)}
        defined = parts.keys() | dict(_imported(parts[HEADING])).keys()
        needed = sorted((used & available.keys()) - defined)
        if not needed:
            return
        heading, rest = parts.pop(HEADING), parts.copy()
        parts.clear()
        parts[HEADING] = heading + "".join(available[name] for name in needed if name not in yours)
        parts |= {name: yours[name] for name in needed if name in yours} | rest


def _imported(heading: str) -> Iterator[tuple[str, str]]:
    """Each name that is imported, and a line that imports it alone."""
    for node in ast.parse(heading).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in list(node.names):
                node.names = [alias]
                yield (alias.asname or alias.name).partition(".")[0], ast.unparse(node) + "\n"


def _text(parts: dict[str, str]) -> str:
    """A criterion's line goes right above its test, and goes if the test has."""
    return "".join(
        parts.get(TITLE_OF + key, "") + text
        for key, text in parts.items()
        if not key.startswith(TITLE_OF)
    )
