"""The files that grading leaves in `autograded/`. They can always be made again."""

import os
from pathlib import Path

from pydantic import ValidationError

from autograders.engine.notebook.transcript import Transcript
from autograders.engine.result import Graded
from autograders.staff.course.folder import Course
from autograders.staff.files import write_whole
from autograders.staff.refusal import Refusal

ENDING = b"}\n"


def write_graded(course: Course, student: str, assignment: str, graded: Graded) -> None:
    write_whole(course.autograded_notebook(student, assignment), graded.notebook)
    transcript = graded.transcript.model_dump_json().encode() + b"\n"
    write_whole(course.transcript(student, assignment), transcript)


def are_whole(course: Course, student: str, assignment: str) -> bool:
    paths = course.autograded_notebook(student, assignment), course.transcript(student, assignment)
    return all(_ending(path) == ENDING for path in paths)


def read_transcript(path: Path) -> Transcript:
    """Empty for work that has not been graded since the course was upgraded."""
    if not path.exists() and any(path.parent.glob("*.ipynb")):
        return Transcript()
    try:
        return Transcript.model_validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError):
        raise Refusal(f"{path} is missing or cut short; `regkit grade` makes it again.") from None


def _ending(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            file.seek(-len(ENDING), os.SEEK_END)
            return file.read()
    except OSError:
        return b""
