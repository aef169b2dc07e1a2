"""`regkit report`: what needs a person next, and what to teach again."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from urllib.parse import quote

import numpy as np
from rapidfuzz import fuzz, process, utils
from scipy.sparse.csgraph import connected_components

from autograders.staff.course.folder import Course
from autograders.staff.files import write_whole
from autograders.staff.gradebook.groups import Group
from autograders.staff.gradebook.standings import STATUSES, Standing
from autograders.staff.gradebook.unplaced import still_unplaced

from .copying.leads import Lead, find_leads
from .copying.works import earlier_term, this_term
from .rendering import render

NEAR_IDENTICAL = 90  # percent
SHORTEST_TELLING = 40  # characters; shorter answers are alike by chance
MOST_MISTAKES, MOST_LEADS = 6, 100
UNRECOGNISED = {"wrong-value", "no-answer"}


@dataclass
class Overview:
    """One assignment, over the whole class."""

    name: str
    standings: list[Standing] = field(default_factory=list)
    leads: list[Lead] = field(default_factory=list)

    @property
    def counts(self) -> Counter[str]:
        return Counter(standing.status for standing in self.standings)

    @property
    def scores(self) -> list[float]:
        return [standing.score for standing in self.standings if standing.score is not None]

    @property
    def median(self) -> float:
        return median(self.scores)

    @property
    def histogram(self) -> list[tuple[float, int]]:
        """Ten equal bands, and one more for full marks."""
        full = self.standings[0].max_score
        bands = Counter(min(int(10 * score / full), 10) for score in self.scores)
        return [(band * full / 10, bands[band]) for band in range(11)]

    @property
    def pass_rates(self) -> dict[str, float]:
        passes: dict[str, list[bool]] = defaultdict(list)
        for standing in self.standings:
            if standing.result and not standing.result.failure:
                for verdict in standing.result.verdicts:
                    if (mark := standing.marks.get(verdict.name)) and not mark.pending:
                        passes[verdict.title].append(mark.score >= verdict.points)
        return {title: sum(outcomes) / len(outcomes) for title, outcomes in passes.items()}

    @property
    def mistakes(self) -> list[tuple[str, int, str]]:
        """The commonest, each with the number of students and one of the messages they got."""
        students: Counter[str] = Counter()
        examples: dict[str, str] = {}
        for result in filter(None, (standing.result for standing in self.standings)):
            made = {v.mistake: v.message for v in result.verdicts if v.status == "failed"}
            students.update(sorted(made.keys() - UNRECOGNISED))
            examples = made | examples
        return [(code, n, examples[code]) for code, n in students.most_common(MOST_MISTAKES)]

    @property
    def tallies(self) -> dict[str, list[tuple[float, int]]]:
        values: dict[str, Counter[float]] = defaultdict(Counter)
        for result in filter(None, (standing.result for standing in self.standings)):
            for heading, value in result.tallies.items():
                values[heading][float(f"{value:.2g}")] += 1
        return {heading: sorted(values[heading].items()) for heading in sorted(values)}

    @property
    def lookalikes(self) -> list[list[tuple[Standing, str]]]:
        answers: dict[str, list[tuple[Standing, str]]] = defaultdict(list)
        for standing in self.standings:
            for answer in standing.result.written if standing.result else []:
                if len(answer.text) >= SHORTEST_TELLING and not standing.shared_from:
                    answers[answer.name].append((standing, answer.text[:1000]))
        return [group for entries in answers.values() for group in _alike(entries)]


def write(
    course: Course,
    standings: Iterable[Standing],
    path: Path,
    groups: Mapping[tuple[str, str], Group] | None = None,
    earlier_terms: Sequence[Path] = (),
) -> int:
    """Returns the number of submissions and files that need a person."""
    overviews: dict[str, Overview] = {}
    standings, queue = list(standings), []
    for standing in standings:
        name = standing.assignment
        overviews.setdefault(name, Overview(name)).standings.append(standing)
        if standing.reasons and not standing.shared_from:
            queue.append(standing)
    for name, overview in overviews.items():
        works = this_term(overview.standings, groups or {})
        for folder in earlier_terms if works else []:
            works += earlier_term(course, folder, name)
        overview.leads = find_leads(course, name, works) if works else []
    unplaced = {name: still_unplaced(course, name, standings) for name in course.sources}
    waiting = len(queue) + sum(map(len, unplaced.values()))
    queue.sort(key=lambda standing: -STATUSES.index(standing.status))

    def links(standing: Standing) -> dict[str, str]:
        files = {
            "feedback": course.feedback_page(standing.student.id, standing.assignment),
            "files": standing.submission and standing.submission.folder,
        }
        found = {
            label: "./" + quote(os.fsencode(os.path.relpath(file, path.resolve().parent)))
            for label, file in files.items()
            if file and file.exists()
        }
        formgrader = f"{course.settings.formgrader_url}/submissions/{standing.notebook_id}/"
        return {"mark": formgrader, **found} if standing.notebook_id else found

    page = render(
        "report.html",
        language="en",
        course=course.folders.course_id,
        overviews=overviews.values(),
        statuses=STATUSES,
        queue=queue,
        unplaced=unplaced,
        waiting=waiting,
        most_leads=MOST_LEADS,
        links=links,
    )
    write_whole(path, page)
    return waiting


def _alike(entries: list[tuple[Standing, str]]) -> list[list[tuple[Standing, str]]]:
    texts = [" ".join(utils.default_process(text).split()) for _standing, text in entries]
    close = process.cdist(
        texts, texts, scorer=fuzz.ratio, score_cutoff=NEAR_IDENTICAL, dtype=np.uint8
    )
    groups = defaultdict(list)
    for label, entry in zip(connected_components(close, directed=False)[1], entries, strict=True):
        groups[label].append(entry)
    return [group for group in groups.values() if len(group) > 1]
