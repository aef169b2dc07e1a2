"""How the class did on one assignment, by the marks as they stand in the gradebook."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

from autograders.engine.notebook.transcript import ShownCell
from autograders.engine.result import Result, Verdict, Written
from autograders.staff.course.folder import Course
from autograders.staff.gradebook.standings import Mark, Standing
from autograders.staff.gradebook.transcripts import read_transcript
from autograders.staff.refusal import Refusal

MOST_MISTAKES = 6
UNRECOGNISED = {"", "wrong-value", "no-answer"}  # these name nothing that could be taught


@dataclass
class Rate:
    """Of one criterion, written question or rubric item, in students."""

    title: str
    passed: int = 0
    judged: int = 0  # those who tried it and have their mark
    blank: int = 0
    unmarked: int = 0
    parts: list["Rate"] = field(default_factory=list)  # a written question's rubric items

    def count(self, mark: Mark | None, points: float, is_blank: bool) -> None:
        if mark is None or mark.pending:
            self.unmarked += 1
        elif is_blank and not mark.score:
            self.blank += 1
        else:
            self.judged += 1
            self.passed += mark.score >= points


class Work(NamedTuple):
    standing: Standing
    result: Result
    blank: set[str]  # the names of the criteria and written questions that were not tried


class Overview:
    def __init__(self, course: Course, name: str, standings: list[Standing]) -> None:
        self.name, self.standings = name, standings
        self.counts = Counter(standing.status for standing in standings)
        self.scores = [standing.score for standing in standings if standing.score is not None]
        # An unreadable file, an excuse and a zero say nothing of what was understood.
        self.works = [
            Work(standing, standing.result, _not_tried(course, standing, standing.result))
            for standing in standings
            if standing.result and not standing.result.failure and not standing.decision
        ]

    @property
    def median(self) -> float:
        return median(self.scores)

    @property
    def histogram(self) -> list[tuple[float, int]]:
        """Ten equal bands, and one more for full marks."""
        full = self.standings[0].max_score
        bands = Counter(min(int(10 * score / full), 10) for score in self.scores)
        return [(band * full / 10, bands[band]) for band in range(11)]

    @property
    def pass_rates(self) -> list[Rate]:
        rates: dict[str, Rate] = {}
        for standing, result, blank in self.works:
            parts: list[Verdict | Written] = [*result.verdicts, *result.written]
            for part in parts:
                if part.name not in rates:
                    rates[part.name] = Rate(part.title)
                rates[part.name].count(
                    standing.marks.get(part.name), part.points, part.name in blank
                )
        for name, rate in rates.items():
            rate.parts = self._rubric_rates(name)
        return list(rates.values())

    @property
    def mistakes(self) -> list[tuple[str, int, str]]:
        """The commonest, each with the number of students and one of the messages they got."""
        students: Counter[str] = Counter()
        examples: dict[str, str] = {}
        for standing, result, blank in self.works:
            made = set()
            for verdict in result.verdicts:
                mark = standing.marks.get(verdict.name)
                is_forgiven = mark is not None and mark.score >= verdict.points
                if not (is_forgiven or verdict.name in blank or verdict.mistake in UNRECOGNISED):
                    made.add(verdict.mistake)
                    examples.setdefault(verdict.mistake, verdict.message)
            students.update(sorted(made))
        return [(code, n, examples[code]) for code, n in students.most_common(MOST_MISTAKES)]

    @property
    def tallies(self) -> dict[str, list[tuple[float, int]]]:
        values: dict[str, Counter[float]] = defaultdict(Counter)
        for work in self.works:
            for heading, value in work.result.tallies.items():
                values[heading][float(f"{value:.2g}")] += 1
        return {heading: sorted(values[heading].items()) for heading in sorted(values)}

    def _rubric_rates(self, question: str) -> list[Rate]:
        """Among the marks that were given by items: a typed score does not say which were met."""
        rates = []
        for item in self.works[0].standing.rubrics.get(question, []):
            rate = Rate(
                f"Avoids the deduction for: {item.words}" if item.points < 0 else item.words
            )
            for work in self.works:
                mark = work.standing.marks.get(question)
                if mark and mark.ticks and item.id in mark.ticks:
                    rate.judged += 1
                    rate.passed += not item.costs_points(mark.ticks[item.id])
            rates.append(rate)
        return rates if any(rate.judged for rate in rates) else []


def _not_tried(course: Course, standing: Standing, result: Result) -> set[str]:
    blank = {answer.name for answer in result.written if not answer.text}
    if not result.lost_points:
        return blank
    try:
        cells = read_transcript(course.transcript(standing.filed_under, standing.assignment)).cells
    except Refusal:
        cells = []
    if not cells:  # it was graded by an earlier release, or `autograded/` is gone
        return blank | {v.name for v in result.verdicts if v.mistake == "no-answer"}
    spec = course.spec(standing.assignment)
    steps = {cell.id for cell in spec.cells if cell.role == "answer"}
    tried = _steps_with_code(cells, spec.stubs)
    empty_steps = blank | (steps - tried)
    for verdict in result.verdicts:
        is_about_the_whole = verdict.step is None
        if verdict.step in empty_steps or (is_about_the_whole and not tried):
            blank.add(verdict.name)
    return blank


def _steps_with_code(cells: list[ShownCell], stubs: set[str]) -> set[str]:
    """A cell that the student added belongs to the step whose answer cell is next to it."""
    steps, step, has_code = set(), "", False
    for cell in cells:
        if not cell.is_students:
            step, has_code = "", False
            continue
        step = cell.id or step
        code = cell.code or ""
        if code.strip() not in stubs:
            has_code |= any(line.partition("#")[0].strip() for line in code.splitlines())
        if has_code:
            steps.add(step)
    return steps
