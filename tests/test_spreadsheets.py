"""Rosters and gradebook files as people save them."""

from datetime import UTC

import openpyxl
import pytest

from autograders.staff.gradebook.standings import Student
from autograders.staff.lms.enrolment import read_listed
from autograders.staff.lms.gradebook_file import LmsGradebook
from autograders.staff.refusal import Refusal


def read_roster(path):
    return [row.student for row in read_listed(path, UTC)]


def test_a_gradebook_file_is_read_whatever_its_order_or_refused(tmp_path):
    path = tmp_path / "canvas.csv"
    path.write_text('Section,Lab (7),ID,Student\n,Manual Posting,,\n,"12,5",,Pontos\nA,,31,B\n')
    book = LmsGradebook(path)
    assert (book.columns_for("lab"), book.maximum(1), list(book.rows)) == ([1], 12.5, ["31"])
    for ids, cause in (("31.0\nA,32", "saved as a number"), ("31\nA,31", "has two rows")):
        path.write_text(f"Section,ID\nA,{ids}\n")
        with pytest.raises(Refusal, match=cause):
            LmsGradebook(path)


@pytest.mark.parametrize(
    "text",
    [
        "student_id,name,lms_id\n007,Aluna Três,31\n",
        "\ufeffsep=;\r\nTurma B\r\n;;\r\n Matrícula ;NOME;Sobrenome;Usuário\r\n"
        "007 ;Aluna;Três;31\r\n;;;\r\n",
        "Student\tID\tSIS User ID\tLab\n\t\t\tManual Posting\n"
        'Points Possible\t\t\n"Aluna  Três"\t31\t007',
    ],
)
def test_rosters_as_spreadsheets_save_them(tmp_path, text):
    (tmp_path / "r.csv").write_text(text)
    assert read_roster(tmp_path / "r.csv") == [Student("007", "Aluna Três", "", "31")]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\xd0\xcf\x11\xe0", "old binary format"),
        (b"PK\x03\x04", "cannot be read as an .xlsx"),
        (b"name\nA", "no header row"),
        (b"id\nab\nAB", "row 3: the id 'AB' is also in row 2"),
        (b"id;name\n2,02E+11;A", "saved as a number"),
        (b"id\n../x", "must be letters"),
        (b"id,name\n1,Doe, J", "more cells than the header"),
    ],
)
def test_an_unclear_roster_is_refused_with_the_cause(tmp_path, data, cause):
    (tmp_path / "r.csv").write_bytes(data)
    with pytest.raises(Refusal, match=cause):
        read_roster(tmp_path / "r.csv")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-be"])
def test_any_encoding_is_read_and_written_back(tmp_path, encoding):
    text = (
        "\ufeff" * (encoding == "utf-16-be") + "Student;ID;Seção;Lab (7)\r\nJoão “Jó”;31;A;{}\r\n"
    )
    (path := tmp_path / "c.csv").write_bytes(text.format("").encode(encoding))
    assert read_roster(path) == [Student("31", "João “Jó”")]
    book = LmsGradebook(path)
    book.write(book.rows["31"], 3, 7.5)
    assert book.sheet.saved() == text.format("7,5").encode(encoding)


def test_a_workbook_keeps_its_other_tabs_formulas_and_styles(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes"])
    tab = workbook.create_sheet("Grades")
    tab.append(["Student", "ID", "SIS User ID", "Section", "Lab (7)", "Twice"])
    tab.append(["João", 31, 7, "A", None, "=2*E2"])
    tab["C2"].number_format = "000"
    workbook.save(path := tmp_path / "c.xlsx")
    assert read_roster(path) == [Student("007", "João", "", "31")]
    book = LmsGradebook(path)
    book.write(book.rows["31"], 4, 7.5)
    path.write_bytes(book.sheet.saved())
    saved = openpyxl.load_workbook(path)
    assert [cell.value for cell in saved["Grades"][2]] == ["João", 31, 7, "A", 7.5, "=2*E2"]
    assert len(saved.worksheets) == 2 and saved["Grades"]["C2"].number_format == "000"


def test_canvass_test_student_is_nobody(tmp_path):
    text = f"Student,ID,SIS User ID,SIS Login ID,Section\nA,1,s1,a,T\nProva,2,,{'c0' * 20},T\n"
    (path := tmp_path / "c.csv").write_text(text)
    assert (len(read_roster(path)), list(LmsGradebook(path).rows)) == (1, ["1"])


def test_a_worksheets_time_is_read_unless_it_could_be_two_days(tmp_path):
    text = 'Identifier,Grade,Last modified (submission)\nParticipant 7,,"{}"\n'
    for time in (
        "Thursday, 4 March 2027, 10:05 PM",
        "quinta, 4 Mar 2027, 22:05",
        "2027-03-04 22:05",
    ):
        (path := tmp_path / "w.csv").write_text(text.format(time))
        assert read_listed(path, UTC)[0].time == "2027-03-04 22:05"
    path.write_text(text.format("04/03/2027 22:05"))
    with pytest.raises(Refusal, match="as it was downloaded"):
        read_listed(path, UTC)
