"""What the feedback page and the report say, after TAs have had their word."""

# ruff: noqa: F811

import csv
from decimal import Decimal

import pytest
from bs4 import BeautifulSoup
from helpers import A1, A2, A3, A5
from shown_class import BESIDE_THE_SOURCE, FIRST, PASTED, SECOND, encoded, shown  # noqa: F401

from autograders.staff.files import zipped
from autograders.staff.marking.claims import Marker
from autograders.staff.marking.desk import Desk
from autograders.staff.marking.reviews import Ruling


def text_of(element):
    return " ".join(element.get_text().split())


def feedback(folder, student, assignment):
    """Every page that is read here must add up, and agree with the export."""
    folder.regkit("feedback", assignment)
    page = BeautifulSoup(folder.page(student, assignment), "html.parser")
    figures = [
        text_of(each).partition(" /")[0].replace(",", ".").replace("−", "-")
        for each in page.select(".criteria li:not(.pending) .points")
    ]
    if figures:
        *lines, total = map(Decimal, figures)
        assert sum(lines) == total and float(total) == folder.grades()[student, assignment][0]
    return page


def line_of(page, title):
    return next(line for line in page.select(".criteria li") if title in text_of(line))


def report(folder):
    folder.regkit("report")
    return BeautifulSoup((folder.path / "report.html").read_text(), "html.parser")


def rows(page, assignment):
    """Of its tables, by their first cell."""
    table = [list(map(text_of, row.select("td"))) for row in page.find(id=assignment).select("tr")]
    return {cells[0]: [cell for cell in cells[1:] if cell] for cells in table if cells}


def rule(folder, student, assignment, **ruling):
    """As the review screen does."""
    desk, marker = Desk(folder.course, [assignment]), Marker("ta", "page")
    queue = f"{assignment}/regkit_review"
    version = desk.show(marker, queue, student, "stay")["review"]["version"]
    desk.rule(marker, queue, student, Ruling(version=version, **ruling))


def comment(folder, student, assignment, cell, text):
    with folder.gradebook() as book:
        book.find_comment(cell, assignment, assignment, student).manual_comment = text
        book.db.commit()


def extra_credit(folder, student, assignment, name, points):
    with folder.gradebook() as book:
        book.find_grade(name, assignment, assignment, student).extra_credit = points
        book.db.commit()


def pictures(element):
    return [image["src"].partition(",")[2] for image in element.select("img")]


def test_pictures_as_colab_and_vs_code_save_them(shown):
    colab = feedback(shown, "colab", A3)
    assert len(encoded(PASTED)) > 50_000
    assert pictures(colab.find(id="explanation")) == [encoded(PASTED)]
    assert text_of(colab.find(id="explanation")).endswith("So both regularize.")
    assert pictures(colab.select(".cell")[-1]) == [encoded(BESIDE_THE_SOURCE)]
    vs_code = feedback(shown, "vscode", A3).find(id="explanation")
    assert pictures(vs_code) == [encoded(FIRST), encoded(FIRST), encoded(SECOND)]
    shown.regkit("mark", A3, "--sheet", "marks.csv")
    sheet = (shown.path / "marks.csv").read_text()
    assert "regularize</span>." in sheet and encoded(PASTED)[:50] not in sheet


def test_a_blocked_line_gets_the_reason_when_its_cause_is_forgiven(shown):
    page = feedback(shown, "blocked", A3)
    reason = text_of(line_of(page, "hold three positive values").p)
    assert "Blocked by the problem under" in text_of(line_of(page, "are the best cell"))
    shown.mark("blocked", A3, "test_grid", 3)
    page = feedback(shown, "blocked", A3)
    assert text_of(line_of(page, "are the best cell").p) == reason
    assert all(line.p for line in page.select(".short")) and "Blocked" not in text_of(page)


def test_a_failed_file_that_a_ta_has_scored(shown):
    assert "Hand in the .ipynb file again" in text_of(feedback(shown, "twin", A1))
    shown.mark("twin", A1, "test_train_acc", 4)
    comment(shown, "twin", A1, "last", "I read your PDF.")
    text = text_of(feedback(shown, "twin", A1))
    assert "A TA is marking it" in text and "I read your PDF." in text and "again" not in text
    rule(shown, "twin", A1, decision="accept", reason="Only step 1 was there.")
    text = text_of(feedback(shown, "twin", A1))
    assert "so a TA marked it" in text and "Total4 / 20" in text and "again" not in text
    assert "I read your PDF." in text and "Only step 1 was there." in text


def test_reasons_and_comments_stand_beside_their_subjects(shown):
    lowered = {"test_best_epoch": {"score": 2, "reason": r"Use $\arg\min_t L_t$."}}
    rule(shown, "colab", A1, overrides=lowered)
    shown.mark("colab", A1, "test_train_acc", 1)
    comment(shown, "colab", A1, "last", r"Typed in, as $\binom{n}{k}$ was.")
    page = feedback(shown, "colab", A1)
    assert "argmin" in text_of(
        line_of(page, "epoch of lowest").select_one(".comment math")
    ).replace("\u2061", "")
    on_step = line_of(page, "training accuracy").select_one(".comment")
    assert "“Step 1 · " in text_of(on_step.a) and on_step.select("mfrac")
    assert "train_acc" in text_of(page.select_one(on_step.a["href"]))


def test_a_late_penalty_is_explained_with_decimal_commas_in_portuguese(shown):
    shown.regkit("due", A1, "2027-03-10")
    shown.regkit("handed-in", A1, "colab", "2027-03-12 08:00")
    shown.configure("c.DailyPenalty.percent = 7.5")
    shown.mark("colab", A1, "test_train_acc", 2.5)
    notice = text_of(feedback(shown, "colab", A1).select_one(".notice"))
    assert "15% of 18.5 points" in notice and "begun: 2. Each day costs 7.5%." in notice
    shown.configure('c.Regkit.language = "pt-BR"')
    page = feedback(shown, "colab", A1)
    assert "15% de 18,5 pontos" in text_of(page) and "Cada dia custa 7,5%" in text_of(page)
    assert text_of(line_of(page, "Desconto por atraso").select_one(".points")).startswith("−2,7")
    assert "." not in "".join(map(text_of, page.select(".points, .score")))


@pytest.mark.parametrize(
    ("score", "extra", "heading"),
    [(1 / 3, 0, "Rounding"), (1, 1.5, "Adjustment by a TA"), (1, -30, "never below zero")],
)
def test_the_lines_add_up(shown, score, extra, heading):
    for name in ("test_train_acc", "test_val_acc", "test_best_epoch"):
        shown.mark("colab", A1, name, score)
    extra_credit(shown, "colab", A1, "test_val_acc", 2)
    extra_credit(shown, "colab", A1, "regkit_review", extra)
    assert heading in text_of(feedback(shown, "colab", A1).select_one(".criteria"))


def test_pass_rates_have_written_questions_and_their_items(shown):
    shown.regkit("mark", A3, "--sheet", sheet := shown.path / "marks.csv")
    given = {"colab": {"items": "A B C D"}, "vscode": {"items": "A"}, "twin": {"score": "1"}}
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        table = [row | given.get(row["student_id"], {}) for row in csv.DictReader(file)]
    with sheet.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(table[0]))
        writer.writeheader()
        writer.writerows(table)
    shown.regkit("mark", A3, "--from", sheet)
    rates = rows(report(shown), A3)
    [question] = shown.course.spec(A3).written
    assert rates[question.title] == ["1 of 3", "1", "1"]  # then the blank, and the unmarked
    assert rates["Names both techniques as regularizers."] == ["1 of 2", "·", "·"]


def test_blank_work_is_no_mistake_and_overrides_count(shown):
    page = report(shown)
    assert "mistakes" not in text_of(page.find(id=A5))
    assert all(cells == ["·", "1", "·"] for cells in rows(page, A5).values())
    assert all(page.find(id=link["href"][1:]) for link in page.select("a[href^='#']"))
    assert A2 in text_of(page) and not page.find(id=A2)

    train, validation, *_others = (title for title in rows(page, A1))
    assert rows(page, A1)[validation][0] == "1 of 2"
    assert rows(page, A1)["1"][0] == "best epoch for last"
    shown.mark("vscode", A1, "test_val_acc", 5)
    shown.mark("vscode", A1, "test_train_acc", 0)
    page = report(shown)
    assert (rows(page, A1)[train][0], rows(page, A1)[validation][0]) == ("1 of 2", "2 of 2")
    assert "mistakes" not in text_of(page.find(id=A1))
    rule(shown, "vscode", A1, decision="excused")
    assert rows(report(shown), A1)[train][0] == "1 of 1"


def test_the_report_says_ready_only_when_nothing_waits(shown):
    rule(shown, "twin", A1, decision="zero")
    with shown.gradebook() as book:
        students = [each.student.id for each in book.assignment_submissions(A3)]
    for student in students:
        shown.mark(student, A3, "explanation", 0)
    assert "The grades are ready to export" in text_of(report(shown))

    (shown.path / "work.zip").write_bytes(zipped({"Untitled.ipynb": b"{}", "colab.ipynb": b"{}"}))
    (shown.path / "roster.csv").write_text("id,name\ncolab,Co Lab\nvscode,Vs Code\n")
    shown.regkit("import", A2, "work.zip", "--roster", "roster.csv")
    text = text_of(report(shown))
    assert "Needs a person (2)" in text and "Untitled.ipynb" in text and "not been graded" in text
    assert "ready to export" not in text

    (shown.path / "autograders" / f"test_{A5}.py").unlink()
    text = text_of(report(shown))
    assert "Needs a person (3)" in text and f"{A5} is held up, with 1 handed in" in text


def test_the_formgrader_is_linked_only_where_the_config_names_it(shown):
    assert not report(shown).select(".formgrader")
    shown.configure('c.Regkit.formgrader_url = "http://127.0.0.1:9/formgrader"')
    link = report(shown).select_one(".formgrader")
    assert link["href"].startswith("http://127.0.0.1:9/formgrader/submissions/")
