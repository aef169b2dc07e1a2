"""Opening nbgrader's gradebook: any number of readers, or one writer."""

import os
import sqlite3
import sysconfig
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sql
from filelock import FileLock, Timeout
from nbgrader import api
from sqlalchemy.orm import Session

from autograders.staff.course.folder import Course
from autograders.staff.files import write_whole
from autograders.staff.refusal import Refusal

from .registration import register
from .tables import create_tables


@contextmanager
def reading(course: Course) -> Iterator[Session]:
    """Takes no lock and changes nothing, so it works in a read-only course too."""
    path = course.gradebook_file
    if path and not path.exists():  # a new course reads as an empty gradebook
        with Session(sql.create_engine("sqlite://")) as session:
            api.Base.metadata.create_all(session.connection())
            create_tables(session)
            yield session
    else:
        with _session(course, read_only=True) as session:
            yield session


@contextmanager
def writing(course: Course) -> Iterator[Session]:
    """Holds the lock, with the course's assignments registered. The caller commits."""
    path = course.gradebook_file
    with locked(course):
        sources = course.sources  # first, so that a course that cannot be read is left as it is
        if path is None:
            _create(course.folders.db_url, course)
        elif not path.exists():
            _create_file(path, course)
        with _session(course, read_only=False) as session:
            create_tables(session)
            for source in sources.values():
                register(session, source.spec, course.id)
            session.commit()
            yield session


@contextmanager
def locked(course: Course) -> Iterator[None]:
    wait = course.settings.lock_seconds
    try:
        with FileLock(course.root / "gradebook.db.lock", timeout=wait):
            yield
    except Timeout:
        raise Refusal(
            f"Another regkit command has held the gradebook in {course.root} "
            f"(gradebook.db.lock) for {wait:g} s; try again when it has finished."
        ) from None


def put_alembic_on_path() -> None:
    """nbgrader runs it to make a gradebook, and an environment need not be activated."""
    scripts, path = sysconfig.get_path("scripts"), os.environ.get("PATH", "")
    if scripts not in path.split(os.pathsep):
        os.environ["PATH"] = os.pathsep.join([scripts, path])


@contextmanager
def _session(course: Course, read_only: bool) -> Iterator[Session]:
    path = course.gradebook_file
    if path is None:
        engine = sql.create_engine(course.folders.db_url)
    elif path.stat().st_size == 0:
        raise Refusal(f"{path} is empty; restore it from a backup, or delete it to start afresh.")
    else:

        def connect() -> sqlite3.Connection:  # by path: in a URL, a ? or % would mean something
            connection = sqlite3.connect(path, timeout=course.settings.lock_seconds)
            connection.execute(f"pragma query_only = {read_only}")
            return connection

        engine = sql.create_engine("sqlite://", creator=connect, poolclass=sql.NullPool)
    try:
        with Session(engine) as session:
            yield session
    except sql.exc.DatabaseError as error:
        raise Refusal(f"{path or engine.url} cannot be used ({error.orig}).") from error
    finally:
        engine.dispose()


def _create(url: str, course: Course) -> None:
    put_alembic_on_path()
    with api.Gradebook(url, course.id) as book:
        create_tables(book.db)
        book.db.commit()


def _create_file(path: Path, course: Course) -> None:
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, "gradebook.db")
        _create(f"sqlite:///{draft}", course)
        write_whole(path, draft.read_bytes())
