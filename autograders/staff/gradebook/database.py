"""Opening nbgrader's gradebook: any number of readers and markers, and one writer."""

import os
import sqlite3
import sysconfig
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import sqlalchemy as sql
from filelock import FileLock, Timeout
from nbgrader import api
from nbgrader.dbutil import ALEMBIC_DIR
from sqlalchemy.orm import Session

from autograders.staff.course.folder import Course
from autograders.staff.course.permissions import group_access
from autograders.staff.files import write_whole
from autograders.staff.refusal import Refusal

from .backups import back_up, has_had_a_gradebook, lost
from .registration import register
from .tables import RESULTS, create_tables, stand_in_for_missing_tables
from .twins import merge_twins


@contextmanager
def reading(course: Course) -> Iterator[Session]:
    """Takes no lock and changes nothing, so it works in a read-only course too."""
    if _is_yet_to_be_made(course):  # which reads as an empty gradebook
        with Session(sql.create_engine("sqlite://")) as session:
            api.Base.metadata.create_all(session.connection())
            create_tables(session)
            yield session
    else:
        with _session(course) as session:
            if course.gradebook_file:
                stand_in_for_missing_tables(session)
                session.execute(sql.text("pragma query_only = true"))
            yield session


@contextmanager
def writing(course: Course) -> Iterator[Session]:
    """Holds the lock, with the course's assignments registered. The caller commits."""
    with locked(course):
        sources = course.sources  # first, so that a course that cannot be read is left as it is
        if course.gradebook_file is None:
            _create(course.folders.db_url, course)
        elif _is_yet_to_be_made(course):
            _create_file(course.gradebook_file, course)
        with _session(course) as session:
            back_up(course)  # with whatever was marked in the formgrader since
            create_tables(session)
            merge_twins(session)
            for source in sources.values():
                register(session, source.spec, course.id)
            session.commit()
            yield session
            session.close()
            back_up(course)


@contextmanager
def marking(course: Course, engine: sql.Engine | None = None) -> Iterator[Session]:
    """For short changes that cannot wait for a grading run, and so do without the lock.

    The database keeps them apart: see `marks.hold`. The caller commits, and makes the backups.
    """
    if _is_yet_to_be_made(course):
        raise Refusal("Nothing has been graded yet; run `regkit grade` first.")
    with _session(course, engine) as session:
        yield session


@contextmanager
def locked(course: Course) -> Iterator[None]:
    wait = course.settings.lock_seconds
    try:
        # Whoever can reach the course may open the lock; the folder's own mode decides that.
        with group_access(course), FileLock(course.root / "gradebook.db.lock", wait, mode=0o666):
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


def _is_yet_to_be_made(course: Course) -> bool:
    if course.gradebook_file is None or course.gradebook_file.exists():
        return False
    if has_had_a_gradebook(course):
        raise lost(course, "is missing")
    return True


def engine_for(course: Course, pool: type[sql.Pool] = sql.NullPool) -> sql.Engine:
    """One that is kept remembers its compiled statements, and by default no connection."""
    path, wait = course.gradebook_file, course.settings.lock_seconds
    if path is None:
        return sql.create_engine(course.folders.db_url)
    # By path, since in a URL a ? or a % would mean something.
    connect = partial(sqlite3.connect, path, timeout=wait)
    return sql.create_engine("sqlite://", creator=connect, poolclass=pool)


@contextmanager
def _session(course: Course, kept: sql.Engine | None = None) -> Iterator[Session]:
    path, engine = course.gradebook_file, kept or engine_for(course, sql.StaticPool)
    try:
        with Session(engine) as session:
            # The formgrader makes a blank gradebook if it finds none.
            is_blank = not sql.inspect(session.connection()).has_table(RESULTS.name)
            if is_blank and path and (has_had_a_gradebook(course) or path.stat().st_size == 0):
                raise lost(course, "is empty")
            yield session
    except (sql.exc.DatabaseError, sqlite3.DatabaseError) as error:
        cause = getattr(error, "orig", error)
        if type(cause) is sqlite3.DatabaseError:  # and not, say, locked or read-only
            raise lost(course, f"is damaged ({cause})") from error
        raise Refusal(f"{path or engine.url} cannot be used ({cause}).") from error
    finally:
        if not kept:
            engine.dispose()


def _create(url: str, course: Course) -> None:
    engine = sql.create_engine(url, poolclass=sql.NullPool)
    with engine.begin() as connection:
        if not sql.inspect(connection).get_table_names():
            _stamp(connection)
    with api.Gradebook(url, course.id) as book:
        create_tables(book.db)
        book.db.commit()


def _stamp(connection: sql.Connection) -> None:
    """With nbgrader's schema version, which it would take seconds to get from another process."""
    from alembic.migration import MigrationContext  # slow to import, and needed once in a course
    from alembic.script import ScriptDirectory

    MigrationContext.configure(connection).stamp(ScriptDirectory(ALEMBIC_DIR), "head")


def _create_file(path: Path, course: Course) -> None:
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, "gradebook.db")
        _create(f"sqlite:///{draft}", course)
        write_whole(path, draft.read_bytes())
