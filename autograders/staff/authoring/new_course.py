"""`regkit init`: a course folder with its own copy of the content, run by the installed engine."""

import re
import secrets
import shutil
from pathlib import Path

import autograders
from autograders.staff.course.catalogues import locale_of
from autograders.staff.course.settings import CONFIG_FILE, course_settings
from autograders.staff.refusal import Refusal

KIT = Path(autograders.__file__).parent
# A wheel carries these files inside the package; a checkout has them beside it.
PACKAGED = KIT / "packaged" if (KIT / "packaged").is_dir() else KIT.parent
GITIGNORE = """\
# Students' work and grades, and files that regkit makes again
/.regkit/
/attempts/
/autograded/
/feedback/
/submitted/
/gradesession*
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


def init(folder: Path, language: str = "en", timezone: str = "", course_id: str = "") -> None:
    language = locale_of(language).replace("_", "-")
    course_settings({"timezone": timezone})
    course_id = course_id or _new_id(folder)
    if not re.fullmatch(r"[\w.-]+", course_id):
        raise Refusal(f"The course id {course_id!r} must be letters, digits and . _ - only.")
    if folder.exists() and (not folder.is_dir() or any(folder.glob("[!.]*"))):
        raise Refusal(f"{folder} already exists and is not an empty folder; choose another.")
    clutter = shutil.ignore_patterns("__pycache__", ".*")
    shutil.copytree(PACKAGED / "source", folder / "source", ignore=clutter)
    shutil.copytree(
        KIT.parent / "reference_solution", folder / "reference_solution", ignore=clutter
    )
    (folder / "autograders").mkdir()
    for module in KIT.glob("[!_]*.py"):  # with no __init__.py, the folder cannot hide the engine
        shutil.copyfile(module, folder / "autograders" / module.name)
    config = (PACKAGED / CONFIG_FILE).read_text("utf-8")
    config = config.replace('language = "en"  # or "pt-BR"', f'language = "{language}"')
    config = config.replace('timezone = ""', f'timezone = "{timezone}"')
    config = config.replace('course_id = "regularization"', f'course_id = "{course_id}"')
    (folder / CONFIG_FILE).write_text(config, "utf-8")
    (folder / "pytest.ini").write_text(PYTEST_INI, "utf-8")
    if not (folder / ".gitignore").exists():
        (folder / ".gitignore").write_text(GITIGNORE, "utf-8")


def _new_id(folder: Path) -> str:
    """Courses that share an exchange are told apart by this alone, and folders' names repeat."""
    name = re.sub(r"[^a-z0-9]+", "-", folder.resolve().name.lower()).strip("-")
    return f"{name or 'course'}-{secrets.token_hex(3)}"
