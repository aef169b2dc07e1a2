"""Gradescope's "Export Submissions": a folder for each, and one file that says whose they are."""

from typing import Any

import yaml
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from autograders.staff.gradebook.participants import Participant
from autograders.staff.gradebook.standings import Student
from autograders.staff.lms.roster import Listed
from autograders.staff.refusal import Refusal

from .download import Download
from .entries import Entry

METADATA = "submission_metadata.yml"


class Submitter(BaseModel):  # the keys are Ruby's symbols
    name: str = Field("", alias=":name")
    sid: str = Field("", alias=":sid")
    email: str = Field("", alias=":email")

    def student(self) -> Student:
        return Student(self.sid or self.email or self.name.replace(" ", "_"), self.name, self.email)


class Record(BaseModel):
    submitters: list[Submitter] = Field([], alias=":submitters")
    created_at: Any = Field("", alias=":created_at")


def metadata_among(entries: list[Entry]) -> Entry | None:
    """Only at the top, where no student could have put it."""
    top = min((entry.name.count("/") for entry in entries), default=0)
    return next((e for e in entries if e.base_name == METADATA and e.name.count("/") == top), None)


def read(entries: list[Entry], metadata: Entry) -> Download:
    try:
        # This loader builds only text, lists and mappings, so an id keeps its leading zeros.
        loaded = yaml.load(metadata.read(), yaml.BaseLoader)
        records = TypeAdapter(dict[str, Record]).validate_python(loaded)
    except (yaml.YAMLError, ValidationError):
        raise Refusal(f"{metadata.name} is not as Gradescope writes it; export it again.") from None
    download, root = Download("gradescope"), metadata.name.removesuffix(METADATA)
    for folder, record in records.items():
        group = folder if len(record.submitters) > 1 else ""
        for submitter in record.submitters:
            participant = Participant(group=group, has_submitted=True)
            download.listed.append(Listed(submitter.student(), participant, is_from_lms=True))
    for entry in entries:
        folder, _slash, file = entry.name.removeprefix(root).partition("/")
        found = records.get(folder)
        if found and found.submitters:
            first = min(submitter.student() for submitter in found.submitters)
            hand_in = download.add(first.id, "", file or folder, entry)
            hand_in.name, hand_in.student = first.name, first.id
            hand_in.authors = [submitter.student().id for submitter in found.submitters]
            time = found.created_at
            hand_in.time = f"{time.get('utc', time) if isinstance(time, dict) else time}"
        elif entry is not metadata:
            download.leave(entry, f"{METADATA} names no student for it")
    return download
