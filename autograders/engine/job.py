"""One submission to grade, with all of the course's rules for it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from .assignment import AssignmentSpec
from .content import Content
from .limits import Limits
from .notebook.reading import Ungradable


@dataclass(frozen=True)
class Job:
    files: Mapping[str, bytes | Ungradable]
    spec: AssignmentSpec
    fingerprints: Mapping[str, frozenset[str]]  # of each assignment in the course
    content: Content
    limits: Limits
    translations: Mapping[str, str]
    student_translations: Mapping[str, str]  # the part that student code may see

    def without_files(self) -> "Job":
        return replace(self, files={})
