"""What staff have besides an LMS's zip, and what becomes of a file that cannot be placed."""

import os

import pytest
from helpers import A1

from autograders.staff.files import write_whole, zipped
from autograders.staff.gradebook.cohort import read_cohort

ROSTER = (
    "student_id,name,email\n007,Ana Conceição Lima,ana@example.edu\n008,Bia Souza,\n"
    "009,Bia Souza Reis,\n1,Caio Prado,\n"
)
GRADESCOPE = """---
submission_51:
  :submitters:
  - :name: Ana Lima
    :sid: '007'
    :email: ana@example.edu
  - :name: Bia Souza
    :sid: 008
  :created_at: 2027-03-10 14:05:06.123456000 -08:00
  :results: !ruby/hash:ActiveSupport::HashWithIndifferentAccess
    score: 0.0
submission_52:
  :submitters:
  - :name: Caio Prado
    :sid:
    :email: caio@example.edu
  :created_at: 2027-03-11 01:00:00.000000000 Z
"""


@pytest.fixture
def course(folder):
    (folder.path / "r.csv").write_text(ROSTER)
    return folder


def placed(folder):
    paths = folder.path.glob(f"submitted/*/{A1}/*")
    return {path.parts[-3]: path.read_bytes() for path in paths if path.name != "timestamp.txt"}


def standings(folder):
    with read_cohort(folder.course) as cohort:
        return {standing.student.id: standing for standing in cohort.standings([A1])}


def test_gradescopes_export_has_times_and_groups(course):
    files = {
        "assignment_4_export/submission_metadata.yml": GRADESCOPE.encode(),
        "assignment_4_export/submission_51/a.ipynb": b"ana",
        "assignment_4_export/submission_52/sub/b.ipynb": b"caio",
    }
    (course.path / "g.zip").write_bytes(zipped(files))
    course.regkit("import", A1, "g.zip", "--roster", "r.csv")
    found = standings(course)
    assert placed(course) == {"007": b"ana", "1": b"caio"} and found["008"].shared_from == "007"
    assert str(found["008"].submission.time) == "2027-03-10 22:05:06"


def test_gradescopes_groups_and_active_attempts_change_between_exports(course):
    def statuses(metadata, own=b"caio"):
        files = {"submission_51/a.ipynb": right, "submission_52/b.ipynb": right + b" " * len(own)}
        (course.path / "g.zip").write_bytes(zipped(files | {"submission_metadata.yml": metadata}))
        course.regkit("import", A1, "g.zip", "--roster", "r.csv")
        course.regkit("grade", "--jobs", 1)
        return [course.grades()[student, A1][1] for student in ("007", "008", "1")]

    right, first = bytes(course.worked(A1)), GRADESCOPE.encode()
    assert statuses(first) == ["graded"] * 3
    without_ana = first[: first.index(b"  - :name: Ana")] + first[first.index(b"  - :name: Bia") :]
    earlier_one_active = without_ana.replace(b"03-11 01", b"03-09 01")
    assert statuses(earlier_one_active, b"other") == ["review", "graded", "review"]
    assert statuses(first) == ["graded"] * 3


@pytest.mark.parametrize("as_zip", [False, True])
def test_files_named_after_students(course, as_zip):
    files = {
        f"turma/{A1} (1) - ana lima.ipynb": b"ana",
        "turma/SOUZA, Bia/trabalho": b"bia",
        "turma/lab_009_final.ipynb": b"reis",
        "turma/Bia Souza e Caio Prado.ipynb": b"two",
        f"turma/{A1} (1).ipynb": b"caio",
    }
    for name, data in ({"work": zipped(files)} if as_zip else files).items():
        write_whole(course.path / ("work" if as_zip else f"work/{name}"), data)
    printed = course.regkit("import", A1, "work", "--roster", "r.csv")
    assert placed(course) == {"007": b"ana", "008": b"bia", "009": b"reis"}
    assert "could belong to 008 or 1" in printed and "missing: 1 Caio" in printed

    def report():
        course.regkit("report")
        return (course.path / "report.html").read_text()

    assert f"turma/{A1} (1).ipynb" in report()
    (course.path / "down.csv").write_text(
        f"Username,{A1} [Total Pts: 20] |1\n007,\n008,\n009,\n1,\n"
    )
    zeros = "export", A1, "--fill", "down.csv", "-o", "up.csv", "--missing-as-zero"
    assert "may be anyone's" in course.regkit(*zeros, code=2)
    (course.path / "mail").write_bytes(b"caio")
    assert "no student '2'" in course.regkit("import", A1, "mail", "--student", 2, code=2)
    course.regkit("import", A1, "mail", "--student", 1)
    assert f"turma/{A1} (1).ipynb" not in report() and "Caio Prado.ipynb" in report()
    course.regkit("unplaced", A1, "--dismiss")
    course.regkit("import", A1, "work")
    assert "could not place" not in report() and placed(course)["1"] == b"caio"


def test_with_no_roster_the_names_are_the_ids(folder):
    files = {"x/ana/a.ipynb": b"1", f"x/{A1}_bia.ipynb": b"2", "x/ana/.git/config": b""}
    (folder.path / "w.zip").write_bytes(zipped(files))
    folder.regkit("import", A1, "w.zip")
    assert placed(folder) == {"ana": b"1", "bia": b"2"}


def test_an_emailed_notebook_outlasts_the_next_import_of_the_old_zip(course):
    name = "Ana Conceição Lima_71_assignsubmission_file/a.ipynb"
    stand_in = "x" * len(name)  # zipfile itself writes only ASCII or UTF-8
    data = zipped({stand_in: b"old"}).replace(stand_in.encode(), name.encode("cp850"))
    (course.path / "m.zip").write_bytes(data)
    (course.path / "a.ipynb").write_bytes(b"new")
    course.regkit("import", A1, "m.zip", "--roster", "r.csv")
    assert placed(course) == {"007": b"old"}
    course.regkit("import", A1, "a.ipynb", "--student", "ANA@example.edu")
    course.regkit("import", A1, "m.zip")
    assert placed(course) == {"007": b"new"}
    course.regkit("import", A1, "m.zip", "--replace")
    assert placed(course) == {"007": b"old"}
    assert "replaced by another import" in course.regkit("attempts", A1, "007")


def test_a_roster_with_fewer_columns_erases_nothing(course):
    (course.path / "c.zip").write_bytes(zipped({"a_101_1_a.ipynb": b""}))
    course.regkit("import", A1, "c.zip", "--roster", "r.csv")
    (course.path / "r.csv").write_text("student_id,lms_id\n007,101\n")
    course.regkit("import", A1, "c.zip", "--roster", "r.csv")
    assert standings(course)["007"].student[1:] == ("Ana Conceição Lima", "ana@example.edu", "101")


def test_a_worksheet_finds_the_students_whom_the_course_knows(course):
    sheet = "Identifier,Full name,Email address,Grade\nParticipant 71,A. Lima,ana@example.edu,\n"
    sheet += "Participant 72,Caio Prado,,\nParticipant 1,Outra Pessoa,,\n"
    (course.path / "w.csv").write_text(sheet)
    names = {"A. Lima_71": b"ana", "Caio Prado_72": b"caio", "Outra Pessoa_1": b"other"}
    files = {f"{who}_assignsubmission_file/a.ipynb": data for who, data in names.items()}
    (course.path / "m.zip").write_bytes(zipped(files))
    for rosters in (["--roster", "r.csv"], []):
        course.regkit("import", A1, "m.zip", "--roster", "w.csv", *rosters)
        assert placed(course) == {"007": b"ana", "1": b"caio", "lms-1": b"other"}


def test_a_moodle_file_sent_again_does_not_take_the_later_time(folder):
    (folder.path / "m.zip").write_bytes(zipped({"Ana_71_assignsubmission_file/a.ipynb": b"ana"}))
    folder.regkit("import", A1, "m.zip")
    os.utime(folder.path / f"submitted/71/{A1}/a.ipynb", (1e9, 1e9))  # imported in 2001
    sheet = "Identifier,Full name,Grade,Last modified (submission)\n71,Ana,,2020-03-17 10:00\n"
    (folder.path / "w.csv").write_text(sheet)
    for _twice in range(2):
        folder.regkit("import", A1, "m.zip", "--roster", "w.csv")
    first, second = folder.regkit("attempts", A1, "71").splitlines()[:2]
    assert first.startswith("1. no time") and second.startswith("2. 2020-03-17 10:00")


def test_work_that_comes_with_no_time_of_its_own_after_the_due_date_waits(folder):
    def moodle(**files):
        entries = {f"{who}_assignsubmission_file/a.ipynb": data for who, data in files.items()}
        (folder.path / "m.zip").write_bytes(zipped(entries))
        folder.regkit("import", A1, "m.zip", "--roster", "w.csv")

    def grades():
        folder.regkit("grade")
        return [grade for key, grade in sorted(folder.grades().items()) if key[1] == A1]

    right, wrong = (bytes(folder.worked(A1).append_to("last", c)) for c in ("", "val_acc = 0.5"))
    sheet = "Identifier,Full name,Grade,Last modified (submission)\n"
    sheet += "71,Ana,,2020-03-17 10:00\n72,Bia,,2020-03-17 11:00\n73,Caio,,-\n74,Davi,,-\n"
    (folder.path / "w.csv").write_text(sheet)
    (folder.path / "a.ipynb").write_bytes(right)
    folder.configure("c.Regkit.timezone = 'America/Sao_Paulo'")
    folder.regkit("due", A1, "2020-03-17 23:59")
    moodle(Ana_71=wrong, Bia_72=wrong)
    for _twice in range(2):
        moodle(Ana_71=wrong, Bia_72=right, Caio_73=right)
    folder.regkit("import", A1, "a.ipynb", "--student", "74")
    assert grades() == [(15, "graded"), *[(20, "review")] * 3]

    sheet = sheet.replace("17 11:00", "18 11:00").replace("Caio,,-", "Caio,,2020-03-17 23:00")
    (folder.path / "w.csv").write_text(sheet)
    moodle(Ana_71=wrong, Bia_72=right, Caio_73=right)
    folder.regkit("handed-in", A1, "74", "2020-03-16 08:00")
    assert grades() == [(15, "graded"), (18, "graded"), (20, "graded"), (20, "graded")]
