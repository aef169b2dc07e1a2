"""`regkit export --fill`: final scores, and an account of each, into the LMS's own file."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from autograders.staff.course.folder import Course
from autograders.staff.gradebook.deadlines import LatePolicy
from autograders.staff.gradebook.participants import Participant
from autograders.staff.gradebook.standings import Standing
from autograders.staff.gradebook.unplaced import Unplaced
from autograders.staff.refusal import Refusal
from autograders.staff.times import now, parse_time
from course_lib.forms.answers import simplified

from .account import BLOCK, account_of, score_in_account, with_account
from .gradebook_file import LmsGradebook, Row, put
from .roster import name_in
from .spreadsheet import as_text, cell, number_in
from .uploaded import Uploaded

IMPORT_AGAIN = "import the zip again, with this file as --roster"
# What stands in a cell with no grade. Blackboard puts an earlier grade after it, in brackets.
PLACEHOLDER = re.compile(
    r"(?:-|needs (?:grading|marking)|in progress|(?:precisa|necessita) de \w+|em andamento)"
    r"\s*(?:\((.*)\))?",
    re.IGNORECASE,
)


@dataclass
class GradeUpload:
    book: LmsGradebook
    named: bool = False  # whether the user named the assignments
    title: str | None = None  # of the one assignment's column
    missing_as_zero: bool = False
    course: Course | None = None  # with it, feedback is written and hand-in times are checked
    overwrite: bool = False  # grades that were given in the LMS
    participants: dict[tuple[str, str], Participant] = field(default_factory=dict)
    unplaced: dict[str, list[Unplaced]] = field(default_factory=dict)  # by assignment
    earlier: set[Uploaded] = field(default_factory=set)
    scores: set[Uploaded] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)  # work with no row to go in

    def fill(self, standings: Iterable[Standing]) -> bytes:
        """Returns the filled-in file."""
        if self.missing_as_zero and not self.named:
            raise Refusal("With --missing-as-zero, name the assignments that are past their date.")
        not_missing: dict[str, list[Standing]] = defaultdict(list)
        totals = {}
        for standing in standings:
            totals[standing.assignment] = standing.max_score
            still_has_time = self.missing_as_zero and standing.due and standing.due > now()
            wanted = standing.status != "missing" or still_has_time or standing.reasons
            not_missing[standing.assignment] += [standing] if wanted else []
        for assignment, column in self._columns(not_missing).items():
            self._fill_column(assignment, column, not_missing[assignment], totals[assignment])
        if self.missing_as_zero and self.unmatched:
            raise Refusal(
                f"No zeros were written: the file has no row for {self.unmatched[0]}, "
                "whose work may belong to a row that looks missing."
            )
        self.notes += [f"NOT UPLOADED, as the file has no row for: {who}" for who in self.unmatched]
        for row, column in self.book.name_cells():  # an LMS goes by ids, so this is harmless there
            if as_text(name := row[column]) != name:
                self.notes.append(f"The name {name!r} would run as a formula, so it got a '.")
                row[column] = as_text(name)
        return self.book.sheet.saved()

    def _columns(self, not_missing: dict[str, list[Standing]]) -> dict[str, int]:
        book, path, names = self.book, self.book.sheet.path, list(not_missing)
        if book.lms == "moodle" and not self.named:  # a worksheet's participants tell which it is
            names = [name for name in names if any(map(self._rows_of, not_missing[name]))]
        if (self.title or book.lms == "moodle") and len(names) != 1:
            raise Refusal(f"Name the one assignment whose scores go into {path}.")
        columns = {}
        for name in names:
            fitting = book.columns_for(self.title or name)
            if len(fitting) == 1:
                columns[name] = fitting[0]
            elif fitting or self.named:
                offered = [book.sheet.header[column] for column in fitting or book.columns_for("")]
                raise Refusal(f"Choose the column of {name} with --column; {path} has {offered}.")
            else:
                self.notes.append(f"{name}: the file has no column for it.")
        if not columns:
            raise Refusal(f"No column of {path} is titled after an assignment; use --column.")
        return columns

    def _fill_column(self, name: str, column: int, work: list[Standing], out_of: float) -> None:
        maximum = self.book.maximum(column)
        if not maximum:
            self.notes.append(f"{name}: the file states no maximum; scores are out of {out_of:g}.")
        elif maximum != out_of:
            self.notes.append(f"{name}: scaled from {out_of:g} to the LMS's {maximum:g} points.")
        scale = (maximum or out_of) / out_of
        owners, feedback = self._owners(work), self.book.feedback_column(column)
        self._check_that_nobody_only_looks_missing(name, owners)
        if feedback is None and self.course and self.book.lms != "canvas":
            self.notes.append(f"{name}: the file has no feedback column, so it gets scores only.")
        for lms_id in self.book.rows:
            self._fill_row(name, lms_id, owners.get(lms_id), column, scale, is_listed=bool(work))

    def _fill_row(
        self,
        name: str,
        lms_id: str,
        owner: Standing | None,
        column: int,
        scale: float,
        is_listed: bool,
    ) -> None:
        row, feedback = self.book.rows[lms_id], self.book.feedback_column(column)
        present, score = _grade_in(cell(row, column)), ((owner and owner.score) or 0) * scale
        status = "excused" if present.upper() == "EX" else self._status(name, lms_id, owner)
        who = lms_id if not owner or owner.student.id == lms_id else f"{owner.student.id}, {lms_id}"
        in_account = score_in_account(cell(row, feedback))
        is_ours = bool(present) and self._is_ours(name, lms_id, present, in_account, scale)
        is_empty = cell(row, column) in ("", "-")
        gets_zero = status == "missing" and self.missing_as_zero and (is_empty or is_ours)

        if (status == "graded" or gets_zero) and not _is_blank_or(present, score):
            if self.overwrite or is_ours:
                self.notes.append(f"{name}, {who}: {present} becomes {round(score, 2):g}.")
            else:
                status = f"{present} was given in the LMS; --overwrite puts {round(score, 2):g}"
        if status == "graded" or gets_zero:
            self.book.write(row, column, score)
            self.scores.add(Uploaded(name, lms_id, round(score, 2)))
        elif status == "excused" and self.book.lms == "canvas":
            put(row, column, present if present.upper() == "EX" else "EX")
        elif status == "excused":
            self.notes.append(f"{name}, {who}: excused, which only the LMS's pages can set.")
        elif status == "missing" and is_ours and number_in(present):
            self.notes.append(f"{name}, {who}: keeps our {present}, though no work counts now.")
        elif is_listed:
            self.notes.append(f"{name}, {who}: left as it was ({status}).")

        if feedback is not None and owner and status in ("graded", "failed"):
            self._write_account(row, feedback, owner)
        elif feedback is not None and gets_zero and in_account is not None:
            put(row, feedback, BLOCK.sub("", cell(row, feedback)).strip())

    def _is_ours(
        self, name: str, lms_id: str, present: str, in_account: float | None, scale: float
    ) -> bool:
        """An account beside it is the surer sign, since it shows which upload arrived."""
        if in_account is not None:
            return _is_blank_or(present, in_account * scale)
        return (name, lms_id, number_in(present)) in self.earlier

    def _rows_of(self, standing: Standing) -> list[str]:
        participant = self.participants.get((standing.student.id, standing.assignment))
        number = participant.moodle_id if participant else ""
        group = [] if number else self.book.group_rows(standing)
        return group or [*filter(None, [self.book.id_of(standing, number)])]

    def _owners(self, work: list[Standing]) -> dict[str, Standing]:
        """By the key of their row."""
        owners: dict[str, Standing] = {}
        # Work that reaches a row outranks its absence, and being excused outranks both.
        ranks = {"missing": 0, "excused": 2}
        for standing in sorted(work, key=lambda standing: ranks.get(standing.status, 1)):
            who, rows = f"{standing.student.id} in {standing.assignment}", self._rows_of(standing)
            if not rows and standing.status not in ranks:
                self.unmatched.append(who)
            for lms_id in rows:
                other = owners.get(lms_id)
                if other and other.status not in ranks and standing.status not in ranks:
                    raise Refusal(f"{who} and {other.student.id} both match one row of the file.")
                owners[lms_id] = standing
        return owners

    def _check_that_nobody_only_looks_missing(self, name: str, owners: dict[str, Standing]) -> None:
        doubts = [
            f"{entry.name} was not placed, and may be anyone's; see `regkit unplaced {name}`."
            for entry in self.unplaced.get(name, [])
            if not entry.lms_id
        ]
        for lms_id, owner in owners.items():
            if owner.origin and self._may_be_a_canvas_groups(owner, self.book.rows[lms_id]):
                doubts.append(
                    f"{owner.student.id}'s file is named {owner.origin.label!r}, as a group's "
                    "would be. Import again with a roster that has a group column."
                )
        if doubts and self.missing_as_zero:
            raise Refusal(f"No zeros were written: {doubts[0]}")
        self.notes += [f"{name}: {doubt}" for doubt in doubts]

    def _may_be_a_canvas_groups(self, owner: Standing, row: Row) -> bool:
        """Canvas names a group's file after the group, with the id of only one member."""
        participant = self.participants.get((owner.student.id, owner.assignment), Participant())
        origin = owner.origin
        if not origin or origin.lms != "canvas" or participant.group is not None:
            return False
        label, name = simplified(origin.label), simplified(name_in(self.book.sheet, row))
        return bool(label and name) and sorted(label) != sorted(name)  # the surname may come first

    def _status(self, assignment: str, lms_id: str, owner: Standing | None) -> str:
        row, worksheet = self.book.rows[lms_id], self.book.worksheet
        if owner and owner.status != "missing":
            return (owner.status == "graded" and self._news_in(row, owner)) or owner.status
        if any(entry.lms_id.casefold() == lms_id for entry in self.unplaced.get(assignment, [])):
            return "not placed"
        if (owner and owner.reasons) or (worksheet and worksheet.has_submitted(row)):
            return "handed in, but not imported"
        return "not due yet" if owner else "missing"

    def _news_in(self, row: Row, owner: Standing) -> str:
        """What Moodle's worksheet knows of work that was imported without it."""
        worksheet, submission, course = self.book.worksheet, owner.submission, self.course
        if not (worksheet and course and submission and owner.origin):
            return ""
        if submission.time or submission.latest or owner.origin.lms != "moodle":
            return ""
        if worksheet.is_draft(row) and not owner.origin.is_draft:
            return f"it is a draft; {IMPORT_AGAIN}"
        if owner.due and (text := worksheet.time(row)):
            time = parse_time(text, course.zone)
            if LatePolicy(course).penalty(owner.student.id, 100, time, owner.due):
                return f"it is late; {IMPORT_AGAIN}"
        return ""

    def _write_account(self, row: Row, column: int, owner: Standing) -> None:
        if not (self.course and owner.result):
            return
        headings, as_html = self.book.sheet.headings, True
        present = row[column] if column < len(row) else ""
        if "format" in "".join(headings[column + 1 : column + 2]):  # Blackboard's
            as_html = not present.strip() or cell(row, column + 1).upper() == "HTML"
            if as_html:
                put(row, column + 1, "HTML")
        account = account_of(self.course, owner)
        if not as_html:  # its "smart text" runs tags too
            account = re.sub(r"<(?=\S)", "< ", account)
        put(row, column, with_account(present, account, as_html))


def _grade_in(text: str) -> str:
    placeholder = PLACEHOLDER.fullmatch(text)
    return (placeholder[1] or "") if placeholder else text


def _is_blank_or(present: str, score: float) -> bool:
    number = number_in(present)
    if number is None:  # a letter or a word is a grade too
        return not present
    return math.isclose(number, score, rel_tol=0.001, abs_tol=0.011)
