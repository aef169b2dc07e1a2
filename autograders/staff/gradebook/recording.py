"""Writing one result into the gradebook, whole or not at all, with hand marks left in place."""

from dataclasses import dataclass
from typing import Any

from nbgrader import api
from sqlalchemy.orm import Session

from autograders.engine.result import REVIEW, Result
from autograders.staff.course.folder import Course

from .decisions import keep_extension, waiting_extensions
from .formgrader import store_time
from .marks import hold
from .registration import notebook_row
from .shelf import shelve, unshelve
from .tables import ADJUSTMENT, OUTDATED_COMMENTS, RESULTS

HALF = 32  # the digests of the kit and of the wording share a column


@dataclass(frozen=True)
class Digests:
    """Of what a result was computed from."""

    submission: str
    checks: str
    kit: str
    wording: str  # of the texts that it quotes

    @classmethod
    def of(cls, course: Course, assignment: str) -> "Digests":
        """All but the submission's."""
        wording = course.wording_digest(assignment)
        return cls("", course.checks_digest(assignment), course.kit_digest[:HALF], wording[:HALF])


@dataclass(frozen=True)
class Stored:
    result: Result
    digests: Digests

    @classmethod
    def of(cls, row: Any) -> "Stored":
        return cls(
            Result.model_validate_json(row.result),
            Digests(row.submission, row.checks, row.setting[:HALF], row.setting[HALF:]),
        )

    def as_row(self) -> dict[str, str]:
        return {
            "submission": self.digests.submission,
            "checks": self.digests.checks,
            "setting": self.digests.kit + self.digests.wording,
            "result": self.result.model_dump_json(),
        }


@dataclass(frozen=True)
class Change:
    """A score that a regrade has moved, hand marks included and late penalties apart."""

    student: str
    assignment: str
    before: float
    after: float
    cause: str

    def __str__(self) -> str:
        scores = f"from {self.before:g} to {self.after:g}"
        return f"moved: {self.student} {self.assignment}: {scores}, as {self.cause}."


def submission_row(session: Session, student: str, assignment_id: str) -> Any:
    """nbgrader's row for this student and assignment, made if need be but not committed."""
    key = {"student_id": student, "assignment_id": assignment_id}
    if not (row := session.query(api.SubmittedAssignment).filter_by(**key).one_or_none()):
        if not session.get(api.Student, student):
            session.add(api.Student(id=student))
        session.add(row := api.SubmittedAssignment(id=api.new_uuid(), **key))
    return row


class Recorder:
    def __init__(self, session: Session, assignment: str) -> None:
        notebook = notebook_row(session, assignment)
        self.session, self.assignment = session, assignment
        self.notebook_id, self.assignment_id = notebook.id, notebook.assignment_id
        self.grade_cells = {cell.name: cell.id for cell in notebook.grade_cells}
        del self.grade_cells[ADJUSTMENT]
        self.answer_cells = {cell.id: cell.name for cell in notebook.solution_cells}
        self.extensions = waiting_extensions(session, assignment)

    def record(self, student: str, new: Stored, groupmates: list[str]) -> Change | None:
        """`groupmates` are the ids of the notebooks under which this file may have been marked."""
        notebook = self._submitted_notebook(student)
        hold(self.session, notebook.id)  # a TA may be marking it at this moment
        this_row = RESULTS.c.notebook_id == notebook.id
        row = self.session.execute(RESULTS.select().where(this_row)).one_or_none()
        old = Stored.of(row) if row else None

        before = self._total(notebook, old.result) if old else 0
        is_another_file = old is not None and old.digests.submission != new.digests.submission
        if old and is_another_file:
            shelve(self.session, self.assignment, notebook.id, old.digests.submission)
            store_time(self.session, notebook.id, None, None)  # it was the earlier file's
            self._set_aside_comments(notebook, old.result, new.result)
        self._set_grades(notebook, old, new)
        commented = {comment.cell_id for comment in notebook.comments}
        notebook.comments += [
            api.Comment(cell_id=c) for c in self.answer_cells if c not in commented
        ]
        values = {"notebook_id": notebook.id, **new.as_row()}
        self.session.execute(RESULTS.update().where(this_row) if old else RESULTS.insert(), values)
        if is_another_file or (groupmates and not old):
            self.session.flush()
            unshelve(self.session, self.assignment, notebook.id, new.digests.submission, groupmates)
            self.session.expire_all()
        after = self._total(notebook, new.result)
        self.session.commit()
        if old is None or before == after or new.result.is_unfinished:
            return None
        return Change(student, self.assignment, before, after, _cause(old, new))

    def _submitted_notebook(self, student: str) -> Any:
        submission = submission_row(self.session, student, self.assignment_id)
        if extension := self.extensions.pop(student, None):
            submission.extension = submission.extension or extension
            keep_extension(self.session, self.assignment, student, None)
        for notebook in submission.notebooks:
            if notebook.notebook_id == self.notebook_id:
                return notebook
        notebook = api.SubmittedNotebook(id=api.new_uuid(), notebook_id=self.notebook_id)
        submission.notebooks.append(notebook)
        return notebook

    def _set_grades(self, notebook: Any, old: Stored | None, new: Stored) -> None:
        grades, scores = {grade.cell_id: grade for grade in notebook.grades}, new.result.scores
        for name, cell_id in self.grade_cells.items():
            if not (grade := grades.get(cell_id)):
                notebook.grades.append(grade := api.Grade(cell_id=cell_id))
            unsettled = bool(grade.needs_manual_grade) or not (old and _still_holds(name, old, new))
            grade.auto_score = 0.0 if name == REVIEW else scores[name]
            if name == REVIEW:
                if unsettled:
                    grade.manual_score = None  # which had closed it
                is_open = unsettled or (grade.manual_score is None and grade.extra_credit is None)
                grade.needs_manual_grade = is_open and bool(new.result.reasons_to_review)
            elif grade.manual_score is None:
                grade.needs_manual_grade = grade.auto_score is None
            else:
                grade.needs_manual_grade = unsettled

    def _set_aside_comments(self, notebook: Any, old: Result, new: Result) -> None:
        written = {answer.name for answer in new.written}  # their comments go with their marks
        for comment in notebook.comments:
            step, text = self.answer_cells[comment.cell_id], comment.manual_comment
            if text and step not in written and _read_in(step, old) != _read_in(step, new):
                key = {"notebook_id": notebook.id, "name": step}
                self.session.execute(OUTDATED_COMMENTS.delete().filter_by(**key))
                self.session.execute(OUTDATED_COMMENTS.insert().values(text=text, **key))

    def _total(self, notebook: Any, result: Result) -> float:
        """As the export counts it: a mark that is outdated counts for nothing."""
        names = {cell_id: name for name, cell_id in self.grade_cells.items()}
        scores, extra_credit = dict(result.scores), 0
        for grade in notebook.grades:
            if grade.cell_id in names and grade.manual_score is not None:
                scores[names[grade.cell_id]] = 0 if grade.needs_manual_grade else grade.manual_score
            if grade.cell_id in names:
                extra_credit += grade.extra_credit or 0
        return extra_credit + sum(score or 0 for score in scores.values())


def _still_holds(name: str, old: Stored, new: Stored) -> bool:
    """Whether a TA's decision on this grade was about what is still there."""
    same_file = old.digests.submission == new.digests.submission
    if name == REVIEW:
        return same_file and set(new.result.reasons_to_review) <= set(old.result.reasons_to_review)
    if same_file:
        return (
            old.result.scores.get(name) == new.result.scores[name]
            or new.result.scores[name] is None
        )
    was, now = _results_beside(name, old.result), _results_beside(name, new.result)
    if was and was != now:  # the same words may no longer be true
        return False
    return _subjects(old.result).get(name) == _subjects(new.result)[name]


def _results_beside(name: str, result: Result) -> dict[str, str]:
    return next((answer.results for answer in result.written if answer.name == name), {})


def _read_in(step: str, result: Result) -> list[tuple[str, str]]:
    return [(verdict.basis, verdict.status) for verdict in result.verdicts if verdict.step == step]


def _subjects(result: Result) -> dict[str, object]:
    answers_read = {verdict.name: verdict.basis for verdict in result.verdicts}
    return {**answers_read, **{answer.name: answer.text.split() for answer in result.written}}


def _cause(old: Stored, new: Stored) -> str:
    causes = []
    if old.digests.submission != new.digests.submission:
        causes.append("the file")
    if old.digests.checks != new.digests.checks:
        causes.append("the checks")
    if old.digests.kit != new.digests.kit:
        causes.append("the kit")
    if old.digests.wording != new.digests.wording and not causes:
        causes.append("the notebook's text")
    if causes:
        return f"{' and '.join(causes)} changed"
    if old.result.is_unfinished:
        return "the earlier run had trouble"
    if old.result.limits_met != new.result.limits_met:
        return "a limit changed"
    return "it was run again, with nothing changed"
