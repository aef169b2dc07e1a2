"""Imports point one way, and the engine knows no task."""

import ast
import re
import sys

import pytest
from helpers import ASSIGNMENTS, ROOT, run

SCIENCE = {"numpy", "scipy", "sklearn", "matplotlib"}
MAY_IMPORT = {
    "course_lib/**/*.py": set(),
    "reference_solution/*.py": {"course_lib"},
    "autograders/sandbox/*.py": {"course_lib"},
    "autograders/checks/*.py": {"course_lib"},
    "autograders/test_*.py": {"course_lib", "reference_solution", "autograders.checks"},
    "autograders/shared_checks.py": {"course_lib", "reference_solution", "autograders.checks"},
    "autograders/engine/**/*.py": {"course_lib", "autograders.checks", "autograders.sandbox"},
    "autograders/staff/**/*.py": {
        "course_lib",
        *(f"autograders.{p}" for p in ("checks", "sandbox", "engine")),
    },
}


def imports(pattern):
    found = set()
    for path in ROOT.glob(pattern):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                found |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                package = path.relative_to(ROOT).parts[: -node.level] if node.level else ()
                module = ".".join([*package, *filter(None, [node.module])])
                found |= {f"{module}.{alias.name}" for alias in node.names}
    assert found
    return found


@pytest.mark.parametrize("pattern", MAY_IMPORT)
def test_imports_point_one_way(pattern):
    own = pattern.partition("/*")[0].replace("/", ".")
    for name in imports(pattern):
        if name.startswith(("course_lib", "reference_solution", "autograders.")):
            assert name.startswith((own, *MAY_IMPORT[pattern])), name


def test_students_need_only_the_scientific_libraries():
    packages = {name.partition(".")[0] for name in imports("course_lib/**/*.py")}
    assert packages - sys.stdlib_module_names == SCIENCE | {"course_lib"}


def test_the_engine_knows_no_task_by_name():
    for path in [*ROOT.glob("autograders/engine/**/*.py"), *ROOT.glob("autograders/sandbox/*.py")]:
        assert not re.search("|".join([*ASSIGNMENTS, r"task\d", "best_lam"]), path.read_text()), (
            path
        )


def test_the_top_level_holds_nothing_else():
    tracked = {name.partition("/")[0] for name in run(["git", "ls-files"], ROOT).splitlines()}
    named = "course_lib reference_solution autograders source release tests nbgrader_config.py"
    project = "docs benchmarks README.md CHANGELOG.md Makefile pyproject.toml constraints.txt"
    assert {name for name in tracked if name[0] != "."} == {*named.split(), *project.split()}
