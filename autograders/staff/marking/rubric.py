"""A written answer's rubric: the notebook's table, with what TAs have changed while marking."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from markdown_it import MarkdownIt
from sqlalchemy.orm import Session

from autograders.engine.assignment import AssignmentSpec, SpecCell
from autograders.staff.files import digest
from autograders.staff.gradebook.marks import HandMark, hand_marks, put, rubrics_in_use
from autograders.staff.gradebook.standings import Item
from autograders.staff.gradebook.tables import RUBRICS
from autograders.staff.lms.spreadsheet import number_in
from autograders.staff.refusal import Refusal


@dataclass(frozen=True)
class Rubric:
    points: float
    items: list[Item]

    @property
    def offered(self) -> float:
        return round(sum(item.points for item in self.items if item.points > 0), 4)

    def score(self, ticks: Mapping[str, bool]) -> float:
        total = sum(item.points for item in self.items if ticks.get(item.id))
        return round(min(max(total, 0.0), self.points), 4)

    def comment(self, ticks: Mapping[str, bool] | None, own_words: str) -> str:
        return "\n".join([*self._carried(ticks), own_words.strip()]).strip()

    def own_words(self, mark: HandMark) -> str:
        """Its comment, less what the items carried."""
        carried = self._carried(mark.items)
        return "\n".join(line for line in mark.comment.splitlines() if line not in carried)

    def knows(self, ticks: Mapping[str, bool]) -> bool:
        return set(ticks) <= {item.id for item in self.items}

    def _carried(self, ticks: Mapping[str, bool] | None) -> list[str]:
        """An item that was added after a mark was given says nothing in it."""
        if not ticks:
            return []
        judged = [item for item in self.items if item.id in ticks and item.comment]
        return [item.comment for item in judged if item.costs_points(ticks[item.id])]


def read_notebook(spec: AssignmentSpec, question: SpecCell) -> tuple[list[Item], str]:
    """The rows of the first table that has a column of points, and the Markdown around it."""
    lines = "\n\n".join(cell.source for cell in spec.rubrics_of(question)).splitlines()
    lines = [line for line in lines if "MARK SCHEME ===" not in line]
    rows: list[list[str]] = []
    place = [0, 0]
    for token in MarkdownIt().enable("table").parse("\n".join(lines)):
        if token.type == "table_open":
            rows, place = [], token.map or place
        elif token.type == "tr_open":
            rows.append([])
        elif token.type == "inline" and rows:
            rows[-1].append(token.content)
        elif token.type == "table_close" and (items := _items(rows[1:])):
            return items, "\n".join(lines[: place[0]] + lines[place[1] :])
    return [Item(id="whole", points=question.points, words=question.title)], "\n".join(lines)


def _items(rows: list[list[str]]) -> list[Item]:
    for column in range(len(rows[0]) if rows else 0):
        points = [signed_number(row[column]) for row in rows]
        if None not in points and len(rows[0]) > 1:
            items: list[Item] = []
            for worth, row in zip(points, rows, strict=True):
                words, comment, *_rest = [*row[:column], *row[column + 1 :], ""]
                repeats = sum(item.words == words for item in items)
                key = digest(words, repeats)[:8]
                items.append(Item(id=key, points=worth or 0, words=words, comment=comment))
            return items
    return []


def signed_number(text: str) -> float | None:
    text = text.strip(" *").replace("−", "-")
    number = number_in(text.removeprefix("-").removeprefix("+"))
    return number and (-number if text.startswith("-") else number)


def rubric_in_use(session: Session, spec: AssignmentSpec, question: SpecCell) -> Rubric:
    items = rubrics_in_use(session, spec.name).get(question.id)
    return Rubric(question.points, items or read_notebook(spec, question)[0])


def latest_rubric(session: Session, spec: AssignmentSpec, question: SpecCell) -> Rubric:
    """With the notebook's edits. A row that has not been edited there keeps the TAs' version."""
    items = read_notebook(spec, question)[0]
    query = RUBRICS.select().filter_by(assignment=spec.name, question=question.id)
    if row := session.execute(query).one_or_none():
        was = {item["id"]: Item(**item) for item in row.in_notebook}
        in_use = {item["id"]: Item(**item) for item in row.in_use}
        items = [in_use.get(item.id, item) if was.get(item.id) == item else item for item in items]
        items += [item for item in in_use.values() if item.id not in was]
    rubric = Rubric(question.points, items)
    if rubric.offered > rubric.points:  # an answer that missed an item could still get full marks
        each = " + ".join(f"{item.points:g}" for item in items if item.points > 0)
        raise Refusal(
            f"The rubric items of {question.id!r} come to {rubric.offered:g} ({each}, with any "
            f"edits made while marking), but it is worth {rubric.points:g}. Change the table or "
            f"the points in {spec.name}.ipynb."
        )
    return rubric


def change_rubric(
    session: Session, spec: AssignmentSpec, question: SpecCell, new: Rubric
) -> list[str]:
    """Adds up again each mark that was given by items. Returns the notebooks that changed."""
    old, changed = rubric_in_use(session, spec, question), []
    key = {"assignment": spec.name, "question": question.id}
    values = key | {
        "in_use": [item.model_dump() for item in new.items],
        "in_notebook": [item.model_dump() for item in read_notebook(spec, question)[0]],
    }
    row = session.execute(RUBRICS.select().filter_by(**key)).one_or_none()
    if row and row._asdict() == values:
        return []
    session.execute(RUBRICS.delete().filter_by(**key))
    session.execute(RUBRICS.insert().values(values))
    for (notebook_id, name), mark in hand_marks(session, spec.name, [question.id]).items():
        if (updated := added_up_again(mark, old, new)) != mark:
            put(session, spec.name, notebook_id, name, updated)
            changed.append(notebook_id)
    return changed


def added_up_again(mark: HandMark, old: Rubric, new: Rubric) -> HandMark:
    if mark.items is None:
        return mark
    if not new.knows(mark.items):  # an item is gone, so the score and comment stay as given
        return replace(mark, items=None)
    comment = new.comment(mark.items, old.own_words(mark))
    return replace(mark, score=new.score(mark.items), comment=comment)
