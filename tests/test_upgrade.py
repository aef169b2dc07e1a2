"""Courses that earlier releases stored open whole in this one.

`stored/0.1.0.zip` is a Portuguese course with two generated students. It was edited in each way
that its guide shows: points, wording, an added criterion, a sixth assignment.

`stored/0.2.0.zip` has four generated students, with a group, attempts, marks by rubric, an
override, an excuse and a file that was not placed.
"""

import itertools
import json
import re
import shutil
import zipfile
from pathlib import Path

import pytest
from helpers import A1, A2, A3, A4, A5, AUTOMATIC, ROOT, Notebook

from autograders.staff.authoring.kit_content import course_content, kit_content
from autograders.staff.authoring.upgrade import from_0_1_0
from autograders.staff.authoring.upgrade.applying import upgrade
from autograders.staff.authoring.upgrade.modules import merge_module
from autograders.staff.authoring.upgrade.plan import plan_upgrade
from autograders.staff.course.folder import Course
from autograders.staff.files import unzipped
from autograders.staff.refusal import Refusal

A6 = "06_smoothing"
GRADES_IN_0_1_0 = {
    ("s1", A1): 24.5,
    ("s1", A2): 20,
    ("s1", A3): 17.1,  # with two marks by hand, and a day late after an extension
    ("s1", A4): 21,
    ("s1", A5): 19,
    ("s1", A6): 5,
    ("s2", A1): 0,  # a review that a TA closed
    ("s2", A2): 20,  # they added an import to the set-up cell
}
GRADES_IN_0_2_0 = {
    ("s1", A1): (22, "graded"),  # the earlier of two attempts
    ("s1", A2): (20, "graded"),
    ("s1", A3): (18, "graded"),
    ("s1", A4): (20, "graded"),
    ("s1", A5): (16, "needs_marking"),
    ("s2", A1): (19.8, "graded"),  # a day late after an extension
    ("s2", A3): (17.5, "graded"),
    ("s3", A1): (18, "graded"),  # with an override
    ("s3", A3): (17.5, "graded"),  # in a group with s2
    ("s4", A3): (None, "excused"),
}


def restore(folder, cache, release="0.1.0"):
    shutil.rmtree(folder.path)
    with zipfile.ZipFile(ROOT / f"tests/stored/{release}.zip") as archive:
        archive.extractall(folder.path)
    folder.configure(f"c.Regkit.cache_folder = {str(cache)!r}")


def students_files(folder):
    paths = [*folder.path.glob("submitted/**/*.*"), *folder.path.glob("attempts/**/*.*")]
    return {path: path.read_bytes() for path in paths if path.is_file()}


def test_an_edited_course_keeps_every_edit_and_mark(folder, cache):
    restore(folder, cache)
    before, content = students_files(folder), course_content(folder.path)
    assert "run `regkit upgrade`" in folder.regkit("grade", code=2)

    printed = folder.regkit("upgrade")
    for kept in (
        f"autograders/test_{A1}.py: .*test_gap.*the points",
        f"autograders/test_{A4}.py: the points",
        f"source/{A1}/{A1}.ipynb: cell 'setup'; cell 'last'",
        f"source/{A3}/{A3}.ipynb: the points or title of cell 'explanation'",
        f"source/{A5}/{A5}.ipynb: cell 'test-intro'",
        f"source/{A6}/{A6}.ipynb: your own file",
        "source/pt_BR.po: 2 translation",
    ):
        assert re.search(f"kept: {kept}", printed), printed
    [backup] = folder.path.glob("backups/before-upgrade-*.zip")
    assert unzipped(backup).items() >= content.items() and "gradebook.db" in unzipped(backup)
    for assignment, text in ((A1, "nossa primeira"), (A2, "da turma"), (A5, "A medida final")):
        assert text in bytes(folder.blank(assignment)).decode()

    scores = {key: score for key, (score, _status) in folder.grades().items() if score is not None}
    assert scores == GRADES_IN_0_1_0
    folder.regkit("feedback")
    assert "A generated comment." in folder.page("s1", A3)
    printed = folder.regkit("grade")
    assert "Graded 8;" in printed and "moved" not in printed
    graded = {key: score for key, (score, status) in folder.grades().items() if status == "graded"}
    assert graded == GRADES_IN_0_1_0
    assert students_files(folder) == before and len(list(folder.path.glob("attempts/s1/*/*/"))) == 1
    assert upgrade(folder.course) is None


def test_a_course_of_0_2_0_keeps_every_grade_and_decision(folder, cache):
    def grades():
        return {key: grade for key, grade in folder.grades().items() if grade[1] != "missing"}

    restore(folder, cache, "0.2.0")
    before = students_files(folder)
    folder.regkit("upgrade")
    scores = {key: score for key, (score, _status) in GRADES_IN_0_2_0.items()}
    # Their status is review until the next `grade`, if the checks have changed.
    assert {key: score for key, (score, _status) in grades().items()} == scores
    assert "moved" not in folder.regkit("grade")
    assert grades() == GRADES_IN_0_2_0 and students_files(folder) == before
    folder.regkit("feedback")
    assert "A generated comment." in folder.page("s1", A3)
    assert "A generated reason." in folder.page("s3", A1)
    assert "nobody.ipynb" in folder.regkit("unplaced", A3)
    assert b"A closing word of our own." in bytes(folder.blank(A1))


@pytest.mark.parametrize(
    ("assignment", "step", "code"),
    [
        (A2, "winner", "margin = 0.02"),
        (A3, "grid", "lams = [0.0029, 0.003, 0.006]"),
    ],
)
def test_an_old_notebook_loses_nothing_unseen_by_a_rule_that_it_lacked(kit, assignment, step, code):
    with zipfile.ZipFile(ROOT / "tests/stored/0.1.0.zip") as archive:
        old = Notebook(json.loads(archive.read(f"submitted/s1/{assignment}/{assignment}.ipynb")))
    new = kit.worked(assignment)
    if assignment == A2:
        new.write("sweep", new.text("sweep").replace("val_loss", "val_acc"))
        new.append_to(step, code)
    else:
        new.write(step, f"{code}\n{new.text(step).partition(chr(10))[2]}")
    for cell_id in kit.course.sources[assignment].solutions:
        old.write(cell_id, new.text(cell_id))
    of_old, of_new = (kit.graded(assignment, notebook).result for notebook in (old, new))
    assert of_old.automatic_score == of_new.automatic_score < AUTOMATIC[assignment]
    assert of_new.review_reasons == [] and "earlier release" in of_old.review_reasons[0]


def test_unedited_content_becomes_the_new_version_however_it_was_saved():
    yours = from_0_1_0.originals()
    plan = plan_upgrade(None, yours, kit_content())
    assert (plan.files, plan.report) == (kit_content(), [])

    path, criteria = f"source/{A2}/{A2}.ipynb", f"autograders/test_{A2}.py"
    notebook = Notebook(json.loads(yours[path]))
    notebook.cell("sweep").update(execution_count=3, outputs=[{"output_type": "stream"}])
    yours |= {path: bytes(notebook), criteria: yours[criteria].replace(b"\n", b"\r\n")}
    plan = plan_upgrade(None, yours, kit_content())
    assert plan.report == [] and plan.files[criteria] == kit_content()[criteria]
    assert json.loads(plan.files[path]) == json.loads(kit_content()[path])


def test_what_the_instructor_removed_stays_removed():
    yours = {path: data for path, data in from_0_1_0.originals().items() if A4 not in path}
    path = f"source/{A1}/{A1}.ipynb"
    yours[path] = bytes(Notebook(json.loads(yours[path])).delete("noise", "last-text"))
    files = plan_upgrade(None, yours, kit_content()).files
    assert [name for name in files if A4 in name] == []
    assert b'"noise"' not in files[path] and b'"last-text"' not in files[path]


def test_a_copied_assignment_and_a_dropped_criterion_still_work(folder, cache):
    restore(folder, cache)
    copy, source = "07_makeup", folder.path / "source"
    for name in (A1, A3, A4, A6):
        shutil.rmtree(source / name)
    (source / copy).mkdir()
    shutil.copy(source / A5 / f"{A5}.ipynb", source / copy / f"{copy}.ipynb")
    shutil.copy(*(folder.path / f"autograders/test_{name}.py" for name in (A5, copy)))
    criteria = (folder.path / f"autograders/test_{A2}.py").read_text()
    dropped = re.search(r'@criterion\(3, "`choice_changed`.*?\n\n\n', criteria, flags=re.S)[0]
    folder.edit(f"autograders/test_{A2}.py", dropped, "")
    for text in (
        r"choice_changed = best_lam_no_stop != best_lam\n",
        " task2.choice_changed,",
        ", choice_changed",
    ):
        folder.edit(f"source/{A2}/{A2}.ipynb", text, "")

    assert "removal of test_choice_changed" in folder.regkit("upgrade")
    lacking = Course.at(folder.path).sources[copy].untranslated
    assert [text[:20] for text in lacking] == ["# 5 · A medida final"]


def test_a_damaged_copy_of_the_originals_is_named(folder):
    (folder.path / ".regkit-originals.zip").write_bytes(b"PK")
    assert ".regkit-originals.zip is damaged" in folder.regkit("upgrade", code=2)


def test_a_kept_definition_keeps_what_it_needs():
    original = (
        b"import math\n\n\ndef half(x):\n    return x / 2\n\n\ndef f():\n    return half(math.pi)\n"
    )
    new = b"LIMIT = 1\n\n\ndef f():\n    return LIMIT\n"
    text, merged = merge_module(original, original.replace(b"math.pi", b"math.floor(9.5)"), new)
    exec(text, names := {})
    assert (names["f"](), names["LIMIT"], merged.clashes) == (4.5, 1, ["f"])


def test_an_upgrade_cut_short_at_any_write_ends_the_same(folder, cache, monkeypatch):
    restore(folder, cache)
    upgrade(folder.course)
    expected, replace = course_content(folder.path), Path.replace

    for allowed in itertools.count(step=3):
        restore(folder, cache)
        writes = itertools.count()

        def failing(path, target, allowed=allowed, writes=writes):
            if next(writes) == allowed:
                raise KeyboardInterrupt
            return replace(path, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", failing)
            try:
                upgrade(folder.course)
                break
            except KeyboardInterrupt:
                pass
        with pytest.raises(Refusal, match="regkit upgrade"):
            Course.at(folder.path).select(None)
        assert "kept" in upgrade(folder.course)[0]
        assert course_content(folder.path) == expected
    assert allowed > 20
