"""The self-check as a student meets it: from the zip's files, in a stock kernel of their own."""

import os

import pytest
from helpers import A1, A3, A4, BIN, run
from jupyter_client import KernelManager

from autograders.staff.authoring.bundle import bundle
from autograders.staff.files import write_whole

RESTART = "restart the kernel"


class Desk:
    def __init__(self, kit, path, assignment):
        for name, data in bundle(kit.course.sources[assignment], kit.course.limits).items():
            write_whole(path / name, data)
        self.file, self.notebook = path / f"{assignment}.ipynb", kit.worked(assignment)
        self.manager = KernelManager()
        environment = os.environ | {"JPY_SESSION_NAME": str(self.file)}
        self.manager.start_kernel(cwd=path, env=environment)
        self.client = self.manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(120)
        self.gives_ids = True
        self.run("setup")

    def run(self, *cell_ids, deleted=()):
        """As JupyterLab sends them. Returns what the last one printed."""
        for cell_id in cell_ids:
            about = {"cellId": cell_id, "deletedCells": list(deleted)} if self.gives_ids else {}
            content = {"code": self.notebook.text(cell_id), "silent": False, "stop_on_error": False}
            request = self.client.session.msg("execute_request", content, metadata=about)
            self.client.shell_channel.send(request)
            printed = ""
            while True:
                message = self.client.get_iopub_msg(timeout=120)
                if message["parent_header"].get("msg_id") == request["header"]["msg_id"]:
                    printed += message["content"].get("text", "")
                    if message["content"].get("execution_state") == "idle":
                        break
        return " ".join(printed.split())

    def edit(self, cell_id, old, new):
        assert old in self.notebook.text(cell_id)
        self.notebook.write(cell_id, self.notebook.text(cell_id).replace(old, new))


@pytest.fixture
def open_desk(kit, tmp_path):
    desks = []
    yield lambda assignment: desks.append(Desk(kit, tmp_path, assignment)) or desks[-1]
    for desk in desks:
        desk.client.stop_channels()
        desk.manager.shutdown_kernel(now=True)


@pytest.mark.parametrize("gives_ids", [True, False], ids=["JupyterLab", "an editor without ids"])
def test_after_an_edit_with_no_restart_it_says_to_restart(open_desk, gives_ids):
    desk = open_desk(A4)
    desk.gives_ids = gives_ids
    desk.edit("sweep", "0.001, 0.003, 0.01, ", "")
    printed = desk.run("sweep", "check-sweep")
    assert printed.startswith("✓") and RESTART not in printed
    desk.edit("sweep", ", 0.05, 0.1]", "]")
    assert RESTART in desk.run("sweep", "edge", "check-edge")


def test_the_last_check_holds_only_for_the_saved_notebook_run_once(open_desk):
    desk = open_desk(A1)
    desk.notebook.delete("data-plot", "curves-plot", "norm-plot")
    desk.notebook.add("val_acc = [e.val_acc for e in run.history]", after="noise")
    desk.file.write_bytes(bytes(desk.notebook))
    ids = [cell["id"] for cell in desk.notebook["cells"] if cell["cell_type"] == "code"]
    printed = desk.run(*ids[1:])
    assert printed.startswith("✓") and RESTART not in printed


@pytest.mark.parametrize("was_run", [True, False])
def test_a_syntax_error_left_in_a_cell_after_a_good_run(open_desk, was_run):
    desk = open_desk(A1)
    desk.run("last", "best")
    desk.edit("last", "train()", "train(")
    desk.file.write_bytes(bytes(desk.notebook))
    assert RESTART in (desk.run("last", "check-last") if was_run else desk.run("check-all"))


def test_slips_in_the_grid_are_named(open_desk):
    desk = open_desk(A3)
    desk.run("alone")
    grid = desk.notebook.text("grid")
    for old, new, named in [
        ("[p_alone / 2, p_alone, 2 * p_alone]", "[0,1, 0,2, 0,3]", "decimal comma"),
        ("p_drop=p, patience=20", "p_drop=p, epochs=90", "goes on past that stop"),
        ("grid = {(lam, p)", "grid = {(p, lam)", "`{(lam, p_drop): run}`"),
        (
            "best_lam, best_p = winner(grid)",
            "best_lam, best_p = winner(grid); del grid",
            "`grid` to be",
        ),
    ]:
        desk.notebook.write("grid", grid + "\nbest_lam, best_p = 0.001, 0.2")
        desk.edit("grid", old, new)
        assert named in desk.run("grid", "check-grid")
    desk.notebook.write("alone", "lam_alone = 0,003")
    assert "decimal comma" in desk.run("alone")


def test_validate_gives_a_cell_the_courses_own_time_and_names_it(folder, tmp_path):
    folder.configure("c.Limits.cell_seconds = 12")
    assert folder.course.config.Execute.timeout == 12
    for name, data in bundle(folder.course.sources[A1], folder.course.limits).items():
        write_whole(tmp_path / name, data)
    slow = folder.worked(A1).prepend_to("best", "import time; time.sleep(25)")
    (tmp_path / f"{A1}.ipynb").write_bytes(bytes(slow))
    printed = run([BIN / "nbgrader", "validate", f"{A1}.ipynb"], tmp_path)
    assert "stopped with `KeyboardInterrupt" in printed and "time limit of" in " ".join(
        printed.split()
    )
