"""The files that people really hand in."""

import re

import pytest
from helpers import A1, A2, A5, full

from autograders.engine.notebook.reading import Ungradable, choose
from autograders.staff.files import zipped


@pytest.mark.parametrize(
    "name", [f"{A1} (1).ipynb", "01_BASELINE.IPYNB", f"sub/folder/{A1}.ipynb", "Cópia.ipynb.json"]
)
def test_any_file_name(kit, name):
    assert name in full(kit, A1, {name: kit.worked(A1)})


def test_the_whole_folder_zipped(kit):
    files = {f"x/{A1}.ipynb": bytes(kit.worked(A1)), f"x/.ipynb_checkpoints/{A1}.ipynb": b"{}"}
    assert f"work.zip/x/{A1}.ipynb" in full(kit, A1, {"work.zip": zipped(files)})


def test_of_several_notebooks_the_solved_one_is_graded_and_named(kit):
    files = {f"{A1}.ipynb": kit.blank(A1), "mine.ipynb": kit.worked(A1), "b.ipynb": kit.worked(A2)}
    assert f"Graded `mine.ipynb`, and not `{A1}.ipynb`" in full(kit, A1, files)


def test_a_doubtful_choice_of_notebook_goes_to_review(kit):
    files = {
        f"{A1}.ipynb": kit.worked(A1).append_to("last", "val_acc = 0"),
        "v2.ipynb": kit.worked(A1),
    }
    assert "Other files" in kit.graded(A1, files).result.review_reasons[0]


def test_files_that_cannot_be_graded_are_named_and_the_rest_are_graded(folder):
    good = bytes(folder.worked(A1))
    causes = {
        "other": (bytes(folder.worked(A2)), f"is the notebook of {A2}"),
        "empty": (b"", "is empty"),
        "truncated": (good[:2000], "cut short"),
        "pdf": (b"%PDF-1.7\xff\xfe", "is a PDF"),
        "list": (b"[1, 2]", "not a Jupyter notebook"),
        "deep": (b"[" * 200_000, "not valid JSON"),
        "huge": (good + b" " * 1_000_000, "limit of 1 MB"),
    }
    folder.configure("c.Limits.file_mb = 1")
    for student, (data, _cause) in causes.items():
        folder.submit(student, A1, data)
    folder.submit("none", A1, b"", name=".DS_Store")
    folder.submit("zip", A1, b"PK\x03\x04", name="work.zip")
    causes |= {"none": (b"", "No notebook"), "zip": (b"", "cannot be opened")}
    folder.submit("zoe", A1, good)
    printed = folder.regkit("grade", A1, "--jobs", 1, code=1)
    folder.regkit("feedback")
    grades = folder.grades()
    assert grades["zoe", A1] == (20, "graded")
    for student, (_data, cause) in causes.items():
        assert grades[student, A1] == (None, "failed")
        assert cause in folder.page(student, A1)
        assert re.search(f"failed: {student} .*{cause}", printed)


def chosen(kit, files):
    job = kit.course.job(A1, files)
    return choose(job.files, job.spec, job.fingerprints, job.limits)


@pytest.mark.parametrize(
    ("name", "data", "named"),
    [
        ("a.ipynb", b'{\n "cells": [\n<<<<<<< HEAD\n=======\n>>>>>>> main\n]}', "conflict markers"),
        ("a.py", b"print(1)", "Python script"),
        ("a.zip", zipped({"a.py": b"print(1)"}), "Python script"),
        ("a.html", b"<p>1</p>", "web page"),
        ("a.ipynb", b"<!DOCTYPE html><html>", "web page"),
        ("a.txt", b"Here it is: https://example.org/drive/1", "is a link"),
        ("a.url", b"[InternetShortcut]", "is a link"),
        ("a.docx", b"PK\x03\x04\xff", "is not a notebook"),
    ],
)
def test_what_is_sent_for_a_notebook_is_named_with_what_to_send(kit, name, data, named):
    with pytest.raises(Ungradable, match=f"{named}.*[Ss]end"):
        chosen(kit, {name: data})


def test_a_notebook_with_no_extension_among_other_files(kit):
    files = {"a.png": b"\x89PNG", "trabalho": bytes(kit.worked(A1))}
    for handed_in in (files, {"w.zip": zipped(files)}):
        choice = chosen(kit, handed_in)
        assert "trabalho" in choice.notes[0] and not choice.had_rejects


def as_colab_saves(notebook):
    for cell in notebook["cells"]:
        cell["metadata"] = {"id": cell.pop("id"), "colab": {"base_uri": "x"}}
    notebook.update(nbformat_minor=0, metadata={"colab": {}, "kernelspec": {"name": "python3"}})
    return bytes(notebook)


def as_windows_saves(notebook):
    notebook["metadata"]["kernelspec"] = {"name": "conda-env-ml", "display_name": ".venv"}
    for cell in notebook["cells"]:
        cell["source"] = "".join(cell["source"]).replace("\n", "\r\n")
    return b"\xef\xbb\xbf" + bytes(notebook).replace(b"\n", b"\r\n")


@pytest.mark.parametrize(
    "save", [as_colab_saves, as_windows_saves, lambda nb: bytes(nb).decode().encode("utf-16")]
)
def test_saved_by_other_programs(kit, save):
    assert full(kit, A5, save(kit.worked(A5))) == ""


def test_modules_and_links_beside_the_notebook_are_ignored(folder, tmp_path):
    outside = tmp_path / "outside.ipynb"
    outside.write_bytes(bytes(folder.worked(A1)))
    before = outside.stat()
    folder.submit(
        "shadow",
        A1,
        folder.worked(A1).add(f"import os; os.symlink({str(outside)!r}, '{A1}.ipynb')"),
    )
    folder.submit("shadow", A1, b"raise SystemExit", name="numpy.py")
    folder.submit("shadow", A1, b"raise SystemExit", name="course_lib/__init__.py")
    submitted = folder.path / "submitted"
    (submitted / "link" / A1).mkdir(parents=True)
    (submitted / "link" / A1 / f"{A1}.ipynb").symlink_to(outside)
    (submitted / "link" / A1 / "timestamp.txt").symlink_to(outside)
    (submitted / "copycat").mkdir()
    (submitted / "copycat" / A1).symlink_to(submitted / "shadow" / A1)
    assert folder.regkit("grade", A1, "--jobs", 1, code=1).count("is a link") == 2
    folder.regkit("feedback")
    assert folder.grades()["shadow", A1] == (20, "graded")
    assert (outside.stat().st_mode, outside.stat().st_mtime) == (before.st_mode, before.st_mtime)
    assert (folder.path / "feedback/link" / A1 / "timestamp.txt").read_text() == ""
