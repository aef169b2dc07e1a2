"""What instructors do to a course, and what `release` makes of it."""

import re
import shutil

import pytest
from helpers import A1, A2, A3, A4, ASSIGNMENTS, Folder

from autograders.staff.authoring.proofreading import proofread
from autograders.staff.course.folder import Course

NOTEBOOK, CRITERIA = f"source/{A1}/{A1}.ipynb", f"autograders/test_{A1}.py"
PARAMETRIZED = """
import pytest

@criterion(3, "Both are fractions", step="last")
@pytest.mark.parametrize("name", ["train_acc", "val_acc"])
def test_fractions(work, name):
    assert work.figure(name).value.value <= 1, f"{name} is above 1."
"""


@pytest.mark.parametrize(
    "cell",
    [
        "x = 1\n### BEGIN HIDDEN TESTS\nassert secret\n### END HIDDEN TESTS\ny = 2",
        "x = 1\n# begin hidden tests\nassert secret\n# end hidden tests\ny = 2",
        "x = 1\ny = 2\n#BEGIN HIDDEN TEST\nassert secret",
        "x = 1\n# BEGIN MARK SCHEME\n# secret\n# END MARK SCHEME\ny = 2",
    ],
)
def test_what_is_marked_as_hidden_is_never_released(folder, cell):
    folder.add_cell(A1, cell)
    folder.edit(NOTEBOOK, "### END SOLUTION", "### END SOLUTION\\n" + cell.replace("\n", "\\n"))
    released = bytes(folder.blank(A1)).decode()
    assert "secret" not in released and released.count("x = 1") == released.count("y = 2") == 3


@pytest.mark.parametrize("marker", ["MARKING SCHEME", "RUBRIC", "MARK SHEME"])
def test_a_mistyped_marker_is_refused(folder, marker):
    folder.edit(f"source/{A3}/{A3}.ipynb", "MARK SCHEME", marker)
    assert f"BEGIN {marker}" in proofread(folder.course.sources[A3], "en")[0][0]


def test_a_criterions_title_follows_the_task_modules_values(folder):
    folder.edit(f"source/{A4}/task4.py", "WIDEST_STEP = 0.1", "WIDEST_STEP = 0.05")
    assert "(0.05 apart" in folder.blank(A4).text("rules-edge")


def test_a_parametrized_criterion_counts_once_and_needs_every_case(folder):
    folder.append(CRITERIA, PARAMETRIZED)
    assert re.search(rf"{A1} +23 ", folder.regkit("release", A1))
    result = folder.graded(A1, folder.worked(A1).append_to("last", "train_acc = 100")).result
    assert result.automatic_score == 20 and result.verdicts[-1].message == "train_acc is above 1."


def test_only_the_files_that_the_notebook_names_go_out_and_are_there_in_grading(folder):
    folder.add_cell(A1, "print(open('data/notes.txt').read())")
    folder.add_cell(A1, "![A figure](my%20fig.png), and not pt_BR.po", kind="markdown")
    folder.add_cell(A1, "### BEGIN HIDDEN TESTS\nopen('answers.csv')\n### END HIDDEN TESTS")
    for name in ("data/notes.txt", "my fig.png", "answers.csv", "notes.txt", "solution"):
        (folder.path / "source" / A1 / name).parent.mkdir(exist_ok=True)
        (folder.path / "source" / A1 / name).write_text("Some notes")
    assert "count for nothing" in folder.regkit("release", A1)
    beside = {name for name in folder.released(A1) if not name.startswith("course_lib/")}
    assert beside >= {"task1.py", "data/notes.txt", "my fig.png"}
    assert not beside & {"pt_BR.po", "answers.csv", "notes.txt", "solution"}


def test_a_broken_assignment_holds_up_only_itself(folder):
    folder.add_cell(A1, "1 / 0")
    folder.add_cell(A2, "open('missing.csv')")
    folder.add_cell(A3, "![](fig.png)", kind="markdown")
    (folder.path / "source/draft").mkdir()
    (folder.path / "source/draft/Untitled.ipynb").write_text("{}")
    folder.append(f"autograders/test_{ASSIGNMENTS[4]}.py", "import sys; sys.exit()")
    printed = folder.regkit("release", code=1)
    for fault in (
        rf"{A1} was not released: .* cell 'own\d+' fails: ZeroDivisionError",
        rf"{A2} was not released: .* cell 'own\d+' fails: .*missing.csv",
        rf"{A3} was not released: cell 'own\d+' shows fig.png",
        "held up: draft: .*needs the file",
        "held up: 05_honest_test: .*SystemExit",
    ):
        assert re.search(fault, printed)
    assert [path.stem for path in folder.path.glob("release/*.zip")] == [A4]
    folder.submit("ana", A4, folder.worked(A4))
    folder.regkit("grade")
    assert folder.grades()["ana", A4] == (20, "graded")
    (folder.path / f"source/{A4}/task4.py").unlink()
    assert f"will lack the grades of {A4}" in folder.regkit("export", "-o", "grades.csv", code=1)


def test_text_that_lacks_a_translation_is_named(tmp_path, cache):
    folder = Folder(tmp_path / "curso", cache, language="pt-BR")
    assert [proofread(source, "pt_BR") for source in folder.course.sources.values()] == [
        ([], [])
    ] * 5
    folder.add_cell(A1, "Boa sorte, turma!", kind="markdown")
    folder.edit(NOTEBOOK, "has room to store", "has the room to store")
    [fault], [warning] = proofread(folder.course.sources[A1], "pt_BR")
    assert "'baseline-intro' has no translation" in fault and "Boa sorte" in warning


def test_a_removed_assignment_leaves_no_zip_behind(folder):
    folder.regkit("release", A1, A4)
    shutil.rmtree(folder.path / "source" / A4)
    assert f"{A4} is gone" in folder.regkit("release", A1)
    assert {path.name for path in folder.path.glob("release/*")} == {A1, f"{A1}.zip"}


def test_a_value_whose_run_depends_on_the_processor_is_named(folder):
    folder.edit(f"source/{A2}/task2.py", "(0.003, 0.006,", "(0.001, 0.003, 0.006,")
    [warning] = re.findall(".*depends on the processor", folder.regkit("release", A2))
    assert "`train(lam=0.001)`" in warning


def test_each_new_course_has_an_id_of_its_own(folder, tmp_path):
    for parent in "ab":
        folder.regkit("init", tmp_path / parent / "Redes Neurais")
    one, other = (Course.at(tmp_path / parent / "Redes Neurais").id for parent in "ab")
    assert one != other and one.startswith("redes-neurais-")


def test_pytest_and_grade_agree_on_swapped_cells(folder):
    notebook = folder.worked(A1)
    moved = notebook.cell("last")
    notebook.delete("last")["cells"].append(moved)
    assert "5 passed" in folder.run(
        "pytest", CRITERIA, "--notebook", folder.submit("a", A1, notebook)
    )


def test_an_answer_that_no_step_declares_is_the_checks_fault(folder):
    folder.edit(CRITERIA, "task1.train_acc(work), baseline()", "work.figure('run'), baseline()")
    assert "STEPS has the answer 'run'" in folder.regkit("release", A1, code=2)


def test_a_blocked_criterion_names_what_blocked_it(kit):
    notebook = kit.worked(A2).write("no_stop", "best_lam_no_stop, choice_changed = 0.003, False")
    verdicts = kit.graded(A2, notebook).result.verdicts
    assert {v.name: v.blocked_by for v in verdicts if v.status == "blocked"} == {
        "test_choice_changed": "test_best_lam_no_stop"
    }


def test_a_regrade_says_what_moved_and_why(folder):
    for student in ("ana", "bia"):
        folder.submit(student, A1, folder.worked(A1).append_to("last", "val_acc = 0.5"))
    assert "moved" not in folder.regkit("grade", "--jobs", 1)
    folder.submit("ana", A1, folder.worked(A1))
    moved = re.findall("moved: (.*)", folder.regkit("grade"))
    assert moved == [f"ana {A1}: from 15 to 20, as the file changed."]
    folder.edit(CRITERIA, '@criterion(5, "`val_acc`', '@criterion(7, "`val_acc`')
    moved = re.findall("moved: (.*)", folder.regkit("grade", "--jobs", 1))
    assert moved == [f"ana {A1}: from 20 to 22, as the checks changed."]


def test_reading_writes_nothing_in_the_course(folder, tmp_path):
    def state():
        files = [path for path in folder.path.rglob("*") if "feedback" not in path.parts]
        return {path: path.read_bytes() for path in files if path.is_file()}

    folder.configure('c.Regkit.timezone = "UTC"')
    folder.submit("ana", A1, folder.worked(A1))
    folder.regkit("due", A1, "2027-03-10")
    folder.regkit("grade")
    folder.submit("ana", A1, b"2027-03-11 08:00", name="timestamp.txt")
    before = state()
    folder.regkit("export", "-o", tmp_path / "grades.csv")
    folder.regkit("report", "-o", tmp_path / "report.html")
    folder.regkit("feedback")
    assert state() == before and f"ana,{A1},18,20,graded" in (tmp_path / "grades.csv").read_text()
