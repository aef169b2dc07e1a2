"""What commands print. Names and messages are shown as text, never read as markup or escapes."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeVar

from rich.console import Console
from rich.progress import track
from rich.table import Table

if TYPE_CHECKING:
    from autograders.staff.gradebook.standings import Standing

Item = TypeVar("Item")


def console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def say(text: object, stderr: bool = False) -> None:
    printable = "".join(c if c.isprintable() else " " for c in str(text))
    screen = console(stderr)
    screen.print(
        printable.encode(screen.encoding, "replace").decode(screen.encoding), soft_wrap=True
    )


def tracked(items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    screen = console(stderr=True)
    return track(
        items, label, total, console=screen, transient=True, disable=not screen.is_terminal
    )


def table(headings: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    first, *others = headings
    shown = Table(first, box=None, header_style="bold", pad_edge=False)
    shown.columns[0].no_wrap = True
    shown.columns[0].overflow = "fold"  # an ellipsis would hide text, and is not ASCII
    for heading in others:
        shown.add_column(heading, justify="right", overflow="fold")
    for row in rows:
        shown.add_row(*map(str, row))
    screen = console()
    shown.collapse_padding = screen.measure(shown).maximum >= screen.width  # before words break
    screen.print(shown)


def summarise(standings: Iterable["Standing"], statuses: Iterable[str]) -> bool:
    """Name each submission that has trouble, then count them all. Returns whether any failed."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    scores: dict[str, list[float]] = defaultdict(list)
    trouble = False
    for standing in standings:
        counts[standing.assignment][standing.status] += 1
        if standing.score is not None:
            scores[standing.assignment].append(standing.score)
        if standing.status in ("failed", "review"):
            who = f"{standing.student.id} {standing.assignment}"
            say(f"{standing.status}: {who}: {' '.join(standing.reasons)}")
            is_unfinished = standing.result is not None and standing.result.is_unfinished
            trouble |= standing.status == "failed" or is_unfinished
    if not any(count["excused"] for count in counts.values()):  # so that it fits 80 columns
        statuses = [status for status in statuses if status != "excused"]
    means = {name: f"{sum(values) / len(values):.1f}" for name, values in scores.items()}
    rows = ([a, *(count[s] for s in statuses), means.get(a, "-")] for a, count in counts.items())
    table(["assignment", *statuses, "mean"], rows)
    return trouble
