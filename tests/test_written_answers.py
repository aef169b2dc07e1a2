"""A written answer is found where it is, and is never zeroed unseen."""

import pytest
from helpers import A1, A3, A5

from autograders.engine.content import Unpacked
from course_lib import Measurement

SENTENCE = "The model got 96.4% right on 500 test images, measured once."
PRINTING = 'print(f"The model got {test_acc:.1%} right on {result.n} test images, measured once.")'
REASON = "Both techniques limit memorizing, so a smaller penalty is enough with dropout."


@pytest.mark.parametrize(
    "code",
    [PRINTING, PRINTING[6:-1], f"from IPython.display import Markdown\nMarkdown{PRINTING[5:]}"],
)
def test_the_answer_cell_turned_into_code_that_shows_it(kit, code):
    notebook = kit.worked(A5).write("report", code)
    notebook.cell("report")["cell_type"] = "code"
    result = kit.graded(A5, notebook).result
    assert (result.automatic_score, result.review_reasons) == (16, [])
    assert result.written[0].text.strip("'") == SENTENCE


def test_printed_in_an_earlier_step(kit):
    result = kit.graded(
        A5, kit.worked(A5).write("report", "").append_to("measure", PRINTING)
    ).result
    assert (result.scores["test_sentence"], result.written[0].text) == (None, SENTENCE)


@pytest.mark.parametrize(
    ("code", "after"),
    [("# I should check why it got only 96.4% of the 500 right", "measure"), ("result", "report")],
)
def test_stray_text_earns_the_sentences_points_only_from_a_ta(kit, code, after):
    result = kit.graded(A5, kit.worked(A5).write("report", "").add(code, after=after)).result
    assert (result.scores["test_sentence"], result.review_reasons) == (None, [])


@pytest.mark.parametrize("in_its_cell", ["YOUR ANSWER HERE", "See below."])
@pytest.mark.parametrize(
    ("text", "kind", "after"),
    [
        (REASON, "markdown", None),
        (REASON, "raw", "how"),
        (f"# {REASON}", "code", "explanation-text"),
        (f"# {REASON}", "code", "interaction"),
        (f"why = {REASON!r}", "code", None),
    ],
)
def test_anything_that_may_be_it_goes_to_the_ta(kit, in_its_cell, text, kind, after):
    notebook = kit.worked(A3).write("explanation", in_its_cell).add(text, after=after, kind=kind)
    result = kit.graded(A3, notebook).result
    assert REASON in result.written[0].text and result.review_reasons == []


def test_a_name_at_the_top_and_a_shown_measurement_are_no_answer(kit):
    notebook = kit.worked(A5).write("report", "").append_to("measure", "print(result)")
    notebook.add("Name: Sample Student, class B, 2027", after="test-intro", kind="markdown")
    result = kit.graded(A5, notebook).result
    assert (result.automatic_score, result.written[0].text, result.review_reasons) == (14, "", [])


@pytest.mark.parametrize(
    ("assignment", "saved"),
    [
        (A5, "This is test measurement number 3. Once the test set helps you choose"),
        (A5, "Esta é a medida de teste número 2. Quando o teste ajuda"),
        (A5, "✗ O teste foi medido em 3 treinos diferentes e pode ter guiado a escolha."),
        (A1, "✗ `measure_test` was called, but the test set stays sealed in this assignment."),
        (A5, "Test accuracy 94.0% (470 of 500); 95% interval 91.6% to 95.8%"),
        (A1, "Test accuracy 88.8% (444 of 500); 95% interval 85.7% to 91.3%"),
    ],
)
def test_a_saved_output_that_shows_a_deleted_look_goes_to_review(kit, assignment, saved):
    notebook = kit.worked(assignment)
    step = {A1: "best", A5: "measure"}[assignment]
    notebook.cell(step)["outputs"] = [{"output_type": "stream", "name": "stderr", "text": saved}]
    graded = kit.graded(assignment, notebook)
    assert saved in graded.result.review_reasons[0] and not graded.result.lost_points
    assert [graded.transcript.cells[n].saved_output for n in graded.result.review_cells] == [saved]


def test_points_that_the_grader_cannot_settle_wait_for_marking_and_not_review(folder):
    folder.submit("ana", A5, folder.worked(A5).write("report", "94%, 96% or 98% on 400 or 500."))
    folder.regkit("grade")
    folder.mark("ana", A5, "report", 1)
    assert folder.grades()["ana", A5] == (15, "needs_marking")
    folder.mark("ana", A5, "test_sentence", 0)
    assert folder.grades()["ana", A5] == (15, "graded")


@pytest.mark.parametrize(
    ("text", "is_right"),
    [
        ("95% on the 500 test images (95% confidence interval 92.7% to 96.6%).", True),
        ("99.9% on the 500 test images (95% confidence)", False),
        ("Accuracy 90% 91% 92% 93% 94% 95% on 300 400 500 images", False),
    ],
)
def test_a_sentence_when_the_accuracy_itself_is_95_percent(kit, text, is_right):
    sentence = Unpacked(kit.course.sources[A5].content).module("report_sentence").Sentence
    assert sentence(text, [Measurement(475, 500)], [0.95]).is_plainly_right() == is_right
