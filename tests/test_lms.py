"""From an LMS's download to its gradebook file, and deadlines on the way."""

import zipfile
from datetime import datetime, timedelta

import pytest
from helpers import A1, A2, A3

from autograders.staff.files import zipped

ROSTER = "Turma A;;\r\n\r\nMatrícula;Nome completo;LMS id\r\n"
ROSTER += "001;Aluna Três;3143\r\n002;Aluno Dois;3144\r\n;;\r\n003;Ausente;3145\r\n"


def save(folder, name, contents):
    data = zipped(contents) if isinstance(contents, dict) else contents.encode()
    (folder.path / name).write_bytes(data)
    return name


def filled(folder, sheet, *arguments, code=0):
    printed = folder.regkit(
        "export", *arguments, "-o", "up.csv", "--fill", save(folder, "down.csv", sheet), code=code
    )
    return (folder.path / "up.csv").read_bytes().decode(), printed


def snapshot(folder):
    files = [*folder.path.glob("submitted/**/*"), *folder.path.glob("attempts/**/*")]
    return {path: path.stat().st_mtime_ns for path in files}


@pytest.fixture
def right(folder):
    return bytes(folder.worked(A1))


@pytest.fixture
def wrong(folder):
    return bytes(folder.worked(A1).append_to("last", "val_acc = 0.5"))


def test_canvas_round_trip(folder, right, wrong):
    folder.configure('c.Regkit.timezone = "America/Sao_Paulo"')
    first = {f"tresaluna_3143_200_{A1}.ipynb": wrong}
    second = {
        f"tresaluna_3143_207_{A1}-1.ipynb": right,
        "dois_2_LATE_3144_208_2027_hw.ipynb": wrong,
        "dois_2_LATE_3144_209_timestamp.txt": b"2000-01-01 00:00 UTC",
        "outro_3146_text.html": b"<p>see mail</p>",
        "visitante_999_210_a.ipynb": right,
    }
    folder.regkit("import", A1, save(folder, "1.zip", first))
    folder.regkit("grade")
    folder.mark("3143", A1, "test_sealed", 1.5)
    printed = folder.regkit(
        "import",
        A1,
        save(folder, "2.zip", second),
        "--roster",
        save(folder, "r.csv", "\ufeff" + ROSTER),
    )
    assert "not placed: outro_3146_text.html" in printed and "missing: 003 Ausente" in printed
    assert "not on the roster: 999" in printed
    assert [p.read_bytes() for p in folder.path.glob(f"attempts/001/{A1}/*/*.ipynb")] == [wrong]
    before = snapshot(folder)
    for again in ("2.zip", "1.zip"):
        folder.regkit("import", A1, again)
    assert snapshot(folder) == before

    folder.regkit("due", A1, "2027-03-10 23:59")
    assert "does not say how late" in folder.regkit("grade")
    sheet = (
        f"Student,ID,SIS User ID,SIS Login ID,Section,Quiz (1),Lab {A1} (2),Final Score\n"
        "    Points Possible,,,,,5.00,10.00,(read only)\n"
        '"Três, Aluna",3143,001,a,A,4.50,{},45.0\n"Dois, Aluno",3144,002,b,A,,{},\n'
        "{}=1+1,3145,003,c,A,EX,{},\n"
    )
    upload, printed = filled(folder, sheet.format("", "", "", ""), code=1)
    assert upload == sheet.format("9.75", "", "'", "")
    assert "3144: left as it was (review)" in printed and "no row for: 999" in printed
    folder.regkit("handed-in", A1, "002", "2027-03-12 08:00")
    upload, _printed = filled(folder, sheet.format(1, 2, "", 3), "--overwrite", code=1)
    assert upload == sheet.format("9.75", 6, "'", 3)
    assert ("3143", A1) not in folder.grades()
    zeros = ("export", A1, "-o", "up.csv", "--fill", "down.csv", "--missing-as-zero")
    assert "No zeros were written" in folder.regkit(*zeros, code=2)


def test_moodle_round_trip(folder, right, wrong):
    download = {
        f"Aluna Três_71_assignsubmission_file_/sub/{A1}.ipynb": right,
        "Aluno Dois_72_assignsubmission_file_my_work.ipynb": wrong,
        "Aluno Dois_72_assignsubmission_onlinetext_/onlinetext.html": b"",
    }
    printed = folder.regkit(
        "import", A1, save(folder, "m.zip", download), "--roster", save(folder, "r.csv", ROSTER)
    )
    assert "Moodle" in printed and "online text" in printed
    grid = {"Aluna Três_81_assignsubmission_file/a.ipynb": bytes(folder.worked(A3))}
    folder.regkit("import", A3, save(folder, "m3.zip", grid))
    folder.regkit("grade")
    assert folder.grades()["001", A3] == (16, "needs_marking")
    sheet = (
        "\ufeffIdentificador;Nome completo;Nota;Nota máxima;Última modificação;Comentários\r\n"
        "Participante{0}1;Aluna Três;{1};10,00;-;- bom\r\n"
        "Participante{0}2;Aluno Dois;{2};10,00;-;\r\n"
        "Participante{0}3;Ausente;{3};10,00;-;\r\n"
    )
    assert filled(folder, sheet.format(7, "", "", ""))[0] == sheet.format(7, 10, "7,5", "")
    upload, _printed = filled(folder, sheet.format(8, "", "", 7), A3, "--missing-as-zero")
    assert upload == sheet.format(8, "", 0, 7)  # unmarked work stays blank even then


def test_a_grade_given_in_the_lms_is_left_and_our_own_is_renewed(folder, right, wrong):
    def upload(notebook, sheet, *options):
        download = save(folder, "m.zip", {"Ana_71_assignsubmission_file/a.ipynb": notebook})
        folder.regkit("import", A1, download, "--replace")
        folder.regkit("grade")
        return filled(folder, sheet, A1, *options)

    sheet = "Identifier,Full name,Grade,Maximum grade,Feedback comments\r\n71,Ana,7.00,10.00,\r\n"
    unchanged, printed = upload(wrong, sheet)
    assert unchanged == sheet and "7.00 was given in the LMS; --overwrite puts 7.5" in printed
    ours, _printed = upload(wrong, sheet, "--overwrite")
    renewed, printed = upload(right, ours)
    assert ",Ana,10," in renewed and "7.5 becomes 10" in printed
    assert ",Ana,8," in upload(right, ours.replace(",Ana,7.5,", ",Ana,8,"))[0]


def test_so_it_is_in_a_file_with_no_feedback_column_and_for_a_zero_of_ours(folder, right, wrong):
    def upload(download, *grades):
        folder.regkit("import", A1, save(folder, "c.zip", download), "--roster", roster)
        folder.regkit("grade")
        return filled(folder, sheet.format(*grades), A1, "--missing-as-zero")[0]

    roster = save(folder, "r.csv", ROSTER)
    sheet = f"ID,Section,{A1} (1)\n3143,A,{{}}\n3144,A,{{}}\n3145,A,{{}}\n"
    first = {"a_3143_1_a.ipynb": wrong, "b_3144_2_a.ipynb": wrong}
    assert upload(first, "", "", "") == sheet.format(15, 15, 0)
    again = {f"a_{user}_{user}_a.ipynb": right for user in (3143, 3144, 3145)}
    for _repeated in range(2):
        assert upload(again, "15.00", "17.00", "0.00") == sheet.format(20, "17.00", 20)


def test_a_letter_is_a_grade_and_a_placeholder_is_not(folder, right):
    folder.submit("ana", A1, right)
    folder.regkit("grade")
    sheet = f"Username,{A1} [Total Pts: 20 Score] |1\nana,{{}}\n".format
    for grade in ("B+", "85%", "Incomplete", "Needs Grading(12.00)"):
        upload, printed = filled(folder, sheet(grade))
        assert upload == sheet(grade) and "was given in the LMS" in printed
    for placeholder in ("-", "In Progress", "Precisa de nota", "Needs Grading(20.00)"):
        assert filled(folder, sheet(placeholder))[0] == sheet(20)


def test_blackboard_round_trip_with_deadlines(folder, right, wrong):
    folder.configure('c.Regkit.timezone = "America/Sao_Paulo"')

    def attempt(user, when, written, notebook):
        stem = f"Lab_one_{user}_attempt_{when}"
        receipt = f"Name: A Student ({user})\nAssignment: Lab_one\nDate Submitted: {written}\n"
        return {f"{stem}.txt": receipt.encode(), f"{stem}_{A1}.ipynb": notebook}

    download = {
        **attempt("ab_12", "2027-03-10-22-00-00", "quarta-feira, 10 de março de 2027", right),
        **attempt("ab_12", "2027-03-09-10-00-00", "Tuesday, March 9, 2027 10:00:00 AM BRT", wrong),
        **attempt(
            "cd34", "2027-03-10-23-00-00", "Wednesday, 10 March 2027 23:00:00 o'clock EST", right
        ),
    }
    roster = save(folder, "r.csv", "student_id\nAB_12\ncd34\nef56\n")
    assert "missing: ef56" in folder.regkit(
        "import", A1, save(folder, "b.zip", download), "--roster", roster
    )
    before = snapshot(folder)
    folder.regkit("import", A1, "b.zip")
    assert (
        snapshot(folder) == before
        and len(list(folder.path.glob("attempts/AB_12/*/*/*.ipynb"))) == 1
    )
    assert "23:59 (America/Sao_Paulo)" in folder.regkit("due", A1, "2027-03-10")
    folder.regkit("extend", A1, "EF56", "--days", 2)
    folder.regkit("grade")
    sheet = (
        '\ufeff"Last Name","Username","Lab one [Total Pts: 20 Score] |534"\r\n'
        '"A","ab_12","{}"\r\n"B","cd34","{}"\r\n"C","ef56",""\r\n'
    )
    blank, column = sheet.format("", "Needs Grading"), (A1, "--column", "Lab one")
    assert filled(folder, blank, *column)[0] == sheet.format(20, 18)
    assert "--column" in folder.regkit("export", A1, "-o", "x.csv", "--fill", "down.csv", code=2)
    folder.regkit("feedback")
    assert "Handed in 2027-03-10 22:00 (America/Sao_Paulo)" in folder.page("AB_12", A1)
    assert "late penalty of 2" in folder.page("cd34", A1)

    folder.regkit("extend", A1, "cd34", "--hours", 2)
    assert filled(folder, blank, *column)[0] == sheet.format(20, 20)
    folder.regkit("due", A1, "2027-03-08 21:00")
    assert filled(folder, blank, *column)[0] == sheet.format(14, 14)
    with folder.gradebook() as book:
        assert book.find_submission(A1, "cd34").score == 14
    folder.configure("from nbgrader.plugins import LateSubmissionPlugin as Stock")
    folder.configure("c.AssignLatePenalties.plugin_class = Stock")
    assert folder.grades()["cd34", A1] == (20, "graded")
    assert "Graded 0;" in folder.regkit("grade")
    assert folder.grades()["ef56", A1] == (None, "missing")


def test_ids_that_differ_in_case_are_one_student_and_stay_text(folder, right):
    folder.regkit("grade")
    with folder.gradebook() as book:
        book.add_student("AB12")
    folder.submit("ab12", A1, right)
    folder.submit("=2+2", A2, b"")
    folder.regkit("grade", code=1)
    assert {student for student, _assignment in folder.grades()} == {"AB12", "'=2+2"}
    assert folder.grades()["AB12", A1] == (20, "graded")


def test_namesakes_on_moodle_are_not_merged(folder):
    download = {f"Aluno Dois_{n}_assignsubmission_file/a.ipynb": b"%d" % n for n in (71, 72)}
    folder.regkit(
        "import", A1, save(folder, "m.zip", download), "--roster", save(folder, "r.csv", ROSTER)
    )
    assert sorted(path.name for path in folder.path.glob("submitted/*")) == ["71", "72"]


def test_a_moodle_number_that_is_a_classmates_id_does_not_take_their_place(folder):
    download = save(folder, "m.zip", {"Aluna de Outra_102_assignsubmission_file/a.ipynb": b""})
    roster = save(folder, "r.csv", "id,name\n101,Aluna Outra\n102,Aluno Dois\n")
    printed = folder.regkit("import", A1, download, "--roster", roster)
    assert "not on the roster: lms-102" in printed and "missing: 102" in printed


def test_the_right_zip_can_replace_one_imported_by_mistake(folder):
    folder.regkit("import", A1, save(folder, "2.zip", {"a_100_9_a.ipynb": b"wrong"}))
    right = save(folder, "1.zip", {"a_100_5_a.ipynb": b"right"})
    assert "set aside: 100" in folder.regkit("import", A1, right)
    folder.regkit("import", A1, right, "--replace")
    assert (folder.path / "submitted/100" / A1 / "a.ipynb").read_bytes() == b"right"


def test_extensions_follow_the_roster_and_only_the_truly_missing_get_zero(folder):
    folder.configure('c.Regkit.timezone = "UTC"')
    folder.regkit("import", A2, save(folder, "2.zip", {"a_3143_5_a.ipynb": b""}))
    folder.regkit("due", A1, f"{datetime.now() - timedelta(days=2):%Y-%m-%d}")
    folder.regkit("extend", A1, "3143", "--days", 30)
    download = save(folder, "1.zip", {"b_3144_link.html": b"", "c_3146_6_a.ipynb": b""})
    folder.regkit("import", A1, download, "--roster", save(folder, "r.csv", ROSTER))
    assert {student for student, _assignment in folder.grades()} == {"001", "002", "003", "3146"}
    sheet = f"ID,Section,{A1} (1)\n3143,A,\n3144,A,\n3145,A,{{}}\n3146,A,\n"
    upload, printed = filled(folder, sheet.format(""), A1, "--missing-as-zero")
    assert upload == sheet.format(0) and "(not due yet)" in printed and "(not placed)" in printed


def with_link():
    link = zipfile.ZipInfo("b_200_2_a.ipynb")
    link.external_attr = 0o120777 << 16
    return {link: b"target"}


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"../b_200_2_a.ipynb": b""}, "leads out"),
        ({"/b_200_2_a.ipynb": b""}, "leads out"),
        ({"x\\..\\..\\b_200_2_a.ipynb": b""}, "leads out"),
        (with_link(), "is a link"),
        ({"b_200_2_a.ipynb": 60_000_000}, "too large"),
    ],
)
def test_an_unsafe_archive_is_refused_before_anything_is_written(folder, entries, cause):
    name = save(
        folder, "bad.zip", {"a_100_1_a.ipynb": b"{}"} | {k: bytes(v) for k, v in entries.items()}
    )
    before = set(folder.path.rglob("*"))
    assert cause in folder.regkit("import", A1, name, code=2)
    assert set(folder.path.rglob("*")) == before


def test_other_files_are_not_taken_for_a_download(folder):
    assert "not a download from" in folder.regkit(
        "import", A1, save(folder, "a.zip", {"a.txt": b""}), code=2
    )
    assert "not a zip" in folder.regkit("import", A1, save(folder, "b.zip", "text"), code=2)
