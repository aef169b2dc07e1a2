"""What regkit adds to nbgrader's tables."""

import sqlalchemy as sql
from sqlalchemy.orm import Session

METADATA = sql.MetaData()

# A row is written in the same transaction as its scores, so the two always agree.
RESULTS = sql.Table(
    "regkit_result",
    METADATA,
    sql.Column("notebook_id", sql.String(32), primary_key=True),  # nbgrader's submitted_notebook
    sql.Column("submission", sql.String(64)),  # digests of what the result was computed from
    sql.Column("checks", sql.String(64)),
    sql.Column("setting", sql.String(64)),
    sql.Column("result", sql.Text),
)
# Whose work came through an LMS, so that the loss of what `attempts/` says of it is noticed.
IMPORTED = sql.Table(
    "regkit_imported",
    METADATA,
    sql.Column("student_id", sql.String(128), primary_key=True),
    sql.Column("assignment", sql.String(128), primary_key=True),
)
# nbgrader scans these whole tables for each submission.
INDEXES = [
    sql.Index(f"regkit_{name}", sql.Table(name, sql.MetaData(), sql.Column(column)).c[column])
    for name, column in (
        ("grade", "notebook_id"),
        ("comment", "notebook_id"),
        ("submitted_notebook", "assignment_id"),
    )
]


def create_tables(session: Session) -> None:
    METADATA.create_all(session.connection())
    for index in INDEXES:
        index.create(session.connection(), checkfirst=True)


def stand_in_for_missing_tables(session: Session) -> None:
    """For reading a gradebook that an earlier release wrote. They go with `session`."""
    present = sql.inspect(session.connection()).get_table_names()
    for table in METADATA.tables.values():
        if table.name not in present:
            columns = ", ".join(f'"{column.name}"' for column in table.columns)
            session.execute(sql.text(f"create temporary table {table.name} ({columns})"))
