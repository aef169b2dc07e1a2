"""What students get, and installing the kit."""

import json
import re
import shutil
import site
import sys
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import nbformat
import pytest
from helpers import A1, A3, A5, ASSIGNMENTS, AUTOMATIC, ROOT, Folder, read_grades, run

from autograders.engine.limits import Limits
from autograders.staff.authoring.bundle import bundle
from autograders.staff.authoring.guide import readme
from autograders.staff.course.folder import Course


@pytest.mark.parametrize("assignment", ASSIGNMENTS)
def test_the_committed_release_is_current_and_states_every_rule(assignment):
    source = Course.at(ROOT).sources[assignment]
    released = (ROOT / "release" / assignment / f"{assignment}.ipynb").read_bytes()
    assert released == source.notebook(), "run `regkit release`"
    notebook = nbformat.reads(released.decode(), 4)
    nbformat.validate(notebook)
    text = "\n".join(cell.source for cell in notebook.cells)
    assert (
        all(source.translations[c.title] in text for c in source.spec.criteria) and "{{" not in text
    )
    assert sum(map(float, re.findall(r"\*\*(\d+) points?\*\*", text))) == 20
    assert sum(criterion.points for criterion in source.spec.criteria) == AUTOMATIC[assignment]
    assert not re.search(r"SOLUTION|Rubric|86[.,]0|89[.,]5|96[.,]4|0\.86|0\.895", text)


@pytest.mark.parametrize("assignment", ASSIGNMENTS)
def test_a_blank_notebook_earns_nothing_and_needs_nobody(kit, assignment):
    result = kit.graded(assignment, kit.blank(assignment)).result
    assert (result.automatic_score, result.review_reasons, result.notes) == (0, [], [])


def test_the_readme_is_the_students_guide_with_the_courses_language_and_limits(folder):
    guide = (ROOT / "docs/students.md").read_text()
    assert readme({}, Limits()) == re.sub("<!--.*?-->", "", guide)
    folder.configure('c.Regkit.language = "pt-BR"; c.Limits.cell_seconds = 45')
    text = bundle(folder.course.sources[A1], folder.course.limits)["README.md"].decode()
    assert "| Tempo de uma célula | 45 s |" in text and "## A biblioteca" in text


def environment_without_the_kit(path):
    """A new Python that sees this one's packages, but not regkit."""
    run([sys.executable, "-m", "venv", "--without-pip", path], ROOT)
    [packages] = path.glob("lib/python*/site-packages")
    ours = {Path(file).parts[0] for file in distribution("regkit").files}
    for entry in Path(site.getsitepackages()[0]).iterdir():
        if entry.name not in ours:
            (packages / entry.name).symlink_to(entry)
    return path / "bin/python"


def test_a_zip_alone_can_be_solved_and_checked_in_portuguese(tmp_path, cache):
    folder = Folder(tmp_path / "course", cache, language="pt-br")
    folder.regkit("release", A5)
    with zipfile.ZipFile(folder.path / f"release/{A5}.zip") as archive:
        archive.extractall(desk := tmp_path / "desk")
    assert {path.name for path in desk.iterdir()} == {
        f"{A5}.ipynb",
        "course_lib",
        "task5.py",
        "nbgrader_config.py",
        "requirements.txt",
        "README.md",
    }
    everything = b"".join(path.read_bytes() for path in desk.rglob("*") if path.is_file())
    assert not re.search(rb"96[.,]4|reference_solution|autograders|Modelo:", everything)

    python = environment_without_the_kit(tmp_path / "python")
    assert "No module named" in run([python, "-c", "import autograders"], desk, code=1)
    (desk / "solved.ipynb").write_bytes(bytes(folder.worked(A5)))
    execute = (
        "import nbclient, nbformat; n = nbformat.read('solved.ipynb', 4); nbclient.execute(n); "
    )
    path = f"{python.parent}:/usr/bin:/bin"
    run([python, "-c", f"{execute}nbformat.write(n, 'solved.ipynb')"], desk, PATH=path)
    solved = (desk / "solved.ipynb").read_text()
    assert solved.count("✓ Completo") == 4 and "✗" not in solved and "image/png" in solved
    assert "Uma medida honesta" in solved and "482 de 500" in solved


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        (f"source/{A1}/{A1}.ipynb", "= run.last.val_acc", "= 0.5", "fails test_val_acc"),
        (
            f"autograders/test_{A1}.py",
            "sealed_with_real_work(work, [",
            "([",
            "blank notebook earns",
        ),
        (
            f"source/{A1}/{A1}.ipynb",
            "Search `run.history` for it.",
            "lowest = min(run.history, key=lambda record: record.val_loss)",
            "where students can read it",
        ),
        (
            f"source/{A1}/{A1}.ipynb",
            '"solution": true',
            '"solution": false',
            "not marked as an answer",
        ),
        (
            f"source/{A1}/{A1}.ipynb",
            "import numpy as np",
            "import numpi",
            "set-up failed in 'setup'",
        ),
        (f"autograders/test_{A1}.py", 'step="best"', 'step="bset"', "names the step 'bset'"),
        (f"autograders/test_{A1}.py", "import task1", "import task11", "cannot be loaded"),
        (f"source/{A1}/task1.py", "BASELINE =", "LAMS = (0.015, 0.4)\nBASELINE =", "never gives"),
    ],
)
def test_release_refuses(folder, file, old, new, cause):
    folder.edit(file, old, new)
    assert cause in folder.regkit("release", A1, code=2)
    assert not (folder.path / "release").exists()


def test_a_wrong_folder_or_name_gets_one_sentence(folder, tmp_path):
    for arguments, sentence in [
        (["grade", "3_l2_dropout"], f"did you mean {A3}?"),
        (["grade", "--student", "nobody"], "There is no student 'nobody'"),
        (["grade", "--timeout", "0"], "must be a positive number"),
        (["import", A1, "absent.zip"], "absent.zip"),
        (["init", "."], "not an empty folder"),
        (["init", "new", "--language", "fr"], "en and pt-BR"),
        (["init", "new", "--timezone", "Brazil"], "not a zone name"),
        (["demo", "source"], "not an empty folder"),
    ]:
        [line] = folder.regkit(*arguments, code=2).splitlines()
        assert sentence in line
    [line] = folder.run("regkit", "grade", code=2, cwd=tmp_path).splitlines()
    assert "not a course folder" in line


def test_help_imports_nothing_heavy():
    script = "import sys, autograders.staff.cli; print(*sys.modules)"
    loaded = set(run([sys.executable, "-c", script], ROOT).split())
    assert not loaded & {"numpy", "nbgrader", "pytest", "pydantic", "sqlalchemy"}


@pytest.mark.slow
def test_installed_from_a_git_url_the_demo_runs(tmp_path):
    """pip builds the wheel from a clone, so this proves the wheel too."""
    repository = tmp_path / "repository"
    for name in run(["git", "ls-files", "-co", "--exclude-standard"], ROOT).splitlines():
        if (ROOT / name).exists():
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, repository / name)
    run(
        ["sh", "-c", "git init -q; git add .; git -c user.name=t -c user.email=t@t commit -qm t"],
        repository,
    )
    python = environment_without_the_kit(tmp_path / "python")
    install = [python, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--no-index"]
    run([*install, f"git+{repository.as_uri()}"], tmp_path)
    shutil.rmtree(repository)

    assert "report.html" in run([python.with_name("regkit"), "demo"], tmp_path)
    grades = read_grades(tmp_path / "demo/grades.csv")
    for assignment in ASSIGNMENTS:
        assert grades["right", assignment] == (20, "graded")
        assert grades["late", assignment][0] == pytest.approx(0.9 * AUTOMATIC[assignment])
        assert 0 < grades["partly", assignment][0] < AUTOMATIC[assignment]
        assert grades["blank", assignment] == (0, "graded")
        assert grades["typed-in", assignment] == (0, "review")
        assert grades["absent", assignment] == (None, "missing")
    assert "102,late,late,A,18,18,,18,\n" in (tmp_path / "demo/canvas-upload.csv").read_text()

    # Here the checks are installed right beside NumPy.
    [packages] = python.parents[1].glob("lib/python*/site-packages")
    notebook = json.loads((tmp_path / f"demo/release/{A1}/{A1}.ipynb").read_text())
    secrets = ["reference_solution/baseline.py", f"autograders/packaged/source/{A1}/{A1}.ipynb"]
    for path in [*(packages / name for name in secrets), packages / "course_lib/lab.py"]:
        notebook["cells"].append(
            {"cell_type": "code", "source": f"print(len(open('{path}').read()))"}
        )
    (tmp_path / f"demo/submitted/blank/{A1}/{A1}.ipynb").write_text(json.dumps(notebook))
    run([python.with_name("regkit"), "grade", A1], tmp_path / "demo")
    graded = (tmp_path / f"demo/autograded/blank/{A1}/{A1}.ipynb").read_text()
    assert graded.count('"ename": "PermissionError"') == 2
