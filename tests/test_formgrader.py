"""nbgrader's formgrader, on the same marks as ours."""

# ruff: noqa: F401, F811

import pytest
from browsers import browser, chromium, formgrader, log_in
from helpers import A1, A3, A5
from marked_class import feedback, folder, listed
from playwright.sync_api import expect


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
