"""`regkit mark --sheet` and `--from`."""

# ruff: noqa: F401, F811

import csv

import openpyxl
from helpers import A3
from marked_class import folder, listed


def filled(path, **by_student):
    """As a Brazilian Excel saves it."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    with (saved := path.with_name("filled.csv")).open(
        "w", encoding="utf-8-sig", newline=""
    ) as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=";")
        writer.writeheader()
        for row in rows:
            student = row["student_id"].lstrip("0")
            writer.writerow(row | {"student_id": student} | by_student.get(student, {}))
    return saved


def test_a_sheet_applies_only_what_is_sure(folder):
    folder.regkit("mark", A3, "--sheet", sheet := folder.path / "marks.csv")
    assert "'=1+1" in sheet.read_text() and "Best λ with dropout" in sheet.read_text()
    for row, cause in (
        ({"score": "4,5"}, "between 0 and 4"),
        ({"score": "3.mai"}, "not a number"),
        ({"comment": "Hm."}, "no score"),
        ({"score": "1", "student_id": "bia"}, "sorted alone"),
        ({"score": "1", "items": "A B"}, "come to 2"),
    ):
        assert cause in folder.regkit("mark", A3, "--from", filled(sheet, ana=row), code=1)
    back = filled(sheet, **{"7": {"score": "2,5", "comment": "Ótimo; curto."}})
    assert "Applied 1; 0 already there; 1 blank" in folder.regkit("mark", A3, "--from", back)
    assert "Applied 0; 1 already" in folder.regkit("mark", A3, "--from", back)
    assert "holds marks" in folder.regkit("mark", A3, "--sheet", back, code=2)
    folder.submit("ana", A3, folder.worked(A3).write("explanation", "A wholly new answer."))
    folder.regkit("grade", A3, "--jobs", 1)
    back = filled(sheet, ana={"score": "4"}, **{"7": {"score": "1"}})
    printed = folder.regkit("mark", A3, "--from", back, code=1)
    assert "answer has changed" in printed and "marked 2.5 by filled.csv" in printed
    assert listed(folder, A3) == {"ana": (16, True), "007": (18.5, False)}


def test_shares_of_a_workbook_keep_text_as_text(folder):
    folder.regkit("mark", A3, "--sheet", "marks.xlsx", "--shares", 2)
    for path in folder.path.glob("marks-*.xlsx"):
        book = openpyxl.load_workbook(path)
        assert book.active.max_row == 2 and book.active["C2"].data_type == "s"
        book.active["G2"] = "a, c"
        book.save(path)
    folder.regkit("mark", A3, "--from", "marks-1.xlsx", "--from", "marks-2.xlsx")
    assert listed(folder, A3) == {"ana": (18, False), "007": (18, False)}


def test_an_edit_of_the_rubric_moves_marks_but_never_past_the_maximum_or_unseen(folder):
    folder.regkit("mark", A3, "--sheet", sheet := folder.path / "marks.csv")
    folder.regkit("mark", A3, "--from", filled(sheet, ana={"items": "A C"}))
    back = filled(sheet, **{"7": {"items": "A"}})
    folder.edit(f"source/{A3}/{A3}.ipynb", "| 1 | Says what happened", "| 2 | Says what happened")
    assert "come to 5 (2 + 1 + 1 + 1" in folder.regkit("mark", A3, "--from", back, code=2)
    assert folder.grades()["ana", A3] == (18, "graded")
    folder.edit(f"source/{A3}/{A3}.ipynb", "| 1 | Names both", "| 0 | Names both")
    assert "rubric has changed" in folder.regkit("mark", A3, "--from", back, code=1)
    assert listed(folder, A3) == {"ana": (19, False), "007": (16, True)}
