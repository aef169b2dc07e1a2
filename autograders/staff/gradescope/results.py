"""Gradescope's `results.json`. All text goes as plain text, since some of it is the student's."""

from typing import Any

from autograders.engine.result import Graded, Result, Verdict, Written
from course_lib.language import _

from .plan import Plan

Test = dict[str, Any]
LONGEST_OUTPUT = 2000  # characters from one self-check cell


def results_of(plan: Plan, self_check: Graded | None, result: Result) -> dict[str, Any]:
    """`self_check` is the notebook as run with no criteria. Only that is shown at once."""
    later = _notices(result)
    later += [_criterion(verdict, result) for verdict in result.verdicts]
    later += [_written(answer) for answer in result.written]
    tests = [_self_check(plan, self_check) | {"visibility": "visible"}]
    tests += [test | {"visibility": plan.scores} for test in later]
    return {
        "score": result.automatic_score,
        "output": _when_scores_come(plan),
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
        "stdout_visibility": "hidden",
        "extra_data": {"needs_a_person": result.reasons_to_review},
        "tests": tests,
    }


def _when_scores_come(plan: Plan) -> str:
    return {
        "after_due_date": _("Your score will be shown after the due date."),
        "after_published": _("Your score will be shown when the grades are published."),
        "visible": "",
    }[plan.scores]


def _self_check(plan: Plan, graded: Graded | None) -> Test:
    name = _("Self-check")
    if graded and graded.result.failure:
        advice = _("Hand in the .ipynb file again, or talk to a TA.")
        return {"name": name, "status": "failed", "output": f"{graded.result.failure} {advice}"}
    if graded is None or graded.result.had_trouble or not _has_run(graded):
        output = _("The grader could not finish. Your file is kept, and a TA will look at it.")
        return {"name": name, "status": "failed", "output": output}

    checks = {cell.id for cell in plan.job.spec.cells if cell.role == "check"}
    paragraphs, is_accepted = [], True
    for cell in graded.transcript.cells:
        if cell.id in checks:
            shown = [each for each in cell.outputs if each.kind in ("stdout", "stderr", "error")]
            said = "".join(each.content for each in shown).strip()[:LONGEST_OUTPUT]
            is_accepted &= "✓" in said and "✗" not in said
            if said:
                paragraphs.append(_("Cell [{n}]:", n=cell.count) + f"\n{said}")
    return {
        "name": name,
        "status": "passed" if is_accepted else "failed",
        "output": "\n\n".join([*paragraphs, *graded.result.notes]),
    }


def _has_run(graded: Graded) -> bool:
    return any(cell.count for cell in graded.transcript.cells)


def _notices(result: Result) -> list[Test]:
    notices: list[Test] = []
    if result.reasons_to_review or any(verdict.score is None for verdict in result.verdicts):
        output = _("A TA will look at this submission, so the score may still change.")
        notices.append({"name": _("Waiting for a TA"), "output": output, "tags": ["review"]})
    if result.notes:
        output = "\n\n".join(result.notes)
        notices.append({"name": _("While running your notebook"), "output": output})
    return notices


def _criterion(verdict: Verdict, result: Result) -> Test:
    message = verdict.message
    for cause in result.verdicts:
        if cause.name == verdict.blocked_by:
            message = _("Blocked by the problem under “{title}”.", title=cause.title)
    if verdict.score is None or (verdict.is_lost and result.reasons_to_review):
        return _pending(verdict.title, verdict.points, message)
    return {
        "name": verdict.title,
        "score": verdict.score,
        "max_score": verdict.points,
        "status": "failed" if verdict.is_lost else "passed",
        "output": message,
    }


def _written(answer: Written) -> Test:
    return _pending(answer.title, answer.points, answer.text[:LONGEST_OUTPUT])


def _pending(title: str, points: float, message: str) -> Test:
    """With no score at all, so that it does not show as a zero."""
    notice = _("{n} points are pending: a TA has yet to mark them.", n=f"{points:g}")
    return {
        "name": f"{title} ({_('pending')})",
        "output": f"{notice}\n\n{message}".strip(),
        "tags": ["pending"],
    }
