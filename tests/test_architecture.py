"""Imports point one way, the kit knows no task, and nothing keeps hidden state."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from helpers import ASSIGNMENTS, ROOT, run

SCIENCE = {"numpy", "scipy", "sklearn", "matplotlib"}
CONTENT = (
    "course_lib",
    "autograders.checks",
    "reference_solution",
    "task",
    "shared_checks",
    "report_",
)
ENGINE = ("course_lib", "autograders.checks", "autograders.sandbox", "autograders.engine")
# The rooms of `staff`, each with the other rooms that it may use.
ROOMS = {
    "course": [],
    "gradebook": ["course"],
    "authoring": ["course", "gradebook"],
    "gradescope": ["course"],
    "pages": ["course", "gradebook"],
    "marking": ["course", "gradebook", "pages", "lms.spreadsheet", "lms.workbook"],
    "lms": ["course", "gradebook", "pages"],
}
STAFF_BASICS = ("files", "refusal", "terminal", "times")
MAY_IMPORT = {
    "course_lib/**/*.py": ("course_lib",),
    "source/*/*.py": ("course_lib",),
    "autograders/sandbox/*.py": ("course_lib", "autograders.sandbox"),
    "autograders/checks/*.py": ("course_lib", "autograders.checks"),
    "reference_solution/*.py": CONTENT,
    "autograders/*.py": CONTENT,
    "autograders/engine/**/*.py": ENGINE,
    **{
        f"autograders/staff/{room}/**/*.py": (
            *ENGINE,
            *(f"autograders.staff.{name}" for name in (room, *others, *STAFF_BASICS)),
        )
        for room, others in ROOMS.items()
    },
}
KIT = ("course_lib/**/*.py", "autograders/*/**/*.py")
OURS = re.compile(r"course_lib|reference_solution|autograders\.|task\d|shared_checks")


def nodes(*patterns):
    found = [
        (path, node)
        for pattern in patterns
        for path in ROOT.glob(pattern)
        for node in ast.walk(ast.parse(path.read_bytes()))
    ]
    assert found
    return found


def imports(*patterns):
    found = set()
    for path, node in nodes(*patterns):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            package = path.relative_to(ROOT).parts[: -node.level] if node.level else ()
            module = ".".join([*package, *filter(None, [node.module])])
            found |= {f"{module}.{alias.name}" for alias in node.names}
    return found


@pytest.mark.parametrize("pattern", MAY_IMPORT)
def test_imports_point_one_way(pattern):
    for name in filter(OURS.match, imports(pattern)):
        assert name.startswith(MAY_IMPORT[pattern]), name


def test_students_need_only_the_scientific_libraries():
    packages = {name.partition(".")[0] for name in imports("course_lib/**/*.py", "source/*/*.py")}
    assert packages - sys.stdlib_module_names == SCIENCE | {"course_lib"}


def test_every_package_that_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    listed = [*project["dependencies"], *project["optional-dependencies"]["cluster"]]
    declared = {re.match(r"[\w-]+", line)[0] for line in listed}
    packages = {name.partition(".")[0] for name in imports(*KIT)} - sys.stdlib_module_names
    providers = packages_distributions()
    for package in packages - {"autograders", "course_lib"}:
        assert {name.lower().replace("_", "-") for name in providers[package]} & declared, package


def test_the_library_and_the_engine_know_no_task():
    names = re.compile("|".join([*ASSIGNMENTS, r"task\d", "best_lam"]))
    for room in ("course_lib", "autograders/checks", "autograders/engine", "autograders/sandbox"):
        assert [p for p in ROOT.glob(f"{room}/**/*.py") if names.search(p.read_text())] == []


def test_a_kernel_starts_out_knowing_no_task():
    script = "import sys, autograders.sandbox.fork_server; print(*sys.modules)"
    loaded = run([sys.executable, "-c", script], ROOT).split()
    assert [
        name for name in loaded if re.search(r"task\d|reference_|\.checks|\.engine\b", name)
    ] == []


def test_outside_a_kernel_no_module_is_rebound():
    for path, node in nodes(*KIT):
        assert not isinstance(node, ast.Global), path
        rebinds = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        if rebinds and path.parent.name != "sandbox":
            assert ast.unparse(node.value) not in ("lab", "language", "data", "course_lib"), path


def test_the_top_level_holds_nothing_else():
    tracked = {name.partition("/")[0] for name in run(["git", "ls-files"], ROOT).splitlines()}
    named = "course_lib reference_solution autograders source release tests nbgrader_config.py"
    project = "docs benchmarks README.md CHANGELOG.md Makefile pyproject.toml constraints.txt"
    assert {name for name in tracked if name[0] != "."} == {*named.split(), *project.split()}
