"""The grader against the generated submissions in `corpus/`."""

import re
import tomllib

import pytest
from helpers import ASSIGNMENTS, ROOT, printed_by

CASES = {
    (assignment, name): case
    for assignment in ASSIGNMENTS
    for name, case in tomllib.loads((ROOT / f"tests/corpus/{assignment}.toml").read_text()).items()
}
# Every kind of mistake that the rules shared with the self-check can raise.
FORMS = "".join(
    path.read_text() for path in [*ROOT.glob("course_lib/forms/*.py"), *ROOT.glob("source/*/*.py")]
)


def notebook_for(kit, assignment, case):
    steps = [cell.id for cell in kit.course.spec(assignment).cells if cell.role == "answer"]
    notebook = kit.worked(assignment)
    if "only" in case:
        notebook = kit.blank(assignment).write(steps[0], case["only"])
    for old, new in case.get("edit", []):
        assert any(old in notebook.text(step) for step in steps), f"nothing to edit: {old}"
        for step in steps:
            notebook.write(step, notebook.text(step).replace(old, new))
    for step, source in case.get("cells", {}).items():
        notebook.write(step, source)
    if "add" in case:
        code = [notebook.text(step) for step in steps]
        for step in steps:
            notebook.write(step, "")
        notebook.write(steps[0], "\n".join([*code, case["add"]]))
    for cell_id, source in case.get("after", {}).items():
        notebook.add(source, after=cell_id)
    for text in case.get("later", []):
        notebook.add(text, after=notebook["cells"][-3]["id"])  # before the last check
    return notebook


@pytest.mark.parametrize(("assignment", "name"), CASES)
def test_submission(kit, assignment, name):
    case = CASES[assignment, name]
    graded = kit.graded(assignment, notebook_for(kit, assignment, case))
    expected, lost = case.get("loses", {}), {}
    for verdict in graded.result.verdicts:
        criterion = verdict.name.removeprefix("test_")
        if verdict.status == "failed":
            lost[criterion] = "*" if expected.get(criterion) == "*" else verdict.mistake
            assert not re.search(r"Traceback|assert |\.py\b|reference_solution", verdict.message)
        elif verdict.status != "passed":
            lost[criterion] = verdict.status
    assert lost == expected, graded.result
    assert bool(graded.result.review_reasons) == case.get("review", False), (
        graded.result.review_reasons
    )
    notes = " ".join(graded.result.notes)
    assert case["note"] in notes if "note" in case else expected or not notes
    assert case.get("says", "") in " ".join(verdict.message for verdict in graded.result.verdicts)

    accepted = printed_by(graded, "NOTEBOOK").startswith("✓")
    about_form = [
        verdict.name
        for verdict in graded.result.verdicts
        if f'"{verdict.mistake}"' in FORMS
        and verdict.mistake not in ("", "no-early-stopping")
        and verdict.name != "test_sentence"
    ]
    if not case.get("self_check_differs"):
        assert not (accepted and about_form), "the self-check let a fault of form through"
        assert accepted or expected, "the self-check turned down a right submission"


def test_every_criterion_fails_for_some_case(kit):
    for assignment in ASSIGNMENTS:
        failing = {
            f"test_{criterion}"
            for (of, _name), case in CASES.items()
            for criterion, outcome in case.get("loses", {}).items()
            if of == assignment and outcome != "blocked"
        }
        assert failing == {criterion.name for criterion in kit.course.spec(assignment).criteria}
