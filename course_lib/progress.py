"""A progress bar that appears only when the work is slow, and leaves nothing behind."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

WIDTH = 30
QUIET_SECONDS = 1.0
REDRAW_SECONDS = 0.2


def progress(items: Iterable[Item]) -> Iterator[Item]:
    """Use as `for lam in progress(lams): ...`."""
    todo = items if isinstance(items, range) else list(items)
    next_drawing, line = time.monotonic() + QUIET_SECONDS, ""
    try:
        for done, item in enumerate(todo):
            if time.monotonic() >= next_drawing:
                line = f"[{'#' * (WIDTH * done // len(todo)):.<{WIDTH}}] {done}/{len(todo)}"
                print(f"\r{line}", end="", flush=True)
                next_drawing = time.monotonic() + REDRAW_SECONDS
            yield item  # type: ignore[misc]
    finally:
        if line:
            print(f"\r{' ' * len(line)}\r", end="", flush=True)
