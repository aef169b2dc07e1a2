"""`work.call`, through the exercise in the instructors' guide."""

import nbformat
import numpy as np
import pytest
from helpers import Folder, guide_blocks, printed_by

from autograders.sandbox import values

NAME = "06_by_hand"
DROPOUT = "def dropout(h, p, rng):\n    "
L2 = "def l2_gradient(w, b, lam):\n    "


@pytest.fixture(scope="module")
def course(tmp_path_factory, cache):
    text, answer, task, module = guide_blocks("Grade a function that students write")
    self_check = guide_blocks("Add an assignment")[3].replace("smooth", "write")
    marks = {"grade_id": "write", "solution": True, "grade": False, "schema_version": 3}
    cells = [
        nbformat.v4.new_markdown_cell(text),
        nbformat.v4.new_code_cell(answer, metadata={"nbgrader": marks}),
        nbformat.v4.new_code_cell(self_check),
    ]
    with Folder(tmp_path_factory.mktemp("functions") / "course", cache) as folder:
        source = folder.path / "source" / NAME
        source.mkdir()
        nbformat.write(nbformat.v4.new_notebook(cells=cells), source / f"{NAME}.ipynb")
        (source / "task6.py").write_text(task)
        (folder.path / f"autograders/test_{NAME}.py").write_text(module)
        yield folder


def outcome(course, notebook, **options):
    result = course.graded(NAME, notebook, **options).result
    mistakes = {verdict.mistake for verdict in result.verdicts if verdict.is_lost}
    return result.automatic_score, mistakes, bool(result.reasons_to_review)


def test_the_exercise_is_released_and_its_self_check_works(course):
    course.regkit("release", NAME)
    assert "rng.random" not in course.released(NAME)[f"{NAME}.ipynb"].decode()
    assert "✓" in printed_by(course.graded(NAME, course.worked(NAME)), "check(")
    assert "returns nothing" in printed_by(course.graded(NAME, course.blank(NAME)), "check(")
    assert outcome(course, course.worked(NAME), confined=False) == (10, set(), False)


@pytest.mark.parametrize(
    ("code", "score", "mistake"),
    [
        (DROPOUT + "return h * rng.binomial(1, 1 - p, h.shape).astype('f4') / (1 - p)", 10, None),
        (DROPOUT + "h[rng.random(h.shape) < p] = 0; h /= 1 - p; print(h); return h", 10, None),
        ("l2_gradient = lambda w, b, lam: [w * lam, 0 * b]", 10, None),
        (DROPOUT + "return h * (rng.random(h.shape) >= p)", 7, "no-rescaling"),
        (DROPOUT + "return h * (rng.random(h.shape) < p) / p", 7, "keep-for-drop"),
        (DROPOUT + "return h * (rng.random(h.shape[1]) >= p) / (1 - p)", 7, "test_drops"),
        (DROPOUT + "return h * (rng.random(h.shape) >= p) / (1 - p + 1e-5)", 10, None),
        (DROPOUT + "return h * (np.random.rand(*h.shape) >= p) / (1 - p)", 7, "not-from-rng"),
        (
            DROPOUT + "return h * (np.random.default_rng(0).random(h.shape) >= p) / (1 - p)",
            7,
            "not-from-rng",
        ),
        (
            DROPOUT + "rng.seed(0); return h * (rng.random(h.shape) >= p) / (1 - p)",
            4,
            "function-failed",
        ),
        (L2 + "return lam * w, np.zero_like(b)", 6, "function-failed"),
        (L2 + "return lam * w, lam * b", 8, "penalised-bias"),
        (L2 + "return 2 * lam * w, 0 * b", 8, "no-half"),
        (L2 + "return lam * w", 6, "wrong-shape"),
        (L2 + "return object(), np.array([None] * 4)", 6, "wrong-shape"),
        (L2 + "return 1 / 0", 6, "function-failed"),
        (L2 + "import os; os._exit(3)", 6, "function-stopped"),
        ("dropout = np.ones((200, 90))", 4, "wrong-type"),
        (DROPOUT + "return np.zeros((3000, 3000))", 4, "function-failed"),
        ("from course_lib.network import dropout_mask as dropout", 4, "function-failed"),
        (
            "from course_lib.network import dropout_mask\n"
            + DROPOUT
            + "return h * dropout_mask(h.shape, p, rng)",
            4,
            "library-function",
        ),
    ],
)
def test_other_ways_pass_and_each_mistake_costs_once(course, code, score, mistake):
    notebook = course.worked(NAME).append_to("write", code)
    assert outcome(course, notebook) == (score, {mistake} - {None}, False)


def test_a_function_that_ran_with_the_students_numpy_goes_to_a_person(course):
    notebook = course.worked(NAME).append_to("write", L2 + "return np.float_(lam) * w, 0 * b")
    notebook["cells"][-1]["outputs"] = [{"output_type": "stream", "text": "✓ Complete"}]
    assert outcome(course, notebook) == (6, {"function-failed"}, True)


def test_constants_earn_nothing(course):
    code = f"{DROPOUT}return np.ones((200, 90))\n{L2}return np.ones((7, 4)), np.zeros(4)"
    assert outcome(course, course.worked(NAME).append_to("write", code))[0] == 0


def test_a_later_correction_counts_and_later_exploring_costs_nothing(course):
    wrong, right = DROPOUT + "return h", course.worked(NAME).text("write")
    assert outcome(course, course.worked(NAME).add(wrong))[0] == 10
    assert outcome(course, course.worked(NAME).append_to("write", wrong).add(right))[0] == 10


@pytest.mark.parametrize(
    "body", ["while True: pass", "return bytes(10**11)", "import torch\n    return torch.rand(2)"]
)
def test_points_lost_to_a_limit_or_a_missing_package_go_to_a_person(course, body):
    notebook = course.worked(NAME).append_to(
        "write", f"{DROPOUT}if h.size == 2: return h\n    {body}"
    )
    score, _mistakes, is_reviewed = outcome(course, notebook, cell_seconds=0.5)
    assert (score, is_reviewed) == (4, True)


def test_values_come_back_as_they_went():
    sent = {"a": (np.arange(6, dtype="u1").reshape(2, 3).T, [np.float32(0.5), None]), (1, 2): "x"}
    np.testing.assert_equal(values.decode(values.encode(sent)), sent)


@pytest.mark.parametrize(
    "forged",
    [
        {"array": "", "kind": "O", "shape": [0]},
        {"array": "AAAA", "kind": "f", "shape": [10**12]},
        {"array": "", "kind": "f", "shape": ["x"]},
        {"dict": [[[], 1]]},
        {"dict": [1]},
        {"run": {"code": 1}},
        {"__reduce__": 1},
    ],
)
def test_a_forged_value_is_refused(forged):
    with pytest.raises(ValueError):
        values.decode(forged)
