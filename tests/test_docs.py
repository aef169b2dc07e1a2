"""The instructor's guide, followed to the letter, and figures that the docs take from code."""

import re

import nbformat
from helpers import A1, A2, A4, ROOT, guide_blocks, printed_by

from autograders.checks.runs import runs_from
from autograders.engine.content import Unpacked
from autograders.engine.execution.store import RunStore
from autograders.engine.limits import Limits


def released(folder, assignment):
    return (folder.path / "release" / assignment / f"{assignment}.ipynb").read_text()


def test_change_points_reword_and_add_a_criterion_after_grading(folder):
    folder.submit("early", A1, folder.worked(A1))
    folder.regkit("grade")
    folder.mark("early", A1, "test_sealed", 1)

    module, notebook = f"autograders/test_{A1}.py", f"source/{A1}/{A1}.ipynb"
    folder.edit(module, '@criterion(4, "`train_acc`', '@criterion(6.5, "`train_acc`')
    folder.edit(notebook, "Reproduce the baseline", "Our first network")
    with (folder.path / module).open("a") as file:
        file.write("\n\n" + guide_blocks("Add a criterion")[0])
    step = guide_blocks("Add a criterion")[1].strip()
    folder.edit(f"source/{A1}/task1.py", step.replace(', "gap"', ""), step)
    assert "fails test_gap" in folder.regkit("release", A1, code=2)
    solution = r"val_acc = run.last.val_acc\n"
    folder.edit(notebook, solution, solution + r"gap = train_acc - val_acc\n")
    folder.regkit("release", A1)
    for text in ("Our first network", "**6.5 points**", "`gap` is", "worth 24.5 points"):
        assert text in released(folder, A1)

    folder.submit("later", A1, folder.worked(A1))
    folder.regkit("grade", "--jobs", 1)
    grades = folder.grades()
    assert grades["early", A1] == (21.5, "review")  # their zip did not ask for the new answer
    assert grades["later", A1] == (24.5, "graded")


def test_add_a_sixth_assignment(folder):
    name = "06_smoothing"
    text, answer, task, self_check, module = guide_blocks("Add an assignment")
    marks = {"grade_id": "smooth", "solution": True, "grade": False, "schema_version": 3}
    cells = [
        nbformat.v4.new_markdown_cell(text),
        nbformat.v4.new_code_cell(answer, metadata={"nbgrader": marks}),
        nbformat.v4.new_code_cell(self_check),
    ]
    (folder.path / "source" / name).mkdir()
    nbformat.write(
        nbformat.v4.new_notebook(cells=cells), folder.path / f"source/{name}/{name}.ipynb"
    )
    (folder.path / f"source/{name}/task6.py").write_text(task)
    (folder.path / f"autograders/test_{name}.py").write_text(module)
    folder.regkit("release", name)
    assert "best.val_acc" not in released(folder, name)

    folder.submit("right", name, folder.worked(name))
    folder.submit("typed", name, folder.blank(name).write("smooth", "smoothed_acc = 0.9175"))
    folder.regkit("grade", "--jobs", 1)
    folder.regkit("feedback")
    grades = folder.grades()
    assert (grades["right", name], grades["typed", name]) == ((5, "graded"), (0, "review"))
    assert "Complete and backed by runs" in folder.page("right", name)


def test_change_the_list_of_lambdas_once(folder):
    def digests():
        course = folder.course
        return {a: (course.checks_digest(a), course.wording_digest(a)) for a in course.sources}

    before, old_solution = digests(), folder.worked(A2)
    old_solution.write(
        "sweep", old_solution.text("sweep").replace("task2.LAMS", "[.003, .006, .01, .02]")
    )
    [line] = guide_blocks("Change an assignment's values")
    folder.edit(f"source/{A2}/task2.py", "LAMS = (0.003, 0.006, 0.01, 0.02)\n", line)
    assert [name for name, digest in digests().items() if digest != before[name]] == [A2]

    folder.regkit("release", A2)
    assert line.encode() in folder.released(A2)["task2.py"]
    assert "each λ in {0.003, 0.006, 0.01, 0.015} with" in released(folder, A2)
    assert folder.graded(A2, folder.worked(A2)).result.automatic_score == 20
    graded = folder.graded(A2, old_solution)
    missing = "`train(lam=0.015, patience=20)` is missing"
    assert missing in graded.result.verdicts[1].message
    assert missing in " ".join(printed_by(graded, "NOTEBOOK").split())
    folder.configure('c.Regkit.language = "pt-BR"')
    assert "cada λ em {0.003, 0.006, 0.01, 0.015} com" in folder.blank(A2).text("l2-sweep-text")


def test_the_limits_are_as_documented():
    rows = re.findall(r"^\| `(\w+)` \| (\d+) \|", (ROOT / "docs/safety.md").read_text(), flags=re.M)
    assert {name: int(value) for name, value in rows} == vars(Limits())


def test_the_zones_of_the_lasting_fall_are_as_documented(kit, cache):
    content = Unpacked(kit.course.sources[A4].content)
    techniques = content.module("task4").TECHNIQUES.values()
    lasting_fall = content.module("reference_solution.breaking_point").lasting_fall
    with runs_from(RunStore(cache / "runs").run):
        zones = ["{:g} to {:g}".format(*lasting_fall(technique)) for technique in techniques]
    assert f"| {' | '.join(zones)} |" in (ROOT / "docs/rules.md").read_text()


def test_every_link_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), flags=re.M)
                assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
