"""A generated class for `regkit demo`, as Canvas would deliver it."""

from collections.abc import Mapping
from typing import Any

from autograders.staff.course.source import Source
from autograders.staff.files import zipped
from autograders.staff.lms.spreadsheet import to_csv

# Each sample student is named after what they hand in. The numbers are their Canvas ids.
STUDENTS = {"right": 101, "late": 102, "partly": 103, "blank": 104, "typed-in": 105, "absent": 106}


def roster() -> bytes:
    rows = [(kind, number, f"Sample {kind}") for kind, number in STUDENTS.items()]
    return to_csv([("student_id", "lms_id", "name"), *rows]).encode()


def canvas_gradebook(sources: Mapping[str, Source]) -> bytes:
    titles = [f"{name} ({number})" for number, name in enumerate(sources, start=7001)]
    totals = [f"{source.spec.total:g}" for source in sources.values()]
    rows: list[list[object]] = [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", *titles],
        ["Points Possible", "", "", "", "", *totals],
        *(
            [f"Sample {kind}", n, kind, kind, "A", *[""] * len(titles)]
            for kind, n in STUDENTS.items()
        ),
    ]
    return to_csv(rows).encode()


def canvas_download(source: Source, answers: Mapping[str, Any]) -> bytes:
    """`answers` are the values that the worked solution leaves behind."""
    steps = [cell.id for cell in source.spec.cells if cell.role == "answer"]
    numbers = {n: v for n, v in answers.items() if isinstance(v, int | float | str)}
    notebooks = {
        "right": source.solutions,
        "late": source.solutions,
        "partly": {step: source.solutions[step] for step in steps[:-1]},
        "blank": {},
        "typed-in": {steps[0]: "\n".join(f"{name} = {value!r}" for name, value in numbers.items())},
    }
    files = {}
    for kind, cells in notebooks.items():
        who = f"sample{'_LATE' * (kind == 'late')}_{STUDENTS[kind]}"
        files[f"{who}_{9000 + STUDENTS[kind]}_{source.spec.name}.ipynb"] = source.notebook(cells)
    return zipped(files)
