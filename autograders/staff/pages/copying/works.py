"""The work to compare: this term's, and that of earlier terms."""

from collections.abc import Mapping
from pathlib import Path

from autograders.staff.course.folder import Course
from autograders.staff.gradebook.groups import Group
from autograders.staff.gradebook.standings import Standing, Student
from autograders.staff.gradebook.submissions import Submission
from autograders.staff.refusal import Refusal

from .leads import Work


def this_term(standings: list[Standing], groups: Mapping[tuple[str, str], Group]) -> list[Work]:
    works = []
    for standing in standings:
        if standing.submission and not standing.shared_from:
            group = groups.get((standing.student.id, standing.assignment))
            authors = group.members if group else [standing.student._replace(name=standing.name)]
            works.append(Work(standing.submission, authors, standing.result))
    return works


def earlier_term(course: Course, folder: Path, assignment: str) -> list[Work]:
    """`folder` is a course folder or its `submitted`. Nothing in it is run, not even its config."""
    submitted = folder / course.folders.submitted_directory
    submitted = submitted if submitted.is_dir() else folder
    if not any(any(submitted.glob(f"*/{name}")) for name in course.sources):
        raise Refusal(f"{folder} has no work in <student>/<assignment>/; name a course's folder.")
    works = []
    for path in sorted(submitted.glob(f"*/{assignment}")):
        submission = Submission(course, path.parent.name, assignment, path)
        works.append(Work(submission, [Student(path.parent.name)], term=str(folder)))
    return works
