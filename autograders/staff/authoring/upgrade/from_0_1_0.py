"""What content written for release 0.1.0 needs. Its task modules were part of `course_lib`."""

import json
import re
from contextlib import suppress
from pathlib import Path

from autograders.staff.authoring.kit_content import Files
from autograders.staff.files import unzipped

from .notebooks import cells_by_id, dumped

RENAMED = {
    r"\bcourse_lib\.forms\.(task\d)\b": r"\1",
    r"\bcourse_lib\.forms\.figures\b": "course_lib.forms.typed_numbers",
    r"(?<=typed_numbers import )Figure\b": "TypedNumber as Figure",
    r"\brefer_if_test_set_rebuilt\b": "require_no_other_look",
    r"\bown\(": "earlier_answer(",
    r"(?m)^(    |from autograders\.checks import .*)\bown\b(?=,|$)": r"\1earlier_answer",
}
FORMS_IMPORT = re.compile(r"^( *)from course_lib\.forms import ([\w, ]+|\([^)]*\))", re.MULTILINE)
NEW_TASK_MODULE = '''"""{name}: its steps. Students get this file, so it holds no right answer."""

from course_lib.forms import Step

STEPS = {{
}}
'''


def originals() -> Files:
    """A course of that release did not keep its own copy."""
    return unzipped(Path(__file__).with_name("0.1.0.zip"))


def with_new_imports(files: Files) -> Files:
    result = dict(files)
    for path, data in files.items():
        with suppress(ValueError, KeyError):  # a draft, which `release` will name
            if path.endswith(".py"):
                result[path] = _renamed(data.decode()).encode()
            elif path.endswith(".ipynb"):
                result[path] = _renamed_in_notebook(data)
    return result


def declare_answers(files: Files, new: Files) -> list[str]:
    """That release read any name in backticks. Returns the task modules that had to be changed."""
    changed = []
    for path in [path for path in files if re.fullmatch(r"source/([^/]+)/\1\.ipynb", path)]:
        folder = Path(path).parent
        criteria = files.get(f"autograders/test_{folder.name}.py", b"").decode()
        with suppress(ValueError, KeyError):
            cells = {key: "".join(cell["source"]) for key, cell in cells_by_id(files[path]).items()}
            steps = {key: text for key, text in cells.items() if _is_answer(files[path], key)}
            task_path, task = _task_module(folder, "\n".join(cells.values()), files, new)
            for name in dict.fromkeys(
                re.findall(r"`([A-Za-z]\w*)`", " ".join([*cells.values(), criteria]))
            ):
                if re.search(rf"[(\[,]\s*[\"']{name}[\"']", criteria) and not _declares(task, name):
                    setting = [key for key, code in steps.items() if _assigns(code, name)]
                    task = _declared(task, setting[0], name) if setting else task
            task = _without_dropped_answers(task, "\n".join(steps.values()))
            if task.encode() != files.get(task_path):
                files[task_path] = task.encode()
                changed.append(task_path)
    return changed


def _renamed(code: str) -> str:
    def split_import(found: re.Match[str]) -> str:
        names = [name.strip() for name in found[2].strip("()").split(",") if name.strip()]
        lines = [f"import {name}" for name in names if re.match(r"task\d", name)]
        if others := [name for name in names if not re.match(r"task\d", name)]:
            lines.append(f"from course_lib.forms import {', '.join(others)}")
        return "\n".join(found[1] + line for line in lines)

    for old, new in RENAMED.items():
        code = re.sub(old, new, code)
    return FORMS_IMPORT.sub(split_import, code)


def _renamed_in_notebook(data: bytes) -> bytes:
    notebook, is_changed = json.loads(data), False
    for cell in notebook["cells"]:
        code = "".join(cell["source"])
        new = _renamed(code) if "course_lib" in code else code
        if re.search(r"check\([^)]*\bsealed\b", code):  # the set-up cell no longer imports it
            new = f"from course_lib.forms import sealed\n\n{new}"
        if cell["cell_type"] == "code" and new != code:
            cell["source"], is_changed = new.splitlines(keepends=True), True
    return dumped(notebook) if is_changed else data


def _task_module(folder: Path, notebook: str, files: Files, new: Files) -> tuple[str, str]:
    """The assignment's own; or a copy of one that its notebook imports; or an empty one."""
    for path, data in files.items():
        if Path(path).parent == folder and Path(path).match("task*.py"):
            return path, data.decode()
    for path, data in new.items():
        if Path(path).match("task*.py") and f"import {Path(path).stem}" in notebook:
            return (folder / Path(path).name).as_posix(), data.decode()
    number = re.match(r"\d+", folder.name)
    name = f"task{int(number[0])}.py" if number and int(number[0]) > 5 else "task.py"
    return (folder / name).as_posix(), NEW_TASK_MODULE.format(name=folder.name)


def _is_answer(notebook: bytes, cell_id: str) -> bool:
    return bool(cells_by_id(notebook)[cell_id]["metadata"].get("nbgrader", {}).get("solution"))


def _assigns(code: str, name: str) -> bool:
    return bool(re.search(rf"(^|;)[\w, (]*\b{name}\b[\w, )]*(:[^=\n]+)?=(?!=)", code, re.MULTILINE))


def _declares(task: str, name: str) -> bool:
    return bool(re.search(rf'Step\(\s*\[[^\]]*"{name}"', task))


def _without_dropped_answers(task: str, solution: str) -> str:
    """An answer that the worked solution no longer gives leaves STEPS, with its rule."""
    code, heading, steps = task.partition("STEPS = {")
    for names in re.findall(r"Step\(\s*\[([^\]]*)\]", steps):
        for name in re.findall(r"\w+", names):
            if not re.search(rf"\b{name}\b", solution):
                steps = re.sub(rf'(?<=[\[ ])"?{name}"?(, |(?=\]))', "", steps)
    return code + heading + steps


def _declared(task: str, step: str, name: str) -> str:
    if f'"{step}": Step(' not in task:
        return task.replace("STEPS = {\n", f'STEPS = {{\n    "{step}": Step(["{name}"]),\n', 1)
    return re.sub(rf'("{re.escape(step)}": Step\(\s*\[[^\]]*)\]', rf'\1, "{name}"]', task, count=1)
