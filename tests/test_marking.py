"""`regkit mark`: the page in real Chromium, and the sheet."""

# ruff: noqa: F401, F811

import csv
import sqlite3
from contextlib import closing

import openpyxl
import pytest
from browsers import browser, chromium, formgrader, log_in, marking_page, opened, press
from filelock import FileLock
from helpers import A1, A3, A5, Folder
from playwright.sync_api import expect
from shown_class import ATTACK, copy_graded

from autograders.staff.files import zipped
from benchmarks.marking import add_class, items_earned, mark_by_keyboard, serving

SENTENCE = "99.9% on the 500 test images, or 96.4%, or 91% of 300."


def hand_in(folder):
    folder.submit("ana", A3, folder.worked(A3))
    folder.submit("007", A3, folder.worked(A3).write("explanation", f"=1+1 {ATTACK}"))
    folder.submit("ana", A5, folder.worked(A5).write("report", SENTENCE))
    folder.submit("ana", A1, folder.blank(A1).write("last", "val_acc = 0.86"))
    folder.submit("007", A1, b"")


@pytest.fixture
def folder(folder, cache):
    return copy_graded(folder, cache, "marked class", hand_in)


def feedback(folder, student, assignment):
    folder.regkit("feedback", assignment)
    return folder.page(student, assignment)


def listed(folder, assignment):
    """As the formgrader's list has it."""
    with folder.gradebook() as book:
        rows = book.submission_dicts(assignment)
    return {row["student"]: (round(row["score"], 2), row["needs_manual_grade"]) for row in rows}


def test_a_class_by_keyboard_while_grading_holds_the_lock(tmp_path, cache, browser):
    folder = Folder(tmp_path / "class", cache)
    answers = add_class(folder.course, 32)  # each set of items twice
    with FileLock(folder.path / "gradebook.db.lock"), serving(folder.path, A3) as address:
        page = opened(browser, address)
        measured = mark_by_keyboard(page, 32)
        assert measured["keystrokes an answer"] <= 3 and measured["screens that scroll"] == 0
        expect(page.locator("#left")).to_have_text("0 left")
        press(page, "ArrowLeft", "e", "Enter", ":0,5", "Tab", "Tab", ":Say what λ did.", "Enter")
        expect(page.locator("#message")).to_contain_text("Marks that changed: 32")
    grades = folder.grades()
    for student, text in answers.items():
        earned = items_earned(text)
        assert grades[student, A3] == (16 + len(earned) - 0.5 * (1 in earned), "graded")
    assert "Say what λ did." in feedback(folder, "s0015", A3)
    assert "Say what" not in folder.page("s0000", A3)
    with closing(sqlite3.connect(max(folder.path.glob("backups/*.db")))) as backup:
        assert backup.execute("select count(marked_at) from regkit_mark").fetchone() == (32,)


def test_two_tas_get_different_answers_and_overwrite_nothing(folder, browser):
    with marking_page(folder, A3) as a, serving(folder.path, A3, "--as", "two") as b:
        one, two = opened(browser, a), opened(browser, b, locale="pt-BR")
        assert one.inner_text("#answer") != two.inner_text("#answer")
        for page in (one, two):
            assert page.evaluate("window.ran") is None and "007" not in page.inner_text("body")
        press(one, "a", "Enter")
        press(two, "s", ":3,5", "Enter")
        press(one, "1", "c", ":Mine.", "Enter")
        expect(one.locator("#message")).to_contain_text("marked 3.5 by two")
        expect(one.locator("#comment")).to_have_value("Mine.")
        assert sorted(listed(folder, A3).values()) == [(19.5, False), (20, False)]
        press(one, "u")
        assert sorted(listed(folder, A3).values()) == [(16, True), (19.5, False)]
        assert one.request.post(a.partition("#")[0] + "api/overview", data={}).status == 403


def test_a_cut_connection_loses_nothing(folder, browser):
    with marking_page(folder, A5) as address:
        page = opened(browser, address)
        press(page, "Enter")
        expect(page.locator("#message")).to_contain_text("Not saved")
        page.context.set_offline(True)
        press(page, "1", "4", "c", ":Use $\\frac{a}{b}$.", "Enter")
        expect(page.locator("#message")).to_contain_text("cannot be reached")
        page.context.set_offline(False)
        page.reload()
        expect(page.locator("#total")).to_have_text("2 / 4, and 2 / 2")
        page.route("**/api/mark", lambda route: (route.fetch(), route.abort()), times=1)
        press(page, "Enter", "Enter")  # the first arrives, but its reply does not
        expect(page.locator("#left")).to_have_text("0 left")
    assert folder.grades()["ana", A5] == (18, "graded")
    assert "<mfrac>" in feedback(folder, "ana", A5)


def test_a_typed_score_does_not_decide_a_criterion_unseen(folder, browser):
    with marking_page(folder, A5) as address:
        page = opened(browser, address)
        press(page, "s", ":4", "Enter")
        expect(page.locator("#message")).to_contain_text("Press 4 to give it")
        assert folder.grades()["ana", A5] == (14, "needs_marking")
        press(page, "4", "Enter")
    assert folder.grades()["ana", A5] == (20, "graded")


def test_answers_that_are_alike_are_marked_together(folder, browser):
    text = folder.worked(A3).text("explanation").replace("fell", "dropped")
    folder.submit("bia", A3, folder.worked(A3).write("explanation", text))
    folder.regkit("grade", A3, "--jobs", 1)
    with marking_page(folder, A3) as address:
        page = opened(browser, address)
        expect(page.locator(".alike .added")).to_have_count(1)
        press(page, "a", "c", ":Well put.", "Escape", "w", "Shift+Enter")
        press(page, "0", "r", "Enter", "Enter")
    assert listed(folder, A3) == {"ana": (20, False), "bia": (20, False), "007": (16, False)}
    assert "Well put." in feedback(folder, "007", A3)


def test_only_a_decision_closes_a_review(folder, browser):
    folder.regkit("due", A1, "2027-03-10")
    with marking_page(folder, A1) as address:
        page = opened(browser, address)
        press(page, "Enter", "ArrowRight", "ArrowRight", "a", "Enter")
        expect(page.locator("#message")).to_contain_text("Give scores, excuse it, or give zero")
        assert folder.grades()["007", A1] == (None, "failed")
        press(page, "z", "c", ":Empty twice.", "Enter", "a", "2", ":1,5", "Enter")
        expect(page.locator("#message")).to_contain_text("a reason")
        press(page, "Tab", ":Half right.", "Escape", "t", ":2027-03-11 08:00", "Enter")
        grades = folder.grades()
        assert (grades["007", A1], grades["ana", A1]) == ((0, "graded"), (1.35, "graded"))
        assert listed(folder, A1) == {"007": (0, False), "ana": (1.35, False)}
        assert "Half right." in feedback(folder, "ana", A1)
        assert "Empty twice." in folder.page("007", A1) and "again" not in folder.page("007", A1)
        press(page, "u")
        assert folder.grades()["ana", A1] == (0, "review")
    with marking_page(folder, A5) as address:
        press(opened(browser, address), "f", ":007", "Enter", "e", "Enter")
    assert folder.grades()["007", A5] == (None, "excused") and "007" not in listed(folder, A5)
    folder.submit("007", A1, folder.worked(A1))
    folder.regkit("grade", A1)
    assert folder.grades()["007", A1] == (20, "review")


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


def test_the_page_says_whose_work_it_is_and_keeps_the_items_within_the_maximum(folder, browser):
    (folder.path / "roster.csv").write_text("id,group\nana,A\nbia,A\n")
    (folder.path / "work.zip").write_bytes(
        zipped({"ana.ipynb": bytes(folder.worked(A5).write("report", SENTENCE))})
    )
    folder.regkit("import", A5, "work.zip", "--roster", "roster.csv")
    with marking_page(folder, A5) as address:
        page = opened(browser, address)
        expect(page.locator(".notice")).to_contain_text("its mark goes to 2 students")
        press(page, "e", "Enter", ":3", "Enter")
        expect(page.locator("dialog")).to_contain_text("would come to 5 of 4")


def test_the_formgraders_keys_decide_and_erase_nothing(folder, formgrader, browser):
    page = log_in(browser, formgrader)

    def visit(student, assignment, box):
        with folder.gradebook() as book:
            notebook = book.find_submission_notebook(assignment, assignment, student).id
        page.goto(f"{formgrader}/submissions/{notebook}/")
        page.wait_for_function("() => MathJax.loaded && formgrader.grades.loaded")
        page.focus(box)

    def pass_on():
        here = page.url.partition("?")[0]
        with page.expect_navigation(url=lambda url: here not in url):
            page.keyboard.press("Control+.")

    before = folder.grades()
    for student in ("ana", "007"):
        visit(student, A1, "#regkit_review")
        pass_on()
    assert folder.grades() == before and all(flag for _score, flag in listed(folder, A1).values())
    visit("ana", A3, "#explanation")
    folder.mark("ana", A3, "explanation", 3, "Kept.")
    pass_on()
    assert folder.grades()["ana", A3] == (19, "graded")
    visit("007", A3, "#explanation")
    page.keyboard.type("0,5")
    pass_on()
    assert folder.grades()["007", A3] == (16.5, "graded")

    folder.submit("ana", A3, folder.worked(A3).write("explanation", "A wholly new answer."))
    folder.submit("007", A3, b"2027-03-10 23:59:30", name="timestamp.txt")
    folder.regkit("grade", A3, "--jobs", 1)
    visit("ana", A3, "#explanation")
    pass_on()
    assert folder.grades()["ana", A3] == (16, "needs_marking")
    assert "Kept." not in feedback(folder, "ana", A3)

    page.goto(f"{formgrader}/manage_assignments")
    page.get_by_role("row").filter(has_text=A3).locator("td.edit a").click()
    page.fill(".modal-duedate", "2027-03-10T23:59")
    with page.expect_response(lambda response: response.request.method == "PUT"):
        page.click("button.save")
    assert folder.grades()["007", A3] == (16.5, "graded")
    folder.regkit("due", A3, "2027-03-09")
    page.goto(f"{formgrader}/manage_submissions/{A3}")
    row = page.get_by_role("row").filter(has_text="007")
    expect(row.locator(".score")).to_have_text("14.85 / 20")
    expect(row.locator(".status")).to_have_text("graded")


def test_what_nbgrader_lets_through_changes_no_grade(folder):
    folder.mark("ana", A1, "regkit_review", None)  # a save of the empty box
    assert folder.grades()["ana", A1] == (0, "review")
    with folder.gradebook() as book, pytest.raises(ValueError, match="UNIQUE"):
        book.add_student("ANA")
    folder.regkit("due", A5, "2027-03-10")
    folder.regkit("extend", A5, "007", "--days", 2)
    with folder.gradebook() as book:
        assert book.average_assignment_score(A5) == 14
    folder.submit("007", A5, folder.worked(A5))
    folder.submit("007", A5, b"2027-03-12 20:00", name="timestamp.txt")
    folder.mark("ana", A3, "explanation", 4)
    folder.edit(f"source/{A3}/{A3}.ipynb", '"points": 4', '"points": 2')
    assert folder.grades()["ana", A3] == (16, "review")
    folder.regkit("grade", A3, A5, "--jobs", 1)
    assert folder.grades()["007", A5] == (16, "needs_marking")
    folder.mark("ana", A3, "explanation", 4)
    assert folder.grades()["ana", A3] == (18, "graded")


def test_a_due_date_that_the_clock_change_may_have_moved_holds_those_it_affects(folder):
    folder.configure('c.Regkit.timezone = "America/New_York"')
    folder.mark("ana", A3, "explanation", 4)
    folder.submit("ana", A3, b"2027-11-20 23:30", name="timestamp.txt")
    with folder.gradebook() as book:  # with the offset that the dialog offers in October
        book.update_or_create_assignment(A3, duedate="2027-11-20T23:59 -0400")
    assert folder.grades()["ana", A3][1] == "review"
    folder.regkit("due", A3, "2027-11-20 23:59")
    assert folder.grades()["ana", A3] == (20, "graded")
