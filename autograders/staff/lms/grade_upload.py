"""`regkit export --fill`: final scores into the instructor's LMS file, and nothing else."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from autograders.staff.gradebook.standings import Standing
from autograders.staff.refusal import Refusal

from .gradebook_file import LmsGradebook
from .spreadsheet import as_text, cell


@dataclass
class GradeUpload:
    book: LmsGradebook
    named: bool = False  # whether the user named the assignments
    title: str | None = None  # of the one assignment's column
    missing_as_zero: bool = False
    unplaced: dict[str, list[str]] = field(default_factory=dict)  # LMS entries, by assignment
    scores: int = 0
    notes: list[str] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)  # work with no row to go in

    def fill(self, standings: Iterable[Standing]) -> bytes:
        """Returns the filled-in file."""
        if self.missing_as_zero and not self.named:
            raise Refusal("With --missing-as-zero, name the assignments that are past their date.")
        not_missing: dict[str, list[Standing]] = defaultdict(list)
        totals, now = {}, datetime.now(UTC).replace(tzinfo=None)
        for standing in standings:
            totals[standing.assignment] = standing.max_score
            still_has_time = self.missing_as_zero and standing.due and standing.due > now
            wanted = standing.status != "missing" or still_has_time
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
            names = [name for name in names if any(map(book.id_of, not_missing[name]))]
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
        owners: dict[str, Standing] = {}
        for standing in work:
            who = f"{standing.student.id} in {name}"
            if (lms_id := self.book.id_of(standing)) is None:
                self.unmatched += [who] * (standing.status != "missing")
            elif (other := owners.setdefault(lms_id, standing)) is not standing:
                raise Refusal(f"{who} and {other.student.id} both match one row of the file.")
        for lms_id, row in self.book.rows.items():
            owner, present = owners.get(lms_id), cell(row, column)
            status = "excused" if present.upper() == "EX" else self._status(name, lms_id, owner)
            if status == "graded" or (status == "missing" and self.missing_as_zero and not present):
                score = (owner and owner.score) or 0
                self.book.write(row, column, score * (maximum or out_of) / out_of)
                self.scores += 1
            elif work:
                self.notes.append(f"{name}, {lms_id}: left as it was ({status}).")

    def _status(self, assignment: str, lms_id: str, owner: Standing | None) -> str:
        if owner:
            return "not due yet" if owner.status == "missing" else owner.status
        entries = self.unplaced.get(assignment, [])
        return "not placed" if any(f"_{lms_id}_" in e.casefold() for e in entries) else "missing"
