"""What a course's content is to be after an upgrade. Nothing here touches the disk."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from autograders.staff.authoring.kit_content import Files

from . import from_0_1_0
from .modules import merge_module
from .notebooks import cells_by_id, merge_notebook
from .three_way import Merged, merge_parts
from .translations import merge_catalogues


@dataclass
class Plan:
    files: Files = field(default_factory=dict)
    report: list[str] = field(default_factory=list)  # each edit that is kept


def plan_upgrade(original: Files | None, yours: Files, new: Files) -> Plan:
    """`original` is None for a course made by 0.1.0."""
    if original is not None:
        return _merged(original, yours, new)
    original = from_0_1_0.with_new_imports(from_0_1_0.originals())
    plan = _merged(original, from_0_1_0.with_new_imports(yours), new)
    for path in from_0_1_0.declare_answers(plan.files, new):
        plan.report.append(f"declared: {path}: the answers that your criteria read")
    return plan


def _merged(original: Files, yours: Files, new: Files) -> Plan:
    plan = Plan()
    original, new = _with_copies(original, yours, new)
    removed = tuple(_folders(original) - _folders(yours))
    new = {path: data for path, data in new.items() if not path.startswith(removed)}
    whole_files = merge_parts(original, yours, new)
    for path in sorted({*whole_files.parts, *whole_files.edited}):
        if path.endswith(".po"):
            continue
        if path in whole_files.parts:
            plan.files[path] = whole_files.parts[path]
        if path in whole_files.edited:
            _keep(path, original.get(path), yours.get(path), new.get(path), plan)
    for path, count in merge_catalogues(original, yours, new, plan.files).items():
        plan.report.append(f"kept: {path}: {count} translation(s)")
    return plan


def _keep(
    path: str, original: bytes | None, yours: bytes | None, new: bytes | None, plan: Plan
) -> None:
    """One file that the instructor has added, removed or edited."""
    if yours is None:
        plan.report.append(f"kept: {path}: removed")
    elif original is None or new is None:
        plan.report.append(f"kept: {path}: your own file")
    else:
        try:
            plan.files[path], merged = _merge_file(path, original, yours, new)
        except (SyntaxError, ValueError, KeyError):
            plan.report.append(f"kept: {path}: as it is, since it cannot be read")
            return
        if merged.edited:
            edits = [f"removal of {key}" if key in merged.removed else key for key in merged.edited]
            plan.report.append(f"kept: {path}: {'; '.join(edits)}")
        if merged.clashes:
            plan.report.append(
                f"  the kit changed these too (see a new course): {'; '.join(merged.clashes)}"
            )


def _merge_file(path: str, original: bytes, yours: bytes, new: bytes) -> tuple[bytes, Merged[Any]]:
    if path.endswith(".ipynb"):
        return merge_notebook(original, yours, new)
    if path.endswith(".py"):
        return merge_module(original, yours, new)
    if path == ".gitignore":
        added = [
            line
            for line in new.splitlines()
            if line not in [*original.splitlines(), *yours.splitlines()]
        ]
        return b"\n".join([*yours.splitlines(), *added, b""]), Merged(edited=["your lines"])
    return yours, Merged(edited=["all of it"], clashes=["all of it"] if new != original else [])


def _with_copies(original: Files, yours: Files, new: Files) -> tuple[Files, Files]:
    """An assignment that began as a copy of one of the kit's is upgraded like that one."""
    original, new, kits = dict(original), dict(new), _cell_ids(original)
    for copy, ids in _cell_ids(yours).items():
        for name, kit_ids in kits.items():
            if copy not in kits and len(ids & kit_ids) > len(kit_ids) / 2:
                for files in (original, new):
                    files |= {
                        path.replace(name, copy): files[path] for path in files if name in path
                    }
    return original, new


def _cell_ids(files: Files) -> dict[str, set[str]]:
    """By assignment."""
    ids = {}
    for path, data in files.items():
        if found := re.fullmatch(r"source/([^/]+)/\1\.ipynb", path):
            with suppress(ValueError, KeyError):  # a draft
                ids[found[1]] = set(cells_by_id(data))
    return ids


def _folders(files: Files) -> set[str]:
    return {found[0] for path in files if (found := re.match(r"source/[^/]+/", path))}
