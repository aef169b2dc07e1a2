"""Group work and Moodle's worksheet, from the download to the returned grades and pages."""

# ruff: noqa: F401, F811

import csv
import io
import shutil

import pytest
from browsers import browser, chromium, marking_page, opened, press
from helpers import A1, Folder

from autograders.staff.files import unzipped, zipped

HEADER = (
    "Identificador,Nome completo,Número de identificação,Status,Grupo,Nota,Nota máxima,"
    "Última modificação (envio),Comentários de feedback\n"
)
SENT, ON_TIME = "Enviado para avaliação", '"quarta-feira, 10 mar. 2027, 23:59"'
LATE = '"quinta, 11 Mar 2027, 08:00"'
WORKSHEET = HEADER + (
    f"Participante11,Aluna Um,s1,{SENT},Grupo A,,10,{ON_TIME},\n"
    f"Participante12,Aluno Dois,s2,{SENT},Grupo B,,10,{ON_TIME},Fale comigo.\n"
    f"Participante13,Aluna Três,s3,{SENT},Grupo A,,10,{ON_TIME},\n"
    f"Participante14,Aluno Quatro,s4,{SENT} - 8 horas atrasado,Grupo C,,10,{LATE},\n"
    f"Participante15,Aluna Cinco,s5,Rascunho (não enviado),Grupo D,,10,{ON_TIME},\n"
    f"Participante16,Aluno Seis,s6,{SENT},Grupo E,,10,{ON_TIME},\n"
    "Participante17,Aluna Sete,s7,Nenhum envio,Grupo F,,10,-,\n"
)


def filled(folder, sheet, *options, code=0):
    (folder.path / "down.csv").write_text(sheet)
    printed = folder.regkit("export", A1, "--fill", "down.csv", "-o", "up.csv", *options, code=code)
    text = (folder.path / "up.csv").read_text() if code != 2 else ""
    return list(csv.reader(io.StringIO(text)))[1:], printed


@pytest.fixture(scope="module")
def graded(tmp_path_factory, cache):
    """Imported with no worksheet, so each group's number looks like a participant's."""
    path = tmp_path_factory.mktemp("groups") / "course"
    folder = Folder(path, cache, timezone="America/Sao_Paulo")
    right, blank = bytes(folder.worked(A1)), bytes(folder.blank(A1))
    work = {"A_12": right, "B_13": blank, "C_14": right, "D_11": right}
    files = {f"Grupo {who}_assignsubmission_file/a.ipynb": data for who, data in work.items()}
    (path / "m.zip").write_bytes(zipped(files))
    (path / "sheet.csv").write_text(WORKSHEET)
    folder.regkit("import", A1, "m.zip")
    folder.regkit("due", A1, "2020-03-10")
    folder.regkit("grade", "--jobs", 1)
    return path


@pytest.fixture
def course(folder, graded):
    shutil.copytree(graded, folder.path, dirs_exist_ok=True)
    return folder


def test_with_the_worksheet_only_at_export_no_grade_or_page_goes_astray(course):
    sheet = WORKSHEET.replace("2027", "2020")
    rows, printed = filled(course, sheet, "--missing-as-zero")
    assert [row[5] for row in rows] == ["10", "0", "10", "", "", "", "0"]
    assert "14: left as it was (it is late" in printed and "it is a draft" in printed
    assert "wrong student" in course.regkit("feedback", A1, "--zip", "f.zip", code=2)


def test_a_moodle_week(course):
    course.regkit("due", A1, "2027-03-10")
    course.mark("12", A1, "test_sealed", 1)
    course.regkit("import", A1, "m.zip", "--roster", "sheet.csv")
    assert "Graded 0;" in course.regkit("grade")
    assert {student: grade for (student, name), grade in course.grades().items() if name == A1} == {
        "s1": (19, "graded"), "s2": (0, "graded"), "s3": (19, "graded"), "s4": (18, "graded"),
        "s5": (20, "review"), "s6": (None, "missing"), "s7": (None, "missing"),
    }  # fmt: skip
    course.regkit("attempts", A1, "s5", "--use", 1)

    rows, printed = filled(course, WORKSHEET)
    assert [row[5] for row in rows] == ["9.5", "0", "9.5", "9", "10", "", ""]
    assert rows[1][8].startswith("Fale comigo.<br><br>[regkit") and "Late penalty: 2" in rows[3][8]
    assert "Score: 19 of 20" in rows[2][8] and "Aluna Um, Aluna Três" in rows[2][8]
    assert "16: left as it was (handed in, but not imported)" in printed
    uploaded = (course.path / "up.csv").read_text()
    assert filled(course, uploaded)[0] == rows

    course.regkit("feedback", A1, "--zip", "f.zip")
    pages = unzipped(course.path / "f.zip")
    assert len(pages) == 5
    for name, page in pages.items():
        assert f"· s{int(name.split('_')[1]) - 10}<" in page.decode()
    assert f"Aluna Três_13_assignsubmission_file_{A1}-feedback.html" in pages

    course.mark("s1", A1, "test_sealed", 0)
    edited = filled(course, uploaded.replace("Score: 19", "Bom! Score: 19", 1))[0]
    assert "Bom!" in edited[0][8] and "Score: 18" in edited[0][8]
    assert edited[2][8].count("Score") == 1 and "Score: 18" in edited[2][8]


def test_an_extension_in_moodle_or_for_one_member_holds_for_the_group(course):
    course.regkit("due", A1, "2027-03-09")
    extended = WORKSHEET.replace(
        f"{SENT} - 8 horas atrasado",
        f'"{SENT} - Extensão concedida até: sexta, 12 Mar 2027, 23:59"',
    )
    (course.path / "sheet.csv").write_text(extended)
    course.regkit("import", A1, "m.zip", "--roster", "sheet.csv")
    course.regkit("extend", A1, "s3", "--days", 1)
    grades = course.grades()
    assert [grades[student, A1][0] for student in ("s1", "s3", "s4")] == [20, 20, 20]


def test_canvas_names_one_member_and_a_roster_column_gives_the_rest(folder):
    right, blank = bytes(folder.worked(A1)), bytes(folder.blank(A1))
    files = {"osalfas_101_1_a.ipynb": right, "d_104_2_a.ipynb": right, "e_105_3_a.ipynb": blank}
    (folder.path / "c.zip").write_bytes(zipped(files | {"studenttest_109_4_a.ipynb": right}))
    folder.regkit("import", A1, "c.zip")
    folder.regkit("grade", "--jobs", 1)
    sheet = f"Student,ID,SIS User ID,Section,{A1} (7)\n"
    sheet += "".join(f"{name},10{n},s{n},T,\n" for n, name in enumerate("abcdef", start=1))
    sheet += '"Student, Test",109,,T,\n'
    assert "as a group's" in filled(folder, sheet, "--missing-as-zero", code=2)[1]

    teams = enumerate(["Os Alfas", "os alfas", "", "Beta", "Beta", "Beta"], start=1)
    roster = "student_id,lms_id,group\n" + "".join(f"s{n},10{n},{team}\n" for n, team in teams)
    (folder.path / "r.csv").write_text(roster)
    assert "missing: s2" not in folder.regkit("import", A1, "c.zip", "--roster", "r.csv")
    rows, _printed = filled(folder, sheet, "--missing-as-zero")
    assert [row[4] for row in rows] == ["20", "20", "0", "", "", "", ""]

    assert "COUNTS" not in folder.regkit("attempts", A1, "s6")  # s4's and s5's work differ
    folder.regkit("attempts", A1, "s6", "--use", 1)
    assert [row[4] for row in filled(folder, sheet)[0]][3:6] == ["20", "20", "20"]


@pytest.mark.parametrize(("one", "other"), [("s1", "s3"), ("s3", "s1")])
def test_a_decision_is_the_same_whichever_member_has_the_file(course, browser, one, other):
    course.regkit("import", A1, "m.zip", "--roster", "sheet.csv")
    course.regkit("due", A1, "2027-03-10")

    def scores_after(*keys):
        press(page, *keys)
        return [course.grades()[student, A1][0] for student in (one, other)]

    with marking_page(course, A1) as address:
        page = opened(browser, address)
        assert scores_after("f", f":{one}", "Enter", "z", "Enter") == [0, 0]
        assert scores_after("e", "c", ":In hospital.", "Enter") == [None, 0]
        assert scores_after("z", "Enter") == [0, 0]
        course.regkit("feedback", A1)
        assert "hospital" not in course.page(other, A1)
        assert scores_after("u") == [None, 0]
        assert scores_after("o", "Enter") == [0, 0]
        assert scores_after("o", "Enter") == [20, 20]
        assert scores_after("m", "c", ":Took no part.", "Enter") == [0, 20]
        assert scores_after("f", f":{other}", "Enter", "z", "Enter", "o", "Enter") == [0, 20]
    apart = WORKSHEET.replace(f"{one},{SENT},Grupo A", f"{one},Nenhum envio,Grupo G")
    (course.path / "sheet.csv").write_text(apart)
    course.regkit("import", A1, "m.zip", "--roster", "sheet.csv")
    assert [course.grades()[each, A1] for each in (one, other)] == [(0, "graded"), (20, "graded")]
    course.regkit("feedback", A1)
    assert "Took no part." not in course.page(other, A1)


def test_a_score_that_a_change_of_group_moves_waits_for_a_person(course, browser):
    def imported(sheet):
        (course.path / "sheet.csv").write_text(sheet)
        course.regkit("import", A1, "m.zip", "--roster", "sheet.csv")
        return [course.grades()[student, A1] for student in ("s1", "s2", "s3")]

    course.regkit("due", A1, "2027-03-10")
    as_it_was = [(20, "graded"), (0, "graded"), (20, "graded")]
    assert imported(WORKSHEET) == as_it_was
    in_another = WORKSHEET.replace(f"s1,{SENT},Grupo A", f"s1,{SENT},Grupo B")
    in_none = WORKSHEET.replace(f"s1,{SENT},Grupo A", "s1,Nenhum envio,")
    assert imported(in_another) == [(0, "review"), *as_it_was[1:]]
    assert imported(in_none) == [(None, "review"), *as_it_was[1:]]
    assert imported(WORKSHEET) == as_it_was
    course.mark("s3", A1, "test_sealed", 1)
    assert imported(in_another) == [(0, "review"), (0, "graded"), (19, "graded")]
    with marking_page(course, A1) as address:
        page = opened(browser, address)
        press(page, "f", ":s1", "Enter", "a", "Enter")
        assert course.grades()["s1", A1] == (0, "graded")
        press(page, "u")
        assert course.grades()["s1", A1] == (0, "review")


def test_one_who_joins_work_that_was_given_zero_has_it_too_once_that_is_seen(course, browser):
    def imported(sheet):
        (course.path / "sheet.csv").write_text(sheet)
        course.regkit("import", A1, "m.zip", "--roster", "sheet.csv")

    course.regkit("due", A1, "2027-03-10")
    imported(WORKSHEET)
    with marking_page(course, A1) as address:
        press(opened(browser, address), "f", ":s4", "Enter", "z", "Enter")
    swapped = WORKSHEET.replace("Grupo C", "Grupo X").replace("Grupo F", "Grupo C")
    imported(swapped)
    assert course.grades()["s7", A1] == (0, "review")
    with marking_page(course, A1) as address:
        press(opened(browser, address), "f", ":s7", "Enter", "a", "Enter")
    imported(swapped)
    assert course.grades()["s7", A1] == course.grades()["s4", A1] == (0, "graded")


def test_a_score_of_ours_does_not_stay_unseen_once_no_work_counts(folder):
    folder.submit("ana", A1, folder.worked(A1))
    folder.regkit("grade")
    filled(folder, "Identifier,ID number,Grade,Maximum grade,Feedback comments\n7,ana,,10,\n")
    uploaded = (folder.path / "up.csv").read_text()
    shutil.rmtree(folder.path / "submitted/ana")
    with folder.gradebook() as book:
        book.remove_submission(A1, "ana")
    assert "keeps our 10, though no work counts now" in filled(folder, uploaded)[1]
    assert filled(folder, uploaded, "--missing-as-zero")[0] == [["7", "ana", "0", "10", ""]]


@pytest.mark.parametrize("has_worksheet", [True, False])
def test_a_group_and_a_participant_with_one_number_stay_apart(folder, has_worksheet):
    sheet = WORKSHEET.replace("Grupo B", "")
    files = {
        f"{who}_12_assignsubmission_file/a.ipynb": who.encode() for who in ("Aluno Dois", "Grupo A")
    }
    (folder.path / "m.zip").write_bytes(zipped(files))
    (folder.path / "sheet.csv").write_text(sheet)
    if has_worksheet:
        for _again in range(2):
            folder.regkit("import", A1, "m.zip", "--roster", "sheet.csv")
    else:
        assert (
            folder.regkit("import", A1, "m.zip", code=1).count("another folder has its number") == 2
        )
    placed = {
        path.parts[-3]: path.read_text() for path in folder.path.glob("submitted/*/*/*.ipynb")
    }
    assert placed == ({"s1": "Grupo A", "s2": "Aluno Dois"} if has_worksheet else {})
