"""Makes nbgrader's commands and the formgrader's buttons do their work through regkit.

nbgrader's converters copy links' targets, skip renamed notebooks and empty the output folder before
any preprocessor runs, and the converter class is not a setting. So their `start` is wrapped: for
a course whose config called `wire`, it hands the whole batch to regkit.
"""

import functools
import math
from collections.abc import Callable
from fnmatch import fnmatch
from html import escape
from pathlib import Path
from typing import Any

from nbconvert.preprocessors import Preprocessor
from nbgrader.converters import Autograde, GenerateAssignment, GenerateFeedback, NbGraderException
from nbgrader.plugins import ExportPlugin
from traitlets.config import Config

from autograders.engine.limits import Limits
from autograders.staff.course.folder import Course
from autograders.staff.gradebook.cohort import edit_cohort, read_cohort

from .authoring import release
from .course.outputs import safe_output
from .gradebook import database, grading
from .lms import export
from .pages import feedback
from .refusal import Refusal

FORMGRADER_TEMPLATE = Path(__file__).parent / "marking/formgrader/regkit_formgrade.html.j2"


def wire(config: Config) -> None:
    config.Wiring.by_regkit = True
    if "update" not in config.ExchangeCollect:  # or a resubmission would be left where it is
        config.ExchangeCollect.update = True
    if "exchange" not in config.ExchangeFactory and "collect" not in config.ExchangeFactory:
        config.ExchangeFactory.collect = "autograders.staff.lms.exchange.CollectEveryAttempt"
    if "timeout" not in config.Execute:  # for `nbgrader validate`
        config.Execute.timeout = math.ceil(config.Limits.get("cell_seconds", Limits.cell_seconds))
    config.ExportApp.plugin_class = Export
    config.HTMLExporter.preprocessors = [EscapeNames]
    config.HTMLExporter.extra_template_paths = [str(FORMGRADER_TEMPLATE.parent)]
    config.HTMLExporter.template_file = FORMGRADER_TEMPLATE.name
    if config.Regkit.get("timezone") and "timezone" not in config.NbGraderAPI:
        config.NbGraderAPI.timezone = config.Regkit.timezone  # for the formgrader's due dates
    database.put_alembic_on_path()
    _take_over(GenerateAssignment, _generate_assignment)
    _take_over(Autograde, _autograde)
    _take_over(GenerateFeedback, _generate_feedback)


@functools.cache  # nbgrader loads its config many times
def _take_over(converter_class: Any, work: Callable[[Any, Course, list[str]], None]) -> None:
    stock_start = converter_class.start

    def start(converter: Any) -> None:
        if "by_regkit" not in converter.config.Wiring:  # another course on the same server
            return stock_start(converter)
        try:
            course = Course(converter.config, converter.coursedir)
            pattern = converter.coursedir.assignment_id
            matching = [name for name in course.sources if fnmatch(name, pattern)]
            return work(converter, course, matching or course.select([pattern]))
        except (Refusal, OSError) as refusal:
            converter.log.error("%s", refusal)
            raise NbGraderException(str(refusal)) from None

    converter_class.start = start


def _generate_assignment(converter: Any, course: Course, assignments: list[str]) -> None:
    released = release.release(course, assignments)
    for note in released.notes:
        converter.log.warning("%s", note)
    if released.refusals:
        raise Refusal(" ".join(released.refusals))
    converter.log.info("Generated %s", ", ".join(assignments))


def _autograde(converter: Any, course: Course, assignments: list[str]) -> None:
    with edit_cohort(course) as cohort:
        chosen = {
            key: submission
            for key, submission in cohort.submissions.items()
            if submission.assignment in assignments and _is_chosen(converter, submission.student)
        }
        if not chosen:
            raise Refusal(f"No submission of {', '.join(assignments)} matches.")
        grading.grade(cohort, list(chosen.values()), grading.Options(force=converter.force))
        failures = 0
        for standing in cohort.standings(assignments):
            if (standing.student.id, standing.assignment) in chosen:
                outcome = f"{standing.status}, {standing.score} of {standing.max_score:g}"
                reasons = " ".join(standing.reasons)
                converter.log.info("%r: %s. %s", standing.student.id, outcome, reasons)
                failures += standing.status == "failed"
    if failures:
        raise Refusal(f"{failures} submission(s) could not be graded; the rest were.")


def _generate_feedback(converter: Any, course: Course, assignments: list[str]) -> None:
    with read_cohort(course) as cohort:
        standings = cohort.standings(assignments)
        pages = feedback.write(
            course, (s for s in standings if _is_chosen(converter, s.student.id))
        )
    converter.log.info("Wrote %d feedback page(s)", pages)


def _is_chosen(converter: Any, student: str) -> bool:
    folders, student = converter.coursedir, student.casefold()
    wanted, excluded = folders.student_id.casefold(), folders.student_id_exclude.casefold()
    return (student == wanted or fnmatch(student, wanted)) and student not in excluded.split(",")


class Export(ExportPlugin):
    """The same file as `regkit export`; nbgrader's own shows missing work as zero."""

    def export(self, _gradebook: Any) -> None:
        try:
            course = Course(self.config)
            with read_cohort(course) as cohort:
                standings = cohort.standings(course.select(self.assignment))
                students = [str(student) for student in self.student]
                chosen = (s for s in standings if not students or s.student.id in students)
                export.write_csv(safe_output(course, Path(self.to or "grades.csv")), chosen)
        except (Refusal, OSError) as refusal:
            raise SystemExit(str(refusal)) from None


class EscapeNames(Preprocessor):
    """The formgrader's page shows these without escaping them."""

    def preprocess(self, nb: Any, resources: Any) -> tuple[Any, Any]:
        for key in ("student", "first_name", "last_name", "notebook_path"):
            if resources.get(key):
                resources[key] = escape(resources[key])
        return nb, resources
