"""The course's settings. `regkit`, `nbgrader` and the formgrader all read this file."""

from pathlib import Path

c = get_config()  # noqa: F821

c.CourseDirectory.course_id = "regularization"
c.CourseDirectory.root = str(Path(__file__).resolve().parent)
# c.Exchange.root = "/srv/nbgrader/exchange"  # only if students hand in through nbgrader

c.Regkit.language = "en"  # or "pt-BR"
c.Regkit.timezone = ""  # such as "America/Sao_Paulo"; due dates need it
c.DailyPenalty.percent = 10  # of the score, for each day or part of a day past the due date

# Every limit is listed in docs/safety.md.
# c.Limits.cell_seconds = 120
# c.Limits.notebook_seconds = 300

# Keep this part last. nbgrader would only log an error here and go on with its own, unconfined
# grading, so the error is turned into one that it cannot get past.
try:
    from autograders.staff.nbgrader_wiring import wire

    wire(c)
except Exception as error:
    c.BaseConverter.exporter_class = f"regkit could not be loaded ({error!r}), so nothing.runs"
