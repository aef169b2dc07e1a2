"""Writing one result into the gradebook, whole or not at all, with hand marks left in place."""

from dataclasses import dataclass
from typing import Any

from nbgrader import api
from sqlalchemy.orm import Session

from autograders.engine.result import REVIEW, Result

from .registration import notebook_row
from .tables import RESULTS


@dataclass(frozen=True)
class Digests:
    submission: str
    checks: str
    setting: str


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
        self.session, self.notebook_id, self.assignment_id = (
            session,
            notebook.id,
            notebook.assignment_id,
        )
        self.grade_cells = {cell.name: cell.id for cell in notebook.grade_cells}
        self.answer_cells = [cell.id for cell in notebook.solution_cells]

    def record(self, student: str, result: Result, digests: Digests) -> None:
        session = self.session
        submission = submission_row(self.session, student, self.assignment_id)
        notebook = next(
            (n for n in submission.notebooks if n.notebook_id == self.notebook_id), None
        )
        if notebook is None:
            notebook = api.SubmittedNotebook(id=api.new_uuid(), notebook_id=self.notebook_id)
            submission.notebooks.append(notebook)
        this_row = RESULTS.c.notebook_id == notebook.id
        row = session.execute(RESULTS.select().where(this_row)).one_or_none()
        before = _bases(Result.model_validate_json(row.result), row.submission) if row else {}
        now = _bases(result, digests.submission)

        scores = {verdict.name: verdict.score for verdict in result.verdicts} | {REVIEW: 0.0}
        scores |= {answer.name: None if answer.text else 0.0 for answer in result.written}
        grades = {grade.cell_id: grade for grade in notebook.grades}
        for name, cell_id in self.grade_cells.items():
            if not (grade := grades.get(cell_id)):
                notebook.grades.append(grade := api.Grade(cell_id=cell_id))
            unsettled = before.get(name) != now[name] or bool(grade.needs_manual_grade)
            grade.auto_score = scores[name]
            if name == REVIEW:
                grade.needs_manual_grade = unsettled and bool(result.reasons_to_review)
            elif grade.manual_score is None:
                grade.needs_manual_grade = grade.auto_score is None
            else:
                grade.needs_manual_grade = unsettled
        commented = {comment.cell_id for comment in notebook.comments}
        notebook.comments += [
            api.Comment(cell_id=c) for c in self.answer_cells if c not in commented
        ]

        values = {**vars(digests), "notebook_id": notebook.id, "result": result.model_dump_json()}
        session.execute(RESULTS.update().where(this_row) if row else RESULTS.insert(), values)
        session.commit()


def _bases(result: Result, submission: str) -> dict[str, object]:
    """For each grade, what a TA's decision on it was about."""
    return {
        **{verdict.name: verdict.basis for verdict in result.verdicts},
        **{answer.name: answer.text.split() for answer in result.written},
        REVIEW: (submission, result.reasons_to_review),
    }
