"""`nbgrader collect` takes each student's latest hand-in. This one keeps the earlier ones too."""

from pathlib import Path
from typing import Any

from nbgrader.exchange.default import ExchangeCollect

from autograders.staff.course.folder import Course
from autograders.staff.files import digest, write_whole
from autograders.staff.gradebook.attempts import KEY_LENGTH, origin_path
from autograders.staff.gradebook.submissions import TIMESTAMP, Origin, Submission


class CollectEveryAttempt(ExchangeCollect):
    def copy_files(self) -> None:
        super().copy_files()
        course = Course(self.config, self.coursedir)
        for latest in self.src_records:
            for path in Path(self.inbound_path).iterdir():
                if path.name.startswith(f"{latest['username']}+{self.coursedir.assignment_id}+"):
                    record = self._path_to_record(path.name)
                    if record["timestamp"] < latest["timestamp"]:
                        self._keep(course, path, record)

    def _keep(self, course: Course, path: Path, record: dict[str, Any]) -> None:
        student, assignment, key = (
            record["username"],
            self.coursedir.assignment_id,
            digest(path.name),
        )
        folder = course.attempts(student, assignment) / key[:KEY_LENGTH]
        if origin_path(folder).exists():
            return
        for name, data in Submission(course, student, assignment, path).files().items():
            if isinstance(data, bytes):
                write_whole(folder / name, data)
        write_whole(folder / TIMESTAMP, f"{record['timestamp']} UTC".encode())
        order = int(f"{record['timestamp']:%Y%m%d%H%M%S}")
        origin = Origin(
            lms="exchange", lms_id=student, name="", late=False, order=order, digest=key
        )
        origin.write(origin_path(folder))
