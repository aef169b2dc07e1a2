"""Course folders and notebooks for the tests."""

import atexit
import contextlib
import csv
import functools
import io
import json
import os
import re
import subprocess
import sys
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path
from unittest import mock

from nbgrader.api import Gradebook

from autograders.engine.execution.record import Moment
from autograders.engine.execution.store import RunStore
from autograders.engine.pool import LocalPool
from autograders.engine.scoring.checker import check
from autograders.engine.scoring.evidence import Evidence
from autograders.engine.stages import grade
from autograders.engine.worker import Worker, WorkerConfig
from autograders.staff import cli
from autograders.staff.authoring.new_course import init
from autograders.staff.course.folder import Course
from autograders.staff.files import unzipped
from course_lib.lab import Lab

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
A1, A2, A3, A4, A5 = ASSIGNMENTS = sorted(path.name for path in ROOT.glob("source/0*"))
AUTOMATIC = dict(zip(ASSIGNMENTS, (20, 20, 16, 20, 16), strict=True))


class Notebook(dict):
    """A notebook's JSON, with ways to change it as a student might."""

    def cell(self, cell_id):
        return next(cell for cell in self["cells"] if cell.get("id") == cell_id)

    def text(self, cell_id):
        return "".join(self.cell(cell_id)["source"])

    def write(self, cell_id, source):
        self.cell(cell_id)["source"] = source
        return self

    def prepend_to(self, cell_id, source):
        return self.write(cell_id, f"{source}\n{self.text(cell_id)}")

    def append_to(self, cell_id, source):
        return self.write(cell_id, f"{self.text(cell_id)}\n{source}")

    def add(self, source, after=None, kind="code"):
        cell = {
            "cell_type": kind,
            "metadata": {},
            "source": source,
            "id": f"own{len(self['cells'])}",
        }
        if kind == "code":
            cell |= {"outputs": [], "execution_count": None}
        position = self["cells"].index(self.cell(after)) + 1 if after else len(self["cells"])
        self["cells"].insert(position, cell)
        return self

    def delete(self, *cell_ids):
        self["cells"] = [cell for cell in self["cells"] if cell["id"] not in cell_ids]
        return self

    def __bytes__(self):
        return json.dumps(self, indent=1, ensure_ascii=False).encode()


class StoredLab(Lab):
    """A logbook whose runs come from the tests' run store."""

    def __init__(self, cache):
        super().__init__()
        self.store = RunStore(cache / "runs")

    def train(self, settings):
        return self.runs.setdefault(settings.standard(), self.store.run(settings.standard()))


@functools.cache
def shared_worker(cache, confined):
    """A worker takes seconds to start, so the tests of one process share it."""
    worker = Worker(WorkerConfig(confined, private=(cache.parent,), cache=cache, store_mb=2000))
    atexit.register(worker.close)
    return worker


class Folder:
    """A course made by `regkit init`."""

    has_own_workers = False  # set it in a test that is about them, or about what they can reach

    def __init__(self, path, cache, **options):
        self.path, self.cache, self.workers = path, cache, {}
        init(path, **{"course_id": "regularization", **options})
        self.configure(f"c.Regkit.cache_folder = {str(cache)!r}")

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        for worker in self.workers.values():
            worker.close()

    def configure(self, line):
        marker = "# Keep this part last."
        self.edit("nbgrader_config.py", marker, f"{line}\n{marker}")

    def edit(self, name, old, new):
        text = (self.path / name).read_text("utf-8")
        assert old in text
        (self.path / name).write_text(text.replace(old, new), "utf-8")
        vars(self).pop("course", None)

    def add_cell(self, assignment, source, kind="code"):
        """At the end of the instructor's notebook."""
        path = self.path / "source" / assignment / f"{assignment}.ipynb"
        path.write_bytes(bytes(Notebook(json.loads(path.read_bytes())).add(source, kind=kind)))
        vars(self).pop("course", None)

    def append(self, name, text):
        with (self.path / name).open("a", encoding="utf-8") as file:
            file.write(f"\n\n{text}\n")
        vars(self).pop("course", None)

    def released(self, assignment):
        """The files in its zip."""
        return unzipped(self.path / "release" / f"{assignment}.zip")

    @functools.cached_property
    def course(self):
        return Course.at(self.path)

    def blank(self, assignment):
        return Notebook(json.loads(self.course.sources[assignment].notebook()))

    def worked(self, assignment):
        source = self.course.sources[assignment]
        return Notebook(json.loads(source.notebook(source.solutions)))

    def graded(self, assignment, handed_in, confined=True, **limits):
        """Straight through the engine, in this process."""
        if type(handed_in) is not dict:
            handed_in = {f"{assignment}.ipynb": handed_in}
        files = {name: bytes(data) for name, data in handed_in.items()}
        job = self.course.job(assignment, files)
        return grade(replace(job, limits=replace(job.limits, **limits)), self.worker(confined))

    def worker(self, confined=True):
        if not self.has_own_workers:
            return shared_worker(self.cache, confined)
        if confined not in self.workers:
            self.workers[confined] = Worker(self.course.worker_config(confined))
        return self.workers[confined]

    def checked(self, assignment, answers, lab, **written):
        """The criteria alone, on answers and a logbook that no notebook made."""
        store = RunStore(self.course.worker_config(True).cache_folder / "runs")
        evidence = Evidence(lab, [Moment(answers, len(lab.runs))], written=written)
        return check(self.course.job(assignment, {}), evidence, store, in_kernel=None)

    def submit(self, student, assignment, notebook, name=None):
        path = self.path / "submitted" / student / assignment / (name or f"{assignment}.ipynb")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(bytes(notebook))
        return path

    def regkit(self, *arguments, code=0):
        """The command line, in this process to spare the imports. Returns what it printed."""
        printed, exit_code = io.StringIO(), None

        def submit_here(pool, job):
            future = Future()
            future.set_result(grade(job, self.worker(pool.config.confined)))
            return future

        submit = LocalPool.submit if self.has_own_workers else submit_here
        with (
            mock.patch.object(LocalPool, "submit", submit),
            contextlib.chdir(self.path),
            contextlib.redirect_stdout(printed),
            contextlib.redirect_stderr(printed),
            mock.patch.object(sys, "argv", ["regkit", *map(str, arguments)]),
        ):
            try:
                cli.main()
            except SystemExit as stop:
                exit_code = stop.code
        assert exit_code == code, printed.getvalue()
        return printed.getvalue()

    def run(self, program, *arguments, code=0, cwd=None):
        return run([BIN / program, *arguments], cwd or self.path, code)

    def grades(self):
        """(score, status) by (student, assignment), as `regkit export` gives them."""
        self.regkit("export", "-o", "grades.csv")
        return read_grades(self.path / "grades.csv")

    def page(self, student, assignment):
        return (self.path / "feedback" / student / assignment / f"{assignment}.html").read_text()

    def gradebook(self):
        return Gradebook(f"sqlite:///{self.path / 'gradebook.db'}", "regularization")

    def mark(self, student, assignment, name, score, comment=None):
        """The same writes as the formgrader's."""
        with self.gradebook() as book:
            grade = book.find_grade(name, assignment, assignment, student)
            grade.manual_score, grade.needs_manual_grade = score, False
            if comment:
                book.find_comment(name, assignment, assignment, student).manual_comment = comment
            book.db.commit()


def run(command, cwd, code=0, **environment):
    done = subprocess.run(
        command,
        cwd=cwd,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
    )
    assert done.returncode == code, done.stdout
    return done.stdout


def guide_blocks(heading):
    """The code blocks in one section of the instructors' guide."""
    guide = (ROOT / "docs/instructors.md").read_text()
    section = re.split(r"^##+ [A-Z][a-z]", guide.partition(f"### {heading}\n")[2], flags=re.M)[0]
    return re.findall(r"^```\w+\n(.*?)^```", section, flags=re.M | re.S)


def read_grades(path):
    with path.open(newline="", encoding="utf-8") as file:
        return {
            (row["student_id"], row["assignment"]): (
                float(row["score"]) if row["score"] else None,
                row["status"],
            )
            for row in csv.DictReader(file)
        }


def outputs_of(graded, containing):
    """The outputs of the last cell whose source holds the text `containing`."""
    cells = json.loads(graded.notebook)["cells"]
    return [c for c in cells if "outputs" in c and containing in "".join(c["source"])][-1][
        "outputs"
    ]


def printed_by(graded, containing):
    outputs = outputs_of(graded, containing)
    return "".join(output.get("text") or output.get("evalue", "") for output in outputs)


def full(kit, assignment, handed_in):
    """Asserts full marks and no review, and returns the notes."""
    result = kit.graded(assignment, handed_in).result
    assert (result.automatic_score, result.reasons_to_review) == (AUTOMATIC[assignment], []), result
    assert all(answer.text for answer in result.written)
    return " ".join(result.notes)
