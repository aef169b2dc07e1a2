"""Marking in a spreadsheet, for TAs who have no kit."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from string import ascii_uppercase
from typing import NamedTuple

from autograders.engine.notebook.pictures import without_picture_data
from autograders.staff.course.folder import Course
from autograders.staff.course.outputs import safe_output
from autograders.staff.course.permissions import group_access
from autograders.staff.files import digest, write_whole
from autograders.staff.gradebook import database
from autograders.staff.gradebook.backups import back_up
from autograders.staff.gradebook.cohort import Cohort, read_cohort
from autograders.staff.gradebook.formgrader import update_lists
from autograders.staff.gradebook.marks import HandMark, hand_marks, hold, put
from autograders.staff.refusal import Refusal
from autograders.staff.times import now

from .answers import (
    Answer,
    answers_to,
    marked_since,
    require_current_points,
    require_in_range,
    says_the_same,
)
from .desk import prepare
from .rubric import Rubric, latest_rubric, read_notebook, signed_number
from .sheet_file import Row, file_of, rows_in
from .similar import in_groups

SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[?!]")  # as a comment that starts with - or = becomes


class Key(NamedTuple):
    """Which answer a row is, and how things stood when the sheet was written."""

    which: str
    subject: str
    version: str  # of its mark
    rubric: str


@dataclass(frozen=True)
class Task:
    """One row: a written answer, or a criterion that is left to its reader."""

    student: str
    answer: Answer
    name: str
    mark: HandMark
    rubric: Rubric | None  # None for a criterion

    @property
    def key(self) -> Key:
        which = "k" + digest(self.answer.notebook_id, self.name)[:12]
        items = self.rubric.items if self.rubric else []
        rubric = digest([(item.id, float(item.points), item.words) for item in items])[:8]
        return Key(which, self.answer.subject, self.mark.version, rubric)


@dataclass
class Report:
    applied: int = 0
    unchanged: int = 0
    blank: int = 0
    problems: list[str] = field(default_factory=list)


def write_sheets(course: Course, assignment: str, path: Path, shares: int) -> dict[Path, int]:
    """Returns how many answers each file holds."""
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise Refusal(f"{path} must end in .xlsx or .csv.")
    numbered = [path.with_stem(f"{path.stem}-{number + 1}") for number in range(shares)]
    paths = [safe_output(course, each) for each in (numbered if shares > 1 else [path])]
    for each in filter(Path.exists, paths):
        if any(map(_is_filled, (row for _number, row in rows_in(each)))):
            raise Refusal(f"{each} holds marks; choose another name, or remove it.")
    spec = course.spec(assignment)
    guidance = {cell.id: read_notebook(spec, cell)[1].strip() for cell in spec.written}
    by_answer = defaultdict(list)
    with read_cohort(course) as cohort:
        for task in _tasks(cohort, assignment):
            if not task.mark.is_settled:
                key = task.answer.notebook_id, task.answer.written.name
                by_answer[key].append(_row(task, guidance.get(task.name, "")))
    answers, counts = list(by_answer.values()), {}
    for number, each in enumerate(paths):
        share = answers[len(answers) * number // shares : len(answers) * (number + 1) // shares]
        write_whole(each, file_of(each, [row for rows in share for row in rows]))
        counts[each] = len(share)
    return counts


def read_sheets(course: Course, assignment: str, paths: list[Path], marker: str | None) -> Report:
    rows = [(path, number, row) for path in paths for number, row in rows_in(path)]
    report = Report()
    prepare(course, [assignment])
    with group_access(course), database.marking(course) as session:
        require_current_points(course, session, assignment)
        hold(session)
        cohort = Cohort(course, session)
        tasks = {task.key.which: task for task in _tasks(cohort, assignment)}
        wanted: dict[str, list[tuple[str, HandMark]]] = defaultdict(list)
        for path, number, row in rows:
            where = f"{path}, row {number} ({row['student_id']})"
            if not _is_filled(row):
                report.blank += 1
                continue
            try:
                task = _task_of(row, tasks, assignment)
                mark = _mark_of(row, task, row["marked_by"] or marker or path.name)
                if says_the_same(mark, task.mark):
                    report.unchanged += 1
                elif _key_of(row).version != task.mark.version:
                    raise marked_since(course, task.mark)
                else:
                    wanted[task.key.which].append((where, mark))
            except Refusal as refusal:
                report.problems.append(f"{where}: {refusal}")
        for which, given in wanted.items():
            task, first = tasks[which], given[0][1]
            if all(says_the_same(first, mark) for _where, mark in given):
                put(session, assignment, task.answer.notebook_id, task.name, first)
                report.applied += 1
            else:
                for where, _mark in given:
                    report.problems.append(f"{where}: Another row marks this answer otherwise.")
        update_lists(session, assignment, cohort.standings([assignment]))
        session.commit()
        back_up(course)
    return report


def _tasks(cohort: Cohort, assignment: str) -> list[Task]:
    """Those that are alike come together."""
    spec, standings = cohort.course.spec(assignment), list(cohort.standings([assignment]))
    if not spec.written:
        raise Refusal(f"{assignment} has no written answer to mark.")
    students = {s.notebook_id: s.filed_under for s in standings}
    marks, tasks = hand_marks(cohort.session, assignment, list(spec.points)), []
    for cell in spec.written:
        rubric = latest_rubric(cohort.session, spec, cell)
        answers = {answer.notebook_id: answer for answer in answers_to(cell.id, standings)}
        for group in in_groups(list(answers.values())):
            for answer in (answers[notebook_id] for notebook_id in group):
                for name in answer.points:
                    mark, student = marks[answer.notebook_id, name], students[answer.notebook_id]
                    tasks.append(
                        Task(student, answer, name, mark, rubric if name == cell.id else None)
                    )
    return tasks


def _row(task: Task, guidance: str) -> Row:
    written = task.answer.written
    lines = [verdict.title for verdict in task.answer.undecided if verdict.name == task.name]
    for letter, item in zip(
        ascii_uppercase, task.rubric.items if task.rubric else [], strict=False
    ):
        lines.append(f"{letter} ({item.points:g}): {item.words}")
    results = [
        f"{heading}:\n{text}" if "\n" in text else f"{heading}: {text}"
        for heading, text in written.results.items()
    ]
    return {
        "student_id": task.student,
        "question": task.name,
        "answer": without_picture_data(written.text),
        "results": "\n".join(results),
        "rubric": "\n".join([*lines, "", re.sub(r"\n\s*\n", "\n", guidance)]).strip(),
        "max_score": f"{task.answer.points[task.name]:g}",
        "key": "-".join(task.key),
    }


def _is_filled(row: Row) -> bool:
    return bool(row["score"] or row["items"] or row["comment"])


def _key_of(row: Row) -> Key:
    parts = row["key"].split("-")
    return Key(*parts) if len(parts) == len(Key._fields) else Key("", "", "", "")


def _task_of(row: Row, tasks: dict[str, Task], assignment: str) -> Task:
    key = _key_of(row)
    if key.which not in tasks:
        raise Refusal(
            f"Its key is not that of an answer to {assignment} that can now be marked. If the "
            "student has handed in again, run `regkit grade` first."
        )
    task, typed = tasks[key.which], row["student_id"].lstrip("'").casefold()
    # A spreadsheet makes 7 of 007, and 2,02E+11 of a long id.
    spellings = {task.student.casefold().lstrip("0"), f"{task.student.lstrip('0')}.0"}
    if typed.lstrip("0") not in spellings and not re.fullmatch(r"\d[.,]?\d*e\+\d+", typed):
        raise Refusal(f"Its key is that of {task.student}; was one column sorted alone?")
    if key.subject != task.answer.subject:
        raise Refusal("The student's answer has changed since the sheet was written.")
    return task


def _mark_of(row: Row, task: Task, by: str) -> HandMark:
    score, ticks, comment = signed_number(row["score"]), None, row["comment"].replace("\r\n", "\n")
    if row["score"] and score is None:
        raise Refusal(f"The score {row['score']!r} is not a number.")
    if SPREADSHEET_ERROR.fullmatch(comment):
        raise Refusal(f"The spreadsheet took its comment for a formula, and left {comment}.")
    if row["items"]:
        if not task.rubric:
            raise Refusal("It has no items; give a score.")
        if _key_of(row).rubric != task.key.rubric:
            raise Refusal(
                "The rubric has changed since the sheet was written; write a new sheet, or give "
                "a score in place of the items."
            )
        ticks = _ticks(row["items"], task.rubric)
        total = task.rubric.score(ticks)
        if score not in (None, total):
            raise Refusal(f"Its items come to {total:g}, but its score is {row['score']}.")
        score, comment = total, task.rubric.comment(ticks, comment)
    if score is None:
        raise Refusal("It has a comment but no score.")
    require_in_range(score, task.answer.points[task.name])
    return HandMark(score, comment, ticks, by, now())


def _ticks(typed: str, rubric: Rubric) -> dict[str, bool]:
    letters = dict(zip(ascii_uppercase, rubric.items, strict=False))
    given = set() if typed == "0" else set(re.sub(r"[\s,;+]", "", typed.upper()))
    if not given <= set(letters):
        raise Refusal(f"The items {typed!r} are not among {' '.join(letters)}, or 0 for none.")
    return {item.id: letter in given for letter, item in letters.items()}
