"""The short account of a grade that goes into an LMS's feedback column, or into a comment."""

import html
import re

from autograders.checks import figures_in
from autograders.engine.result import REVIEW
from autograders.staff.course.folder import Course
from autograders.staff.files import digest
from autograders.staff.gradebook.standings import Standing
from autograders.staff.pages import feedback
from course_lib.forms.answers import simplified
from course_lib.language import _, in_language

LONGEST_MESSAGE = 400  # characters; the page has the rest
# Ours is marked off from the teacher's text, with a digest that shows whether it was edited.
BLOCK = re.compile(r"\[regkit (\w{4})\]((?:(?!\[regkit ).)*?)\[/regkit\]", re.DOTALL)


def account_of(course: Course, standing: Standing) -> str:
    """Plain text: the score, each lost point with its reason, and the TA's comments."""
    assert standing.result

    def points(value: float) -> str:
        text = f"{round(value, 2):g}"
        return text if course.locale == "en" else text.replace(".", ",")

    with in_language(course.translations):
        if standing.score is None:
            return " ".join([standing.result.failure or "", *standing.notices]).replace("`", "")
        total = points(standing.max_score)
        lines = [_("Score: {score} of {total}.", score=points(standing.score), total=total)]
        if standing.decision:
            return "\n".join([*lines, standing.decision.reason]).strip()
        lines += standing.notices
        if standing.score >= standing.max_score:
            lines.append(_("No points were lost."))
        comments = list(filter(None, [*standing.comments.values(), standing.marks[REVIEW].reason]))
        for line in feedback.lines_of(standing, standing.result):
            if line.score is not None and (line.score < line.points or line.comment):
                message = " ".join(line.message.split())
                if len(message) > LONGEST_MESSAGE:
                    message = f"{message[:LONGEST_MESSAGE]}…"
                score = f"{points(line.score)}/{points(line.points)}"
                lines.append(f"- {line.title} ({score}) {message}".strip())
                if line.comment:
                    lines.append(_("TA's comment: {comment}", comment=line.comment))
                    comments = [text for text in comments if text != line.comment]
        lines += [_("TA's comment: {comment}", comment=text) for text in comments]
        if standing.penalty:
            lines.append(_("Late penalty: {points}.", points=points(standing.penalty)))
    return "\n".join(lines).replace("`", "")


def with_account(present: str, account: str, as_html: bool) -> str:
    """A feedback cell, with `account` in place of our earlier one, or after the teacher's text."""
    body = f"\n{account.replace('[/regkit]', '').replace('[regkit ', '')}\n"
    body = html.escape(body, quote=False).replace("\n", "<br>") if as_html else body
    block = f"[regkit {_check(body)}]{body}[/regkit]"
    for earlier in BLOCK.finditer(present):
        if earlier[1] == _check(body):  # the same again, whatever the teacher has added to it
            return present
        if earlier[1] == _check(earlier[2]):
            return present[: earlier.start()] + block + present[earlier.end() :]
    separator = "<br><br>" if as_html else "\n\n"
    return f"{present}{separator}{block}" if present.strip() else block


def score_in_account(feedback: str) -> float | None:
    """The one that our last account in a feedback cell gave."""
    accounts = [found[2] for found in BLOCK.finditer(feedback)]
    figures = figures_in(accounts[-1]) if accounts else []
    return figures[0].value if figures else None


def _check(body: str) -> str:
    """The same after an LMS has changed the markup."""
    return digest(simplified(html.unescape(re.sub(r"</?[a-zA-Z][^<>]*>", "", body))))[:4]
