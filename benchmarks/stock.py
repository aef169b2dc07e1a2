"""Stock nbgrader, on a sample of a generated class."""

import shutil
from pathlib import Path

from autograders.staff.course.folder import Course
from autograders.staff.files import write_whole

from .measure import timed

STOCK_CONFIG = 'c = get_config()\nc.CourseDirectory.course_id = "stock"\n'


def stock_seconds(course: Course, folder: Path, sample: int, cores: int) -> float:
    """Per student. Stock runs the same notebooks, whose self-checks are its test cells."""
    write_whole(folder / "nbgrader_config.py", STOCK_CONFIG.encode())
    for student in sorted((course.root / "submitted").iterdir())[:sample]:
        shutil.copytree(student, folder / "submitted" / student.name)
    seconds = 0.0
    for name, source in course.sources.items():
        write_whole(folder / "source" / name / f"{name}.ipynb", source.notebook(source.solutions))
        for file, data in source.spec.files.items():
            write_whole(folder / "source" / name / file, data)
        timed(["nbgrader", "generate_assignment", name], folder)
        # A whole class would share each command's start-up, so the sample is not charged for it.
        seconds += timed(["nbgrader", "autograde", name], folder, cores).seconds
        seconds -= timed(["nbgrader", "autograde", name], folder, cores).seconds
    for notebook in folder.glob("autograded/*/*/*.ipynb"):
        if '"output_type": "error"' in (text := notebook.read_text()) or "image/png" not in text:
            raise SystemExit(f"{notebook} did not run properly under stock nbgrader")
    return seconds / sample
