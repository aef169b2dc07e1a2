"""The class: the gradebook and the `submitted` folder, seen together."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from types import SimpleNamespace
from typing import Any

import sqlalchemy as sql
from nbgrader import api
from sqlalchemy.orm import Session

from autograders.staff.course.folder import Course
from autograders.staff.files import digest
from autograders.staff.refusal import Refusal
from course_lib.language import in_language

from . import database
from .assessment import Assessor
from .attempt_notices import explain_attempts
from .attempts import History, attempts_of, has_a_choice, state_of
from .deadlines import DueDate, LatePolicy, due_for, update_formgrader
from .decisions import waiting_extensions
from .groups import Key, explain_group, groups_of
from .marks import counted_marks
from .participants import participants_in
from .regrouping import explain_regrouping, keep_regrouping, regroupings_in
from .standings import Standing, Student, students_called
from .submissions import Origin, find_submissions
from .tables import IMPORTED, RESULTS

ORIGIN_LOST = (
    "What attempts/ said of this import is missing or damaged; restore that folder, or import the "
    "download again."
)
NOT_IMPORTED = "The LMS says that they handed something in, but no file of theirs was imported."
ROWS = (
    sql.select(api.SubmittedAssignment.id, api.SubmittedAssignment.student_id, api.Assignment.name)
    .add_columns(api.SubmittedAssignment.extension, api.SubmittedAssignment.timestamp)
    .add_columns(RESULTS.c.submission, RESULTS.c.notebook_id)
    .select_from(api.SubmittedAssignment)
    .join(api.SubmittedAssignment.assignment)
    .outerjoin(api.SubmittedAssignment.notebooks)
    .outerjoin(RESULTS, RESULTS.c.notebook_id == api.SubmittedNotebook.id)
)


@contextmanager
def read_cohort(course: Course) -> Iterator["Cohort"]:
    with database.reading(course) as session:
        yield Cohort(course, session)


@contextmanager
def edit_cohort(course: Course) -> Iterator["Cohort"]:
    with database.writing(course) as session:
        cohort = Cohort(course, session)
        yield cohort
        note_imported_work(course, session)
        cohort.choose_work()
        cohort.forget_others_times()
        for assignment in course.sources:
            cohort.forget_settled_regroupings(assignment)
        update_formgrader(session, cohort.standings(list(course.sources)))


def note_imported_work(course: Course, session: Session) -> None:
    noted = set(map(tuple, session.execute(IMPORTED.select())))
    for path in course.root.glob("attempts/[!.]*/*/lms.json"):
        student, assignment = path.parts[-3:-1]
        if (student, assignment) not in noted:
            session.execute(IMPORTED.insert().values(student_id=student, assignment=assignment))
    session.commit()


def students_in(session: Session) -> dict[str, Student]:
    return {
        row.id: Student(
            row.id,
            " ".join(filter(None, [row.first_name, row.last_name])),
            row.email or "",
            row.lms_user_id or "",
        )
        for row in session.execute(api.Student.__table__.select())
    }


class Cohort:
    def __init__(self, course: Course, session: Session) -> None:
        self.course, self.session, self.policy = course, session, LatePolicy(course)
        self.students = students_in(session)
        self.latest = find_submissions(course, list(course.sources), self.students)
        for student, _assignment in self.latest:
            self.students.setdefault(student, Student(student))
        self.participants = participants_in(session)
        self.choose_work()

    def choose_work(self) -> None:
        """Sets `submissions`: the attempt that counts, and for a group only its one piece of work.

        The choice is worked out afresh, so it follows any change of a date.
        """
        self._dates = {
            row.name: row.duedate + DueDate(self.course, self.session, row.name).rest_of_the_minute
            for row in self.session.query(api.Assignment)
            if row.duedate
        }
        self._extensions = {name: waiting_extensions(self.session, name) for name in self._dates}
        self._rows = {(row.student_id, row.name): row for row in self.session.execute(ROWS)}
        self.groups = groups_of(self.participants, self.students)
        self.submissions = dict(self.latest)
        self.histories: dict[Key, History] = {}  # only where there is something to choose
        for key in self.latest:
            if has_a_choice(self.course, *key, self.members(*key)):
                self.histories[key] = self.history(*key)
                self.submissions[key] = self.histories[key].counting.submission
        graded = self.notebook_ids.keys()
        chosen = {key for key, history in self.histories.items() if history.chosen}
        left_over = {key for key, each in self.histories.items() if each.is_of_others(each.latest)}
        for (student, assignment), group in self.groups.items():
            if student == group.members[0].id:
                group.keep_one_piece_of_work(
                    assignment, self.submissions, chosen, graded, left_over
                )
        for key in chosen:
            history, histories = self.histories[key], self.all_histories(*key)
            has_rivals = sum(len(each.attempts) for each in histories) > 1
            if has_rivals or history.is_of_others(history.counting):
                history.has_news_since_the_choice = state_of(histories) != history.state_when_chosen

    @property
    def notebook_ids(self) -> dict[Key, str]:
        """nbgrader's, of the work that has been graded."""
        return {key: row.notebook_id for key, row in self._rows.items() if row.notebook_id}

    def members(self, student: str, assignment: str) -> list[str]:
        """Of the student's group; or the student alone."""
        group = self.groups.get((student, assignment))
        return [member.id for member in group.members] if group else [student]

    def members_with_work(self, student: str, assignment: str) -> list[Key]:
        keys = [(member, assignment) for member in self.members(student, assignment)]
        return [key for key in keys if key in self.latest]

    def all_histories(self, student: str, assignment: str) -> list[History]:
        """The student's and their groupmates'."""
        return [self.history(*key) for key in self.members_with_work(student, assignment)]

    def history(self, student: str, assignment: str) -> History:
        """Of a student who has handed something in."""
        attempts = attempts_of(self.latest[student, assignment], self.session)
        if row := self._rows.get((student, assignment)):
            for attempt in attempts:
                if attempt.submission.digest == row.submission:
                    spec, notebook = self.course.spec(assignment), row.notebook_id
                    marks = counted_marks(self.session, spec, notebook)[notebook]
                    attempt.marked = sum(mark.score for mark in marks.values())
        members = self.members(student, assignment)
        return History(attempts, members, self.policy, self.due(student, assignment))

    def due(self, student: str, assignment: str) -> datetime | None:
        """With any extension, given here or in the LMS. A group has the longest of its members'."""
        if not (due := self._dates.get(assignment)):
            return None
        dates: list[datetime | None] = [due]
        for member in self.members(student, assignment):
            dates.append(due_for(due, self._extensions[assignment].get(member)))
            if row := self._rows.get((member, assignment)):
                dates.append(due_for(due, row.extension))
            if participant := self.participants.get((member, assignment)):
                dates.append(participant.extended_to)
        return max(filter(None, dates))

    def forget_others_times(self) -> None:
        """Those stored for attempts that no longer count."""
        for key, history in self.histories.items():
            if (row := self._rows.get(key)) and history.is_anothers_time(row.timestamp):
                self.session.get_one(api.SubmittedAssignment, row.id).timestamp = None

    def latest_files(self, student: str, assignment: str) -> set[str]:
        """The digests of what they and their groupmates last handed in."""
        return {self.latest[key].digest for key in self.members_with_work(student, assignment)}

    def latest_work(self, student: str, assignment: str) -> str:
        """One digest for all of those."""
        return digest(sorted(self.latest_files(student, assignment)))

    def forget_settled_regroupings(self, assignment: str) -> None:
        """Those that moved no score, so that a later mark is not taken for their doing."""
        regroupings = regroupings_in(self.session, assignment)
        for standing in self.standings([assignment]) if regroupings else []:
            regrouping = regroupings.get(standing.student.id)
            if regrouping and standing.score == regrouping.score:
                keep_regrouping(self.session, assignment, standing.student.id, None)
        self.session.commit()

    def student(self, typed: str) -> str:
        """By their id, or else by their email or their id in the LMS."""
        if typed in self.students:
            return typed
        matches = students_called(typed, list(self.students.values()))
        if len(matches) != 1:
            raise Refusal(f"There is no student {typed!r} in the gradebook or in submitted/.")
        return matches.pop()

    def stored(self, assignment: str) -> Iterator[Any]:
        """Each student's rows for `assignment`, with ours where it has been graded."""
        handed, notebook = api.SubmittedAssignment, api.SubmittedNotebook
        query = (
            sql.select(handed.student_id, handed.extension, RESULTS)
            .add_columns(notebook.flagged, handed.timestamp)
            .select_from(handed)
            .join(handed.assignment)
            .outerjoin(handed.notebooks)
            .outerjoin(RESULTS, RESULTS.c.notebook_id == notebook.id)
            .where(api.Assignment.name == assignment)
        )
        return iter(self.session.execute(query))

    def standings(self, assignments: Sequence[str], only: str | None = None) -> Iterator[Standing]:
        for assignment in assignments:
            rows = {row.student_id: row for row in self.stored(assignment)}
            imports = IMPORTED.select().where(IMPORTED.c.assignment == assignment)
            imported = {row.student_id for row in self.session.execute(imports)}
            regroupings = regroupings_in(self.session, assignment)
            assessor = Assessor(self.course, self.session, self.policy, assignment)
            for student in [only] if only else sorted(self.students):
                group = self.groups.get((student, assignment))
                owner = group.owner if group and group.owner else student
                standing = self._standing(student, assignment, owner)
                history = self.histories.get((owner, assignment))
                row = _without_anothers_time(rows.get(owner), history)
                assessor.assess(standing, row, self.members(student, assignment))
                if not standing.decision:
                    self._add_what_the_lms_says(standing, imported)
                    with in_language(self.course.translations):
                        if history:
                            explain_attempts(standing, history)
                        if group:
                            explain_group(standing, group)
                regrouping = regroupings.get(student)
                if regrouping and regrouping.work == self.latest_work(student, assignment):
                    explain_regrouping(standing, regrouping)
                yield standing

    def _standing(self, student: str, assignment: str, owner: str) -> Standing:
        """`owner` is the student, or the groupmate under whom their work is filed."""
        history = self.histories.get((owner, assignment))
        origin = history.counting.origin if history else Origin.of(self.course, owner, assignment)
        return Standing(
            self.students[student],
            assignment,
            self.course.spec(assignment).total,
            self.submissions.get((owner, assignment)),
            origin,
            self.due(student, assignment),
            shared_from=owner if owner != student else "",
        )

    def _add_what_the_lms_says(self, standing: Standing, imported: set[str]) -> None:
        participant = self.participants.get((standing.student.id, standing.assignment))
        if self._origin_is_lost(standing, imported):
            standing.status = "review"
            standing.reasons.append(ORIGIN_LOST)
        elif standing.status == "missing" and participant and participant.has_submitted:
            group = self.groups.get((standing.student.id, standing.assignment))
            if not (group and group.rivals):
                standing.reasons.append(NOT_IMPORTED)

    def _origin_is_lost(self, standing: Standing, imported: set[str]) -> bool:
        """With it goes the LMS's late mark, and the list of files that could not be placed."""
        student = standing.filed_under
        if standing.submission and not Origin.of(self.course, student, standing.assignment):
            return (
                student in imported
                or Origin.path(self.course, student, standing.assignment).exists()
            )
        return (
            bool(imported)
            and not standing.submission
            and not (self.course.root / "attempts").exists()
        )


def _without_anothers_time(row: Any, history: History | None) -> Any:
    """The gradebook remembers one time, which may be that of an attempt that no longer counts."""
    if row and history and history.is_anothers_time(row.timestamp):
        return SimpleNamespace(**{**row._mapping, "timestamp": None})
    return row
