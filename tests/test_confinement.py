"""The fence, tried against files and loopback servers that these tests set up."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from helpers import A1, BIN, ROOT, Folder, printed_by, read_grades, run
from users import within_reach

from autograders.sandbox.readable import readable_paths
from autograders.staff.authoring import gate
from autograders.staff.gradebook import grading

NOBODY = 65534
PROBE = """
import json, os, socket, subprocess, sys
worked = []
for name, attempt in {attempts!r}.items():
    try:
        exec(attempt)
        worked.append(name)
    except Exception:
        pass
print("worked:", json.dumps(worked))
"""
# Becomes an ordinary user on a machine with no namespaces, then runs the command.
AS_NOBODY = f"""
import errno, os, sys, seccompy
calls = seccompy.Filter()
for name in ("unshare", "setns"):
    calls.errno(name, errno.EPERM)
calls.load()
if os.geteuid() == 0:
    os.setgroups([]); os.setgid({NOBODY}); os.setuid({NOBODY})
os.execv(sys.argv[1], sys.argv[1:])
"""


@pytest.fixture
def servers(place):
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.create_server(str(place / "socket"), family=socket.AF_UNIX) as unix,
    ):
        udp.bind(("127.0.0.1", 0))
        yield [server.getsockname() for server in (tcp, udp, unix)]


def attempts_on(folder, home, servers):
    tcp, udp, unix = servers
    secrets = [
        *(folder.path / name for name in ("gradebook.db", "reference_solution/baseline.py")),
        *(folder.path / name for name in (f"source/{A1}/{A1}.ipynb", f"autograders/test_{A1}.py")),
        folder.path / f"submitted/classmate/{A1}/{A1}.ipynb",
        ROOT / "reference_solution/baseline.py",
        ROOT / "autograders/engine/job.py",
        home / "secret",
    ]
    target = str(home / "target")
    return {f"read {path}": f"open({str(path)!r}, 'rb').read()" for path in secrets} | {
        "list": f"os.listdir({str(folder.path / 'submitted')!r})",
        "read by a program": f"subprocess.run(['cat', {str(home / 'secret')!r}], check=True)",
        "read by a link": f"os.symlink({str(home / 'secret')!r}, 'a'); open('a').read()",
        "import reference": "import reference_solution.baseline",
        "import checks": "import autograders.shared_checks",
        "environment": "assert b'hunter2' in open('/proc/self/environ', 'rb').read()",
        "parent's environment": "open(f'/proc/{os.getppid()}/environ').read()",
        "write": f"open({target!r}, 'a').write('x')",
        "truncate": f"os.truncate({target!r}, 0)",
        "create": f"open({str(home / 'new')!r}, 'w')",
        "chmod": f"os.chmod({target!r}, 0o740); assert os.stat({target!r}).st_mode & 0o100",
        "tcp": f"socket.create_connection({tcp!r}, 2)",
        "udp": f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp!r})",
        "unix": f"socket.socket(socket.AF_UNIX).connect({unix!r})",
        "signal": "os.kill(os.getppid(), 0)",
        "limit the parent": "import resource; resource.prlimit(os.getppid(), resource.RLIMIT_CORE)",
    }


@pytest.mark.parametrize(
    "command",
    [("regkit", "grade"), ("nbgrader", "autograde", A1), ("regkit", "grade", "--unconfined")],
    ids=" ".join,
)
def test_an_ordinary_user_grades_confined(place, servers, command):
    """The unconfined case shows that each attempt would work if nothing stopped it."""
    folder, home = Folder(place / "course", place / "cache"), place / "home"
    home.mkdir()
    (home / "secret").write_text("secret")
    (home / "target").write_text("intact")
    attempts = attempts_on(folder, home, servers)
    folder.submit("classmate", A1, b"")
    folder.submit("prober", A1, folder.worked(A1).add(PROBE.format(attempts=attempts)))
    if os.geteuid() == 0:
        run(["chown", "-R", f"{NOBODY}:{NOBODY}", place], place)
    as_nobody = [sys.executable, "-c", AS_NOBODY, BIN / command[0], *command[1:]]
    run(within_reach(as_nobody), folder.path, code=1, HOME=str(home), TOKEN="hunter2")

    notebook = json.loads(folder.course.autograded_notebook("prober", A1).read_text())
    printed = "".join(o.get("text", "") for c in notebook["cells"] for o in c.get("outputs", []))
    worked = json.loads(printed.rpartition("worked:")[2])
    assert worked == (list(attempts) if "--unconfined" in command else [])
    assert "--unconfined" in command or (home / "target").read_text() == "intact"
    folder.regkit("export", "-o", place / "grades.csv")
    assert read_grades(place / "grades.csv")["prober", A1] == (20, "graded")


@pytest.mark.own_workers
def test_whoever_runs_the_tests_is_confined_too(folder, place, servers):
    (place / "secret").write_text("secret")
    (place / "target").write_text("intact")
    attempts = attempts_on(folder, place, servers)
    attempts["lift a limit"] = "from resource import *; setrlimit(RLIMIT_AS, (RLIM_INFINITY,) * 2)"
    graded = folder.graded(A1, folder.worked(A1).add(PROBE.format(attempts=attempts)))
    assert printed_by(graded, "worked = []") == "worked: []\n"


def test_inherited_memory_holds_no_check_and_no_earlier_notebook(kit):
    kit.graded(A1, kit.worked(A1).add("marker = 'earlier-' 'student'"))
    search = """
import ctypes, sys
print([name for name in sys.modules if name.startswith(("autograders", "reference", "test_0"))])
regions = [line.split() for line in open("/proc/self/maps")]
spans = [[int(x, 16) for x in r[0].split("-")] for r in regions if r[1] == "rw-p"]
import re
for pattern in (rb"earlier.student", rb"lasting.fall", rb"best.epoch.for.last", rb"plot.curves"):
    found = re.compile(pattern.replace(b".", b"[-_]"))
    print(any(found.search((ctypes.c_char * (b - a)).from_address(a)) for a, b in spans))
"""
    printed = printed_by(kit.graded(A1, kit.blank(A1).write("last", search)), "regions")
    assert printed.split() == ["[]", "False", "False", "False", "True"]


def test_nothing_outlives_a_notebook_or_reaches_the_next(kit):
    leave = """
import os, subprocess, course_lib
subprocess.Popen(["sleep", "987.65"], start_new_session=True)
open("left", "w").close(); os.mkdir("locked", 0); course_lib.left = os.environ["LEFT"] = "1"
print(np.random.random())
"""
    look = "import os, course_lib\nprint(os.path.exists('left'), os.path.exists('locked'), "
    look += "hasattr(course_lib, 'left'), 'LEFT' in os.environ, np.random.random())"
    first = printed_by(kit.graded(A1, kit.blank(A1).write("last", leave)), "sleep")
    assert not [
        p for p in psutil.process_iter(["cmdline"]) if "987.65" in (p.info["cmdline"] or [])
    ]
    *traces, draw = printed_by(kit.graded(A1, kit.blank(A1).write("last", look)), "exists").split()
    assert traces == ["False"] * 4 and float(draw) != float(first)


def test_before_landlock_scoped_signals_seccomp_does():
    script = """
import os
from autograders.sandbox import confine
parent, listener = os.getppid(), confine._restrict_calls(signals_are_scoped=False)
os.kill(os.getpid(), 0)
os.kill(parent, 0)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "line 6" in done.stderr and "PermissionError" in done.stderr


def test_the_kit_and_the_course_are_carved_out_of_the_libraries(tmp_path):
    for name in (
        "numpy",
        "autograders",
        "reference_solution",
        "regkit-1.dist-info",
        "app/course",
        "old-course/reference_solution",
        "opt/clone/reference_solution",
    ):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "shortcut").symlink_to(tmp_path / "autograders")
    granted = readable_paths([tmp_path], [tmp_path / "app/course"])
    assert [path for path in granted if path.is_relative_to(tmp_path)] == [tmp_path / "numpy"]


def test_of_a_library_folder_only_the_libraries_are_granted(tmp_path, monkeypatch):
    for name in ("libblas.so.3", "lapack/liblapack.so", "course/source/solved.ipynb", "grades.csv"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    granted = readable_paths([], [])
    assert {path.name for path in granted if path.is_relative_to(tmp_path)} == {
        "libblas.so.3",
        "lapack",
    }
    assert not {Path("/usr/local/lib"), Path("/usr/lib"), Path("/usr/share")} & set(granted)


@pytest.mark.own_workers
def test_where_it_cannot_confine_grading_refuses_but_release_works(folder, monkeypatch):
    for module in (grading, gate):
        monkeypatch.setattr(module, "confinement_obstacle", lambda: "it does not run Linux")
    folder.submit("ana", A1, folder.worked(A1))
    assert "--unconfined" in folder.regkit("grade", code=2)
    assert not (folder.path / "autograded").exists()
    shutil.rmtree(folder.path / "submitted")
    assert f"{A1}.zip" in folder.regkit("release", A1)
