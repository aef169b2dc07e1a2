"""Keeps the gradebook's assignments and cells in step with the course.

Unlike nbgrader's own step, this also works once there are submissions.
"""

import json
from typing import Any

from nbgrader import api
from sqlalchemy.orm import Session

from autograders.engine.assignment import AssignmentSpec
from autograders.engine.result import REVIEW
from autograders.staff.refusal import Refusal

from .tables import ADJUSTMENT

# Stock autograde starts the kernel that the gradebook names. So even if the config is too broken
# to load, it stops here and runs no student's code.
NO_KERNEL = {"name": "regkit-is-not-loaded-so-mend-nbgrader_config.py", "display_name": "regkit"}


def assignment_row(session: Session, name: str) -> Any:
    """None until a command has written to the gradebook since the assignment was added."""
    return session.query(api.Assignment).filter_by(name=name).one_or_none()


def notebook_row(session: Session, assignment: str) -> Any:
    return session.query(api.Notebook).filter_by(name=assignment).one()


def register(session: Session, spec: AssignmentSpec, course_id: str) -> None:
    session.merge(api.Course(id=course_id))
    with session.no_autoflush:  # a new cell is not valid until it has its points
        assignment = assignment_row(session, spec.name) or api.Assignment(spec.name)
        assignment.course_id = course_id
        notebook = next((n for n in assignment.notebooks if n.name == spec.name), None)
        notebook = notebook or api.Notebook(name=spec.name, assignment=assignment)
        notebook.kernelspec = json.dumps(NO_KERNEL)
        session.add(notebook)

        points = spec.points | {REVIEW: 0, ADJUSTMENT: 0}
        written = {cell.id for cell in spec.written}
        for cell in _align(session, notebook, notebook.grade_cells, list(points), api.GradeCell):
            if cell.max_score not in (None, points[cell.name]):
                for grade in cell.grades:  # hand marks were out of the old total
                    grade.needs_manual_grade |= grade.manual_score is not None
            cell.max_score = points[cell.name]
            cell.cell_type = "markdown" if cell.name in written else "code"
        answers = [cell.id for cell in spec.cells if cell.is_students]
        _align(session, notebook, notebook.solution_cells, answers, api.SolutionCell)


def _align(
    session: Session, notebook: Any, cells: list[Any], names: list[str], kind: Any
) -> list[Any]:
    """Make the notebook's cells of one kind be exactly `names`."""
    for cell in cells:
        if cell.name in names:
            continue
        rows = cell.grades if kind is api.GradeCell else cell.comments
        by_hand = ("manual_score", "extra_credit", "manual_comment")
        if any(getattr(row, field, None) not in (None, "") for row in rows for field in by_hand):
            raise Refusal(
                f"{cell.name!r} is gone from {notebook.name}, but it has hand marks or comments; "
                "restore that name, and clear them in the formgrader before you remove it."
            )
        for row in [*rows, cell]:
            session.delete(row)
    present = {cell.name: cell for cell in cells}
    aligned = [present.get(name) or kind(name=name, notebook=notebook) for name in names]
    session.add_all(aligned)
    return aligned
