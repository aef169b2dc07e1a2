"""The files that the kit gives a course, which the course then owns."""

from pathlib import Path

import autograders

Files = dict[str, bytes]  # by path within a course folder

KIT = Path(autograders.__file__).parent
# A wheel carries these files inside the package; a checkout has them beside it.
PACKAGED = KIT / "packaged" if (KIT / "packaged").is_dir() else KIT.parent
GITIGNORE = """\
# Students' work and grades, and files that regkit makes again
/.regkit/
/attempts/
/autograded/
/backups/
/feedback/
/submitted/
/gradebook.db*
/report.html
/*.csv
/release/
__pycache__/
.ipynb_checkpoints/
"""
# Loaded this early, the plugin keeps pytest from taking a notebook's folder for one of tests, and
# running a conftest.py that a student handed in.
PYTEST_INI = """\
[pytest]
testpaths = autograders
pythonpath = . autograders
addopts = -p autograders.staff.pytest_plugin
"""


def kit_content() -> Files:
    files = _under(PACKAGED, "source/**/*") | _under(KIT.parent, "reference_solution/**/*.py")
    files |= _under(KIT.parent, "autograders/[!_]*.py")  # an __init__.py would hide the engine
    return files | {"pytest.ini": PYTEST_INI.encode(), ".gitignore": GITIGNORE.encode()}


def course_content(course: Path) -> Files:
    files: Files = {}
    for pattern in ("source/**/*", "reference_solution/**/*", "autograders/*.py", "pytest.ini"):
        files |= _under(course, pattern)
    if (course / ".gitignore").exists():
        files[".gitignore"] = (course / ".gitignore").read_bytes()
    return files


def _under(root: Path, pattern: str) -> Files:
    files = {}
    for path in sorted(root.glob(pattern)):
        name = path.relative_to(root).as_posix()
        if path.is_file() and "/." not in name and "/__pycache__/" not in name:
            files[name] = path.read_bytes()
    return files
