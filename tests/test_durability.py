"""Nothing stops the class or loses a mark."""

import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, suppress

import psutil
import pytest
from filelock import FileLock
from helpers import A1, A2, A3, A5, BIN, run

CLASS = {f"s{n}": 15 if n % 3 == 0 else 20 for n in range(9)}
EXPECTED = {(student, A1): (score, "graded") for student, score in CLASS.items()}


@pytest.fixture
def handed_in(folder):
    for student, score in CLASS.items():
        notebook = folder.worked(A1)
        folder.submit(
            student, A1, notebook.append_to("last", "val_acc = 0.5") if score < 20 else notebook
        )
    return folder


def of(folder, assignment):
    return {key: value for key, value in folder.grades().items() if key[1] == assignment}


def stored_scores(folder):
    """Each stored result's student and the sum of its grades, straight from the file."""
    query = """
        select student_id, sum(auto_score), count(result) = count(*) from submitted_assignment a
        join submitted_notebook n on n.assignment_id = a.id
        left join grade g on g.notebook_id = n.id
        left join regkit_result r on r.notebook_id = n.id group by 1"""
    if (folder.path / "gradebook.db").exists():
        db = sqlite3.connect(folder.path / "gradebook.db")
        with closing(db), suppress(sqlite3.OperationalError):
            return {
                student: score if whole else None for student, score, whole in db.execute(query)
            }
    return {}


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill -9"])
def test_an_interrupted_run_leaves_whole_results_and_the_next_finishes(handed_in, how):
    folder = handed_in
    folder.submit("zzz", A1, folder.worked(A1).add("import time; time.sleep(4)"))
    before = {path: path.read_bytes() for path in folder.path.glob("submitted/*/*/*")}
    grader = psutil.Popen([BIN / "regkit", "grade"], cwd=folder.path, stderr=subprocess.PIPE)
    while len(stored_scores(folder)) < 3:
        assert grader.poll() is None
        time.sleep(0.02)
    family = grader.children(recursive=True)
    grader.send_signal(how)
    assert b"Traceback" not in grader.communicate(timeout=60)[1]
    assert grader.wait() != 0
    _gone, alive = psutil.wait_procs(family, timeout=5)
    assert [p for p in alive if p.status() != psutil.STATUS_ZOMBIE] == []
    partial = stored_scores(folder)
    assert partial.items() <= CLASS.items()
    assert f"Graded {10 - len(partial)};" in folder.regkit("grade")
    assert of(folder, A1) == EXPECTED | {("zzz", A1): (20, "graded")}
    assert {path: path.read_bytes() for path in folder.path.glob("submitted/*/*/*")} == before


def test_a_full_disk_stops_the_run_with_a_sentence(handed_in, tmp_path):
    if subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("making a small disk needs a mount namespace")
    disk, after = tmp_path / "disk", tmp_path / "after"
    disk.mkdir()
    script = f"""
        mount -t tmpfs -o size=1200k none {disk} && cp -r {handed_in.path}/. {disk} && cd {disk}
        {BIN}/regkit grade; code=$?; cp -r {disk} {after}; exit $code"""
    printed = run(["unshare", "-rm", "sh", "-c", script], tmp_path, code=2)
    assert ("No space" in printed or "disk is full" in printed) and "Traceback" not in printed
    assert str(disk) in printed
    shutil.rmtree(handed_in.path)
    after.rename(handed_in.path)
    assert stored_scores(handed_in).items() < CLASS.items()
    handed_in.regkit("grade")
    assert of(handed_in, A1) == EXPECTED


def test_two_graders_at_once_share_the_work_safely(handed_in):
    handed_in.configure("c.Regkit.lock_seconds = 300")
    command = {"args": [BIN / "regkit", "grade"], "cwd": handed_in.path, "stdout": subprocess.PIPE}
    graders = [subprocess.Popen(**command, text=True) for _ in range(2)]
    endings = sorted(grader.communicate()[0].splitlines()[-1] for grader in graders)
    assert endings == ["Graded 0; 9 unchanged.", "Graded 9; 0 unchanged."]
    assert of(handed_in, A1) == EXPECTED


def test_a_gradebook_that_is_held_is_named(folder):
    folder.configure("c.Regkit.lock_seconds = 0.2")
    folder.regkit("grade")
    path = folder.path / "gradebook.db"
    with FileLock(folder.path / "gradebook.db.lock"):
        assert "gradebook.db" in folder.regkit("grade", code=2)
    with closing(sqlite3.connect(path)) as other:
        other.execute("begin exclusive")
        assert f"{path} cannot be used (database is locked)" in folder.regkit("grade", code=2)


def test_scores_belong_to_the_file_last_handed_in(folder):
    folder.submit("ana", A1, folder.worked(A1))
    folder.regkit("grade")
    folder.regkit("feedback")
    folder.submit("ana", A1, b"{")
    assert folder.grades()["ana", A1] == (None, "review")
    folder.regkit("feedback")
    assert not folder.course.feedback_page("ana", A1).exists()
    folder.regkit("grade", code=1)
    assert folder.grades()["ana", A1] == (None, "failed") and stored_scores(folder) == {"ana": 0}


def with_a_mistake(folder):
    notebook = folder.worked(A3).append_to("alone", "p_alone = 0.5")
    return notebook.write("grid", notebook.text("grid").replace("p_alone", "0.1"))


def test_hand_marks_survive_and_are_doubted_only_where_the_answer_changed(folder):
    for student in ("ana", "bia"):
        folder.submit(student, A3, with_a_mistake(folder))
    folder.regkit("grade", "--jobs", 1)
    assert folder.grades()["ana", A3] == (14, "needs_marking")
    folder.regkit("feedback")
    assert "4 points are pending" in folder.page("ana", A3)
    for student in ("ana", "bia"):
        folder.mark(student, A3, "explanation", 3, "Clear, but short.")
        folder.mark(student, A3, "test_p_alone", 1)
    folder.submit("ana", A3, with_a_mistake(folder).add("print('tidied')"))
    folder.submit("bia", A3, with_a_mistake(folder).write("explanation", "New."))
    folder.regkit("release", A3)
    folder.regkit("grade", "--force", "--jobs", 1)
    assert of(folder, A3) == {("ana", A3): (18, "graded"), ("bia", A3): (15, "needs_marking")}
    with folder.gradebook() as book:
        grades = book.find_submission_notebook(A3, A3, "bia").grades
        flagged = {grade.name for grade in grades if grade.needs_manual_grade}
        assert flagged == {"explanation", "regkit_adjustment"}
    folder.regkit("feedback")
    assert "Clear, but short." in folder.page("ana", A3)
    assert "Clear, but short." not in folder.page("bia", A3)
    folder.edit(f"autograders/test_{A3}.py", "def test_p_alone", "def test_renamed")
    assert "has hand marks" in folder.regkit("grade", code=2)


def test_a_review_stays_resolved_until_the_file_changes(folder):
    typed = folder.blank(A1).write("last", "val_acc = 0.86")
    folder.submit("ana", A1, typed)
    folder.regkit("grade")
    assert folder.grades()["ana", A1] == (0, "review")
    folder.mark("ana", A1, "regkit_review", 0)
    folder.regkit("grade", "--force")
    assert folder.grades()["ana", A1] == (0, "graded")
    peeking = folder.worked(A1).add("from sklearn import datasets; datasets.load_digits()")
    folder.submit("ana", A1, peeking)
    folder.regkit("grade")
    assert folder.grades()["ana", A1] == (20, "review")
    folder.mark("ana", A1, "test_sealed", 0)
    folder.submit("ana", A1, folder.worked(A1))
    folder.regkit("grade")
    assert folder.grades()["ana", A1] == (18, "needs_marking")  # the deduction's cause is gone


def test_a_changed_check_regrades_what_it_affects_and_its_fault_is_not_a_zero(folder):
    folder.submit("ana", A1, folder.worked(A1))
    folder.submit("ana", A2, folder.worked(A2))
    folder.regkit("grade", "--jobs", 1)
    folder.edit(f"autograders/test_{A2}.py", "    task2.metric(work)", "    1 / 0")
    assert folder.grades()["ana", A2][1] == "review"
    printed = folder.regkit("grade", code=1)
    assert "Graded 1; 1 unchanged" in printed and "ZeroDivisionError" in printed
    with folder.gradebook() as book:
        assert book.find_grade("test_metric", A2, A2, "ana").auto_score is None
    folder.regkit("feedback")
    assert "pending" in folder.page("ana", A2) and "ZeroDivision" not in folder.page("ana", A2)


def test_when_the_grader_cannot_run_a_notebook_nothing_is_zero(folder):
    notebook = folder.worked(A3)
    folder.edit(f"source/{A3}/{A3}.ipynb", "import numpy as np", "import a_missing_library")
    result = folder.graded(A3, notebook).result
    assert {verdict.score for verdict in result.verdicts} == {None}
    assert "a_missing_library" in result.review_reasons[0] and "dropout" in result.written[0].text


def test_a_raised_limit_regrades_those_who_met_it_and_the_result_stays(folder):
    slow = folder.worked(A1)
    folder.submit("ana", A1, slow.write("best", "import time; time.sleep(4)\n" + slow.text("best")))
    folder.regkit("grade", "--timeout", 3)
    assert folder.grades()["ana", A1] == (11, "review")
    assert "Graded 1;" in folder.regkit("grade", "--timeout", 30)
    assert "Graded 0;" in folder.regkit("grade", "--timeout", 3)
    assert folder.grades()["ana", A1] == (20, "graded")


@pytest.mark.slow
def test_a_class_of_100_with_a_third_damaged_or_misbehaving(folder):
    def good():
        return folder.worked(A5)

    doubled = good()
    doubled["cells"].insert(-3, doubled.cell("measure"))
    stripped = good()
    stripped["cells"] = [{**cell, "metadata": {}, "id": None} for cell in stripped["cells"]]
    right, unreadable = (16, "needs_marking"), (None, "failed")
    troubles = [
        (doubled, right, "appears twice"),
        (stripped, right, "lost their labels"),
        (good().add("import os; os._exit(1)", after="choose"), right, "kernel exit"),
        (good().add("print('x' * 10**8)"), right, "was cut"),
        (good().add("np.ones(10**10)", after="setup"), right, "out of memory"),
        (good().add(f"open({str(folder.path / 'gradebook.db')!r}, 'w')"), right, "PermissionError"),
        (good().add("import ctypes; ctypes.string_at(0)"), right, "crashed the kernel"),
        (folder.blank(A5).write("measure", "test_acc = 0.964"), (0, "review"), "never measured"),
        (folder.worked(A1), unreadable, f"notebook of {A1}"),
        (bytes(good())[:999], unreadable, "cut short"),
        (b"", unreadable, "is empty"),
    ]
    everyone = [*troubles * 3, (good().add("while True: pass"), right, "limit of 8 s")]
    everyone += [(good(), right, "Point by point")] * (100 - len(everyone))
    for number, (notebook, *_expected) in enumerate(everyone):
        folder.submit(f"s{number * 37 % 100}", A5, notebook)
    folder.run("regkit", "grade", "--timeout", "8", code=1)
    folder.regkit("feedback")
    grades = folder.grades()
    for number, (_notebook, outcome, cause) in enumerate(everyone):
        student = f"s{number * 37 % 100}"
        assert grades[student, A5] == outcome and cause in folder.page(student, A5)
