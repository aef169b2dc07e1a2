"""The screen for one written question: what it shows, and what its keys save."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from autograders.engine.assignment import SpecCell
from autograders.engine.notebook.markup import from_markdown, with_code_spans
from autograders.staff.files import digest
from autograders.staff.gradebook.deadlines import LatePolicy
from autograders.staff.gradebook.marks import HandMark, hand_marks, put, stored_result
from autograders.staff.gradebook.standings import Item, Standing
from autograders.staff.refusal import Refusal
from autograders.staff.times import now

from . import claims
from .answers import (
    Answer,
    Conflict,
    answers_to,
    follow_marks,
    marked_since,
    require_current_points,
    require_in_range,
    says_the_same,
    who_and_when,
)
from .claims import Marker
from .drawing import drawn_answer, has_pictures, transcript_of
from .rubric import Rubric, added_up_again, change_rubric, read_notebook, rubric_in_use
from .similar import COMPARED, differences, in_groups

MOST_ALIKE, MOST_ROWS = 15, 4  # of those offered to be marked together
MOST_COMMENTS = 200
Marks = dict[tuple[str, str], HandMark]


class Seen(BaseModel):
    """An answer as the page showed it."""

    id: str
    subject: str
    version: str


class Marking(BaseModel):
    answers: list[Seen] = Field(min_length=1)
    ticks: dict[str, bool] | None = None  # by rubric item
    score: float | None = None  # typed, in place of the items
    undecided: dict[str, bool] = {}  # by criterion
    comment: str = ""


@dataclass(frozen=True)
class Saved:
    """Enough to undo it."""

    before: Marks
    after: Marks
    rubric: Rubric


class Question:
    """It remembers who has answered, and in what order; marks and texts are always read afresh."""

    def __init__(self, policy: LatePolicy, assignment: str, cell: SpecCell) -> None:
        self.policy, self.course, self.cell = policy, policy.course, cell
        self.spec, self.queue = self.course.spec(assignment), f"{assignment}/{cell.id}"
        self.names = [cell.id, *(c.name for c in self.spec.criteria if c.step == cell.id)]
        self.guidance = from_markdown(read_notebook(self.spec, cell)[1])
        self.load([])

    def load(self, standings: list[Standing]) -> None:
        answers = answers_to(self.cell.id, standings)
        self.standings = {s.notebook_id: s for s in standings if s.result and not s.shared_from}
        self.members = Counter(s.notebook_id for s in standings if not s.decision)
        self.grades = {answer.notebook_id: list(answer.points) for answer in answers}
        groups = in_groups(answers)
        self.order = [notebook_id for group in groups for notebook_id in group]
        self.groups = {notebook_id: group for group in groups for notebook_id in group}

    def unmarked(self, marks: Marks) -> set[str]:
        settled = {key for key, mark in marks.items() if mark.is_settled}
        return {
            notebook_id
            for notebook_id, names in self.grades.items()
            for name in names
            if (notebook_id, name) not in settled
        }

    def marks(self, session: Session, notebook_id: str | None = None) -> Marks:
        needed = {name for names in self.grades.values() for name in names} | {self.cell.id}
        return hand_marks(
            session, self.spec.name, self.names if notebook_id else needed, notebook_id
        )

    def screen(self, session: Session, marker: Marker, start: str, move: str) -> dict[str, Any]:
        marks, rubric = self.marks(session), rubric_in_use(session, self.spec, self.cell)
        unmarked = self.unmarked(marks)
        claimed = claims.claimed_by_others(session, marker, self.queue)
        typed = Counter(
            line
            for (_id, name), mark in marks.items()
            if name == self.cell.id and mark.comment
            for line in rubric.own_words(mark).splitlines()
        )
        shown: dict[str, Any] = {
            "left": len(unmarked),
            "total": len(self.order),
            "points": self.cell.points,
            "offered": rubric.offered,
            "items": [item.model_dump() for item in rubric.items],
            "guidance": self.guidance,
            "comments": [line for line, _count in typed.most_common(MOST_COMMENTS) if line],
        }
        chosen = claims.step(self.order, start, move, unmarked, claimed)
        answer = self._answer(session, chosen) if chosen else None
        if chosen and not answer:  # it has since been handed in blank
            self.order.remove(chosen)
            del self.grades[chosen]
            return self.screen(session, marker, start, move)
        on_screen = []
        if chosen and answer:
            others = [n for n in self.groups[chosen] if n in unmarked and n not in claimed]
            shown["answer"] = self._shown(session, answer, rubric) | {"with": claimed.get(chosen)}
            shown["alike"] = self._alike(session, answer, others, marks)
            on_screen = [chosen, *(seen["id"] for row in shown["alike"] for seen in row["answers"])]
        claims.claim(session, marker, self.queue, on_screen)
        return shown

    def save(self, session: Session, marker: Marker, marking: Marking) -> Saved:
        """All of the answers, or none. The caller holds the gradebook, and commits."""
        require_current_points(self.course, session, self.spec.name)
        rubric = rubric_in_use(session, self.spec, self.cell)
        saved = Saved({}, {}, rubric)
        for seen in marking.answers:
            answer = self._answer(session, seen.id) if seen.id in self.grades else None
            if not answer or answer.subject != seen.subject:
                raise Conflict("The student's answer has changed since it was shown.")
            marks = self.marks(session, seen.id)
            wanted = self._wanted(answer, marking, rubric, marker)
            # A save whose reply was lost comes again, and finds its own marks.
            differing = [key for key in wanted if not says_the_same(marks[key], wanted[key])]
            if differing and _version(answer, marks) != seen.version:
                raise marked_since(self.course, marks[seen.id, self.cell.id])
            for key, mark in wanted.items():
                saved.before[key], saved.after[key] = marks[key], mark
        self._put(session, saved.after)
        return saved

    def undo(self, session: Session, saved: Saved) -> None:
        rubric = rubric_in_use(session, self.spec, self.cell)
        for key, mark in saved.after.items():
            current = self.marks(session, key[0])[key]
            if current.version != added_up_again(mark, saved.rubric, rubric).version:
                raise marked_since(self.course, current)
        earlier = {key: added_up_again(m, saved.rubric, rubric) for key, m in saved.before.items()}
        self._put(session, earlier)

    def change_item(self, session: Session, old: Item | None, new: Item | None) -> int:
        """With no `old` it adds one, with no `new` removes one. Returns how many marks moved."""
        require_current_points(self.course, session, self.spec.name)
        items = rubric_in_use(session, self.spec, self.cell).items
        if new in items:
            return 0
        if old and old not in items:
            raise Conflict("Someone has changed this item since it was shown.")
        if new and (not new.words or abs(new.points) > self.cell.points):
            raise Refusal(f"An item needs words, and at most {self.cell.points:g} points.")
        place = items.index(old) if old else len(items)
        items[place : place + 1] = [new] if new else []
        rubric = Rubric(self.cell.points, items)
        if rubric.offered > rubric.points:
            raise Refusal(
                f"The items would come to {rubric.offered:g} of {rubric.points:g}. "
                "Lower another one first."
            )
        changed = change_rubric(session, self.spec, self.cell, rubric)
        for notebook_id in self.standings.keys() & changed:
            follow_marks(self.policy, session, self.standings[notebook_id])
        return len(changed)

    def _wanted(self, answer: Answer, marking: Marking, rubric: Rubric, marker: Marker) -> Marks:
        if marking.score is not None:
            require_in_range(marking.score, self.cell.points)
            score, ticks = marking.score, None
        elif marking.ticks and rubric.knows(marking.ticks):
            score, ticks = rubric.score(marking.ticks), marking.ticks
        else:
            raise Conflict("The rubric has changed since it was shown.")
        comment, time = rubric.comment(ticks, marking.comment), now()
        own = HandMark(score, comment, ticks, marker.name, time)
        wanted = {(answer.notebook_id, self.cell.id): own}
        for verdict in answer.undecided:
            if verdict.name not in marking.undecided:
                raise Refusal(f"“{verdict.title}” has yet to be decided.")
            score = verdict.points if marking.undecided[verdict.name] else 0.0
            wanted[answer.notebook_id, verdict.name] = HandMark(score, by=marker.name, at=time)
        return wanted

    def _put(self, session: Session, marks: Marks) -> None:
        for (notebook_id, name), mark in marks.items():
            put(session, self.spec.name, notebook_id, name, mark)
        for notebook_id in self.standings.keys() & {key[0] for key in marks}:
            follow_marks(self.policy, session, self.standings[notebook_id])

    def _answer(self, session: Session, notebook_id: str) -> Answer | None:
        return Answer.of(notebook_id, stored_result(session, notebook_id), self.cell.id)

    def _shown(self, session: Session, answer: Answer, rubric: Rubric) -> dict[str, Any]:
        standing = self.standings[answer.notebook_id]
        marks = self.marks(session, answer.notebook_id)
        mark = marks[answer.notebook_id, self.cell.id]
        return _seen(answer, marks) | {
            "student": standing.student.id,
            "name": standing.name,
            "members": self.members[answer.notebook_id],
            "place": self.order.index(answer.notebook_id) + 1,
            "html": drawn_answer(transcript_of(self.course, standing), answer.written.text),
            "is_elsewhere": answer.written.is_elsewhere,
            "results": list(answer.written.results.items()),
            "undecided": [
                {
                    "id": verdict.name,
                    "points": verdict.points,
                    "html": with_code_spans(verdict.title),
                    "score": marks[answer.notebook_id, verdict.name].score,
                }
                for verdict in answer.undecided
            ],
            "mark": {
                "score": mark.score,
                "ticks": mark.items,
                "comment": rubric.own_words(mark),
                "by": who_and_when(self.course, mark),
                "is_outdated": mark.is_outdated,
            },
        }

    def _alike(
        self, session: Session, answer: Answer, others: list[str], marks: Marks
    ) -> list[dict[str, Any]]:
        """A row for each text, with all that sets it apart from `answer`."""
        rows: dict[str, dict[str, Any]] = {}
        text, results = answer.written.text, answer.written.results
        if has_pictures(text):
            return []
        for notebook_id in [n for n in others if n != answer.notebook_id][:MOST_ALIKE]:
            other = self._answer(session, notebook_id)
            if not other or other.points != answer.points or other.written.is_elsewhere:
                continue
            if marks[notebook_id, self.cell.id].comment or has_pictures(other.written.text):
                continue
            its = other.written.results
            if other.written.text != text and max(len(text), len(other.written.text)) > COMPARED:
                continue
            differing = [
                (heading, its.get(heading, "not given"))
                for heading in results | its
                if its.get(heading) != results.get(heading)
            ]
            key = digest(other.written.text.split(), differing)
            if key not in rows and len(rows) < MOST_ROWS:
                is_same = other.written.text.split() == text.split()
                pieces = [] if is_same else differences(text, other.written.text)
                rows[key] = {"pieces": pieces, "results": differing, "answers": []}
            if key in rows:
                rows[key]["answers"].append(_seen(other, marks))
        return list(rows.values())


def _seen(answer: Answer, marks: Marks) -> dict[str, Any]:
    return {"id": answer.notebook_id, "subject": answer.subject, "version": _version(answer, marks)}


def _version(answer: Answer, marks: Marks) -> str:
    return "".join(marks.get((answer.notebook_id, n), HandMark()).version for n in answer.points)
