"""Where the report's links lead. None holds the marking page's token: the browser has that."""

from urllib.parse import urlencode

from autograders.engine.result import REVIEW
from autograders.staff.course.folder import Course
from autograders.staff.files import digest
from autograders.staff.gradebook.standings import Standing

HOST, USUAL_PORT = "127.0.0.1", 8642


def course_key(course: Course) -> str:
    """Another course may be on that port, with the same assignments and a student of that id."""
    return digest(str(course.root.resolve()))[:8]


def to_work(course: Course, standing: Standing) -> str:
    """The written answer that waits for its mark, or else the whole submission."""
    if standing.result and standing.status == "needs_marking":
        for answer in standing.result.written:
            if answer.text and standing.marks[answer.name].pending:
                return to_answer(course, standing, answer.name)
    return _address(course, f"{standing.assignment}/{REVIEW}", standing.student.id)


def to_answer(course: Course, standing: Standing, question: str) -> str:
    return _address(course, f"{standing.assignment}/{question}", standing.notebook_id)


def to_formgrader(course: Course, standing: Standing) -> str | None:
    """Only for a course whose config says where its formgrader is."""
    if standing.notebook_id and "formgrader_url" in course.settings.model_fields_set:
        return f"{course.settings.formgrader_url}/submissions/{standing.notebook_id}/"
    return None


def _address(course: Course, queue: str, start: str) -> str:
    query = {"course": course_key(course), "queue": queue, "start": start}
    return f"http://{HOST}:{USUAL_PORT}/?{urlencode(query, errors='replace')}"
