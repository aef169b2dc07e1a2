"""A small graded class for the tests of marking."""

import pytest
from helpers import A1, A3, A5
from shown_class import ATTACK, copy_graded

SENTENCE = "99.9% on the 500 test images, or 96.4%, or 91% of 300."


def hand_in(folder):
    folder.submit("ana", A3, folder.worked(A3))
    folder.submit("007", A3, folder.worked(A3).write("explanation", f"=1+1 {ATTACK}"))
    folder.submit("ana", A5, folder.worked(A5).write("report", SENTENCE))
    folder.submit("ana", A1, folder.blank(A1).write("last", "val_acc = 0.86"))
    folder.submit("007", A1, b"")


@pytest.fixture
def folder(folder, cache):
    return copy_graded(folder, cache, "marked class", hand_in)


def feedback(folder, student, assignment):
    folder.regkit("feedback", assignment)
    return folder.page(student, assignment)


def listed(folder, assignment):
    """As the formgrader's list has it."""
    with folder.gradebook() as book:
        rows = book.submission_dicts(assignment)
    return {row["student"]: (round(row["score"], 2), row["needs_manual_grade"]) for row in rows}
