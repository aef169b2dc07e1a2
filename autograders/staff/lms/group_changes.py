"""Notes the scores of those whose group an import changes."""

from typing import NamedTuple

import sqlalchemy as sql

from autograders.staff.gradebook.cohort import Cohort
from autograders.staff.gradebook.decisions import decide, decisions_on, zero_on
from autograders.staff.gradebook.groups import groupmates_ever
from autograders.staff.gradebook.participants import Participant
from autograders.staff.gradebook.regrouping import Regrouping, keep_regrouping, regroupings_in
from autograders.staff.gradebook.standings import Standing
from autograders.staff.gradebook.tables import RESULTS, TRIALS


class Membership(NamedTuple):
    group: str = ""
    groupmates: str = "no groupmate"


class GroupChanges:
    """Made before the import."""

    def __init__(self, before: Cohort, assignment: str) -> None:
        self.assignment = assignment
        self.memberships = {each: self._membership(before, each) for each in before.students}
        self.scores = {
            standing.student.id: _settled_score(before, standing)
            for standing in before.standings([assignment])
        }
        self.unsettled = {
            student: regrouping
            for student, regrouping in regroupings_in(before.session, assignment).items()
            if student in before.students
            and regrouping.work == before.latest_work(student, assignment)
        }

    def note(self, after: Cohort) -> None:
        session, assignment = after.session, self.assignment
        decisions, groupmates = (
            decisions_on(session, assignment),
            groupmates_ever(after.participants),
        )
        graded = sql.union(sql.select(RESULTS.c.submission), sql.select(TRIALS.c.submission))
        graded_files = set(session.scalars(graded))
        for standing in list(after.standings([assignment])):
            student = standing.student.id
            earlier = self.memberships.get(student, Membership())
            if earlier == self._membership(after, student):
                continue
            first = Regrouping(self.scores.get(student), earlier.groupmates, work="")
            first = self.unsettled.get(student, first)

            file = standing.submission.digest if standing.submission else ""
            theirs = [decisions.get(mate) for mate, _name in groupmates[student, assignment]]
            zero = None if student in decisions else zero_on(file, theirs)
            if zero:  # whoever joins work that was given zero has it too
                decide(session, assignment, student, zero)
            has_new_work = not after.latest_files(student, assignment) <= graded_files
            if zero or (first.score is not None and not has_new_work):
                work = after.latest_work(student, assignment)
                keep_regrouping(session, assignment, student, first._replace(work=work))
        after.forget_settled_regroupings(assignment)

    def _membership(self, cohort: Cohort, student: str) -> Membership:
        participant = cohort.participants.get((student, self.assignment), Participant())
        others = [each for each in cohort.members(student, self.assignment) if each != student]
        return Membership(participant.group or "", ", ".join(others) or Membership().groupmates)


def _settled_score(cohort: Cohort, standing: Standing) -> float | None:
    history = cohort.histories.get((standing.filed_under, standing.assignment))
    if history and history.chosen and history.chosen.trial and not standing.result:
        points = history.chosen.trial.result.automatic_score  # the next `grade` would give this
        return round(history.after_penalty(history.chosen, points), 2)
    return None if standing.status == "review" or standing.decision else standing.score
