"""The screen for one student's whole submission: a review, or a regrade request."""

from dataclasses import dataclass
from typing import Any, Literal

import sqlalchemy as sql
from pydantic import BaseModel

from autograders.engine.notebook.markup import with_code_spans
from autograders.engine.notebook.transcript import ShownCell, Transcript
from autograders.engine.result import REVIEW
from autograders.staff.files import digest, write_whole
from autograders.staff.gradebook import deadlines
from autograders.staff.gradebook.cohort import Cohort
from autograders.staff.gradebook.decisions import decide, decisions_on, zero_on
from autograders.staff.gradebook.formgrader import SUBMITTED, store_time, update_lists, update_times
from autograders.staff.gradebook.marks import HandMark, hand_marks, put
from autograders.staff.gradebook.regrouping import Regrouping, keep_regrouping, regroupings_in
from autograders.staff.gradebook.standings import Decision, Standing, once_for_each_group
from autograders.staff.gradebook.submissions import TIMESTAMP
from autograders.staff.refusal import Refusal
from autograders.staff.times import now, shown_time

from .answers import Answer, Conflict, require_current_points, require_in_range, who_and_when
from .drawing import drawn_answer, drawn_cell, transcript_of

Decisions = dict[str, Decision | None]  # of each student for whom the work counts


class Override(BaseModel):
    score: float | None  # None leaves it to the grader again
    reason: str = ""


class Ruling(BaseModel):
    version: str
    # None closes nothing. "zero" is for all of a group, and "own_zero" for one member.
    decision: Literal["accept", "excused", "zero", "own_zero", "reopen"] | None = None
    reason: str = ""  # for the student
    overrides: dict[str, Override] = {}
    handed_in: str = ""


@dataclass(frozen=True)
class State:
    """All that a ruling can change, and the file that it is about."""

    file: str
    result: str
    marks: dict[str, HandMark]
    decisions: Decisions
    regrouping: Regrouping | None
    flagged: bool
    timestamp: bytes

    @property
    def version(self) -> str:
        marks = sorted((name, mark.version) for name, mark in self.marks.items())
        decided = self.decisions, self.regrouping, self.flagged
        return digest(self.file, self.result, marks, decided, self.timestamp)


def needs_review(standing: Standing) -> bool:
    """Also if it waits for a mark that no written question asks for."""
    if standing.status != "needs_marking" or not standing.result:
        return standing.status in ("review", "failed")
    waiting = {name for name, mark in standing.marks.items() if mark.pending}
    for written in standing.result.written:
        if answer := Answer.of(standing.notebook_id, standing.result, written.name):
            waiting -= set(answer.points)
    return bool(waiting)


def waiting_for_review(standings: list[Standing]) -> list[str]:
    return [s.student.id for s in once_for_each_group(filter(needs_review, standings))]


class Review:
    def __init__(self, cohort: Cohort, assignment: str, student: str) -> None:
        self.cohort, self.course, self.session = cohort, cohort.course, cohort.session
        self.assignment, self.student = assignment, cohort.student(student)
        self.points = self.course.spec(assignment).points
        self.read()

    def read(self) -> None:
        [self.standing] = self.cohort.standings([self.assignment], self.student)
        standing, marks = self.standing, {}
        if standing.result:
            names = [*self.points, REVIEW]
            stored = hand_marks(self.session, self.assignment, names, standing.notebook_id)
            marks = {name: mark for (_id, name), mark in stored.items()}
        flagged = sql.select(SUBMITTED.c.flagged).where(SUBMITTED.c.id == standing.notebook_id)
        group = self.cohort.groups.get((self.student, self.assignment))
        members = [each.id for each in group.members] if group and group.owner else [self.student]
        decided = decisions_on(self.session, self.assignment)
        self.state = State(
            standing.submission.digest if standing.submission else "",
            digest(standing.result),
            marks,
            {member: decided.get(member) for member in members},
            regroupings_in(self.session, self.assignment).get(self.student),
            bool(self.session.scalar(flagged)),
            standing.submission.small_file(TIMESTAMP) if standing.submission else b"",
        )

    def screen(self) -> dict[str, Any]:
        standing, result, zone = self.standing, self.standing.result, self.course.zone
        transcript, decision = transcript_of(self.course, standing), standing.decision
        closed = self.state.marks.get(REVIEW, HandMark())
        decided = f"Accepted by {who_and_when(self.course, closed)}." if closed.is_settled else ""
        if decision:
            what = "Excused" if decision.kind == "excused" else "Given zero"
            decided = f"{what} by {decision.by}, {shown_time(decision.at, zone)}."
        notes = [*standing.notices, *(result.notes if result else [])]  # whose work, and how it ran
        return {
            "student": self.student,
            "name": standing.name,
            "members": len(self.state.decisions),
            "version": self.state.version,
            "status": standing.status,
            "is_open": needs_review(standing),
            "score": standing.score,
            "max_score": standing.max_score,
            "penalty": standing.penalty,
            "reasons": [with_code_spans(reason) for reason in standing.reasons],
            "notes": [with_code_spans(note) for note in notes],
            "decided": decided,
            "decision": decision.kind if decision else "accept",  # that the reason is for
            "reason": decision.reason if decision else closed.comment,
            "has_file": standing.submission is not None,
            "handed_in": standing.handed_in and shown_time(standing.handed_in, zone),
            "due": standing.due and shown_time(standing.due, zone),
            "cells": [drawn_cell(cell) for cell in self._concerned(transcript.cells)],
            "grades": self._grades(transcript),
        }

    def rule(self, ruling: Ruling, by: str) -> None:
        """The caller holds the gradebook, and commits."""
        if ruling.version != self.state.version:
            raise Conflict("This submission or its marks have changed since it was shown.")
        standing, marks = self.standing, dict(self.state.marks)
        if ruling.overrides:
            require_current_points(self.course, self.session, self.assignment)
        for name, override in ruling.overrides.items():
            marks[name] = self._overridden(name, override, by)
        if ruling.decision == "accept":
            self._require_a_score_to_accept(marks)
            marks[REVIEW] = HandMark(0.0, ruling.reason.strip(), by=by, at=now())
        elif ruling.decision == "reopen" and standing.result and not standing.decision:
            marks[REVIEW] = HandMark()
        flagged = self.state.flagged and ruling.decision in (None, "reopen")
        time = None
        if ruling.handed_in.strip():
            time = deadlines.typed_time(self.course, ruling.handed_in, to_the_end=False)
            if not standing.submission:
                raise Refusal("Nothing was handed in, so there is no time to give.")
        self._put(marks, self._decisions_after(ruling, by), flagged)
        if ruling.decision not in (None, "reopen"):
            keep_regrouping(self.session, self.assignment, self.student, None)
        if time and standing.submission:
            standing.submission.set_time(time)
        self._follow()

    def restore(self, before: State, after: State) -> None:
        if self.state.version != after.version:
            raise Conflict("This submission or its marks have changed since.")
        self._put(before.marks, before.decisions, before.flagged)
        keep_regrouping(self.session, self.assignment, self.student, before.regrouping)
        submission = self.standing.submission
        if submission and before.timestamp != after.timestamp:
            if before.timestamp:
                write_whole(submission.folder / TIMESTAMP, before.timestamp)
            else:
                (submission.folder / TIMESTAMP).unlink()
            store_time(self.session, self.standing.notebook_id, None, None)
            self.cohort = Cohort(self.course, self.session)  # which reads the time again
        self._follow()

    def _decisions_after(self, ruling: Ruling, by: str) -> Decisions:
        decisions, file = self.state.decisions, self.state.file
        if ruling.decision in ("excused", "own_zero", "zero"):
            new = Decision(ruling.decision, ruling.reason.strip(), file, by, now())
            members = [self.student]
            if ruling.decision == "zero":  # which leaves what holds for one member alone
                members += [
                    member
                    for member, each in decisions.items()
                    if not each or each.kind == "zero" or each.file != file
                ]
            return decisions | dict.fromkeys(members, new)
        own = decisions[self.student]
        is_confirmed = ruling.decision == "accept" and self.standing.is_regrouped
        if not (own and ruling.decision) or (is_confirmed and self.standing.decision):
            return decisions
        # A group's zero goes as it came, for all. Without one of their own, a member has that.
        left = {member: None if each == own else each for member, each in decisions.items()}
        return left | {self.student: zero_on(file, left.values())}

    def _overridden(self, name: str, override: Override, by: str) -> HandMark:
        result, reason = self.standing.result, override.reason.strip()
        if not result or name not in self.points or name not in self.state.marks:
            raise Refusal(f"There is no grade {name!r} to change; run `regkit grade`.")
        if override.score is None:
            return HandMark()
        require_in_range(override.score, self.points[name])
        automatic = result.scores.get(name)
        if not reason and not result.failure and automatic not in (None, override.score):
            raise Refusal("Give the student a reason for each score that you change.")
        old = self.state.marks[name]
        items = old.items if old.score == override.score else None
        return HandMark(override.score, reason, items, by, now())

    def _require_a_score_to_accept(self, marks: dict[str, HandMark]) -> None:
        result = self.standing.result
        if not result:
            raise Refusal("There is no score to accept. Excuse it, or give zero.")
        is_scored = any(mark.is_settled for name, mark in marks.items() if name != REVIEW)
        if result.failure and not is_scored:
            raise Refusal("This file could not be graded. Give scores, excuse it, or give zero.")

    def _put(self, marks: dict[str, HandMark], decisions: Decisions, flagged: bool) -> None:
        notebook_id = self.standing.notebook_id
        for name, mark in marks.items():
            if mark != self.state.marks[name]:
                put(self.session, self.assignment, notebook_id, name, mark)
        for member, decision in decisions.items():
            decide(self.session, self.assignment, member, decision)
        this_row = SUBMITTED.c.id == notebook_id
        self.session.execute(SUBMITTED.update().where(this_row).values(flagged=flagged))

    def _follow(self) -> None:
        self.read()
        update_lists(self.session, self.assignment, [self.standing])
        update_times(self.session, self.assignment, [self.standing])

    def _concerned(self, cells: list[ShownCell]) -> list[ShownCell]:
        """The cells that the reasons name; or else those of the steps that lost points."""
        result = self.standing.result
        if not result:
            return []
        if named := [place for place in result.review_cells if place < len(cells)]:
            return [cells[place] for place in dict.fromkeys(named)]
        steps = {verdict.step for verdict in result.verdicts if verdict.is_lost}
        return [cell for cell in cells if cell.id and cell.id in steps]

    def _grades(self, transcript: Transcript) -> list[dict[str, Any]]:
        result = self.standing.result
        if not result:
            return []
        parts = [(v.name, v.title, with_code_spans(v.message)) for v in result.verdicts]
        parts += [(w.name, w.title, drawn_answer(transcript, w.text)) for w in result.written]
        return [
            {
                "id": name,
                "title": with_code_spans(title),
                "detail": "" if result.failure else detail,
                "points": self.points[name],
                "automatic": result.scores[name],
                "score": mark.score,
                "reason": mark.comment,
                "by": who_and_when(self.course, mark),
                "is_outdated": mark.is_outdated,
            }
            for name, title, detail in parts
            if (mark := self.state.marks.get(name))
        ]
