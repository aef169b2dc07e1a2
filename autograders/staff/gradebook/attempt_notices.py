"""What the student and the TA are told of the attempt that counts."""

from course_lib.language import _

from .attempts import Attempt, History, most_points
from .standings import Standing


def explain_attempts(standing: Standing, history: History) -> None:
    if len(history.attempts) > 1 and (history.rivals or history.chosen):
        standing.notices.append(_which_counts(history))
    if reason := _reason_for_review(standing, history):
        standing.reasons.append(reason)
        if standing.status != "failed":
            standing.status = "review"


def _which_counts(history: History) -> str:
    latest = history.latest
    number, total = history.number(history.counting), len(history.attempts)
    sentences = [_("Attempt {number} of {total} counts.", number=number, total=total)]
    if history.chosen:
        sentences.append(_("A TA chose it."))
    elif history.counting is latest:
        pass
    elif latest.trial and latest.trial.result.failure:
        sentences += [_("Your last one could not be graded."), latest.trial.result.failure]
    elif latest.is_draft:
        sentences.append(_("Your last one is a draft that was never submitted."))
    else:
        sentences.append(_("Your last one was late, and would not have scored more."))
    return " ".join(sentences)


def _reason_for_review(standing: Standing, history: History) -> str:
    command = f"`regkit attempts {standing.assignment} {standing.filed_under}`"
    if history.has_news_since_the_choice:
        return f"Its attempts or its group have changed since one was chosen; use {command} again."
    if history.chosen:
        return ""
    if history.choice:
        return f"The attempt that was chosen is gone; choose again with {command}."
    if not standing.result:
        return ""
    if not history.is_compared:
        return "Its attempts have not been compared yet; run `regkit grade`."
    if history.is_of_others(history.counting) and history.counting.origin:
        authors, members = ", ".join(history.counting.origin.authors), ", ".join(history.members)
        return (
            f"It was handed in by {authors}, and would now count for {members}. Choose or "
            f"confirm an attempt with {command}."
        )
    if history.counting.origin and history.counting.origin.is_inactive:
        return (
            "The last export from Gradescope gives an earlier attempt as the active one. Choose "
            f"with {command}, or import a newer export."
        )
    if history.counting.is_draft:
        return f"The LMS has it as a draft, never submitted. To accept it, use {command}."
    if standing.status == "graded":
        for other in history.contenders:
            if other is not history.counting and _may_score_more(other, standing, history):
                return f"Attempt {history.number(other)} may score more; choose with {command}."
    return ""


def _may_score_more(other: Attempt, standing: Standing, history: History) -> bool:
    """It may have a better written answer, or points that the grader is not sure of."""
    if not (other.trial and standing.result) or other.is_draft or not other.is_readable:
        return False
    own, result = standing.result, other.trial.result
    if other.submission.digest == history.counting.submission.digest:
        return False
    # A TA's marks would be the same for the same answers.
    texts = {answer.name: answer.text.split() for answer in own.written}
    bases = {verdict.name: (verdict.basis, verdict.status) for verdict in own.verdicts}
    same = [
        answer.name for answer in result.written if texts.get(answer.name) == answer.text.split()
    ]
    same += [v.name for v in result.verdicts if bases.get(v.name) == (v.basis, v.status)]
    marks = {name: standing.marks[name].score for name in same if name in standing.marks}
    points = standing.max_score if result.review_reasons else most_points(result, marks)
    return round(history.after_penalty(other, points), 2) > (standing.score or 0)
