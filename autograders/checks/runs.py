"""Where the reference solution gets its runs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from course_lib import Run, Settings
from course_lib.training import fit

_source: ContextVar[Callable[[Settings], Run]] = ContextVar("source of runs", default=fit)


def run_of(settings: Settings) -> Run:
    """The run with these settings. It counts as no student's evidence."""
    return _source.get()(settings.standard())


@contextmanager
def runs_from(source: Callable[[Settings], Run]) -> Iterator[None]:
    """Take stored runs inside a `with` block, in this thread only, rather than training them."""
    token = _source.set(source)
    try:
        yield
    finally:
        _source.reset(token)
