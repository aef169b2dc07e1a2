"""What can be found wrong with an assignment by reading it."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from rapidfuzz import fuzz, process

from autograders.checks import figures_in
from autograders.staff.course.catalogues import SOURCE_LANGUAGE
from autograders.staff.course.source import Source

TELLTALE_LENGTH = 40  # a shorter line of a solution may well appear in the instructions
SAME_TEXT_REWORDED = 85  # percent alike
ANY_MARKER = re.compile(
    r"^ *(?:#+|=+) *(?:BEGIN|END)\b.*|^ *=+ *(?i:begin|end|start|mark|rubric).*=+ *$", re.MULTILINE
)
PICTURE = re.compile(
    r"""!\[[^\]]*\]\(\s*<?([^)>"]+?)>?(?:\s+"[^"]*")?\s*\)"""  # as Markdown
    r"""|<img[^>]*\bsrc=["']([^"']+)"""  # as HTML
)


def proofread(source: Source, locale: str) -> tuple[list[str], list[str]]:
    """The faults, and the warnings."""
    faults = [*_leaks(source), *_mistyped_markers(source), *_missing_pictures(source)]
    faults += _values_not_stated(source)
    warnings = [
        f"the hidden tests in cell {cell_id!r} are left out, and count for nothing. "
        "Write them as criteria."
        for cell_id in source.hidden_tests
    ]
    if locale != SOURCE_LANGUAGE:
        unused = [message for message in source.translations if message not in source.texts]
        for text, place in source.texts.items():
            if text in source.untranslated:
                lack = f"the text of {place} has no translation: {text[:60]!r}."
                if process.extractOne(
                    text, unused, scorer=fuzz.ratio, score_cutoff=SAME_TEXT_REWORDED
                ):
                    faults.append(f"{lack} Make the same edit to its msgid in {locale}.po.")
                else:  # it may well be written in the course's language
                    warnings.append(f"{lack} It goes out as it stands.")
    return faults, warnings


def _leaks(source: Source) -> Iterator[str]:
    files = [data.decode(errors="replace") for data in source.spec.files.values()]
    released = "\n".join([*(cell.source for cell in source.spec.released), *files])
    rubrics = {cell.id: cell.source for cell in source.spec.cells if cell.role == "rubric"}
    stubs = {cell.id: cell.source for cell in source.spec.cells if cell.is_students}
    for cell_id, secret in (source.solutions | rubrics).items():
        stub = stubs.get(cell_id, "")
        hidden = [line.strip() for line in secret.splitlines() if line not in stub]
        telltales = [line for line in hidden if len(line) >= TELLTALE_LENGTH]
        if len(hidden) > 1:
            telltales.append("\n".join(hidden))
        for text in telltales:
            if text in released:
                yield f"this part of {cell_id!r} also stands where students can read it: {text}"


def _mistyped_markers(source: Source) -> Iterator[str]:
    for cell in source.spec.released:
        if found := ANY_MARKER.search(cell.source):
            yield (
                f"cell {cell.id!r} has the line {found[0].strip()!r}, which hides nothing. The "
                "markers are BEGIN and END with SOLUTION, MARK SCHEME or HIDDEN TESTS."
            )
        elif cell.id.endswith("rubric"):
            yield f"cell {cell.id!r} would reach students; start it with === BEGIN MARK SCHEME ===."


def _values_not_stated(source: Source) -> Iterator[str]:
    """As when a list was typed into the text, and has since changed in the task module."""
    typed = [number.value for cell in source.spec.released for number in figures_in(cell.source)]
    for name, values in source.lists.items():
        absent = [value for value in values if float(f"{value:g}") not in typed]
        if absent:
            yield (
                f"its task module's {name} has {absent[0]:g}, which the notebook never gives. "
                f"Write {{{{ {name} }}}} in the text, or call it _{name} if it is no rule."
            )


def _missing_pictures(source: Source) -> Iterator[str]:
    for cell in source.spec.released:
        for found in PICTURE.finditer(cell.source if cell.kind == "markdown" else ""):
            name = unquote(found[1] or found[2]).removeprefix("./")
            if not re.match("https?:|data:", name) and name not in source.spec.files:
                yield f"cell {cell.id!r} shows {name}, which is not in the notebook's folder."
