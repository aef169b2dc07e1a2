"""Which kit this is, more exactly than its version number says."""

import hashlib
from functools import cache
from pathlib import Path

import course_lib


@cache
def code_digest() -> str:
    """Of all the installed code that takes part in a job."""
    kit = Path(__file__).parents[1]
    folders = [Path(course_lib.__file__).parent, kit / "checks", kit / "engine", kit / "sandbox"]
    code = [path.read_text("utf-8") for folder in folders for path in sorted(folder.rglob("*.py"))]
    return hashlib.sha256(repr(code).encode()).hexdigest()
