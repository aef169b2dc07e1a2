"""nbgrader's own commands, through the course's config."""

import pytest
from helpers import A1, A3, Folder, read_grades, run
from nbgrader.api import get_alembic_version
from sqlalchemy import text
from users import needs_root, run_as

from autograders.staff.files import write_whole
from autograders.staff.gradebook import database


@needs_root
@pytest.mark.slow
def test_the_whole_cycle_through_an_exchange_between_two_users(place):
    """The instructor has a strict umask; the student renames the notebook, and hands in twice."""
    folder, exchange, desk = (
        Folder(place / "course", place / "course/.regkit"),
        place / "exchange",
        place / "desk",
    )
    exchange.mkdir()
    exchange.chmod(0o777)
    desk.mkdir()
    root = f"c.Exchange.root = {str(exchange)!r}"
    folder.configure(root)
    (desk / "nbgrader_config.py").write_text(
        f"{root}\nc.CourseDirectory.course_id = 'regularization'"
    )
    folder.submit("nested", A3, folder.worked(A3), name="work/copy.ipynb")
    run(["chown", "-R", "daemon", folder.path], place)
    run(["chown", "-R", "nobody", desk], place)

    def instructor(command):
        return run_as("daemon", f"nbgrader {command}", folder.path, umask="077")

    def student(command):
        return run_as("nobody", f"nbgrader {command}", desk)

    instructor(f"generate_assignment {A3}")
    instructor(f"release_assignment {A3}")
    student(f"fetch_assignment {A3}")
    mine = (desk / A3 / f"{A3}.ipynb").rename(desk / A3 / "mine.ipynb")
    student(f"submit {A3}")
    instructor(f"collect {A3}")
    mine.write_bytes(bytes(folder.worked(A3).append_to("interaction", "interaction = False")))
    assert "Success" in student(f"validate {mine}")
    student(f"submit {A3}")
    for command in ("collect", "autograde", "generate_feedback", "release_feedback"):
        instructor(f"{command} {A3}")
    student(f"fetch_feedback {A3}")
    instructor("export --to nbgrader.csv")

    [page] = (desk / A3).glob("feedback/*/*.html")
    assert "<b>14</b> / 20" in page.read_text() and "Rubric" not in page.read_text()
    through_nbgrader = read_grades(folder.path / "nbgrader.csv")
    assert through_nbgrader["nobody", A3] == (14, "needs_marking")
    assert through_nbgrader["nested", A3] == (16, "needs_marking")
    with folder.gradebook() as book:
        submission = book.find_submission(A3, "nobody")
        assert (submission.score, submission.max_score) == (14, 20) and submission.timestamp
    assert "Graded 0;" in folder.regkit("grade")
    folder.regkit("grade", "--force")
    assert folder.grades() == through_nbgrader


def test_a_late_hand_in_through_the_exchange_does_not_replace_a_better_one(folder, tmp_path):
    folder.configure(f"c.Regkit.timezone = 'UTC'\nc.Exchange.root = {str(tmp_path)!r}")
    for day in (10, 17):
        time = f"2027-03-{day} 08:00:00.000000 UTC"
        sent = tmp_path / f"regularization/inbound/ana+{A1}+{time}+x"
        write_whole(sent / f"{A1}.ipynb", bytes(folder.worked(A1).add(f"# {day}")))
        write_whole(sent / "timestamp.txt", time.encode())
    folder.regkit("due", A1, "2027-03-10")
    folder.run("nbgrader", "collect", A1)
    folder.regkit("grade", "--jobs", 1)
    assert folder.grades()["ana", A1] == (20, "graded")
    assert "# 17" in (folder.path / f"submitted/ana/{A1}/{A1}.ipynb").read_text()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("autograders.staff", "not_installed", "regkit could not be loaded"),
        ("c = get_config()", "c = get_config(", "regkit-is-not-loaded"),
        ('language = "en"', 'langauge = "en"', "c.Regkit.langauge"),
    ],
)
def test_a_config_that_cannot_load_the_engine_runs_no_notebook(folder, tmp_path, old, new, cause):
    folder.regkit("grade")
    witness = tmp_path / "ran"
    notebook = folder.worked(A1).add(f"open({str(witness)!r}, 'w')")
    for cell in notebook["cells"]:
        cell["metadata"] = {}  # stock nbgrader would otherwise stop at these, before its kernel
    folder.submit("ana", A1, notebook)
    folder.edit("nbgrader_config.py", old, new)
    assert cause in folder.run("nbgrader", "autograde", A1, code=1)
    assert not witness.exists()
    with folder.gradebook() as book:
        assert all(s.score == 0 for s in book.find_assignment(A1).submissions)


def test_pytest_on_one_notebook(folder):
    path = folder.submit(
        "ana", A1, folder.worked(A1).append_to("last", "val_acc = run.best.val_acc")
    )
    folder.submit("ana", A1, b"raise SystemExit('ran unconfined')", name="conftest.py")
    folder.submit("ana", A1, b"[pytest]\naddopts = --ran-unconfined", name="pytest.ini")
    printed = folder.run("pytest", f"autograders/test_{A1}.py", "--notebook", path, code=1)
    assert "1 failed, 4 passed" in printed and "accuracy at the best epoch" in printed


def test_a_new_gradebook_has_the_schema_version_that_nbgrader_expects(folder):
    with database.writing(folder.course) as session:
        [version] = session.scalars(text("select version_num from alembic_version"))
    database.put_alembic_on_path()
    assert version == get_alembic_version()
