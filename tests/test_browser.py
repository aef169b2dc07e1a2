"""The pages and the formgrader, in real Chromium and Firefox."""

# ruff: noqa: F811

from browsers import (  # noqa: F401
    browser,
    chromium,
    firefox,
    formgrader,
    log_in,
    marking_page,
    opened,
    press,
)
from bs4 import BeautifulSoup
from helpers import A3
from playwright.sync_api import expect
from shown_class import ATTACK, FIRST, HOSTILE_ID, PASTED, SECOND, hostile, shown  # noqa: F401

# What the reader of an answer sees: its pictures' widths, and how its formulas are laid out.
SEEN = """async (selector) => {
  const answer = document.querySelector(selector);
  const box = (selector) => answer.querySelector(selector)?.getBoundingClientRect();
  await Promise.all([...answer.querySelectorAll("img")].map((image) => image.decode()));
  const signs = [...answer.querySelectorAll("math:has(mtr + mtr) mo")]
    .filter((sign) => sign.textContent === "=").map((sign) => sign.getBoundingClientRect());
  return {
    pictures: [...answer.querySelectorAll("img")].map((image) => image.naturalWidth),
    formulas: answer.querySelectorAll("math").length,
    aligned: signs.length === 2 && Math.abs(signs[0].x - signs[1].x) < 1 && signs[0].y < signs[1].y,
    stacked: box("mfrac > :first-child")?.y < box("mfrac > :last-child")?.y,
    red: [...answer.querySelectorAll("span")].map((span) => getComputedStyle(span).color),
    raw: /\\\\|base64|<img/.test(answer.innerText),
  };
}"""
PLAIN = {"formulas": 0, "aligned": False, "stacked": False, "red": [], "raw": False}
ANSWERS = {
    "colab": PLAIN
    | {"pictures": [PASTED], "formulas": 5, "aligned": True, "stacked": True}
    | {"red": ["rgb(255, 0, 0)"]},
    "vscode": PLAIN | {"pictures": [FIRST, FIRST, SECOND]},
}


def link_to(folder, student, address):
    """The report's, on the port that the test's page has."""
    report = BeautifulSoup((folder.path / "report.html").read_text(), "html.parser")
    [link] = [row.a["href"] for row in report.select("tr:has(.status)") if student in row.text]
    return link.replace("http://127.0.0.1:8642/", address.partition("#")[0])


def answer_pages(folder, address):
    """Each page that shows an answer: its address, where the answer is, and what should be seen."""
    folder.regkit("feedback", A3)
    folder.regkit("report")
    for student, seen in ANSWERS.items():
        yield folder.course.feedback_page(student, A3).as_uri(), "#explanation", seen
        yield link_to(folder, student, address), "#answer", seen


def test_answers_and_the_reports_links_in_chromium(shown, browser):
    with marking_page(shown) as address:
        page = opened(browser, address)
        for url, selector, seen in answer_pages(shown, address):
            page.goto(url)
            page.wait_for_selector(selector)
            assert page.evaluate(SEEN, selector) == seen, url
        page.goto(link := link_to(shown, "is empty", address))
        expect(page.locator(".notice")).to_contain_text("is empty")
        page.goto(link.replace("course=", "course=another"))
        expect(page.locator("#message")).to_contain_text("another course")
        expect(page.locator("main")).to_be_empty()


def test_answers_and_marking_in_firefox(shown, firefox):
    script = f"({SEEN})(arguments[0]).then(arguments[1])"
    with marking_page(shown) as address:
        firefox.navigate(address)
        firefox.find_element("css selector", "section")
        for url, selector, seen in answer_pages(shown, address):
            firefox.navigate(url)
            firefox.find_element("css selector", selector)
            assert firefox.execute_async_script(script, [selector], sandbox=None) == seen, url
        firefox.find_element("css selector", "#score").send_keys("2,5\ue006")  # and Enter
        firefox.find_element("xpath", "//*[@id='message'][starts-with(., 'Saved')]")
    assert shown.grades()["vscode", A3] == (18.5, "graded")


def assert_the_report_takes_no_typing_and_gives_no_error(page, formgrader):
    """Inside JupyterLab, whose viewer runs no script, so that a form there would save nothing."""
    page.goto(formgrader.replace("formgrader", "lab/tree/report.html"))
    report = page.frame_locator("iframe")
    expect(report.locator(".in-jupyterlab")).to_be_visible(timeout=90_000)
    report.get_by_role("link", name="mark", exact=True).first.click()
    report.get_by_role("link", name=A3).click()
    expect(report.locator(f"[id='{A3}'] h2")).to_be_in_viewport()
    expect(report.locator("input, textarea")).to_have_count(0)


def assert_inert(page):
    page.wait_for_load_state("load")
    assert page.evaluate("window.ran") is None
    assert page.locator("[onerror], [onload], [href^='javascript:w']").count() == 0
    expect(page.locator("body")).to_contain_text("<script>window.ran=1</script>")


def test_every_page_is_inert_and_offline_and_those_that_go_out_fit_a_phone(shown, browser):
    shown.mark("twin", A3, "explanation", 2, ATTACK)
    shown.regkit("feedback", A3)
    shown.regkit("report")
    page, requests = browser.new_page(viewport={"width": 360, "height": 700}), []
    page.on("request", lambda request: requests.append(request.url))
    hostile_pages = [*shown.path.glob(f"feedback/*img*/{A3}/*.html")]
    hostile_pages.append(shown.course.feedback_page("twin", A3))
    for path in [*hostile_pages, shown.path / "report.html"]:
        # Without its content policy, to show that the page is harmless by itself.
        path.write_text(path.read_text().replace("Content-Security-Policy", "off"))
        page.goto(path.as_uri())
        assert_inert(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        if path in hostile_pages:
            assert page.locator("math mfrac").first.bounding_box()["height"] > 10
            assert page.locator("img[src^='data:image/png']").first.evaluate("i => i.naturalWidth")
            assert "Rubric" not in page.content()
    assert len(hostile_pages) == 2
    for heading in ("Needs a person (4)", "Breaking points of lam", "Near-identical", "wrong type"):
        expect(page.locator("body")).to_contain_text(heading)

    page.goto(shown.course.feedback_page("colab", A3).as_uri())
    table = page.locator("pre.output", has_text="16.0000")
    assert table.evaluate("box => box.scrollWidth > box.clientWidth && box.clientHeight < 100")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    with marking_page(shown, A3) as address:
        page.goto(address)
        page.wait_for_selector("#answer")
        page.goto(link_to(shown, "img", address))
        page.wait_for_selector("#answer")
        press(page, "n")
        assert_inert(page)
    ours = ("file:", "data:", address.partition("#")[0])
    assert [url for url in requests if not url.startswith(ours)] == []


def test_a_ta_autogrades_reads_the_report_and_marks_in_jupyterlab(folder, formgrader, browser):
    folder.regkit("grade")
    with folder.gradebook() as book:
        book.add_student("ana", first_name=ATTACK, last_name=HOSTILE_ID)
    peek = f"open({str(folder.path / 'gradebook.db')!r})"
    folder.submit("ana", A3, hostile(folder).add(peek).add("load_digits()"))
    page = log_in(browser, formgrader)
    page.goto(f"{formgrader}/manage_submissions/{A3}")
    page.locator("td.autograde a").click()
    expect(page.locator("#success-modal")).to_contain_text(
        "Successfully autograded", timeout=90_000
    )
    assert folder.grades()["ana", A3] == (14, "review")

    folder.regkit("report")
    assert_the_report_takes_no_typing_and_gives_no_error(page, formgrader)

    page.goto(f"{formgrader}/gradebook/{A3}/{A3}")
    link = page.locator("td.name a.name-hidden").get_attribute("href")
    page.goto(formgrader.removesuffix("/formgrader") + link)
    assert_inert(page)
    for text in ("Rubric, for staff only", "PermissionError", "should be True or False"):
        expect(page.locator("body")).to_contain_text(text)
    expect(page.locator("#test_grid")).to_have_attribute("placeholder", "3")
    for field, text in (
        ("#explanation", "3"),
        ("#explanation-comment", "Good."),
        ("#test_interaction", "1"),
    ):
        page.fill(field, text)
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.locator(field).blur()

    assert folder.grades()["ana", A3] == (18, "review")
    with page.expect_response(lambda response: response.request.method == "PUT"):
        page.get_by_role("button", name="Full credit").first.click()
    assert folder.grades()["ana", A3] == (18, "graded")
    folder.regkit("feedback")
    assert "Good." in folder.page("ana", A3) and "Marked by a TA" in folder.page("ana", A3)
