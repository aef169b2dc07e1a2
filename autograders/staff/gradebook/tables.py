"""What regkit adds to nbgrader's tables."""

import sqlalchemy as sql
from sqlalchemy.orm import Session

METADATA = sql.MetaData()
ADJUSTMENT = "regkit_adjustment"  # a grade that makes nbgrader's sums agree with the export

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
# How a manual score in nbgrader's `grade` came about. It holds while the two scores are equal.
MARKS = sql.Table(
    "regkit_mark",
    METADATA,
    sql.Column("notebook_id", sql.String(32), primary_key=True),
    sql.Column("name", sql.String(128), primary_key=True),
    sql.Column("score", sql.Float),
    sql.Column("reason", sql.Text),
    sql.Column("rubric_items", sql.JSON),
    sql.Column("marked_by", sql.String(128)),
    sql.Column("marked_at", sql.DateTime),
)
# Marks given for a file that another has replaced. They come back if that file counts again.
SHELVED_MARKS = sql.Table(
    "regkit_shelved_mark",
    METADATA,
    sql.Column("notebook_id", sql.String(32), primary_key=True),
    sql.Column("file", sql.String(64), primary_key=True),
    sql.Column("name", sql.String(128), primary_key=True),
    sql.Column("out_of", sql.Float),
    sql.Column("score", sql.Float),
    sql.Column("comment", sql.Text),
    sql.Column("marked_by", sql.String(128)),
    sql.Column("marked_at", sql.DateTime),
)
# Comments on steps that the student has changed since. Editing one brings it back.
OUTDATED_COMMENTS = sql.Table(
    "regkit_outdated_comment",
    METADATA,
    sql.Column("notebook_id", sql.String(32), primary_key=True),
    sql.Column("name", sql.String(128), primary_key=True),
    sql.Column("text", sql.Text),
)
RUBRICS = sql.Table(
    "regkit_rubric",
    METADATA,
    sql.Column("assignment", sql.String(128), primary_key=True),
    sql.Column("question", sql.String(128), primary_key=True),
    sql.Column("in_use", sql.JSON),  # the items by which the marks were added up
    sql.Column("in_notebook", sql.JSON),  # the notebook's at that time, to tell edits by
)
DECISIONS = sql.Table(
    "regkit_decision",
    METADATA,
    sql.Column("student_id", sql.String(128), primary_key=True),
    sql.Column("assignment", sql.String(128), primary_key=True),
    sql.Column("submission_id", sql.String(32)),  # nbgrader's, which follows a change of id
    sql.Column("kind", sql.String(16)),
    sql.Column("reason", sql.Text),
    sql.Column("file", sql.String(64)),
    sql.Column("decided_by", sql.String(128)),
    sql.Column("decided_at", sql.DateTime),
)
# Extensions wait here until there is a graded submission to hold them.
EXTENSIONS = sql.Table(
    "regkit_extension",
    METADATA,
    sql.Column("student_id", sql.String(128), primary_key=True),
    sql.Column("assignment", sql.String(128), primary_key=True),
    sql.Column("seconds", sql.Float),
)
# What `regkit due` last set, to tell a date that was set in nbgrader.
DUE_DATES = sql.Table(
    "regkit_due",
    METADATA,
    sql.Column("assignment", sql.String(128), primary_key=True),
    sql.Column("due", sql.DateTime),
)
# Hand-in times that nbgrader reads otherwise, as it does those with no zone.
TIMES = sql.Table(
    "regkit_time",
    METADATA,
    sql.Column("notebook_id", sql.String(32), primary_key=True),
    sql.Column("time", sql.DateTime),
)
# The score that a student had when their group changed, until a person has seen what became of it.
REGROUPINGS = sql.Table(
    "regkit_regrouping",
    METADATA,
    sql.Column("student_id", sql.String(128), primary_key=True),
    sql.Column("assignment", sql.String(128), primary_key=True),
    sql.Column("score", sql.Float),
    sql.Column("members", sql.Text),
    sql.Column("work", sql.String(64)),
)
# What each of several attempts would score. The columns are those of `RESULTS`.
TRIALS = sql.Table(
    "regkit_trial",
    METADATA,
    sql.Column("assignment", sql.String(128), primary_key=True),
    sql.Column("submission", sql.String(64), primary_key=True),
    sql.Column("checks", sql.String(64)),
    sql.Column("setting", sql.String(64)),
    sql.Column("result", sql.Text),
)
# What an LMS or a roster has said of each student, as a `Participant` in JSON.
PARTICIPANTS = sql.Table(
    "regkit_participant",
    METADATA,
    sql.Column("student_id", sql.String(128), primary_key=True),
    sql.Column("assignment", sql.String(128), primary_key=True),
    sql.Column("details", sql.Text),
)
CANVAS_ADDRESSES = sql.Table(
    "regkit_canvas_assignment",
    METADATA,
    sql.Column("assignment", sql.String(128), primary_key=True),
    sql.Column("url", sql.Text),
)
# The grades that a push may replace. One is noted before it is sent, since it may arrive unheard.
CANVAS_SENT = sql.Table(
    "regkit_canvas_sent",
    METADATA,
    sql.Column("url", sql.String(255), primary_key=True),
    sql.Column("canvas_id", sql.String(32), primary_key=True),
    sql.Column("grade", sql.String(32), primary_key=True),
)
# The scores that `export --fill` has written into an LMS's file.
UPLOADED = sql.Table(
    "regkit_uploaded",
    METADATA,
    sql.Column("assignment", sql.String(128)),
    sql.Column("lms_id", sql.String(128)),
    sql.Column("score", sql.Float),
)
# What each open marking page is showing, so that two TAs are not given the same work.
CLAIMS = sql.Table(
    "regkit_claim",
    METADATA,
    sql.Column("page", sql.String(64)),
    sql.Column("work", sql.String(400)),
    sql.Column("marker", sql.String(128)),
    sql.Column("since", sql.DateTime),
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
