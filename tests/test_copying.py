"""Leads on copying: what chance does not explain, and nothing else."""

import re

from helpers import A1, A4

from autograders.staff.files import write_whole, zipped


def leads(folder, *options):
    folder.regkit("report", *options)
    page = (folder.path / "report.html").read_text()
    return set(re.findall(r"<summary><b>(.*?)</b> and <b>(.*?)</b>", page)), page


def with_cell(folder, cell_id, code="print(1)"):
    notebook = folder.worked(A1).add(code)
    notebook["cells"][-1]["id"] = cell_id
    return notebook


def test_the_same_honest_answers_are_no_lead(folder):
    for student in ("ana", "bia", "caio"):
        notebook = folder.worked(A1).prepend_to("last", "# train the baseline").add("print(run)")
        folder.submit(student, A1, notebook)
    assert leads(folder)[0] == set()


def test_a_name_left_in_a_comment_is_shown_as_text_side_by_side(folder):
    for student in ("ana", "bia"):
        folder.submit(student, A1, folder.worked(A1).prepend_to("last", "# Ana <script>"))
    folder.submit("caio", A1, folder.worked(A1).prepend_to("last", "# Caio"))
    pairs, page = leads(folder)
    assert pairs == {("ana", "bia")} and page.count("<pre># Ana &lt;script&gt;") == 2


def test_pasted_code_with_other_names_and_spelling(folder):
    code = "# I went on until the curve fell off the cliff\n{0} = [0.0237, {1}, 0.31]\n"
    for student, name, value in (("ana", "tries", "0.04"), ("bia", "vs", "4e-2")):
        folder.submit(student, A4, folder.worked(A4).add(code.format(name, value)))
    assert leads(folder)[0] == {("ana", "bia")}


def test_groupmates_are_left_out_and_an_earlier_term_is_taken_in(folder, tmp_path):
    files = {
        "ana.ipynb": with_cell(folder, "3fa9c2d1"),
        "bia.ipynb": with_cell(folder, "3fa9c2d1", "print(2)"),
        "caio.ipynb": with_cell(folder, "3fa9c2d1", "print(3)"),
        "davi.ipynb": with_cell(folder, "77b0e4aa"),
        "eva.ipynb": folder.worked(A1).add("By Davi Reis", kind="markdown"),
    }
    (folder.path / "w.zip").write_bytes(zipped({name: bytes(nb) for name, nb in files.items()}))
    roster = "id,name,group\nana,,A\nbia,,A\ncaio,,\ndavi,Davi Reis,\neva,,\n"
    (folder.path / "r.csv").write_text(roster)
    folder.regkit("import", A1, "w.zip", "--roster", "r.csv")
    for student in ("old", "older"):
        path = tmp_path / f"2026/submitted/{student}/{A1}/x.ipynb"
        write_whole(path, bytes(with_cell(folder, "77b0e4aa")))
    assert leads(folder, "--against", "../2026")[0] == {
        ("ana", "caio"), ("bia", "caio"), ("davi", "eva"),
        ("davi", "old (../2026)"), ("davi", "older (../2026)"),
    }  # fmt: skip
    assert "has no work" in folder.regkit("report", "--against", "source", code=2)
