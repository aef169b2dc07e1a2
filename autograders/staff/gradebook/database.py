"""Opening nbgrader's gradebook: one writer at a time, and its cells in step with the course."""

import json
import os
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from filelock import FileLock, Timeout
from nbgrader import api

from autograders.engine.assignment import AssignmentSpec
from autograders.engine.notebook.autograded import REVIEW
from autograders.staff.course.folder import Course
from autograders.staff.refusal import Refusal

# Our one table. A row is written in the same transaction as its scores, so the two always agree.
RESULTS = sql.Table(
    "regkit_result",
    sql.MetaData(),
    sql.Column("notebook_id", sql.String(32), primary_key=True),  # nbgrader's submitted_notebook
    sql.Column("submission", sql.String(64)),  # digests of what the result was computed from
    sql.Column("checks", sql.String(64)),
    sql.Column("setting", sql.String(64)),
    sql.Column("result", sql.Text),
)
# nbgrader scans these whole tables for each submission.
INDEXES = [
    sql.Index(f"regkit_{name}", sql.Table(name, sql.MetaData(), sql.Column(column)).c[column])
    for name, column in (
        ("grade", "notebook_id"),
        ("comment", "notebook_id"),
        ("submitted_notebook", "assignment_id"),
    )
]
# Stock autograde starts the kernel that the gradebook names. So even if the config is too broken
# to load, it stops here and runs no student's code.
NO_KERNEL = {"name": "regkit-is-not-loaded-so-mend-nbgrader_config.py", "display_name": "regkit"}


@contextmanager
def opened(course: Course) -> Iterator[api.Gradebook]:
    url, wait = sql.make_url(course.folders.db_url), course.settings.lock_seconds
    where: object = url
    try:
        with FileLock(course.root / "gradebook.db.lock", timeout=wait):
            if url.get_backend_name() == "sqlite":
                where = path = course.root / str(url.database)
                _ensure_file(path, course.folders.course_id)
                url = url.set(database=str(path), query={"timeout": str(wait)})
            address = url.render_as_string(hide_password=False)
            with api.Gradebook(address, course.folders.course_id or "default_course") as book:
                RESULTS.create(book.engine, checkfirst=True)
                for index in INDEXES:
                    index.create(book.engine, checkfirst=True)
                with book.db.no_autoflush:  # a new cell is not valid until it has its points
                    for source in course.sources.values():
                        _register(book, source.spec)
                book.db.commit()
                yield book
    except Timeout:
        raise Refusal(
            f"Another regkit command has held the gradebook in {course.root} "
            f"(gradebook.db.lock) for {wait:g} s; try again when it has finished."
        ) from None
    except sql.exc.DatabaseError as error:
        raise Refusal(f"{where} cannot be used ({error.orig}); no stored mark was lost.") from error


def put_alembic_on_path() -> None:
    """nbgrader runs it to make a gradebook, and an environment need not be activated."""
    scripts, path = sysconfig.get_path("scripts"), os.environ.get("PATH", "")
    if scripts not in path.split(os.pathsep):
        os.environ["PATH"] = os.pathsep.join([scripts, path])


def _ensure_file(path: Path, course_id: str) -> None:
    if not path.exists():
        put_alembic_on_path()
        draft = path.with_name(f"{path.name}.new")
        draft.unlink(missing_ok=True)
        api.Gradebook(str(sql.URL.create("sqlite", database=str(draft))), course_id).close()
        draft.replace(path)
    elif path.stat().st_size == 0:
        raise Refusal(f"{path} is empty; restore it from a backup, or delete it to start afresh.")


def _register(book: api.Gradebook, spec: AssignmentSpec) -> None:
    """Unlike nbgrader's own step, this also works once there are submissions."""
    session = book.db
    assignment = session.query(api.Assignment).filter_by(name=spec.name).one_or_none()
    assignment = assignment or api.Assignment(spec.name, course_id=book.course_id)
    notebook = next((n for n in assignment.notebooks if n.name == spec.name), None)
    notebook = notebook or api.Notebook(name=spec.name, assignment=assignment)
    notebook.kernelspec = json.dumps(NO_KERNEL)
    session.add(notebook)

    points, written = spec.points | {REVIEW: 0}, {cell.id for cell in spec.written}
    for cell in _align(session, notebook, notebook.grade_cells, list(points), api.GradeCell):
        if cell.max_score not in (None, points[cell.name]):  # hand marks were out of the old total
            for grade in cell.grades:
                grade.needs_manual_grade |= grade.manual_score is not None
        cell.max_score = points[cell.name]
        cell.cell_type = "markdown" if cell.name in written else "code"
    answers = [cell.id for cell in spec.cells if cell.is_students]
    _align(session, notebook, notebook.solution_cells, answers, api.SolutionCell)


def _align(session: Any, notebook: Any, cells: list[Any], names: list[str], kind: Any) -> list[Any]:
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
