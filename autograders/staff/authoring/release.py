"""`regkit release`: the folders and zips that students get, built only if they pass the gate."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from autograders.engine.result import Graded
from autograders.staff.course.folder import Course
from autograders.staff.course.permissions import set_permissions
from autograders.staff.files import write_whole, zipped
from autograders.staff.gradebook import database

from .bundle import bundle
from .gate import inspect


@dataclass
class Released:
    worked: dict[str, Graded] = field(default_factory=dict)  # by assignment released
    refusals: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def release(course: Course, assignments: Sequence[str]) -> Released:
    released = Released()
    for name, inspection in inspect(course, assignments).items():
        released.notes += [f"{name}: {warning}" for warning in inspection.warnings]
        if inspection.fault:
            released.refusals.append(f"{name} was not released: {inspection.fault}")
        else:
            released.worked[name] = inspection.worked
    if released.worked:
        with database.writing(course):  # which registers the assignments
            for name in released.worked:
                _write(course, name)
            released.notes += _withdraw_removed(course)
    return released


def zip_path(course: Course, assignment: str) -> Path:
    return course.path("release", ".", assignment).with_name(f"{assignment}.zip")


def _write(course: Course, assignment: str) -> None:
    folder, files = (
        course.path("release", ".", assignment),
        bundle(course.sources[assignment], course.limits),
    )
    shutil.rmtree(folder, ignore_errors=True)
    for path, data in files.items():
        write_whole(folder / path, data)
    set_permissions(course, folder, "GenerateAssignment", open_folders=True)
    write_whole(zip_path(course, assignment), zipped(files))


def _withdraw_removed(course: Course) -> list[str]:
    """Only what `release` itself made: a zip beside a folder that has the library in it."""
    notes = []
    for path in sorted(zip_path(course, "any").parent.glob("*.zip")):
        folder = course.path("release", ".", path.stem)
        if (course.source_folder / path.stem).exists():
            continue
        if (folder / "course_lib").is_dir():
            shutil.rmtree(folder)
            path.unlink()
            notes.append(f"{path.stem} is gone from source/, so its release was removed.")
        else:
            notes.append(f"{path.name} is in release/, but is no assignment's; do not hand it out.")
    return notes
