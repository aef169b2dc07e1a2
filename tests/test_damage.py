"""Whatever is done to a notebook or sent by a kernel, the outcome is a result.

Set REGKIT_EXAMPLES to run these as a long fuzz.
"""

import contextlib
import json
import re

import nbformat
import pytest
from helpers import A1, A5, ASSIGNMENTS, StoredLab
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from autograders.engine.execution import messages
from autograders.engine.notebook.reading import Ungradable, choose
from autograders.engine.notebook.repair import Repaired
from autograders.engine.result import Result
from autograders.engine.ungraded import ungraded

more = settings(max_examples=10 * settings().max_examples)
KEYS = re.findall(
    r"\S+", "settings items kind fields lam seed nbgrader grade_id source id image/png"
)
scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=20)
likely = st.sampled_from(["val_acc", "lam", "patience", "1e-99", "86%", 0, 1, 0.003, 0.1, 10**400])
junk = st.recursive(
    scalars | likely,
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3)
    ),
    max_leaves=8,
)


@st.composite
def damaged(draw, notebook, spared=()):
    """With cells to be `spared`, the file stays JSON too."""
    cells = notebook["cells"]
    for _ in range(draw(st.integers(1, 6))):
        others = [i for i, cell in enumerate(cells) if cell.get("id") not in spared]
        i, j = (draw(st.sampled_from(others)) for _ in "ij")
        key = draw(
            st.sampled_from(["cell_type", "metadata", "source", "id", "outputs", "attachments"])
        )
        match draw(st.sampled_from(["delete", "copy", "move", "retype", "junk", "drop", "label"])):
            case "delete":
                del cells[i]
            case "copy":
                cells.insert(j, dict(cells[i]))
            case "move":
                cells.insert(j, cells.pop(i))
            case "retype":
                cells[i]["cell_type"] = draw(st.sampled_from(["code", "markdown", "raw"]))
            case "junk":
                cells[i][key] = draw(junk)
            case "drop":
                cells[i].pop(key, None)
            case "label":
                cells[i]["metadata"] = cells[j].get("metadata")
    data = bytearray(json.dumps(notebook).encode())
    if not spared and draw(st.integers(0, 4)) == 0:
        data[draw(st.integers(0, len(data) - 1))] = draw(st.integers(0, 255))
    return bytes(data)


@given(data=st.data())
def test_a_damaged_notebook_gets_a_result(kit, data):
    graded = kit.graded(A1, data.draw(damaged(kit.worked(A1))))
    assert {verdict.status for verdict in graded.result.verdicts} <= {"passed", "failed", "blocked"}
    nbformat.validate(json.loads(graded.notebook))


@given(data=st.data())
def test_damage_to_the_given_cells_alone_costs_nothing(kit, data):
    notebook = data.draw(damaged(kit.worked(A1), spared=("last", "best")))
    assert kit.graded(A1, notebook).result.automatic_score == 20


@more
@given(data=st.data())
def test_repair_yields_each_of_the_original_cells_once(kit, data):
    job = kit.course.job(A5, {"a.ipynb": data.draw(damaged(kit.worked(A5)))})
    with contextlib.suppress(Ungradable):
        repaired = Repaired(
            choose(job.files, job.spec, job.fingerprints, job.limits).cells, job.spec
        )
        assert [
            cell.origin for cell in repaired.in_original_order() if cell.origin
        ] == job.spec.released
        assert json.loads(ungraded(job, Result(), repaired.cells).notebook)["cells"]


@pytest.fixture(scope="module", params=ASSIGNMENTS)
def worked(request, kit, cache):
    """Right answers with all of their runs, so that junk gets past the demand for evidence."""
    graded, logbook = kit.graded(request.param, kit.worked(request.param)), StoredLab(cache)
    for settings_used in [*graded.runs_used, *graded.answers.get("candidates", [])]:
        logbook.train(settings_used)
    if request.param == A5:
        logbook.measure_test(logbook.train(graded.answers["final_run"]))
    verdicts = kit.checked(request.param, graded.answers, logbook, report="96.4% of 500").verdicts
    assert {verdict.status for verdict in verdicts} == {"passed"}
    return request.param, graded.answers, logbook


@settings(max_examples=3 * settings().max_examples)
@given(text=st.text(), data=st.data())
def test_no_answer_makes_a_check_itself_fail(kit, worked, text, data):
    assignment, answers, logbook = worked
    values = data.draw(
        st.dictionaries(st.sampled_from(list(answers)), junk, min_size=1, max_size=3)
    )
    try:
        spoiled = messages.parse(json.dumps({"type": "answers", "values": values}).encode()).values
    except ValueError:
        reject()  # refused at the door
    checked = kit.checked(assignment, answers | spoiled, logbook, report=text)
    assert "error" not in [verdict.status for verdict in checked.verdicts], checked.review_reasons


@more
@given(
    kind=st.sampled_from(
        ["train", "measure", "answers", "stream", "display_data", "error", "plot", "x"]
    ),
    fields=st.dictionaries(
        st.sampled_from(["settings", "values", "data", "text", "name", "arguments", "options"]),
        junk,
    ),
)
def test_a_message_is_understood_or_refused(kind, fields):
    with contextlib.suppress(ValueError):
        assert messages.parse(json.dumps({"type": kind, **fields}).encode()).type == kind
