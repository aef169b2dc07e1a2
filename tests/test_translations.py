import re
from string import Formatter

import messages
import pytest
from babel.messages.pofile import read_po
from helpers import A1, ASSIGNMENTS, Folder


def fixed_parts(text):
    """What a translation must carry over: fields to fill in, and the names of answers."""
    names = set(re.findall(r"`([A-Za-z]\w*)`", text))
    return (
        names
        if "\n" in text
        else (names, {part[1:3] for part in Formatter().parse(text) if part[1]})
    )


@pytest.mark.parametrize("path", list(messages.by_catalogue()), ids=lambda path: path.name)
def test_every_message_is_translated_and_none_is_left_over(path):
    with path.open("rb") as file:
        catalogue = {m.id: m.string for m in read_po(file) if m.id and not m.fuzzy}
    assert set(catalogue) == set(messages.by_catalogue()[path])
    for message, translation in catalogue.items():
        assert translation, message
        assert fixed_parts(translation) == fixed_parts(message), message


def test_a_portuguese_course_has_the_same_code_and_speaks_portuguese(kit, tmp_path, cache):
    folder = Folder(tmp_path / "curso", cache)
    folder.configure('c.Regkit.language = "pt-BR"')
    for assignment in ASSIGNMENTS:
        for english, portuguese in zip(
            kit.worked(assignment)["cells"], folder.worked(assignment)["cells"], strict=True
        ):
            assert (english["source"] == portuguese["source"]) == (english["cell_type"] == "code")
        assert folder.graded(assignment, folder.worked(assignment)).result.lost_points is False
    folder.submit("ana", A1, folder.worked(A1).append_to("last", "val_acc = 0,86"))
    folder.regkit("grade")
    folder.regkit("feedback")
    page = folder.page("ana", A1)
    assert 'lang="pt-BR"' in page and "Item por item" in page
    assert page.count("O Python lê a vírgula") == 2  # from the grader, and from the self-check
