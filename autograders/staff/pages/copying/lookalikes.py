"""Written answers that are nearly the same."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz, process, utils
from scipy.sparse.csgraph import connected_components

from autograders.staff.gradebook.standings import Standing

NEAR_IDENTICAL = 90  # percent
SHORTEST_TELLING, COMPARED = 40, 1000  # characters; shorter answers are alike by chance


class Lookalike(NamedTuple):
    standing: Standing
    question: str
    text: str


def lookalikes(standings: list[Standing]) -> list[list[Lookalike]]:
    by_question = defaultdict(list)
    for standing in standings:
        if standing.result and not standing.shared_from:
            for answer in standing.result.written:
                if len(answer.text) >= SHORTEST_TELLING:
                    text = answer.text[:COMPARED]
                    by_question[answer.name].append(Lookalike(standing, answer.name, text))
    return [group for answers in by_question.values() for group in _in_groups(answers)]


def _in_groups(answers: list[Lookalike]) -> list[list[Lookalike]]:
    texts = [" ".join(utils.default_process(answer.text).split()) for answer in answers]
    close = process.cdist(
        texts, texts, scorer=fuzz.ratio, score_cutoff=NEAR_IDENTICAL, dtype=np.uint8
    )
    _count, labels = connected_components(close, directed=False)
    groups = defaultdict(list)
    for label, answer in zip(labels, answers, strict=True):
        groups[label].append(answer)
    return [group for group in groups.values() if len(group) > 1]
