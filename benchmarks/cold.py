"""Grading a generated class from nothing, and checking its scores."""

import csv
import shutil

from autograders.staff.course.folder import Course

from .measure import Cost, timed


def forget(course: Course) -> None:
    """No gradebook, no results, no stored run or picture."""
    (course.root / "gradebook.db").unlink(missing_ok=True)
    for folder in (".regkit", "autograded", "feedback", "backups"):
        shutil.rmtree(course.root / folder, ignore_errors=True)


def grade_and_feedback(course: Course, cores: int | None = None) -> Cost:
    forget(course)
    cost = timed(["regkit", "grade"], course.root, cores)
    cost.seconds += timed(["regkit", "feedback"], course.root, cores).seconds
    return cost


def short_of_full_marks(course: Course) -> list[str]:
    timed(["regkit", "export", "-o", "grades.csv"], course.root)
    short = []
    with (course.root / "grades.csv").open() as file:
        for row in csv.DictReader(file):
            automatic = sum(c.points for c in course.spec(row["assignment"]).criteria)
            if row["score"] != f"{automatic:g}" or row["status"] not in ("graded", "needs_marking"):
                short.append(" ".join(row.values()))
    return short


def require_full_marks(course: Course) -> None:
    if short := short_of_full_marks(course):
        raise SystemExit(f"Right submissions got {short}")
