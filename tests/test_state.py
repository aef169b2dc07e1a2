"""State that is missing, damaged or misspelt is never read as "nothing there"."""

import itertools
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from unittest import mock

import pytest
import sqlalchemy
from helpers import A1, A2, BIN, Folder, read_grades, run
from nbgrader.api import Gradebook
from users import needs_root, run_as

from autograders.staff.authoring import release
from autograders.staff.files import zipped
from autograders.staff.gradebook.backups import KEPT, backups


@pytest.fixture(scope="module")
def graded_course(tmp_path_factory, cache):
    """101 came through Canvas and is a day late; so is ana, whose file was put there by hand."""
    folder = Folder(tmp_path_factory.mktemp("graded") / "course", cache, timezone="UTC")
    (folder.path / "a.zip").write_bytes(zipped({"x_LATE_101_5_a.ipynb": bytes(folder.worked(A1))}))
    folder.regkit("import", A1, "a.zip")
    folder.submit("ana", A1, folder.worked(A1), name="lição.ipynb")
    folder.submit("ana", A1, b"2027-03-11 08:00", name="timestamp.txt")
    folder.regkit("due", A1, "2027-03-10")
    folder.regkit("handed-in", A1, "101", "2027-03-11 08:00")
    run([BIN / "regkit", "grade", "--jobs", "1"], folder.path, LC_ALL="C", PYTHONUTF8="0")
    folder.mark("101", A1, "test_sealed", 1)
    return folder.path


@pytest.fixture
def late(folder, graded_course):
    shutil.copytree(graded_course, folder.path, dirs_exist_ok=True)
    grades = folder.grades()
    assert (grades["ana", A1], grades["101", A1]) == (
        (18, "graded"),
        (17.1, "graded"),
    )
    return folder


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("c.DailyPenalty.precent = 10", "did you mean percent?"),
        ("c.Limit.cell_seconds = 60", "did you mean c.Limits?"),
        ("c.RegKit.timezone = 'UTC'", "did you mean c.Regkit?"),
        ("c.Limits.cell_second = 60", "did you mean cell_seconds?"),
        ("c.AssignLatePenalties.plugin = 1", "did you mean plugin_class?"),
        ("c.CourseDirectory.root = 5", "c.CourseDirectory is wrong"),
        ("c.DailyPenalty.percent = '10%'", "late policy"),
        ("c.regkit.language = 'en'", "did you mean c.Regkit?"),
    ],
)
def test_a_misspelt_setting_is_refused_with_the_name_meant(folder, line, named):
    folder.configure(line)
    [sentence] = folder.regkit("export", "-o", "grades.csv", code=2).splitlines()
    assert named in sentence


def test_no_output_can_overwrite_the_courses_own_files(late):
    (late.path / "link.csv").symlink_to("gradebook.db")
    before = (late.path / "gradebook.db").read_bytes()
    own = "gradebook.db GradeBook.DB link.csv nbgrader_config.py submitted/x source/../attempts/x"
    for name in [*own.split(), str(backups(late.course)[-1]), "source", os.devnull]:
        assert name in late.regkit("export", "-o", name, code=2)
    late.regkit("report", "-o", "gradebook.db", code=2)
    assert (late.path / "gradebook.db").read_bytes() == before


@pytest.mark.parametrize("damage", ["deleted", "emptied", "overwritten", "cut", "made anew"])
def test_a_lost_gradebook_is_named_with_the_way_to_restore_it(late, damage):
    late.regkit("due", A2, "2027-04-01")  # any command that writes takes in the formgrader's marks
    path, copies = late.path / "gradebook.db", backups(late.course)
    data = path.read_bytes()
    path.unlink()
    if damage == "made anew":  # as the formgrader does when it finds none
        Gradebook(f"sqlite:///{path}").close()
    elif damage != "deleted":
        path.write_bytes(
            {"emptied": b"", "overwritten": b"a,b\n" * 999, "cut": data[:9000]}[damage]
        )
    for command in (["grade"], ["export", "-o", "grades.csv"]):
        [sentence] = late.regkit(*command, code=2).splitlines()
    assert backups(late.course) == copies
    run(sentence.partition("backup: ")[2].split(), late.path)
    assert late.grades()["101", A1] == (17.1, "graded")


def test_a_few_backups_are_kept_and_only_of_changes(late):
    for day in range(10, 12 + KEPT):
        late.regkit("due", A2, f"2027-04-{day}")
    copies = backups(late.course)
    late.regkit("grade")
    assert backups(late.course) == copies and len(copies) == KEPT


@pytest.mark.parametrize("damage", ["folder deleted", "file emptied"])
def test_work_whose_origin_is_lost_is_held_until_it_is_imported_again(late, damage):
    if damage == "folder deleted":
        shutil.rmtree(late.path / "attempts")
    else:
        (late.path / f"attempts/101/{A1}/lms.json").write_text("")
    assert "import the download again" in late.regkit("grade")
    assert late.grades()["101", A1][1] == "review"
    late.regkit("import", A1, "a.zip")
    assert late.grades()["101", A1] == (17.1, "graded")


@pytest.mark.parametrize("contents", [None, ""])
def test_a_lost_timestamp_does_not_make_late_work_punctual(late, contents):
    path = late.path / f"submitted/ana/{A1}/timestamp.txt"
    path.unlink() if contents is None else path.write_text(contents)
    late.regkit("grade")
    assert late.grades()["ana", A1] == (18, "graded")


def test_a_cut_autograded_file_is_named_and_made_again(late):
    for student, path in (
        ("ana", late.course.transcript),
        ("101", late.course.autograded_notebook),
    ):
        path(student, A1).write_bytes(path(student, A1).read_bytes()[:999])
    [sentence] = late.regkit("feedback", code=2).splitlines()
    assert "transcript.json is missing or cut short" in sentence
    assert "Graded 2;" in late.regkit("grade", "--jobs", 1)
    late.regkit("feedback")


def test_a_course_whose_name_means_something_in_a_url(tmp_path, cache):
    folder = Folder(tmp_path / "a?b%20#c", cache, timezone="UTC")
    folder.regkit("due", A1, "2027-03-10")
    assert [path.name for path in tmp_path.iterdir()] == [folder.path.name]
    assert (folder.path / "gradebook.db").exists()


@needs_root
@pytest.mark.slow
def test_two_users_in_one_group_and_one_who_can_only_read(place):
    folder = Folder(place / "course", place / "course/.regkit", timezone="UTC")
    folder.submit("ana", A1, folder.worked(A1))
    folder.submit("ana", A1, b"2027-03-11 08:00", name="timestamp.txt")
    run(["sh", "-c", "chown -R daemon:4242 . && chmod -R g+w ."], folder.path)

    def staff(user, command, code=0):
        return run_as(user, f"regkit {command}", folder.path, code, group=4242, umask="002")

    staff("daemon", "grade")
    staff("bin", f"due {A1} 2027-03-10")
    assert "Graded 1;" in staff("bin", "grade --force")
    run_as("nobody", "regkit export -o ../home-nobody/grades.csv", folder.path)
    assert read_grades(place / "home-nobody/grades.csv")["ana", A1] == (18, "graded")

    folder.submit("bia", A1, folder.worked(A1))
    folder.submit("bia", A1, b"2027-03-12 08:00", name="timestamp.txt").chmod(0)
    assert "review: bia 01_baseline: `timestamp.txt` cannot be read" in staff("bin", "grade")
    (folder.path / "submitted").chmod(0o300)
    assert "submitted" in staff("daemon", "export -o grades.csv", code=2)


def killed_at_write(number, command):
    """Runs `command` in a child that dies on the spot at that write. Returns whether it did."""
    if (pid := os.fork()) == 0:
        writes = itertools.count()

        def count(*_details):
            if next(writes) == number:
                os._exit(9)

        changes = ("os.rename", "os.rmdir")
        sys.addaudithook(lambda event, _details: event in changes and count())
        sqlalchemy.event.listen(sqlalchemy.Engine, "commit", count)
        try:
            command()
        finally:
            os._exit(0)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 9


def state_of(path):
    """The files, less drafts and backups, and what the gradebook says."""
    files = {
        file.relative_to(path): file.read_bytes()
        for file in path.rglob("*")
        if file.is_file() and not any(word in str(file) for word in (".part", "gradebook", ".zip"))
    }
    if not (path / "gradebook.db").exists():
        return files
    query = """select s.id, email, timestamp, extension, late_submission_penalty, sum(manual_score)
        from student s left join submitted_assignment a on a.student_id = s.id
        left join submitted_notebook n on n.assignment_id = a.id
        left join grade g on g.notebook_id = n.id group by 1, a.id order by 1, 3, 4"""
    with closing(sqlite3.connect(path / "gradebook.db")) as database:
        return files, database.execute(query).fetchall()


@pytest.mark.parametrize(
    "command",
    [
        ["import", A1, "b.zip", "--roster", "roster.csv"],
        ["handed-in", A1, "ana", "2027-03-13 08:00"],
        ["extend", A1, "ana", "--days", "1"],
        ["init", "next", "--course-id", "next"],
        ["release", A1],
    ],
    ids=lambda command: command[0],
)
@pytest.mark.slow
def test_a_command_killed_at_any_write_is_mended_by_repeating_it(
    late, tmp_path, monkeypatch, command
):
    (late.path / "roster.csv").write_text("student_id,lms_id,email\ns1,101,s1@example.edu\n")
    (late.path / "b.zip").write_bytes(zipped({"x_101_7_b.ipynb": b"{}", "y_102_8_b.ipynb": b"[]"}))
    if command[0] == "release":  # checked once, and not at every write
        monkeypatch.setattr(
            release, "inspect", mock.Mock(return_value=release.inspect(late.course, [A1]))
        )
    shutil.copytree(late.path, tmp_path / "start")
    late.regkit(*command)
    expected = state_of(late.path)
    # The commands that only copy many files are stopped at some of them.
    for number in itertools.count(step=7 if command[0] in ("init", "release") else 1):
        shutil.rmtree(late.path)
        shutil.copytree(tmp_path / "start", late.path)
        if not killed_at_write(number, lambda: late.regkit(*command)):
            break
        if not (command[0] == "init" and (late.path / "next/nbgrader_config.py").exists()):
            late.regkit(*command)
        assert state_of(late.path) == expected, number
    assert number > 2
