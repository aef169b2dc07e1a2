"""`regkit report`: what needs a person next, and what to teach again."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from autograders.staff.course.folder import Course
from autograders.staff.files import write_whole
from autograders.staff.gradebook.groups import Group
from autograders.staff.gradebook.standings import STATUSES, Standing, once_for_each_group
from autograders.staff.gradebook.submissions import find_submissions
from autograders.staff.gradebook.unplaced import still_unplaced
from autograders.staff.times import now, shown_time

from . import links
from .copying.leads import Lead, find_leads
from .copying.lookalikes import Lookalike, lookalikes
from .copying.works import earlier_term, this_term
from .overview import Overview
from .rendering import render

MOST_LEADS = 100


@dataclass(frozen=True)
class Copying:
    leads: list[Lead]
    lookalikes: list[list[Lookalike]]


def write(
    course: Course,
    standings: Iterable[Standing],
    path: Path,
    groups: Mapping[tuple[str, str], Group] | None = None,
    earlier_terms: Sequence[Path] = (),
) -> int:
    """Returns the number of submissions and files that need a person."""
    standings = list(standings)
    by_assignment = defaultdict(list)
    for standing in standings:
        by_assignment[standing.assignment].append(standing)
    queue = once_for_each_group(standing for standing in standings if standing.reasons)
    queue.sort(key=lambda standing: -STATUSES.index(standing.status))
    unplaced = {name: still_unplaced(course, name, standings) for name in course.sources}
    held_up = list(find_submissions(course, course.held_up, [])) if course.held_up else []
    waiting = len(queue) + sum(map(len, unplaced.values())) + len(held_up)
    page = render(
        "report.html",
        language="en",
        course=course,
        written_at=shown_time(now(), course.zone),
        statuses=STATUSES,
        overviews=[Overview(course, name, each) for name, each in by_assignment.items()],
        waiting=waiting,
        queue=queue,
        unplaced=unplaced,
        held_up=Counter(assignment for _student, assignment in held_up),
        copying={
            name: _copying(course, name, each, groups or {}, earlier_terms)
            for name, each in by_assignment.items()
        },
        most_leads=MOST_LEADS,
        link_to_work=partial(links.to_work, course),
        link_to_answer=partial(links.to_answer, course),
        link_to_formgrader=partial(links.to_formgrader, course),
    )
    write_whole(path, page)
    return waiting


def _copying(
    course: Course,
    assignment: str,
    standings: list[Standing],
    groups: Mapping[tuple[str, str], Group],
    earlier_terms: Sequence[Path],
) -> Copying:
    works = this_term(standings, groups)
    if not works:
        return Copying([], [])
    for folder in earlier_terms:
        works += earlier_term(course, folder, assignment)
    return Copying(find_leads(course, assignment, works), lookalikes(standings))
