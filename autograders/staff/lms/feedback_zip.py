"""`regkit feedback --zip`: the pages as one archive, named as the work's source takes them back."""

import re
from dataclasses import dataclass, field

from autograders.staff.gradebook.cohort import Cohort
from autograders.staff.pages import feedback
from autograders.staff.refusal import Refusal

RETURNED = ("graded", "failed")  # a page of any other status may still change


@dataclass
class FeedbackZip:
    is_for_moodle: bool
    files: dict[str, bytes] = field(default_factory=dict)
    waiting: list[str] = field(default_factory=list)  # students whose score is not final
    unaddressed: list[str] = field(default_factory=list)  # with no participant number for certain


def feedback_zip(cohort: Cohort, assignment: str) -> FeedbackZip:
    standings = list(cohort.standings([assignment]))
    numbers = {
        student: participant.moodle_id
        for (student, name), participant in cohort.participants.items()
        if name == assignment and participant.moodle_id
    }
    came_from_moodle = any(each.origin and each.origin.lms == "moodle" for each in standings)
    if came_from_moodle and not numbers:
        raise Refusal(
            "The numbers in Moodle's zip may be groups' or participants', and a page could reach "
            f"the wrong student. Import {assignment} again with --roster and Moodle's worksheet."
        )
    archive = FeedbackZip(is_for_moodle=bool(numbers))
    for standing in standings:
        student = standing.student.id
        if standing.status in ("review", "needs_marking"):
            archive.waiting.append(student)
        if standing.status not in RETURNED or not standing.result:
            continue
        if not numbers:
            name = " ".join(filter(None, [student, _plain(standing.name), assignment]))
        elif student in numbers:  # Moodle goes by the first number between underscores
            person = _plain(standing.name) or "Participant"
            name = f"{person}_{numbers[student]}_assignsubmission_file_{assignment}-feedback"
        else:
            archive.unaddressed.append(student)
            continue
        archive.files[f"{name}.html"] = feedback.page(cohort.course, standing, standing.result)
    return archive


def _plain(name: str) -> str:
    return " ".join(re.sub(r"[\W_]", " ", name).split())[:80]
