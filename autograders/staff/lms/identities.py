"""Which of the course's students an LMS means."""

from collections import Counter
from typing import Any

from nbgrader import api

from autograders.staff.files import move
from autograders.staff.gradebook.cohort import Cohort
from autograders.staff.gradebook.decisions import stay_with
from autograders.staff.gradebook.registration import assignment_row
from autograders.staff.gradebook.standings import Student
from autograders.staff.gradebook.submissions import Origin

from .downloads.download import Download, HandIn
from .roster import USABLE_ID, may_name, name_key


class Identities:
    def __init__(
        self, cohort: Cohort, assignment: str, download: Download, listed: list[Student]
    ) -> None:
        self.cohort, self.assignment, self.is_moodle = cohort, assignment, download.lms == "moodle"
        self.by_id = {student.id.casefold(): student for student in cohort.students.values()}
        ids = {student.id.casefold() for student in listed}
        self.roster = [s for key, s in self.by_id.items() if key in ids or s.has_details]
        self.enrolled = set(self.roster)
        self.by_lms_id = {s.lms_id.casefold(): s for s in self.roster if s.lms_id}
        self.by_name = _unique({s: name_key(s.name) for s in self.roster})
        self.unique_names = _unique(
            {a.lms_id: name_key(a.name) for a in download.hand_ins.values()}
        )
        lms_ids = {*self.by_lms_id, *(a.lms_id.casefold() for a in download.hand_ins.values())}
        self.aliases = {
            student.id
            for key, student in self.by_id.items()
            if key.removeprefix("lms-") in lms_ids and student not in self.enrolled
        }
        self.moodle_ids: dict[str, str] = {}  # of those whom a folder names for certain
        if not self.is_moodle:
            self._adopt_earlier_work()
        self.placed = {
            origin.lms_id: student
            for student in cohort.students
            if (origin := Origin.of(cohort.course, student, assignment))
            and origin.lms == download.lms
        }

    def identify(self, hand_in: HandIn) -> str | None:
        """None if the only id on offer is unusable or someone else's."""
        lms_id, match = hand_in.lms_id, self._on_roster(hand_in)
        if hand_in.student:
            match = self.by_id.get(hand_in.student.casefold(), Student(hand_in.student))
        earlier, same_id = self.placed.get(lms_id), self.by_id.get(lms_id.casefold())
        if match or earlier:
            student = match.id if match else str(earlier)
        elif same_id in self.enrolled:
            student = f"lms-{lms_id}"  # the number is also a classmate's id
        else:
            student = same_id.id if same_id else lms_id
        taken = any(owner == student and other != lms_id for other, owner in self.placed.items())
        if taken or not USABLE_ID.fullmatch(student):
            return None
        if earlier and earlier != student and not self._move(earlier, student, self.assignment):
            return None
        self.placed[lms_id] = student
        if self.is_moodle and match and match.name and not hand_in.label:
            self.moodle_ids[student] = lms_id
        return student

    def _on_roster(self, hand_in: HandIn) -> Student | None:
        key, name = hand_in.lms_id.casefold(), name_key(hand_in.name)
        # Moodle numbers its participants anew for each assignment, so there the name decides.
        if self.is_moodle and name in self.unique_names and name in self.by_name:
            return self.by_name[name]
        same_id = self.by_id.get(key)
        match = self.by_lms_id.get(key) or (same_id if same_id and not same_id.lms_id else None)
        if match not in self.enrolled or not match:
            return None
        return match if not self.is_moodle or may_name(hand_in.name, match.name) else None

    def _adopt_earlier_work(self) -> None:
        """Work and extensions that were filed under an LMS id before the roster came."""
        for key, student in self.by_lms_id.items():
            if (alias := self.by_id.get(key)) and alias not in self.enrolled:
                for assignment in self.cohort.course.sources:
                    self._move(alias.id, student.id, assignment)

    def _move(self, old: str, new: str, assignment: str) -> bool:
        """Marks go along. Returns False, with nothing moved, if `new` has work of their own.

        Each step can be repeated, and those by which the move is found to be due come last.
        """
        session, course = self.cohort.session, self.cohort.course
        rows = session.query(api.SubmittedAssignment)
        key = {"assignment_id": assignment_row(session, assignment).id}
        moving, there = (rows.filter_by(student_id=s, **key).one_or_none() for s in (old, new))
        both_have_files = all(course.path("submitted", s, assignment).exists() for s in (old, new))
        if both_have_files or (moving and moving.notebooks and there and there.notebooks):
            return False
        for step in ("submitted", "autograded", "feedback"):
            move(course.path(step, old, assignment), course.path(step, new, assignment))
        if moving and there:  # one of the two only holds an extension
            kept, spare = (there, moving) if there.notebooks else (moving, there)
            kept.extension = there.extension or moving.extension
            session.delete(spare)
            session.flush()
            moving = kept
        if moving and self.by_id[old.casefold()] in self.enrolled:  # a group's work changes hands
            stay_with(session, assignment, old, moving)
        if moving:
            moving.student_id = new
        session.commit()
        move(course.attempts(old, assignment), course.attempts(new, assignment))
        return True

    def forget_emptied_aliases(self) -> None:
        """Students that only a download had introduced, and whose work has all moved."""
        session, course = self.cohort.session, self.cohort.course
        for alias in self.aliases:
            has_files = any(course.path("submitted", alias, a).exists() for a in course.sources)
            rows = session.query(api.SubmittedAssignment).filter_by(student_id=alias)
            if not has_files and not rows.count():
                session.query(api.Student).filter_by(id=alias).delete()
        session.commit()


def _unique(keys: dict[Any, frozenset[str]]) -> dict[frozenset[str], Any]:
    """The inverse of `keys`, less the names that two people share."""
    counts = Counter(keys.values())
    return {key: owner for owner, key in keys.items() if key and counts[key] == 1}
