"""An assignment as it stands in `source/` and `autograders/`, and the notebooks made from it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import nbformat
from nbgrader import utils

from autograders.checks.criteria import Criterion, criteria_of
from autograders.engine.assignment import AssignmentSpec
from autograders.engine.content import Content, Unpacked
from autograders.engine.notebook.writing import cell_json, nbgrader_marks, notebook_file
from autograders.staff.refusal import Refusal
from course_lib.language import in_language

from . import catalogues
from .named_files import named_files
from .source_cells import SourceNotebook, with_values
from .stated_rules import with_rules


@dataclass(frozen=True)
class Source:
    spec: AssignmentSpec
    content: Content
    solutions: dict[str, str]  # the worked answer of each cell that students fill in
    translations: Mapping[str, str]
    student_translations: Mapping[str, str]  # the part that goes out in the zip
    texts: dict[str, str]  # all that is to be translated, and where each text stands
    untranslated: set[str]
    hidden_tests: list[str]  # the ids of the cells that they were taken out of
    lists: dict[str, tuple[float, ...]]  # the task module's constants that are lists of numbers

    def notebook(self, answers: Mapping[str, str] | None = None) -> bytes:
        """The released notebook, or the one a student would hand in after giving `answers`."""
        cells = []
        for cell in self.spec.released:
            points = {"written": cell.points, "check": 0}.get(cell.role)
            metadata = nbgrader_marks(cell.id, cell.is_students, points)
            metadata |= {"deletable": False, "editable": cell.is_students}
            released = nbformat.from_dict(
                {"cell_type": cell.kind, "source": cell.source, "metadata": metadata}
            )
            metadata["nbgrader"]["cell_type"] = cell.kind
            metadata["nbgrader"]["checksum"] = utils.compute_checksum(released)
            text = (answers or {}).get(cell.id, cell.source)
            cells.append(cell_json(re.sub(r"[^\w-]", "-", cell.id)[:64], cell.kind, text, metadata))
        return notebook_file(cells)


def read_source(folder: Path, course: Path, locale: str, shared: Mapping[str, str]) -> Source:
    """`shared` holds the translations that are not the assignment's own."""
    path, test_file = folder / f"{folder.name}.ipynb", f"autograders/test_{folder.name}.py"
    for needed in (path, course / test_file):
        if not needed.is_file():
            raise Refusal(f"The assignment {folder.name} needs the file {needed}.")
    task_files = sorted(folder.glob("task*.py"))
    if len(task_files) > 1:
        raise Refusal(f"{folder} has {task_files[0].name} and {task_files[1].name}; keep one.")
    task_code = {file.name: file.read_bytes() for file in task_files}
    translations = {**shared, **catalogues.assignment_messages(locale, folder)}
    try:
        content = Content.of(folder, course)
        criteria, task = _load(content, task_files)
        steps = {id_: tuple(step.answers) for id_, step in getattr(task, "STEPS", {}).items()}
    except (Exception, SystemExit) as error:
        raise Refusal(f"{test_file}, or a file it imports, cannot be loaded: {error!r}.") from error

    values, translated = vars(task) if task else {}, set(translations)
    try:
        for criterion in criteria:  # wherever a title is shown, it has the values in it
            title = translations.get(criterion.title, criterion.title)
            translations[criterion.title] = with_values(title, values)
    except ValueError as error:
        raise Refusal(f"{test_file} cannot be used: {error}") from None
    with in_language(translations):
        notebook = SourceNotebook(path, values)
        cells = with_rules(notebook.cells, criteria)
    _require_matching_names(path, notebook, criteria, steps)
    files = named_files(folder, [cell for cell in cells if cell.role != "rubric"]) | task_code

    student_messages = [m for code in task_code.values() for m in catalogues.messages_in(code)]
    texts = notebook.texts | {criterion.title: criterion.name for criterion in criteria}
    for name, code in content.files:
        texts |= dict.fromkeys(catalogues.messages_in(code), name)
    return Source(
        spec=AssignmentSpec(folder.name, cells, tuple(criteria), steps, files),
        content=content,
        solutions=notebook.solutions,
        translations=translations,
        student_translations=catalogues.library_messages(locale)
        | {
            message: translations[message]
            for message in student_messages
            if message in translations
        },
        texts=texts,
        untranslated=texts.keys() - translated,
        hidden_tests=notebook.hidden_tests,
        lists={name: tuple(value) for name, value in values.items() if _is_a_list(name, value)},
    )


def _is_a_list(name: str, value: object) -> bool:
    is_constant = name.isupper() and not name.startswith("_")
    if not (is_constant and isinstance(value, list | tuple)):
        return False
    return all(isinstance(item, int | float) for item in value)


def _load(content: Content, task_files: list[Path]) -> tuple[list[Criterion], ModuleType | None]:
    unpacked = Unpacked(content)
    with unpacked.folder:
        task = unpacked.module(task_files[0].stem) if task_files else None
        return criteria_of(unpacked.module(content.test_module)), task


def _require_matching_names(
    path: Path,
    notebook: SourceNotebook,
    criteria: list[Criterion],
    steps: Mapping[str, tuple[str, ...]],
) -> None:
    ids = [cell.id for cell in notebook.cells] + [criterion.name for criterion in criteria]
    if repeated := {name for name in ids if ids.count(name) > 1}:
        raise Refusal(f"{path} uses the id {repeated.pop()!r} twice; give each cell its own.")
    answers = [name for names in steps.values() for name in names]
    if repeated := {name for name in answers if answers.count(name) > 1}:
        raise Refusal(f"The STEPS of {path.stem} list {repeated.pop()!r} twice; keep the first.")
    mentions = [(c.name, c.step) for c in criteria if c.step] + [("STEPS", step) for step in steps]
    for who, step in mentions:
        if step not in notebook.solutions:
            raise Refusal(
                f"{who} names the step {step!r}, but the answer cells of {path.name} are "
                f"{', '.join(notebook.solutions)}."
            )
