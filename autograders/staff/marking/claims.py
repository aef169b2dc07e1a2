"""Which work other TAs have on their screens. It only steers them apart, and forbids nothing."""

from collections.abc import Iterable
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy.orm import Session

from autograders.staff.gradebook.tables import CLAIMS
from autograders.staff.times import now

LASTS = timedelta(minutes=10)


class Marker(NamedTuple):
    name: str
    page: str  # tells one browser tab from another


def claimed_by_others(session: Session, marker: Marker, queue: str) -> dict[str, str]:
    """Who has each piece of work in `queue`."""
    query = CLAIMS.select().where(CLAIMS.c.page != marker.page, CLAIMS.c.since > now() - LASTS)
    return {
        row.work.removeprefix(f"{queue}/"): row.marker
        for row in session.execute(query)
        if row.work.startswith(f"{queue}/")
    }


def claim(session: Session, marker: Marker, queue: str, work: Iterable[str]) -> None:
    """In place of this page's earlier claims."""
    is_over = (CLAIMS.c.page == marker.page) | (CLAIMS.c.since <= now() - LASTS)
    session.execute(CLAIMS.delete().where(is_over))
    mine = {"page": marker.page, "marker": marker.name, "since": now()}
    if rows := [mine | {"work": f"{queue}/{each}"} for each in work]:
        session.execute(CLAIMS.insert(), rows)


def step(
    order: list[str], start: str, move: str, still_open: set[str], claimed: dict[str, str]
) -> str | None:
    """Where a move leads: "stay", "next", "previous", or to the next that is "open"."""
    place = order.index(start) if start in order else -1
    if move == "stay" and place >= 0:
        return start
    if move in ("next", "previous") and order:
        return order[(place + 1 if move == "next" else max(place, 0) - 1) % len(order)]
    ahead = [work for work in order[place + 1 :] + order[: place + 1] if work in still_open]
    free = [work for work in ahead if work not in claimed]
    return next(iter(free or ahead), None)
