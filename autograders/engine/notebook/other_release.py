"""How the task that a student's copy of the notebook sets may differ from today's."""

import re

from rapidfuzz import fuzz, process
from rapidfuzz.distance import Indel

from autograders.engine.assignment import SpecCell

WORD_OR_NUMBER = re.compile(r"\d+(?:[.,]\d+)?|[^\W\d]+")
RULE = re.compile(r"^> - \*\*.*?\*\*: (.*)", re.MULTILINE)  # less its points
ALIKE = 60  # percent; a list of rules that lacks half of today's is still more alike


def likest(today: str, texts: list[str]) -> str:
    """The one of `texts` that is most like it, if any is."""
    found = process.extractOne(today, texts, scorer=fuzz.ratio, score_cutoff=ALIKE)
    return found[0] if found else ""


def states_other_values(theirs: str, today: str) -> bool:
    """Whether somewhere the words are the same, and only the numbers between them differ."""
    old, new = WORD_OR_NUMBER.findall(theirs), WORD_OR_NUMBER.findall(today)
    differing: list[str] = []
    for step in Indel.opcodes([*old, ""], [*new, ""]):
        if step.tag != "equal":
            differing += old[step.src_start : step.src_end] + new[step.dest_start : step.dest_end]
        elif differing and all(word[0].isdigit() for word in differing):
            return True
        else:
            differing = []
    return False


def rules_not_stated(theirs: str, today: SpecCell) -> list[str]:
    """The titles of the criteria that are new, or have other values. Rewording does not count."""
    old, new = RULE.findall(theirs), RULE.findall(today.source)
    if len(new) > len(old) or states_other_values("\n".join(old), "\n".join(new)):
        return [title for title in new if title not in old]
    return []
