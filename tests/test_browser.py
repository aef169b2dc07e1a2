"""The pages and the formgrader, in real Chromium."""

import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest
from helpers import A1, A3, A4, BIN
from playwright.sync_api import expect, sync_playwright

ATTACK = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>'
MARKDOWN = f"""
{ATTACK} [link](javascript:window.ran=1) ![far](http://127.0.0.1:9/pixel.png)

$\\href{{javascript:window.ran=1}}{{x}} \\text{{{ATTACK}}}$ and $\\frac{{a}}{{b}}$
"""
OUTPUTS = f"""
from IPython.display import HTML, SVG, Javascript, Markdown
attack = {ATTACK!r}
print(attack)
display(HTML(attack + "<style>body {{display: none}}</style><a id=explanation>"), Markdown(attack))
display(Javascript("window.ran=1"))
display(SVG('<svg xmlns="http://www.w3.org/2000/svg" onload="top.ran=1"/>'))
display({{"image/png": 'x" onerror="window.ran=1', "text/plain": attack}}, raw=True)
interaction = attack[:58]
raise ValueError(attack)
"""
MATHJAX = Path("/usr/share/javascript/mathjax")  # Debian's libjs-mathjax
HOSTILE_ID = "<img src=x onerror=window.ran=1>"


@pytest.fixture
def browser():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    if not path and "CI" not in os.environ:
        pytest.skip("needs Chromium on PATH, or its path in CHROMIUM")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    page = browser.new_page()
    page.route(lambda url: url.startswith("https:"), lambda route: route.abort())
    return page


def log_in(browser, formgrader):
    """In Portuguese, and with MathJax from this machine, which the formgrader's keys wait for."""
    if not MATHJAX.exists() and "CI" not in os.environ:
        pytest.skip(f"needs MathJax 2 in {MATHJAX}")

    def from_disk(route):
        name = route.request.url.partition("/mathjax/")[2].partition("/")[2].partition("?")[0]
        if name == "latest.js":  # which would ask the network for a version
            script = f'<script src="{route.request.url.replace("latest.js", "MathJax.js")}">'
            route.fulfill(body=f"document.write('{script}</script>')")
        elif (MATHJAX / name).is_file():
            route.fulfill(path=MATHJAX / name, headers={"Access-Control-Allow-Origin": "*"})
        else:
            route.abort()

    page = browser.new_page(locale="pt-BR")
    page.route(lambda url: url.startswith("https:"), from_disk)
    page.goto(formgrader.replace("formgrader", "login?next=/api/status"))
    page.fill("#password_input", "t")
    page.click("#login_submit")
    return page


def hostile(folder):
    return folder.worked(A3).write("explanation", MARKDOWN).append_to("interaction", OUTPUTS)


def assert_inert(page):
    page.wait_for_load_state("load")
    assert page.evaluate("window.ran") is None
    assert page.locator("[onerror], [onload], [href^='javascript:w']").count() == 0
    expect(page.locator("body")).to_contain_text("<script>window.ran=1</script>")


def test_feedback_and_report_are_inert_offline_and_fit_a_phone(folder, page):
    for student in (HOSTILE_ID, "twin"):
        folder.submit(student, A3, hostile(folder), name=f"{HOSTILE_ID}.ipynb")
    folder.submit("twin", A4, folder.worked(A4))
    folder.submit("twin", A1, b"")
    folder.regkit("grade", code=1)
    folder.mark("twin", A3, "explanation", 2, ATTACK)
    folder.regkit("feedback")
    folder.regkit("report")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 360, "height": 700})

    pages = [*folder.path.glob(f"feedback/*/{A3}/*.html"), folder.path / "report.html"]
    for path in pages:
        # Without its content policy, to show that the page is harmless by itself.
        path.write_text(path.read_text().replace("Content-Security-Policy", "off"))
        page.goto(path.as_uri())
        assert_inert(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        if path.name != "report.html":
            assert page.locator("math mfrac").first.bounding_box()["height"] > 10
            assert page.locator("img[src^='data:image/png']").first.evaluate("i => i.naturalWidth")
            assert "Rubric" not in page.content()
    assert (
        len(pages) == 3
        and [url for url in requests if not url.startswith(("file:", "data:"))] == []
    )

    for heading in ("Needs a person (2)", "Breaking points of lam", "Near-identical", "wrong type"):
        expect(page.locator("body")).to_contain_text(heading)
    page.get_by_role("row").filter(has_text="is empty").get_by_text("feedback").click()
    expect(page.locator(".notice")).to_contain_text("could not be graded")


@pytest.fixture
def formgrader(folder, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [
        BIN / "jupyter-lab",
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        f"--port={port}",
    ]
    command += [
        "--IdentityProvider.token=t",
        "--LabApp.news_url=",
        "--LabApp.extension_manager=readonly",
    ]
    with (tmp_path / "server.log").open("w") as log:
        environment = os.environ | {"HOME": str(tmp_path)}
        server = subprocess.Popen(command, cwd=folder.path, env=environment, stderr=log)
    try:
        while (
            server.poll() is None and "is running at" not in (tmp_path / "server.log").read_text()
        ):
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/formgrader"
    finally:
        server.terminate()
        server.wait()


def test_a_ta_autogrades_marks_and_exports(folder, formgrader, browser):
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
