"""All that the marking page can ask for, each request in one short transaction."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy.orm import Session

from autograders.engine.result import REVIEW
from autograders.staff.course.folder import Course
from autograders.staff.course.permissions import group_access
from autograders.staff.gradebook import database
from autograders.staff.gradebook.backups import back_up
from autograders.staff.gradebook.cohort import Cohort, read_cohort
from autograders.staff.gradebook.deadlines import LatePolicy
from autograders.staff.gradebook.marks import hold
from autograders.staff.gradebook.standings import Item
from autograders.staff.gradebook.tables import create_tables
from autograders.staff.pages.links import course_key
from autograders.staff.refusal import Refusal

from . import claims
from .answers import Conflict
from .claims import Marker
from .drawing import drawn_cell, transcript_of
from .questions import Marking, Question
from .reviews import Review, Ruling, needs_review, waiting_for_review
from .rubric import change_rubric, latest_rubric

Screen = dict[str, Any]


def prepare(course: Course, assignments: list[str]) -> None:
    """Makes the tables, and carries the notebooks' edits of their rubrics into the marks."""
    with group_access(course), database.marking(course) as session:
        back_up(course)
        create_tables(session)
        hold(session)
        for spec in map(course.spec, assignments):
            for cell in spec.written:
                change_rubric(session, spec, cell, latest_rubric(session, spec, cell))
        session.commit()


class Desk:
    """A queue is an assignment's written question, or its reviews: "assignment/name"."""

    def __init__(self, course: Course, assignments: list[str]) -> None:
        prepare(course, assignments)
        self.course, self.assignments, policy = course, assignments, LatePolicy(course)
        questions = [
            Question(policy, a, cell) for a in assignments for cell in course.spec(a).written
        ]
        self.questions = {question.queue: question for question in questions}
        self.reviews: dict[str, list[str]] = {}  # students, by assignment
        self.open_reviews: dict[str, set[str]] = {}
        self.undoable: dict[str, list[Callable[[Session], Screen]]] = {}  # by page
        self.has_changes = False  # that no backup has
        self.lock, self.engine = threading.Lock(), database.engine_for(course)
        self.overview()

    def overview(self) -> Screen:
        """Reads the class again."""
        queues = []
        students: dict[str, str] = {}
        with read_cohort(self.course) as cohort:
            for assignment in self.assignments:
                standings = list(cohort.standings([assignment]))
                students |= {s.student.id: s.name for s in standings if s.name}
                waiting = waiting_for_review(standings)
                has_work = any(standing.result for standing in standings)
                with self.lock:
                    for queue, question in self.questions.items():
                        if question.spec.name == assignment:
                            question.load(standings)
                            left = len(question.unmarked(question.marks(cohort.session)))
                            queues.append(_queue(queue, question.cell.title, left, has_work))
                    # Those that are closed stay, so that one can step back to them.
                    earlier = self.reviews.get(assignment, [])
                    self.reviews[assignment] = list(dict.fromkeys([*earlier, *waiting]))
                    self.open_reviews[assignment] = set(waiting)
                queues.append(_queue(f"{assignment}/{REVIEW}", "Reviews", len(waiting), has_work))
            everyone = [(student, students.get(student, "")) for student in sorted(cohort.students)]
        return {"course": course_key(self.course), "queues": queues, "students": everyone}

    def show(self, marker: Marker, queue: str, start: str, move: str) -> Screen:
        with self._changing() as session:
            return self._screen(session, marker, queue, start, move)

    def mark(self, marker: Marker, queue: str, marking: Marking) -> Screen:
        question, first = self._question(queue), marking.answers[0].id
        with self._changing() as session:
            saved = question.save(session, marker, marking)
            screen = self._screen(session, marker, queue, first, "open")

        def undo(session: Session) -> Screen:
            question.undo(session, saved)
            return self._screen(session, marker, queue, first, "stay")

        self._done(marker, undo)
        return screen

    def change_item(
        self, marker: Marker, queue: str, start: str, old: Item | None, new: Item
    ) -> Screen:
        question = self._question(queue)
        with self._changing() as session:
            changed = question.change_item(session, old, new)
            screen = self._screen(session, marker, queue, start, "stay") | {"changed": changed}

        def undo(session: Session) -> Screen:
            question.change_item(session, new, old)
            return self._screen(session, marker, queue, start, "stay")

        self._done(marker, undo)
        return screen

    def rule(self, marker: Marker, queue: str, student: str, ruling: Ruling) -> Screen:
        assignment = self._assignment(queue)
        with self._changing() as session:
            review = Review(Cohort(self.course, session), assignment, student)
            before, was_open = review.state, needs_review(review.standing)
            review.rule(ruling, marker.name)
            after = review.state
            self._note(review)
            for member in after.decisions.keys() - {review.student}:  # who may still wait
                self._note(Review(review.cohort, assignment, member))
            move = "open" if was_open and not needs_review(review.standing) else "stay"
            screen = self._review_screen(review.cohort, marker, queue, student, move)

        def undo(session: Session) -> Screen:
            Review(Cohort(self.course, session), assignment, student).restore(before, after)
            return self._screen(session, marker, queue, student, "stay")

        self._done(marker, undo)
        return screen

    def undo(self, marker: Marker) -> Screen:
        if not (earlier := self.undoable.get(marker.page)):
            raise Refusal("There is nothing to undo.")
        try:
            with self._changing() as session:
                screen = earlier[-1](session)
        except Conflict:  # which will never be undone, and must not bar the way to the rest
            earlier.pop()
            raise
        earlier.pop()
        self.has_changes = True
        return screen

    def notebook(self, queue: str, student: str) -> Screen:
        with read_cohort(self.course) as cohort:
            [standing] = cohort.standings([self._assignment(queue)], cohort.student(student))
        return {"cells": [drawn_cell(cell) for cell in transcript_of(self.course, standing).cells]}

    @contextmanager
    def _changing(self) -> Iterator[Session]:
        with self.lock, database.marking(self.course, self.engine) as session:
            hold(session)
            yield session
            session.commit()

    def _done(self, marker: Marker, undo: Callable[[Session], Screen]) -> None:
        self.undoable.setdefault(marker.page, []).append(undo)
        self.has_changes = True

    def _screen(
        self, session: Session, marker: Marker, queue: str, start: str, move: str
    ) -> Screen:
        if queue in self.questions:
            return {"queue": queue} | self.questions[queue].screen(session, marker, start, move)
        return self._review_screen(Cohort(self.course, session), marker, queue, start, move)

    def _review_screen(
        self, cohort: Cohort, marker: Marker, queue: str, start: str, move: str
    ) -> Screen:
        assignment = self._assignment(queue)
        order, still_open = self.reviews[assignment], self.open_reviews[assignment]
        claimed, shown = claims.claimed_by_others(cohort.session, marker, queue), None
        student = start if move == "stay" else claims.step(order, start, move, still_open, claimed)
        while student and not shown:
            review = Review(cohort, assignment, student)
            self._note(review)
            if move == "open" and student not in still_open:  # another TA has closed it
                student = claims.step(order, student, move, still_open, claimed)
            else:
                shown = review.screen() | {"with": claimed.get(student)}
        claims.claim(cohort.session, marker, queue, [student] if student else [])
        return {"queue": queue, "left": len(still_open), "total": len(order), "review": shown}

    def _note(self, review: Review) -> None:
        order, still_open = self.reviews[review.assignment], self.open_reviews[review.assignment]
        still_open.discard(review.student)
        if needs_review(review.standing):
            still_open.add(review.student)
            if review.student not in order:
                order.append(review.student)
        for question in self.questions.values():
            if (
                review.standing.notebook_id in question.standings
                and not review.standing.shared_from
            ):
                question.standings[review.standing.notebook_id] = review.standing

    def _question(self, queue: str) -> Question:
        if queue not in self.questions:
            raise Refusal(f"There is no question {queue!r}; load the page again.")
        return self.questions[queue]

    def _assignment(self, queue: str) -> str:
        assignment = queue.partition("/")[0]
        if assignment not in self.assignments:
            raise Refusal(f"{assignment!r} is not being marked here; load the page again.")
        return assignment


def _queue(queue: str, title: str, left: int, has_work: bool) -> Screen:
    assignment, _slash, name = queue.partition("/")
    shown = {"id": queue, "assignment": assignment, "title": title, "left": left}
    return shown | {"is_review": name == REVIEW, "has_work": has_work}
