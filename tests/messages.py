"""Every message that a student can meet, by the catalogue that must translate it."""

import ast
import json
from collections import Counter
from pathlib import Path

from babel.messages.extract import extract_from_file

from autograders.staff.authoring import guide

ROOT = Path(__file__).parents[1]
LOCALE = ROOT / "autograders/staff/course/locale/pt_BR"
KIT = ("checks", "engine", "staff/course", "staff/authoring")
OTHER_FILES = "autograders/engine/notebook/other_files.py"
LMS = (
    OTHER_FILES,
    "autograders/staff/lms/**/*.py",
    "autograders/staff/gradebook/group*.py",
    "autograders/staff/gradebook/attempt*.py",
)
PAGES = (
    "autograders/staff/*.py",
    "autograders/staff/[!g]*/**/*.py",
    "autograders/staff/gradebook/*.py",
    "autograders/staff/**/*.html",
)
MESSAGE_POSITION = {"_": 0, "criterion": 1}


def in_code(*patterns):
    for path in sorted(path for pattern in patterns for path in ROOT.glob(pattern)):
        if path.suffix != ".py":
            yield from (found[1] for found in extract_from_file("jinja2.ext:babel_extract", path))
            continue
        calls = [n for n in ast.walk(ast.parse(path.read_bytes())) if isinstance(n, ast.Call)]
        for call in sorted(calls, key=lambda call: call.lineno):
            position = MESSAGE_POSITION.get(getattr(call.func, "id", None))
            if position is not None and isinstance(call.args[position], ast.Constant):
                yield call.args[position].value


def in_notebook(assignment):
    notebook = json.loads((ROOT / f"source/{assignment}/{assignment}.ipynb").read_text("utf-8"))
    for cell in notebook["cells"]:
        if cell["cell_type"] == "markdown":
            yield "".join(cell["source"])
        if "title" in cell["metadata"]:
            yield cell["metadata"]["title"]


def by_catalogue():
    """A message belongs to the first catalogue that needs it."""
    assignments = {
        name: [*in_notebook(name), *in_code(f"source/{name}/*.py", f"autograders/test_{name}.py")]
        for name in sorted(path.name for path in ROOT.glob("source/0*"))
    }
    uses = Counter(
        message for messages in assignments.values() for message in dict.fromkeys(messages)
    )
    shared = [*in_code("autograders/[!t]*.py"), *(m for m, n in uses.items() if n > 1)]
    kit = in_code(*(f"autograders/{room}/**/*.py" for room in KIT))
    other_files = set(in_code(OTHER_FILES))
    needs = {
        LOCALE / "course_lib.po": in_code("course_lib/**/*.py", "autograders/sandbox/*.py"),
        LOCALE / "kit.po": [message for message in kit if message not in other_files],
        LOCALE / "lms.po": in_code(*LMS),
        LOCALE / "guide.po": guide.sections(),
        LOCALE / "pages.po": in_code(*PAGES),
        LOCALE / "gradescope.po": in_code("autograders/staff/**/*.py"),
        ROOT / "source/pt_BR.po": shared,
        **{ROOT / f"source/{name}/pt_BR.po": messages for name, messages in assignments.items()},
    }
    seen, result = set(), {}
    for path, messages in needs.items():
        result[path] = [message for message in dict.fromkeys(messages) if message not in seen]
        seen.update(result[path])
    return result
