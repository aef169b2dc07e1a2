"""A student's attempts at one assignment, and which of them counts.

The latest is in `submitted/`. Each earlier one is a folder in `attempts/<student>/<assignment>/`,
with its `Origin` in a JSON file of the same name beside it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from sqlalchemy.orm import Session

from autograders.engine.result import Result
from autograders.staff.course.folder import Course
from autograders.staff.files import digest, write_whole

from .deadlines import LatePolicy
from .recording import Stored
from .submissions import Origin, Submission
from .tables import TRIALS

CHOICE = "choice.txt"  # the key of the chosen attempt, then the `state_of` that time
KEY_LENGTH = 12


@dataclass(eq=False)
class Attempt:
    submission: Submission
    origin: Origin | None
    is_latest: bool = False
    trial: Stored | None = None
    marked: float = 0  # its points in the gradebook, if it is the one that is there

    @property
    def key(self) -> str:
        """It stays the same when a later attempt takes this one's place."""
        if not self.is_latest:
            return self.submission.folder.name
        return (self.origin.digest if self.origin else self.submission.digest)[:KEY_LENGTH]

    @property
    def is_draft(self) -> bool:
        return bool(self.origin and self.origin.is_draft)

    @property
    def is_readable(self) -> bool:
        return not (self.trial and self.trial.result.failure) or self.marked > 0

    @property
    def may_count(self) -> bool:
        """With no origin, an earlier attempt may have been late, or imported by mistake."""
        return self.is_latest or bool(self.origin and not self.origin.is_withdrawn)


class History:
    def __init__(
        self, attempts: list[Attempt], members: list[str], policy: LatePolicy, due: datetime | None
    ) -> None:
        """`members` are the student's group, or the student alone."""
        self.attempts, self.members, self.policy, self.due = attempts, members, policy, due
        self.latest = attempts[-1]
        path = choice_path(self.latest.submission)
        keys = path.read_text("utf-8").split() if path.exists() else []
        self.choice, self.state_when_chosen = "".join(keys[:1]), keys[1:]
        self.has_news_since_the_choice = False
        self.chosen = next((attempt for attempt in attempts if attempt.key == self.choice), None)
        self.contenders = self._contenders()
        self.is_compared = len(self.contenders) == 1 or all(a.trial for a in self.contenders)
        self.counting = self.chosen or self._best()
        if self.counting is not self.latest and not self.is_late(self.counting):
            self.counting.submission.latest = self.latest.submission

    @property
    def rivals(self) -> list[Attempt]:
        """Those that have to be graded for the choice to be made."""
        attempts = [attempt for attempt in self.attempts if attempt.may_count]
        return attempts if len(attempts) > 1 else []

    def number(self, attempt: Attempt) -> int:
        return self.attempts.index(attempt) + 1

    def is_late(self, attempt: Attempt) -> bool:
        """Whether its time costs it points."""
        submission = attempt.submission
        if submission.time or not self.due:
            return self.after_penalty(attempt, 100) < 100
        origin = attempt.origin
        may_be_late = submission.handed_in or (origin and origin.may_be_late(self.due))
        return bool(may_be_late) and self.policy.penalises(submission.student)

    def is_of_others(self, attempt: Attempt) -> bool:
        return attempt.origin is not None and attempt.origin.is_of_others(self.members)

    def after_penalty(self, attempt: Attempt, points: float) -> float:
        submission = attempt.submission
        return points - self.policy.penalty(submission.student, points, submission.time, self.due)

    def is_anothers_time(self, time: datetime | None) -> bool:
        times = [attempt.submission.time for attempt in self.attempts]
        return time is not None and time in times and self.counting.submission.time is None

    def _contenders(self) -> list[Attempt]:
        """From the last sound attempt on. A sound one replaces all before it, even if worse."""
        contenders: list[Attempt] = []
        for attempt in reversed(self.attempts):
            if attempt.may_count:
                contenders.insert(0, attempt)
                is_sound = attempt.is_readable and not (attempt.is_draft or self.is_late(attempt))
                if is_sound and attempt.trial and not self.is_of_others(attempt):
                    break
        return contenders

    def _best(self) -> Attempt:
        readable = [attempt for attempt in self.contenders if attempt.is_readable]
        if not self.is_compared or len(self.contenders) == 1 or not readable:
            return self.latest

        def worth(attempt: Attempt) -> tuple[bool, float]:
            points = most_points(attempt.trial.result, {}) if attempt.trial else 0
            return not attempt.is_draft, self.after_penalty(attempt, max(points, attempt.marked))

        return max(readable, key=worth)  # the earliest of equals


def most_points(result: Result, marks: Mapping[str, float]) -> float:
    """If all that a person has yet to mark, beyond `marks`, got full points."""
    scores = result.scores
    total = 0.0
    for name, points in [
        *((verdict.name, verdict.points) for verdict in result.verdicts),
        *((answer.name, answer.points) for answer in result.written),
    ]:
        score = scores[name]
        total += marks.get(name, points if score is None else score)
    return total


def earlier_attempts(course: Course, student: str, assignment: str) -> list[Attempt]:
    """The first comes first."""
    attempts = [
        Attempt(Submission(course, student, assignment, folder), Origin.read(origin_path(folder)))
        for folder in sorted(course.attempts(student, assignment).glob("[!.]*"))
        if folder.is_dir()
    ]
    return sorted(attempts, key=lambda a: (a.origin.turn, a.origin.order) if a.origin else (0, 0))


def attempts_of(latest: Submission, session: Session) -> list[Attempt]:
    where = latest.course, latest.student, latest.assignment
    attempts = [*earlier_attempts(*where), Attempt(latest, Origin.of(*where), is_latest=True)]
    for attempt in attempts:
        key = {"assignment": latest.assignment, "submission": attempt.submission.digest}
        if row := session.execute(TRIALS.select().filter_by(**key)).one_or_none():
            attempt.trial = Stored.of(row)
    return attempts


def has_a_choice(course: Course, student: str, assignment: str, members: list[str]) -> bool:
    """With earlier attempts, a draft, another group's work, or a choice by staff."""
    names = {path.name for path in course.attempts(student, assignment).glob("[!.]*")}
    if names != {"lms.json"}:
        return bool(names)
    origin = Origin.of(course, student, assignment)
    return origin is not None and (origin.is_draft or origin.is_of_others(members))


def store_trial(session: Session, assignment: str, trial: Stored) -> None:
    key = {"assignment": assignment, "submission": trial.digests.submission}
    session.execute(TRIALS.delete().filter_by(**key))
    session.execute(TRIALS.insert().values(assignment=assignment, **trial.as_row()))
    session.commit()


def choose(attempt: Attempt, histories: list[History]) -> None:
    keys = [attempt.key, *state_of(histories)]
    write_whole(choice_path(attempt.submission), "\n".join(keys).encode())


def state_of(histories: list[History]) -> list[str]:
    """Of a student's or a group's. It changes with a new attempt, and with the group's members."""
    members = histories[0].members
    group = [digest(members)[:KEY_LENGTH]] if len(members) > 1 else []
    return [*(history.latest.key for history in histories), *group]


def choice_path(submission: Submission) -> Path:
    return submission.course.attempts(submission.student, submission.assignment) / CHOICE


def origin_path(folder: Path) -> Path:
    """Of an earlier attempt."""
    return folder.with_name(f"{folder.name}.json")
