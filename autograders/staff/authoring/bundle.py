"""The files that students get for one assignment."""

import json
from pathlib import Path

import course_lib
from autograders.staff.course.source import Source
from course_lib.language import TRANSLATIONS_FILE

REQUIREMENTS = "numpy>=1.26\nscipy>=1.11\nscikit-learn>=1.3\nmatplotlib>=3.8\njupyterlab>=4\n"


def bundle(source: Source) -> dict[str, bytes]:
    files = {
        "requirements.txt": REQUIREMENTS.encode(),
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
