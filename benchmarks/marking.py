"""How fast a generated class is marked, by keyboard in Chromium: python -m benchmarks.marking"""

import argparse
import itertools
import json
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import median, quantiles
from typing import Any

from playwright.sync_api import sync_playwright

from autograders.engine.notebook.markup import from_markdown
from autograders.engine.result import Graded
from autograders.staff.authoring.new_course import init
from autograders.staff.course.folder import Course
from autograders.staff.files import write_whole
from autograders.staff.gradebook import grading
from autograders.staff.gradebook.cohort import edit_cohort
from autograders.staff.gradebook.recording import Recorder, Stored
from autograders.staff.gradebook.transcripts import read_transcript, write_graded

ASSIGNMENT, QUESTION = "03_l2_dropout_grid", "explanation"
# For each item of the rubric, sentences that earn it.
SENTENCES = (
    ("With dropout, the best λ fell from 0.003 to 0.001.", "My best λ went down with dropout on."),
    ("L2 and dropout are both regularizers.", "Each of the two regularizes the network."),
    ("They both limit memorizing, so their effects add up.", "Their effects on overfitting add."),
    ("So less L2 is needed beside dropout.", "The old λ is therefore too much, and underfits."),
)
FILLERS = ("I ran the whole grid.", "The heat map shows it.", "That surprised me.", "See above.")
# From the Enter key to the frame after the one that draws the next answer.
STOPWATCH = """
window.waits = [];
addEventListener("keydown", (event) => (window.since = event.timeStamp));
new MutationObserver(() => requestAnimationFrame(() => setTimeout(() => {
  waits.push(performance.now() - since);
}))).observe(document.querySelector("main"), { childList: true });
"""
SCROLLS = """[document.documentElement, ...document.querySelectorAll("section, #answer")]
  .some((box) => box.scrollHeight > box.clientHeight || box.scrollWidth > box.clientWidth)"""


def generated_answers(count: int) -> Iterator[str]:
    """Every set of items comes equally often, which is the worst case for keystrokes."""
    rng = random.Random(0)
    for earns in itertools.islice(itertools.cycle(itertools.product((1, 0), repeat=4)), count):
        parts = [rng.choice(ways) for ways, earned in zip(SENTENCES, earns, strict=True) if earned]
        yield " ".join([*parts, *rng.sample(FILLERS, 2)])


def items_earned(text: str) -> list[int]:
    return [n for n, ways in enumerate(SENTENCES, start=1) if any(way in text for way in ways)]


def keys_for(text: str) -> list[str]:
    earned = [str(n) for n in items_earned(text)]
    all_but = ["a", *(n for n in "1234" if n not in earned)]
    return [*min(earned or ["0"], all_but, key=len), "Enter"]


def add_class(course: Course, count: int) -> dict[str, str]:
    """One notebook is graded, and stands for all with its written answer replaced."""
    source, answers = course.sources[ASSIGNMENT], {}

    def hand_in(student: str, text: str) -> None:
        path = course.path("submitted", student, ASSIGNMENT) / f"{ASSIGNMENT}.ipynb"
        write_whole(path, source.notebook({**source.solutions, QUESTION: text}))

    for number, text in enumerate(generated_answers(count)):
        answers[f"s{number:04}"] = text
        hand_in(f"s{number:04}", text)
    with edit_cohort(course) as cohort:
        grading.grade(cohort, [cohort.submissions["s0000", ASSIGNMENT]], grading.Options())
        [row] = [row for row in cohort.stored(ASSIGNMENT) if row.student_id == "s0000"]
        recorder = Recorder(cohort.session, ASSIGNMENT)
        transcript = read_transcript(course.transcript("s0000", ASSIGNMENT))
        notebook = course.autograded_notebook("s0000", ASSIGNMENT).read_bytes()
        for student in list(answers)[1:]:
            stored = Stored.of(row)
            stored.result.written[0].text = answers[student]
            digests = replace(
                stored.digests, submission=cohort.submissions[student, ASSIGNMENT].digest
            )
            recorder.record(student, Stored(stored.result, digests), groupmates=[])
            transcript.answers = {answers[student]: from_markdown(answers[student])}
            write_graded(course, student, ASSIGNMENT, Graded(stored.result, transcript, notebook))
    return answers


@contextmanager
def serving(folder: Path, *options: str) -> Iterator[str]:
    """The address of a real `regkit mark`."""
    command = [str(Path(sys.executable).with_name("regkit")), "mark", "--no-browser", "--port", "0"]
    with subprocess.Popen([*command, *options], cwd=folder, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().decode().split()[-1]
        finally:
            server.terminate()


def mark_by_keyboard(page: Any, count: int) -> dict[str, float]:
    page.wait_for_selector("#answer")
    page.evaluate(STOPWATCH)
    keystrokes = scrolled = 0
    for done in range(count):
        scrolled += page.evaluate(SCROLLS)
        for key in keys_for(page.inner_text("#answer")):
            page.keyboard.press(key)
            keystrokes += 1
        page.wait_for_function("(done) => waits.length > done", arg=done)
    waits = page.evaluate("waits")
    return {
        "keystrokes an answer": keystrokes / count,
        "screens that scroll": scrolled,
        "median ms to the next answer": round(median(waits)),
        "95th percentile": round(quantiles(waits, n=20)[-1]),
        "longest": round(max(waits)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=1000)
    parser.add_argument("--marked", type=int, default=100)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        init(folder := Path(scratch, "course"))
        add_class(Course.at(folder), options.students)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        with serving(folder, ASSIGNMENT) as address:
            page.goto(address)
            print(json.dumps(mark_by_keyboard(page, options.marked), indent=1))


if __name__ == "__main__":
    main()
