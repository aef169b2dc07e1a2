"""`regkit mark`: the page, in real Chromium."""

# ruff: noqa: F401, F811

import sqlite3
from contextlib import closing

from browsers import browser, chromium, marking_page, opened, press
from filelock import FileLock
from helpers import A1, A3, A5, Folder
from marked_class import SENTENCE, feedback, folder, listed
from playwright.sync_api import expect

from autograders.staff.files import zipped
from benchmarks.marking import add_class, items_earned, mark_by_keyboard, serving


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


def test_a_dialog_takes_no_key_once_it_is_closed(folder, browser):
    within_one_frame = """() => {
        const press = (key) => document.activeElement.dispatchEvent(
            new KeyboardEvent("keydown", {key, bubbles: true}));
        press("Enter");
        press("Enter");
    }"""
    with marking_page(folder, A3) as address:
        page = opened(browser, address)
        press(page, "a", "c", ":Well put.", "Enter", "0", "r")
        page.evaluate("""() => document.querySelector("dialog").addEventListener("cancel", () =>
            window.focusOnceClosed = document.activeElement.tagName)""")
        press(page, "Escape", "r")
        assert page.evaluate("window.focusOnceClosed") == "BODY"
        page.evaluate(within_one_frame)
        expect(page.locator("#left")).to_have_text("0 left")
    assert [feedback(folder, s, A3).count("Well put.") for s in ("ana", "007")] == [1, 1]


def test_keys_typed_ahead_of_a_slow_reply_reach_dialogs_and_boxes_in_order(folder, browser):
    with marking_page(folder, A1) as address:
        page, held = opened(browser, address), []
        page.route("**/api/show", lambda route: held.append(route), times=1)
        keys = [
            "ArrowRight",
            "f",
            *"anx",
            "Backspace",
            "a",
            "Enter",
            "2",
            "3",
            "Tab",
            *"Half",
            "Enter",
        ]
        for key in keys:
            page.keyboard.press(key)
        held[0].continue_()
        expect(page.locator("#message")).to_contain_text("Saved", timeout=60_000)
    assert folder.grades()["ana", A1] == (3, "review") and "Half" in feedback(folder, "ana", A1)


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


def test_an_item_that_is_sent_twice_is_added_once(folder, browser):
    with marking_page(folder, A3) as address:
        page = opened(browser, address)
        items = page.locator(".item").count()
        page.route("**/api/item", lambda route: (route.fetch(), route.abort()), times=1)
        press(page, "e", ":Add an", "Enter", ":-1", "Tab", ":Too long", "Enter")
        expect(page.locator("dialog")).to_contain_text("cannot be reached")
        press(page, "Enter")
        expect(page.locator("#message")).to_contain_text("Rubric saved")
        expect(page.locator(".item")).to_have_count(items + 1)
