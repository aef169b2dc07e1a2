"""Merging two sets of changes to something that is made of named parts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Generic, TypeVar

Part = TypeVar("Part")


@dataclass
class Merged(Generic[Part]):
    parts: dict[str, Part] = field(default_factory=dict)
    edited: list[str] = field(default_factory=list)  # added, changed or removed by the instructor
    clashes: list[str] = field(default_factory=list)  # those of them that the kit changed too
    removed: list[str] = field(default_factory=list)  # those of them that were removed


def merge_parts(
    original: Mapping[str, Part], yours: Mapping[str, Part], new: Mapping[str, Part]
) -> Merged[Part]:
    """Each part comes from whoever changed it; if both did, the instructor's is kept."""
    merged: Merged[Part] = Merged()
    was_reordered = [k for k in yours if k in original] != [k for k in original if k in yours]
    order = _interleaved(yours, new) if was_reordered else _interleaved(new, yours)
    for key in order:
        winner = new
        if yours.get(key) not in (original.get(key), new.get(key)):
            winner = yours
            merged.edited.append(key)
            if key not in yours:
                merged.removed.append(key)
            if new.get(key) != original.get(key):
                merged.clashes.append(key)
        if key in winner:
            merged.parts[key] = winner[key]
    return merged


def _interleaved(leading: Mapping[str, Part], other: Mapping[str, Part]) -> list[str]:
    """The keys of `leading`, with each of the other's put after the one that it followed."""
    order, position = list(leading), 0
    for key in other:
        if key not in order:
            order.insert(position, key)
        position = order.index(key) + 1
    return order
