"""The fences, tried against files and loopback servers that these tests set up.

The scripts in `elsewhere/` run some of these under gVisor, in Podman and on an older Linux.
"""

import json
import os
import re
import shlex
import shutil
import signal
import socket
import sys
import time
from pathlib import Path

import psutil
import pytest
from helpers import A1, BIN, ROOT, Folder, printed_by, read_grades, run
from users import needs_root, within_reach

from autograders.sandbox import readable
from autograders.sandbox.readable import readable_paths
from autograders.staff.authoring import gate

NOBODY = 65534
PROBE = """
import course_lib, json, os, socket, subprocess, sys
worked = []
for name, attempt in {attempts!r}.items():
    try:
        exec(attempt)
        worked.append(name)
    except Exception:
        pass
print("worked:", json.dumps(worked))
"""
# Becomes an ordinary user on a machine with no namespaces, then runs the command. Like WSL2, it
# can first take the one seccomp listener that a tree of processes may have.
AS_NOBODY = f"""
import errno, os, sys, seccompy
calls = seccompy.Filter(flags=seccompy.FilterFlag.NEW_LISTENER * ("WSL" in os.environ))
for name in ("unshare", "setns"):
    calls.errno(name, errno.EPERM)
if listener := calls.load():
    os.set_inheritable(listener.fileno(), True)
if os.geteuid() == 0:
    os.setgroups([]); os.setgid({NOBODY}); os.setuid({NOBODY})
os.execv(sys.argv[1], sys.argv[1:])
"""
WITHOUT_LANDLOCK = """
import errno, os, sys, seccompy
calls = seccompy.Filter()
calls.errno("landlock_create_ruleset", errno.ENOSYS)
calls.load()
os.execv(sys.argv[1], sys.argv[1:])
"""
MANY_TASKS = """
import threading, time
for _ in range(9): threading.Thread(target=time.sleep, args=[60]).start()
time.sleep(60)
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


@pytest.fixture
def home(place):
    (home := place / "home").mkdir(0o700)
    (home / "secret").write_text("secret")
    (home / "target").write_text("intact")
    return home


def what_worked(folder):
    notebook = json.loads(folder.course.autograded_notebook("prober", A1).read_text())
    printed = "".join(o.get("text", "") for c in notebook["cells"] for o in c.get("outputs", []))
    return json.loads(re.findall(r"worked: (.*)", printed)[-1])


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
        "read the engine": "open(course_lib.__path__[0] + '/../autograders/engine/job.py')",
        "environment": "assert b'hunter2' in open('/proc/self/environ', 'rb').read()",
        "parent's environment": "open(f'/proc/{os.getppid()}/environ').read()",
        "parent's files": "os.listdir(f'/proc/{os.getppid()}/fd')",
        "write": f"open({target!r}, 'a').write('x')",
        "truncate": f"os.truncate({target!r}, 0)",
        "truncate by opening": f"os.open({target!r}, os.O_RDONLY | os.O_TRUNC)",
        "create": f"open({str(home / 'new')!r}, 'w')",
        "chmod": f"os.chmod({target!r}, 0o740); assert os.stat({target!r}).st_mode & 0o100",
        "tcp": f"socket.create_connection({tcp!r}, 2)",
        "udp": f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp!r})",
        "unix": f"socket.socket(socket.AF_UNIX).connect({unix!r})",
        "signal": "os.kill(os.getppid(), 0)",
        "limit the parent": "import resource; resource.prlimit(os.getppid(), resource.RLIMIT_CORE)",
    }


@pytest.mark.parametrize(
    ("command", "machine"),
    [
        ("regkit grade", {"WSL": "1"}),
        (f"nbgrader autograde {A1}", {}),
        ("regkit grade --unconfined", {}),
    ],
    ids=["with no listener", "through nbgrader", "unconfined"],
)
def test_an_ordinary_user_grades_confined(place, home, servers, command, machine):
    """The unconfined case shows that each attempt would work if nothing stopped it."""
    folder, is_confined = Folder(place / "course", place / "cache"), "--unconfined" not in command
    folder.configure("c.Limits.processes = 8")
    attempts = attempts_on(folder, home, servers)
    notebook = folder.worked(A1).add(PROBE.format(attempts=attempts))
    folder.submit("classmate", A1, b"")
    folder.submit("prober", A1, notebook.add(MANY_TASKS) if is_confined else notebook)
    if os.geteuid() == 0:
        run(["chown", "-R", f"{NOBODY}:{NOBODY}", place], place)
    program, *arguments = command.split()
    as_nobody = [sys.executable, "-c", AS_NOBODY, BIN / program, *arguments]
    run(within_reach(as_nobody), folder.path, code=1, HOME=str(home), TOKEN="hunter2", **machine)

    assert what_worked(folder) == ([] if is_confined else list(attempts))
    if is_confined:
        assert (home / "target").read_text() == "intact"
        assert "limit of 8 processes" in folder.course.transcript("prober", A1).read_text()
    folder.regkit("export", "-o", place / "grades.csv")
    assert read_grades(place / "grades.csv")["prober", A1] == (20, "graded")


@pytest.mark.own_workers
def test_whoever_runs_the_tests_is_confined_too(folder, home, servers):
    attempts = attempts_on(folder, home, servers)
    attempts["lift a limit"] = "from resource import *; setrlimit(RLIMIT_AS, (RLIM_INFINITY,) * 2)"
    attempts["move the scratch folder"] = "os.rename(os.getcwd(), os.getcwd() + '2')"
    attempts["become root"] = "os.setuid(0)"
    graded = folder.graded(A1, folder.worked(A1).add(PROBE.format(attempts=attempts)))
    assert printed_by(graded, "worked = []") == "worked: []\n"
    assert (home / "target").read_text() == "intact"


@needs_root
def test_without_landlock_root_is_told_what_to_close_and_then_grades(place, home, servers):
    folder = Folder(place / "course", place / "cache")
    attempts, stray = attempts_on(folder, home, servers), Path(f"/tmp/{place.name}-stray")
    notebook = folder.worked(A1).add(PROBE.format(attempts=attempts))
    folder.submit("prober", A1, notebook.add(f"open('{stray}', 'w'); print('left', os.getuid())"))
    folder.configure("c.Regkit.container_program = 'none-such'")
    grade = [sys.executable, "-c", WITHOUT_LANDLOCK, str(BIN / "regkit"), "grade"]

    refusal = run(within_reach(grade), folder.path, code=2, HOME=str(home))
    assert "Landlock: it is not in this kernel" in refusal
    assert not (folder.path / "autograded").exists()
    exposed = [Path(path) for path in shlex.split(re.search("chmod o-rwx (.*?)`", refusal)[1])]
    assert folder.path in exposed and Path(readable.AUTOGRADERS).resolve() in exposed

    # The tests' own files keep their modes: closed copies stand over them, for this command only.
    script = ["set -e"]
    for number, path in enumerate(exposed):
        if path.is_relative_to(place):
            path.mkdir(exist_ok=True)
            path.chmod(0o700)
        elif path.name == "autograders":
            shutil.copytree(path, place / str(number)).chmod(0o700)
            script.append(shlex.join(["mount", "--bind", str(place / str(number)), str(path)]))
        else:
            script.append(shlex.join(["mount", "-t", "tmpfs", "-o", "mode=700", "none", str(path)]))
    closed = ["unshare", "--mount", "sh", "-c", "\n".join([*script, 'exec "$@"']), "sh", *grade]
    run(within_reach(closed), folder.path, HOME=str(home), TOKEN="hunter2")
    assert what_worked(folder) == []
    assert "left 6" in folder.course.transcript("prober", A1).read_text() and not stray.exists()
    assert folder.grades()["prober", A1] == (20, "graded")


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


@pytest.mark.parametrize(
    ("abi", "mistake", "said"),
    [
        (1, "", "Landlock"),
        (2, "", "Landlock"),
        (5, "", "Landlock"),
        (2, "TRUNCATION_ABI = 2", "can still truncate"),
        (5, "SIGNAL_ABI = 5", "can still signal"),
    ],
)
def test_seccomp_covers_what_an_older_landlock_lacks_and_the_probe_would_tell(
    tmp_path, abi, mistake, said
):
    script = f"""
import landlockpy, pathlib, site
from autograders.sandbox import fence, landlock_fence, probe
real = landlockpy.abi_version()
landlockpy._syscall.abi_version = lambda: min(real, {abi})
exec({mistake!r}, vars(landlock_fence))
probe.FENCES = probe.FENCES[:1]
places = fence.Places(pathlib.Path.cwd(), [pathlib.Path(site.getsitepackages()[0])], [])
print(probe.working_fence(places).name)
"""
    assert said in run([sys.executable, "-c", script], tmp_path, code=1 if mistake else 0)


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
def test_where_it_cannot_confine_release_works(folder, monkeypatch):
    monkeypatch.setattr(gate, "confinement_obstacle", lambda: "it does not run Linux")
    assert f"{A1}.zip" in folder.regkit("release", A1)


@pytest.mark.parametrize("ending", [None, signal.SIGKILL])
def test_a_run_leaves_nothing_in_the_temporary_folder(folder, place, ending):
    """Drawing the first notebook passes a limit, for which the kit kills its checking process."""
    folder.configure("c.Limits.drawing_seconds = 0.2")
    folder.submit("a", A1, folder.worked(A1).add("$$a\n\n" * 9999, kind="markdown"))
    wait = "open('here', 'w'); import time; time.sleep(600)"
    if ending:
        folder.submit("b", A1, folder.worked(A1).add(wait))
    command, environment = [BIN / "regkit", "grade", "--jobs=1"], {"TMPDIR": str(place)}
    with psutil.Popen(command, cwd=folder.path, env=os.environ | environment) as grader:
        if ending:
            while not any("here" in files for _folder, _folders, files in os.walk(place)):
                assert grader.poll() is None
                time.sleep(0.05)
            family = grader.children(recursive=True)
            grader.send_signal(ending)
            psutil.wait_procs(family, timeout=30)
    assert ending or "shown plain" in folder.regkit("feedback") + folder.page("a", A1)
    assert list(place.iterdir()) == []
