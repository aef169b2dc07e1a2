"""The files that students get for one assignment."""

import json
import math
from pathlib import Path

import course_lib
from autograders.engine.limits import Limits
from autograders.staff.course.source import Source
from course_lib.language import TRANSLATIONS_FILE

from .guide import readme

REQUIREMENTS = "numpy>=1.26\nscipy>=1.11\nscikit-learn>=1.3\nmatplotlib>=3.8\njupyterlab>=4\n"
VALIDATION = (
    "# The time that `nbgrader validate` gives a cell.\nget_config().Execute.timeout = {seconds}\n"
)


def bundle(source: Source, limits: Limits) -> dict[str, bytes]:
    files = {
        "README.md": readme(source.translations, limits).encode(),
        "requirements.txt": REQUIREMENTS.encode(),
        "nbgrader_config.py": VALIDATION.format(seconds=math.ceil(limits.cell_seconds)).encode(),
        **source.spec.files,
        f"{source.spec.name}.ipynb": source.notebook(),
    }
    library = Path(course_lib.__file__).parent
    for path in sorted(library.rglob("*.py")):
        files[path.relative_to(library.parent).as_posix()] = path.read_bytes()
    if source.student_translations:
        text = json.dumps(source.student_translations, indent=1, ensure_ascii=False)
        files[f"course_lib/{TRANSLATIONS_FILE.name}"] = text.encode()
    return files
