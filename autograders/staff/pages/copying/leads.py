"""Pairs of notebooks that share more than chance explains.

Honest answers of a few lines look alike, so likeness counts for nothing. Only what is rare in the
class, and absent from the course's own notebooks and solutions, is evidence.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from autograders.engine.limits import Limits
from autograders.engine.notebook.reading import HandedCell, Ungradable, choose, read_cells
from autograders.engine.result import Result
from autograders.staff.course.folder import Course
from autograders.staff.gradebook.standings import Student
from autograders.staff.gradebook.submissions import Submission

from .traits import LONG_REMARK, SHORTEST_REMARK, Place, Trait, traits_of, words_in


class Kind(NamedTuple):
    heading: str
    points: float  # for each trait
    most_points: float  # for all of this kind


LEAD = 3  # points
KINDS = {
    "name": Kind("One names the other", 3, 3),
    "cell id": Kind("The same random cell id", 3, 3),
    "long comment": Kind("The same long comment", 2, 4),
    "long prose": Kind("The same sentence", 1.5, 3),
    "comment": Kind("The same comment", 1, 2),
    "odd value": Kind("The same unusual value", 1, 2),
    "values": Kind("The same choice of values", 1, 2),
    "code": Kind("The same unusual code, but for names and values", 1, 2),
    "mistake": Kind("The same rare mistake", 1, 1),
    "variable": Kind("The same rare name in the code", 0.5, 1),
}
CONCLUSIVE = ("name", "cell id")


@dataclass(eq=False)
class Work:
    submission: Submission
    authors: list[Student]  # all of the group, if there is one
    result: Result | None = None
    term: str = ""  # the folder of an earlier term that it is from
    traits: dict[Trait, Place] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return self.submission.student + (f" ({self.term})" if self.term else "")


class Evidence(NamedTuple):
    kind: str
    places: tuple[Place, Place]


@dataclass
class Lead:
    works: tuple[Work, Work]
    evidence: list[Evidence] = field(default_factory=list)

    @property
    def points(self) -> float:
        kinds = [each.kind for each in self.evidence]
        return sum(min(kinds.count(name) * k.points, k.most_points) for name, k in KINDS.items())

    @property
    def findings(self) -> dict[str, list[str]]:
        """The quotes under each heading, the strongest kind first."""
        quotes = {
            kind.heading: [each.places[0].quote for each in self.evidence if each.kind == name]
            for name, kind in KINDS.items()
        }
        return {heading: list(dict.fromkeys(each)) for heading, each in quotes.items() if each}

    @property
    def cells(self) -> list[tuple[str, str]]:
        """Those that hold the evidence, in pairs."""
        ranked = sorted(self.evidence, key=lambda each: -KINDS[each.kind].points)
        pairs = [(each.places[0].cell, each.places[1].cell) for each in ranked]
        return [pair for pair in dict.fromkeys(pairs) if any(pair)]


def find_leads(course: Course, assignment: str, works: list[Work]) -> list[Lead]:
    """The strongest comes first."""
    given = _given_traits(course)
    for work in works:
        traits = traits_of(_cells(course, assignment, work.submission)) | _mistakes(work.result)
        work.traits = {trait: place for trait, place in traits.items() if trait not in given}
    leads: dict[tuple[Work, Work], Lead] = {}
    for pair, evidence in [*_shared_traits(works), *_names(works)]:
        one, other = pair
        are_groupmates = one.term == other.term and set(one.authors) & set(other.authors)
        are_both_earlier = one.term and other.term
        if not are_groupmates and not are_both_earlier:
            leads.setdefault(pair, Lead(pair)).evidence.append(evidence)
    found = [lead for lead in leads.values() if lead.points >= LEAD]
    return sorted(found, key=lambda lead: (-lead.points, lead.works[0].title, lead.works[1].title))


def _shared_traits(works: list[Work]) -> Iterator[tuple[tuple[Work, Work], Evidence]]:
    holders: dict[Trait, list[Work]] = defaultdict(list)
    for work in works:
        for trait in work.traits:
            holders[trait].append(work)
    for trait, sharing in holders.items():
        # What many have came from the staff, a tutorial or the task itself.
        rare = max(6, len(works) // 20) if trait.kind in CONCLUSIVE else max(3, len(works) // 100)
        if len(sharing) <= rare:
            for one, other in combinations(sharing, 2):
                if kind := _kind_of(trait, [*one.authors, *other.authors]):
                    yield (one, other), Evidence(kind, (one.traits[trait], other.traits[trait]))


def _kind_of(trait: Trait, authors: list[Student]) -> str | None:
    if trait.kind not in ("comment", "prose"):
        return trait.kind
    words = trait.key.split()
    # A signature that both notebooks have, if only a first name.
    names = [name for author in authors for name in (author.id, *author.name.split()[:1])]
    signatures = {" ".join(words_in(name)) for name in names}
    telling = [each for each in signatures if len(each) > 2 and not each.isdecimal()]
    if any(f" {signature} " in f" {trait.key} " for signature in telling):
        return "name"
    if len(words) >= LONG_REMARK:
        return f"long {trait.kind}"
    return "comment" if len(words) >= SHORTEST_REMARK and trait.kind == "comment" else None


def _names(works: list[Work]) -> Iterator[tuple[tuple[Work, Work], Evidence]]:
    """A classmate's full name, or long id, in a comment or in the text."""
    named: dict[tuple[str, ...], list[Work]] = defaultdict(list)
    for work in works:
        for signature in _signatures(work.authors):
            named[signature].append(work)
    lengths = {len(signature) for signature in named}
    for position, work in enumerate(works):
        own = _signatures(work.authors)
        for trait, place in work.traits.items():
            words = trait.key.split() if trait.kind in ("comment", "prose") else []
            runs = {tuple(words[i : i + n]) for n in lengths for i in range(len(words))}
            for run in sorted(runs & named.keys()):
                if any(set(run) <= set(signature) for signature in own):
                    continue  # a namesake's, or part of their own longer name
                for other in named[run]:
                    theirs = other.traits.get(trait, Place(place.quote, ""))
                    if position < works.index(other):
                        yield (work, other), Evidence("name", (place, theirs))
                    else:
                        yield (other, work), Evidence("name", (theirs, place))


def _signatures(authors: Iterable[Student]) -> set[tuple[str, ...]]:
    found = set()
    for author in authors:
        if len(name := words_in(author.name)) > 1:
            found.add(tuple(name))
        if len(author.id) >= 6 and not author.id.isalpha():  # a plain word may be anything
            found.add(tuple(words_in(author.id)))
    return found


def _mistakes(result: Result | None) -> dict[Trait, Place]:
    verdicts = result.verdicts if result and not result.failure else []
    return {
        Trait("mistake", f"{verdict.name} {verdict.message}"): Place(verdict.message, "")
        for verdict in verdicts
        if verdict.status == "failed" and verdict.mistake != "no-answer"
    }


def _cells(course: Course, assignment: str, submission: Submission) -> list[HandedCell]:
    job = course.job(assignment, submission.files())
    try:
        return choose(job.files, job.spec, job.fingerprints, job.limits).cells
    except Ungradable:
        return []


def _given_traits(course: Course) -> set[Trait]:
    """Of the released notebooks, and of the solutions on which honest answers converge."""
    given: set[Trait] = set()
    for name, source in course.sources.items():
        for notebook in (source.notebook(), source.notebook(source.solutions)):
            given |= _traits_in(name, notebook, course.limits)
    return given


@lru_cache(maxsize=64)  # every assignment asks for those of all the others
def _traits_in(name: str, notebook: bytes, limits: Limits) -> frozenset[Trait]:
    return frozenset(traits_of(read_cells(name, notebook, limits)))
