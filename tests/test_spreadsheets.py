"""Rosters and gradebook files as people save them."""

import pytest

from autograders.staff.gradebook.standings import Student
from autograders.staff.lms.gradebook_file import LmsGradebook
from autograders.staff.lms.roster import read_roster
from autograders.staff.refusal import Refusal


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
        ("id;nome\n1;Três".encode("cp1252"), "CSV UTF-8"),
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
