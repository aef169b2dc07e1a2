"""Files or folders that are named after students: by id, username, email or name."""

import re
from collections import defaultdict
from pathlib import PurePosixPath

from autograders.staff.gradebook.standings import Student
from course_lib.forms.answers import simplified

from .download import Download
from .entries import Entry

SHORTEST_TELLING_ID = 3  # a shorter one counts only if it is the whole name of the file
ENDING = re.compile(r"(\.(ipynb|json|zip|py|html?|pdf|txt|url|png|jpe?g|docx?))+$", re.IGNORECASE)


def may_be_work(entry: Entry) -> bool:
    name = entry.base_name.lower()
    return ".ipynb" in name or PurePosixPath(name).suffix in ("", ".zip")


def read(entries: list[Entry], assignment: str, students: list[Student]) -> Download:
    """With no roster, the names themselves become the ids."""
    download, root = Download("files"), _shared_folder(entries)
    has_roster = any(student.name or student.email or student.lms_id for student in students)
    by_word = _by_word(students)
    for entry in entries:
        *folders, file = entry.name.removeprefix(root).split("/")
        labels = [_label(part, assignment) for part in [*folders, ENDING.sub("", file)]]
        owners, position = [], 0
        for depth, label in enumerate(labels):
            likely = {student for word in _words(label) for student in by_word[word]}
            if owners := _named_by(label, sorted(likely)):
                position = depth
                break
        if not owners and not has_roster and labels[0] and (folders or may_be_work(entry)):
            owners, position = [re.sub(r"[^\w.@+-]+", "_", labels[0])], 0
        if len(owners) == 1:
            inside = "/".join([*folders[position + 1 :], file])
            download.add(owners[0], "", inside, entry).student = owners[0]
        elif owners:
            download.leave(entry, f"it could belong to {' or '.join(owners[:4])}")
        else:
            download.leave(entry, "it names no student" + (" on the roster" if has_roster else ""))
    return download


def _shared_folder(entries: list[Entry]) -> str:
    """Such as the one that was zipped, if several students' work is in it."""
    paths = [entry.name.split("/") for entry in entries]
    depth = 0
    while paths and all(len(p) > depth + 1 and p[depth] == paths[0][depth] for p in paths):
        depth += 1
    inside = {
        path[depth]
        for path, entry in zip(paths, entries, strict=True)
        if len(path) > depth + 1 or may_be_work(entry)
    }
    if len(inside) < 2:
        depth = max(depth - 1, 0)
    return "".join(f"{part}/" for part in paths[0][:depth]) if paths else ""


def _label(part: str, assignment: str) -> str:
    """Less the assignment's name and a copy's number, as in `01_baseline ana (1)`."""
    title = r"[\W_]*".join(map(re.escape, re.split(r"[\W_]+", assignment)))
    return re.sub(rf"{title}|\(\d+\)", " ", part, flags=re.IGNORECASE).strip(" -_.")


def _words(text: str) -> list[str]:
    return [word for word in map(simplified, re.split(r"[\s,_.@+()\[\]-]+", text)) if word]


def _by_word(students: list[Student]) -> dict[str, list[Student]]:
    """A label can name only those who have one of its words, which spares trying them all."""
    by_word = defaultdict(list)
    for student in students:
        for word in {*_words(" ".join(student)), simplified(student.name)}:
            by_word[word].append(student)
    return by_word


def _named_by(label: str, students: list[Student]) -> list[str]:
    """The ids of those whom it names in the surest way that it names anyone."""
    words = _words(label)
    if not words:
        return []
    if same := [student.id for student in students if student.id.casefold() == label.casefold()]:
        return same
    exactly, partly, shortened = [], [], []
    for student in students:
        name = _words(student.name)
        ids = [_words(text) for text in (student.id, student.lms_id, student.email) if text]
        telling = [each for each in ids if len("".join(each)) >= SHORTEST_TELLING_ID]
        if words in ids or sorted(words) == sorted(name) or words == ["".join(name)]:
            exactly.append(student.id)
        elif any(f" {' '.join(each)} " in f" {' '.join(words)} " for each in telling) or (
            len(name) > 1 and set(name) <= set(words)
        ):
            partly.append(student.id)
        elif len(words) > 1 and set(words) <= set(name):
            shortened.append(student.id)
    return exactly or partly + shortened
