"""Real browsers, and the real servers that they visit."""

import os
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from helpers import BIN
from playwright.sync_api import expect, sync_playwright
from werkzeug.serving import make_server

from autograders.staff.marking.desk import Desk
from autograders.staff.marking.server import create_app

MATHJAX = Path("/usr/share/javascript/mathjax")  # Debian's libjs-mathjax


def program(variable, *names):
    path = os.environ.get(variable) or next(filter(None, map(shutil.which, names)), None)
    if not path and "CI" not in os.environ:
        pytest.skip(f"needs {names[0]} on PATH, or its path in {variable}")
    return path


@pytest.fixture(scope="module")
def chromium():
    path = program("CHROMIUM", "chromium", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def browser(chromium):
    yield chromium
    for context in chromium.contexts:
        context.close()


@pytest.fixture
def firefox(tmp_path):
    """Through Mozilla's own driver, since Playwright needs a Firefox that it has patched."""
    path = program("FIREFOX", "firefox-esr", "firefox")
    from marionette_driver.marionette import Marionette

    driver = Marionette(bin=path, headless=True, port=0, gecko_log=str(tmp_path / "firefox.log"))
    driver.start_session()
    driver.timeout.implicit = 60
    yield driver
    driver.quit(clean=True, in_app=False)
    driver.cleanup()


@contextmanager
def marking_page(folder, *assignments):
    """Its address. It is served from this process, which spares a command's start."""
    desk = Desk(folder.course, folder.course.select(assignments))
    server = make_server("127.0.0.1", 0, create_app(desk, "token", "ta"), threaded=True)
    thread = threading.Thread(target=server.serve_forever, args=[0.02])
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.port}/#token"
    finally:
        server.shutdown()
        thread.join()


def opened(browser, address, **options):
    page = browser.new_context(viewport={"width": 1280, "height": 800}, **options).new_page()
    page.goto(address)
    expect(page.locator("#left")).to_contain_text("left", timeout=60_000)
    return page


def press(page, *keys):
    """A key, or after a colon a text to type."""
    for key in keys:
        if key.startswith(":"):
            page.keyboard.type(key[1:])
        else:
            page.keyboard.press(key)
        expect(page.locator("body")).to_have_attribute("aria-busy", "false", timeout=60_000)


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
