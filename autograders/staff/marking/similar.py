"""Puts answers that are alike side by side, and shows where they differ."""

from difflib import SequenceMatcher

import numpy as np
from rapidfuzz import fuzz, process, utils

from .answers import Answer

ALIKE = 80  # percent
COMPARED = 600  # characters


def in_groups(answers: list[Answer]) -> list[list[str]]:
    """Their notebook ids. Each group is all that is like its first, the likest first."""
    answers = sorted(answers, key=lambda answer: answer.notebook_id)  # which tells no name
    if not answers:
        return []
    texts = [utils.default_process(answer.written.text[:COMPARED]) for answer in answers]
    likeness = process.cdist(texts, texts, scorer=fuzz.ratio, score_cutoff=ALIKE, dtype=np.uint8)
    np.fill_diagonal(likeness, 101)
    groups, is_free = [], np.ones(len(answers), dtype=bool)
    for first in np.argsort(-np.count_nonzero(likeness, axis=1), kind="stable"):
        if is_free[first]:
            members = np.flatnonzero(is_free & (likeness[first] > 0))
            members = members[np.argsort(-likeness[first][members].astype(int), kind="stable")]
            is_free[members] = False
            groups.append([answers[member].notebook_id for member in members])
    return groups


def differences(text: str, other: str) -> list[tuple[str, str]]:
    """`other` in pieces, each of them "same" as in `text`, "added" or "dropped"."""
    words, other_words, pieces = text.split(), other.split(), []
    matcher = SequenceMatcher(None, words, other_words, autojunk=False)
    for kind, start, end, other_start, other_end in matcher.get_opcodes():
        if kind in ("delete", "replace"):
            pieces.append(("dropped", " ".join(words[start:end])))
        if kind != "delete":
            piece = " ".join(other_words[other_start:other_end])
            pieces.append(("same" if kind == "equal" else "added", piece))
    return pieces
