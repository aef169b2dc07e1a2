"""Notes the scores of those whose group an import changes."""

import sqlalchemy as sql

from autograders.staff.gradebook.cohort import Cohort
from autograders.staff.gradebook.decisions import decide, decisions_on, zero_on
from autograders.staff.gradebook.groups import groupmates_ever
from autograders.staff.gradebook.regrouping import Regrouping, keep_regrouping, regroupings_in
from autograders.staff.gradebook.standings import Standing
from autograders.staff.gradebook.tables import RESULTS, TRIALS


class GroupChanges:
    """Made before the import."""

    def __init__(self, before: Cohort, assignment: str) -> None:
        self.assignment = assignment
        self.members = {student: before.members(student, assignment) for student in before.students}
        self.scores = {
            standing.student.id: score
            for standing in before.standings([assignment])
            if (score := _settled_score(before, standing)) is not None
        }
        self.unsettled = {
            student: regrouping
            for student, regrouping in regroupings_in(before.session, assignment).items()
            if student in before.students
            and regrouping.work == before.latest_work(student, assignment)
        }

    def note(self, after: Cohort) -> None:
        session, assignment = after.session, self.assignment
        graded_files = {
            file
            for table in (RESULTS, TRIALS)
            for file in session.scalars(sql.select(table.c.submission))
        }
        for student in (self.scores.keys() | self.unsettled.keys()) & after.students.keys():
            members, earlier = after.members(student, assignment), self.members[student]
            if members == earlier:
                continue
            files = [
                after.latest[m, assignment] for m in members if (m, assignment) in after.latest
            ]
            if all(file.digest in graded_files for file in files):
                first = self.unsettled.get(student)
                first = first or Regrouping(self.scores[student], _others(student, earlier), "")
                work = after.latest_work(student, assignment)
                keep_regrouping(session, assignment, student, first._replace(work=work))
        self._share_zeros(after)
        after.forget_settled_regroupings(assignment)

    def _share_zeros(self, after: Cohort) -> None:
        """Whoever joins work that was given zero has it too, once a person has seen that."""
        session, assignment = after.session, self.assignment
        decisions, groupmates = (
            decisions_on(session, assignment),
            groupmates_ever(after.participants),
        )
        for standing in list(after.standings([assignment])) if decisions else []:
            student = standing.student.id
            earlier = self.members.get(student, [student])
            if student in decisions or earlier == after.members(student, assignment):
                continue
            theirs = [
                decisions.get(mate) for mate, _name in groupmates.get((student, assignment), [])
            ]
            if standing.submission and (zero := zero_on(standing.submission.digest, theirs)):
                decide(session, assignment, student, zero)
                work = after.latest_work(student, assignment)
                before = Regrouping(self.scores.get(student), _others(student, earlier), work)
                keep_regrouping(session, assignment, student, before)


def _others(student: str, members: list[str]) -> str:
    return ", ".join(member for member in members if member != student) or "no group"


def _settled_score(cohort: Cohort, standing: Standing) -> float | None:
    history = cohort.histories.get((standing.filed_under, standing.assignment))
    if history and history.chosen and history.chosen.trial and not standing.result:
        points = history.chosen.trial.result.automatic_score  # the next `grade` would give this
        return round(history.after_penalty(history.chosen, points), 2)
    return None if standing.status == "review" or standing.decision else standing.score
