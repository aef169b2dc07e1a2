"""A later attempt that is late or unreadable never silently replaces a better one."""

import csv
import itertools
import shutil

import pytest
from helpers import A1, A3, Folder
from test_state import killed_at_write, state_of

from autograders.staff.files import unzipped, zipped

PICTURE = b"\x89PNG\r\n\x1a\n"


def blackboard(folder, name, attempts):
    """As it is named in Portuguese. Each attempt is (user, day of March, file's name, contents)."""
    files = {}
    for user, day, file, data in attempts:
        stem = f"Lab_um_{user}_tentativa_2027-03-{day:02}-12-00-00"
        files[f"{stem}.txt"] = f"Nome do aluno: João {user} ({user})\n".encode("cp1252")
        files[f"{stem}_{file}"] = data
    (folder.path / name).write_bytes(zipped(files))
    return name


@pytest.fixture(scope="module")
def graded(tmp_path_factory, cache):
    folder = Folder(tmp_path_factory.mktemp("attempts") / "course", cache, timezone="UTC")
    right = bytes(folder.worked(A1))
    wrong = bytes(folder.worked(A1).append_to("last", "val_acc = 0.5"))
    attempts = [
        ("resent", 9, "a.ipynb", right), ("resent", 17, "a.ipynb", right),
        ("picture", 9, "a.ipynb", right), ("picture", 10, "a.png", PICTURE),
        ("better", 9, "a.ipynb", wrong), ("better", 11, "a.ipynb", right),
        ("worse", 9, "a.ipynb", right), ("worse", 10, "a.ipynb", wrong),
    ]  # fmt: skip
    folder.regkit("import", A1, blackboard(folder, "b.zip", attempts))
    folder.regkit("due", A1, "2027-03-10")
    folder.regkit("grade", "--jobs", 1)
    return folder.path


@pytest.fixture
def course(folder, graded):
    shutil.copytree(graded, folder.path, dirs_exist_ok=True)
    return folder


def test_a_blackboard_week(course):
    sheet = "Nome do usuário\tLab [Total de pontos: 20 Pontuação] |5\t"
    sheet += "Feedback to Learner\tFeedback Format\r\n"
    sheet += "resent\t\tSee me.\tSMART_TEXT\r\npicture\t\t\t\r\nbetter\t\t\t\r\nworse\t\t\t\r\n"
    (course.path / "gc.xls").write_text(sheet, "utf-16", newline="")
    course.regkit("export", A1, "--fill", "gc.xls", "--column", "Lab", "-o", "up.xls")
    with (course.path / "up.xls").open(encoding="utf-16", newline="") as file:
        _header, resent, picture, better, worse = csv.reader(file, delimiter="\t")
    # Only an attempt that is in time and readable replaces a better one.
    assert [row[1] for row in (resent, picture, better, worse)] == ["20", "20", "18", "15"]
    assert resent[2].startswith("See me.\n\n") and "was late" in resent[2]
    assert (resent[3], picture[3]) == ("SMART_TEXT", "HTML")

    course.regkit("feedback", A1, "--zip", "f.zip")
    page = unzipped(course.path / "f.zip")[f"picture João picture {A1}.html"].decode()
    assert "Attempt 1 of 2 counts" in page and "is a picture" in page


def test_the_choice_follows_the_due_date(course):
    course.regkit("due", A1, "2027-03-08")
    assert course.grades()["resent", A1] == (18, "graded")
    assert course.grades()["worse", A1] == (None, "review")  # now its first is the better
    course.regkit("extend", A1, "resent", "--days", 30)
    assert course.grades()["resent", A1] == (20, "graded")


def test_staffs_choice_survives_the_next_import_and_a_new_attempt_asks_again(course):
    first, second = course.regkit("attempts", A1, "worse").splitlines()
    assert "20 automatic" in first and "COUNTS" in second
    assert "no attempt 3" in course.regkit("attempts", A1, "worse", "--use", 3, code=2)
    course.regkit("attempts", A1, "worse", "--use", 2)
    later = blackboard(course, "c.zip", [("worse", 12, "a.ipynb", b"{}")])
    course.regkit("import", A1, "b.zip")
    assert course.grades()["worse", A1] == (15, "graded")
    course.regkit("import", A1, later)
    assert course.grades()["worse", A1] == (15, "review")
    assert "COUNTS, as chosen" in course.regkit("attempts", A1, "worse").splitlines()[1]


def test_resent_on_canvas_and_a_late_written_answer_that_may_be_better(folder):
    folder.configure('c.Regkit.timezone = "UTC"')
    right = bytes(folder.worked(A1))
    for number, name in enumerate(["a_101_5_a.ipynb", "a_LATE_101_6_a.ipynb"]):
        (folder.path / f"{number}.zip").write_bytes(zipped({name: right}))
        folder.regkit("import", A1, f"{number}.zip")
    for day, text in ((10, "Because."), (11, "A far better explanation.")):
        (folder.path / "mail").write_bytes(bytes(folder.worked(A3).write("explanation", text)))
        folder.regkit("import", A3, "mail", "--student", 101, "--time", f"2027-03-{day} 10:00")
    for name in (A1, A3):
        folder.regkit("due", name, "2027-03-10")
    folder.regkit("grade", "--jobs", 1)
    folder.regkit("handed-in", A1, "101", "2027-03-17 10:00")  # it is the late one's time
    assert folder.grades()["101", A1] == (20, "graded")
    for mark, expected in ((3, (19, "graded")), (1, (17, "review"))):
        folder.mark("101", A3, "explanation", mark)
        assert folder.grades()["101", A3] == expected


@pytest.mark.slow
def test_an_import_of_several_attempts_is_mended_by_repeating_it(folder, tmp_path):
    folder.regkit("import", A1, blackboard(folder, "1.zip", [("ana", 9, "a.ipynb", b"2")]))
    attempts = [("ana", 8, "a.ipynb", b"1"), ("ana", 10, "a.ipynb", b"2")]
    command = "import", A1, blackboard(folder, "2.zip", attempts)
    shutil.copytree(folder.path, tmp_path / "start")
    folder.regkit(*command)
    expected = state_of(folder.path)
    assert len(folder.regkit("attempts", A1, "ana").splitlines()) == 4
    for number in itertools.count():
        shutil.rmtree(folder.path)
        shutil.copytree(tmp_path / "start", folder.path)
        if not killed_at_write(number, lambda: folder.regkit(*command)):
            break
        folder.regkit(*command)
        assert state_of(folder.path) == expected, number
    assert number > 4


def test_an_attempts_own_mark_comes_back_with_it(course):
    course.regkit("attempts", A1, "worse", "--use", 2)
    course.mark("worse", A1, "test_val_acc", 2)
    course.regkit("attempts", A1, "worse", "--use", 1)
    assert "from 17 to 15" in course.regkit("grade", "--jobs", 1)  # that mark is outdated
    course.mark("worse", A1, "test_val_acc", 4)
    course.regkit("attempts", A1, "worse", "--use", 2)
    assert "from 19 to 17" in course.regkit("grade", "--jobs", 1)
    assert course.grades()["worse", A1] == (17, "graded")
