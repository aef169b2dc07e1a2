"""`regkit release`: the folders and zips that students get, built only if they pass the gate."""

import io
import json
import shutil
import zipfile
from collections.abc import Sequence
from pathlib import Path

import loky

import course_lib
from autograders.engine.execution.kernels import confinement_obstacle
from autograders.engine.pool import local_pool
from autograders.engine.result import Graded, Result
from autograders.staff.course import catalogues
from autograders.staff.course.folder import Course
from autograders.staff.course.source import Source
from autograders.staff.files import write_whole
from autograders.staff.gradebook import database
from autograders.staff.refusal import Refusal
from autograders.staff.terminal import tracked
from course_lib.language import CATALOGUE_FILE

REQUIREMENTS = "numpy>=1.26\nscipy>=1.11\nscikit-learn>=1.3\nmatplotlib>=3.8\njupyterlab>=4\n"
TELLTALE_LENGTH = 40  # a shorter line of a solution may well appear in the instructions


def release(course: Course, assignments: Sequence[str]) -> dict[str, Graded]:
    """Returns how each worked solution was graded."""
    bundles = {name: _bundle(course, course.sources[name]) for name in assignments}
    for name, bundle in bundles.items():
        _refuse_leaks(course.sources[name], bundle)
    worked = _pass_gate(course, assignments)
    with database.writing(course):  # which registers the assignments
        for name, bundle in bundles.items():
            folder = course.path("release", ".", name)
            shutil.rmtree(folder, ignore_errors=True)
            for path, data in bundle.items():
                write_whole(folder / path, data)
            write_whole(zip_path(course, name), zipped(bundle))
    return worked


def zip_path(course: Course, assignment: str) -> Path:
    return course.path("release", ".", assignment).with_name(f"{assignment}.zip")


def zipped(files: dict[str, bytes]) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def _bundle(course: Course, source: Source) -> dict[str, bytes]:
    library = Path(course_lib.__file__).parent
    files = {
        f"{source.spec.name}.ipynb": source.notebook(),
        "requirements.txt": REQUIREMENTS.encode(),
    }
    for path in sorted(library.rglob("*.py")):
        files[path.relative_to(library.parent).as_posix()] = path.read_bytes()
    if course.student_translations:
        files[f"course_lib/{CATALOGUE_FILE.name}"] = catalogues.compiled(
            course.student_translations
        )
    return files


def _refuse_leaks(source: Source, bundle: dict[str, bytes]) -> None:
    cells = json.loads(bundle[f"{source.spec.name}.ipynb"])["cells"]
    released = "\n".join("".join(cell["source"]) for cell in cells)
    rubrics = {cell.id: cell.source for cell in source.spec.cells if cell.role == "rubric"}
    stubs = {cell.id: cell.source for cell in source.spec.cells if cell.is_students}
    for cell_id, secret in (source.solutions | rubrics).items():
        hidden = [
            line.strip() for line in secret.splitlines() if line not in stubs.get(cell_id, "")
        ]
        telltales = [line for line in hidden if len(line) >= TELLTALE_LENGTH]
        for text in [*telltales, *["\n".join(hidden)] * (len(hidden) > 1)]:
            if text in released:
                raise Refusal(
                    f"{source.spec.name} was not released: this part of {cell_id!r} also "
                    f"stands where students can read it: {text}"
                )


def _pass_gate(course: Course, assignments: Sequence[str]) -> dict[str, Graded]:
    config = course.worker_config(
        confined=confinement_obstacle() is None
    )  # these notebooks are our earlier_answer
    jobs = [
        ((name, worked), course.job(name, {f"{name}.ipynb": source.notebook(answers)}, config))
        for name, source in course.sources.items()
        if name in assignments
        for worked, answers in ((True, source.solutions), (False, None))
    ]
    with local_pool(min(loky.cpu_count(), len(assignments)), config) as pool:
        graded = dict(tracked(pool.grade(jobs), "Checking", len(jobs)))
    for name in assignments:
        if fault := _fault(graded[name, True].result, graded[name, False].result):
            raise Refusal(f"{name} was not released: {fault}")
    return {name: graded[name, True] for name in assignments}


def _fault(worked: Result, blank: Result) -> str | None:
    for verdict in worked.verdicts:
        if verdict.status != "passed":
            causes = " ".join([verdict.message, *worked.reasons_to_review, *worked.notes])
            return f"the worked solution fails {verdict.name}. {causes}"
    if troubles := worked.reasons_to_review + worked.notes:
        return f"the worked solution does not run cleanly. {' '.join(troubles)}"
    for verdict in blank.verdicts:
        if verdict.score != 0:
            outcome = "breaks" if verdict.score is None else "earns the points of"
            return f"the blank notebook {outcome} {verdict.name}. {' '.join(blank.review_reasons)}".strip()
    return None
