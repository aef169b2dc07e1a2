"""Which source a zip or a folder comes from."""

from pathlib import Path

from autograders.staff.gradebook.standings import Student
from autograders.staff.refusal import Refusal

from . import blackboard, canvas, gradescope, moodle, named_files
from .download import Download
from .entries import Entry


def read_download(
    path: Path, entries: list[Entry], assignment: str, students: list[Student]
) -> Download:
    if metadata := gradescope.metadata_among(entries):
        return gradescope.read(entries, metadata)
    moodles, blackboards, canvases = (
        sum(map(source.is_named_by_it, entries)) for source in (moodle, blackboard, canvas)
    )
    # Canvas's pattern is the loosest, so it wins only by a clear majority.
    if canvases > 2 * max(moodles, blackboards) and 2 * canvases >= len(entries):
        return canvas.read(entries, {student.lms_id or student.id for student in students})
    if moodles or blackboards:
        return moodle.read(entries) if moodles >= blackboards else blackboard.read(entries)
    download = named_files.read(entries, assignment, students)
    if not download.hand_ins and not any(map(named_files.may_be_work, entries)):
        raise Refusal(
            f"{path} is not a download from Canvas, Moodle, Blackboard or Gradescope, and holds "
            "no notebooks named after students."
        )
    return download
