"""What the commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from autograders.staff.terminal import say

if TYPE_CHECKING:
    from autograders.staff.course.folder import Course

SOME_FAILED, REFUSED = 1, 2

Assignment = Annotated[str, Argument(help="An assignment, such as 01_baseline.")]
Assignments = Annotated[list[str] | None, Argument(help="Default: all of them.")]
StudentId = Annotated[str, Argument(help="A student's id.")]
Language = Annotated[str, Option(help="What students read: en or pt-BR.")]


def current_course() -> "Course":
    from autograders.staff.course.settings import require_course_folder

    require_course_folder(Path.cwd())  # before the slow imports
    from autograders.staff.course.folder import Course

    return Course.at(Path.cwd())


def has_held_up_work(course: "Course", names: list[str] | None) -> bool:
    """Whether "all the assignments" left out one that students have handed in."""
    from autograders.staff.gradebook.submissions import find_submissions

    return not names and bool(course.held_up) and bool(find_submissions(course, course.held_up, []))


def chosen_assignments(course: "Course", names: list[str] | None) -> list[str]:
    """With none named, all that can be used; the others are reported."""
    chosen = course.select(names)
    if not names:
        for name, refusal in course.held_up.items():
            say(f"held up: {name}: {refusal}", stderr=True)
    return chosen
