"""Finds the notebook among a submission's files, and reads its cells whatever saved them."""

import io
import json
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from autograders.engine.assignment import AssignmentSpec
from autograders.engine.limits import MB, Limits
from course_lib.language import _

from .other_files import what_it_is

MOST_CANDIDATES = 50
SAVED_END = 2000  # characters kept from each end of a cell's saved output


class Ungradable(Exception):
    """One sentence, for the student, on why nothing could be graded."""

    limit: str | None = None  # the field of Limits that the file is past

    def past(self, limit: str) -> "Ungradable":
        self.limit = limit
        return self


class OtherAssignment(Ungradable):
    pass


class OtherFile(Ungradable):
    """Neither its name nor its contents are a notebook's."""


@dataclass(frozen=True)
class HandedCell:
    kind: str
    source: str
    labels: tuple[str, ...] = ()  # its nbgrader id and its Jupyter id, where they survive
    marks: Mapping[str, Any] = field(default_factory=dict)  # nbgrader's metadata
    ran_cleanly: bool = False  # on the student's computer
    images: Mapping[str, str] = field(default_factory=dict)  # attachments, as data URLs
    saved_output: str = ""  # the text among the outputs that it was saved with
    count: int = 0  # the number that it ran under there, as in [3]

    def is_as_released(self) -> bool:
        """Whether it is a given cell that matches its own checksum, perhaps of an older release."""
        if self.marks.get("locked") is not True or "checksum" not in self.marks:
            return False
        import nbformat  # these are slow to import, and most notebooks never get here
        from nbgrader.utils import compute_checksum

        cell = {"cell_type": self.kind, "source": self.source, "metadata": {"nbgrader": self.marks}}
        with suppress(AttributeError, KeyError, TypeError, ValueError, OverflowError):
            return compute_checksum(nbformat.from_dict(cell)) == self.marks["checksum"]
        return False


@dataclass(frozen=True)
class Choice:
    cells: list[HandedCell]
    notes: list[str]  # which file was taken, unless that is obvious
    had_rivals: bool  # other notebooks with different work in them
    had_rejects: bool  # other files that could not be graded
    limits_met: list[str]  # by those


def candidates(names: Iterable[str]) -> list[str]:
    """The files worth reading. If none is named as a notebook or a zip, any may be the work."""
    own = [name for name in names if not _is_clutter(name)]
    if any(".ipynb" in name.lower() or name.lower().endswith(".zip") for name in own):
        own = [name for name in own if _is_named_as_work(name)]
    return own[:MOST_CANDIDATES]


def _is_clutter(name: str) -> bool:
    path = PurePosixPath(name.lower())
    in_clutter = {".ipynb_checkpoints", "__macosx", "__pycache__", ".git"} & set(path.parts)
    return path.name.startswith(("._", ".ds_store")) or bool(in_clutter) or name.endswith("/")


def _is_named_as_work(name: str) -> bool:
    path = PurePosixPath(name.lower())
    return ".ipynb" in path.name or path.suffix in (".zip", ".json")


def choose(
    files: Mapping[str, bytes | Ungradable],
    spec: AssignmentSpec,
    fingerprints: Mapping[str, frozenset[str]],
    limits: Limits,
) -> Choice:
    """Of this assignment's notebooks, take the one with the most steps worked on."""
    expected = f"{spec.name}.ipynb"
    notebooks, problems = {}, []
    for name, data in sorted(_unzipped(files, limits), key=lambda file: file[0] != expected):
        try:
            notebooks[name] = _belonging(name, read_cells(name, data, limits), spec, fingerprints)
        except Ungradable as problem:
            problems.append(problem)
    if not notebooks:
        problems.sort(key=lambda problem: (problem.limit is None, isinstance(problem, OtherFile)))
        raise problems[0] if problems else Ungradable(_("No notebook was handed in."))
    problems = [problem for problem in problems if not isinstance(problem, OtherFile)]

    stubs = spec.stubs

    def rank(name: str) -> tuple[bool, int, bool, list[int], str]:
        sources = [cell.source.strip() for cell in notebooks[name]]
        recognised = _overlap(notebooks[name], spec.fingerprints) > 0
        copy_number = [int(n[:9]) for n in re.findall(r"[0-9]+", PurePosixPath(name).name)]
        blanks = sum(source in stubs for source in sources)
        return recognised, -blanks, name == expected, copy_number, name

    def work_in(name: str) -> frozenset[str]:
        return frozenset(cell.source.strip() for cell in notebooks[name]) - spec.fingerprints - {""}

    chosen = max(notebooks, key=rank)
    rivals = any(work_in(name) - work_in(chosen) for name in notebooks)
    note = None
    if others := [name for name in notebooks if name != chosen]:
        listed = ", ".join(f"`{name}`" for name in others)
        note = _("Graded `{name}`, and not {others}.", name=chosen, others=listed)
    elif chosen != expected:
        note = _("Graded `{name}`.", name=chosen)
    if problems:
        note = " ".join([note or _("Graded `{name}`.", name=chosen), *map(str, problems[:3])])
    had_rejects = any(not isinstance(problem, OtherAssignment) for problem in problems)
    return Choice(
        notebooks[chosen],
        [note] if note else [],
        had_rivals=rivals,
        had_rejects=had_rejects,
        limits_met=[problem.limit for problem in problems if problem.limit],
    )


def read_cells(name: str, data: bytes | Ungradable, limits: Limits) -> list[HandedCell]:
    if isinstance(data, Ungradable):
        raise data
    problem = Ungradable if _is_named_as_work(name) else OtherFile
    if not data.strip():
        raise problem(_("`{name}` is empty.", name=name))
    try:
        notebook = json.loads(data)
    except (ValueError, RecursionError):
        message = _("`{name}` is cut short or is not a notebook: it is not valid JSON.", name=name)
        raise problem(what_it_is(name, data) or message) from None
    cells = _part(notebook, "cells", list)
    if not cells:
        raise problem(_("`{name}` is not a Jupyter notebook with cells in it.", name=name))
    if len(cells) > limits.cells:
        message = _("`{name}` is past the limit of {n} cells.", name=name, n=limits.cells)
        raise Ungradable(message).past("cells")
    return [_read_cell(cell) for cell in cells]


def too_large(name: str, limits: Limits) -> Ungradable:
    message = _("`{name}` is past the limit of {n:g} MB.", name=name, n=limits.file_mb)
    return Ungradable(message).past("file_mb")


def _read_cell(cell: Any) -> HandedCell:
    metadata = _part(cell, "metadata", dict)
    marks = _part(metadata, "nbgrader", dict)
    kind, source = _part(cell, "cell_type", str), _text(cell, "source")
    grade_id = _text(marks, "grade_id")
    outputs = {_part(output, "output_type", str) for output in _part(cell, "outputs", list)}
    images = {
        name: f"data:{kind};base64,{''.join(_text(bundle, kind).split())}"
        for name, bundle in _part(cell, "attachments", dict).items()
        for kind in ("image/png", "image/jpeg")
        if _text(bundle, kind)
    }
    return HandedCell(
        kind=kind or "code",
        source=source,
        labels=(grade_id, _part(cell, "id", str), _part(metadata, "id", str)),
        marks=marks,
        ran_cleanly=bool(_part(cell, "execution_count", int) or outputs) and "error" not in outputs,
        images=images,
        saved_output=_saved_output(cell),
        count=_part(cell, "execution_count", int),
    )


def _saved_output(cell: Any) -> str:
    texts = []
    for output in _part(cell, "outputs", list):
        error = ": ".join(filter(None, [_text(output, "ename"), _text(output, "evalue")]))
        value = _text(_part(output, "data", dict), "text/plain")
        texts.append((_text(output, "text") or value or error).rstrip("\n"))
    text = "\n".join(texts)
    return text if len(text) <= 2 * SAVED_END else f"{text[:SAVED_END]}\n…\n{text[-SAVED_END:]}"


def _part(parent: Any, key: str, kind: type) -> Any:
    """`parent[key]` if it is there and of that kind; otherwise that kind's empty value."""
    value = parent.get(key) if isinstance(parent, dict) else None
    return value if isinstance(value, kind) else kind()


def _text(parent: Any, key: str) -> str:
    lines = [line for line in _part(parent, key, list) if isinstance(line, str)]
    text = _part(parent, key, str) or "".join(lines)
    return text.replace("\r\n", "\n").encode(errors="replace").decode()


def _overlap(cells: list[HandedCell], fingerprints: frozenset[str]) -> int:
    return len(
        fingerprints & {mark for cell in cells for mark in (*cell.labels, cell.source.strip())}
    )


def _belonging(
    name: str,
    cells: list[HandedCell],
    spec: AssignmentSpec,
    fingerprints: Mapping[str, frozenset[str]],
) -> list[HandedCell]:
    ours = _overlap(cells, spec.fingerprints)
    for other, marks in sorted(fingerprints.items(), key=lambda item: -_overlap(cells, item[1])):
        if _overlap(cells, marks) > max(ours, len(marks) // 5):
            message = _(
                "`{name}` is the notebook of {other}, not of {assignment}.",
                name=name,
                other=other,
                assignment=spec.name,
            )
            raise OtherAssignment(message)
    return cells


def _unzipped(
    files: Mapping[str, bytes | Ungradable], limits: Limits
) -> Iterator[tuple[str, bytes | Ungradable]]:
    """The files, with each zip replaced by the notebooks inside it."""
    for name, data in files.items():
        if isinstance(data, Ungradable) or not name.lower().endswith(".zip"):
            yield name, data
            continue
        room = int(limits.file_mb * MB)
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                inside = [n for n in archive.namelist() if ".ipynb" in n and not _is_clutter(n)]
                for member in candidates(inside or archive.namelist()):
                    with archive.open(member) as file:
                        content = file.read(room + 1)
                    if (room := room - len(content)) < 0:
                        yield name, too_large(name, limits)
                        break
                    yield f"{name}/{member}", content
        except Exception:  # zipfile has a different error for each kind of damage
            yield name, Ungradable(_("`{name}` is a zip that cannot be opened.", name=name))
