"""Which files a kernel may read: Python, its libraries and system programs, less the secrets."""

import os
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

AUTOGRADERS = Path(__file__).parents[1]
LIBRARY = AUTOGRADERS.with_name("course_lib")
SYSTEM = """
    /bin /usr/bin /usr/lib/locale /usr/share/fonts /usr/share/locale /usr/share/zoneinfo
    /usr/local/share/fonts /etc/ld.so.cache /etc/localtime /etc/fonts /etc/mime.types
    /proc/cpuinfo /proc/meminfo /sys/devices/system/cpu /dev/zero /dev/random /dev/urandom
    /sys/fs/cgroup/cpu.max /sys/fs/cgroup/cpu/cpu.cfs_quota_us /sys/fs/cgroup/cpu/cpu.cfs_period_us
"""
# People keep all sorts of things in these, so only their shared libraries are granted.
LIBRARY_FOLDERS = "/lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /usr/local/lib64"
KIT = ("autograders", "reference_solution", "regkit-*")
NO_LIBRARY = ("*.zip", "*.whl", "*.tar*", "*.db", "*.ipynb")
COURSES = ("*/reference_solution", "*/*/reference_solution")  # a course or a clone has this folder


def readable_paths(site_folders: list[Path], private: list[Path]) -> list[Path]:
    """Landlock can only grant whole trees, so a tree that holds a secret is granted in parts."""
    prefixes = {Path(sys.prefix), Path(sys.base_prefix)}
    standard_library = Path(sysconfig.get_path("stdlib"))
    roots = [*map(Path, SYSTEM.split()), standard_library, *site_folders]
    roots += [LIBRARY]
    roots += [prefix / part for prefix in prefixes for part in ("bin", "pyvenv.cfg")]
    roots += [entry for site in site_folders for entry in site.iterdir() if entry.is_symlink()]
    folders = [*LIBRARY_FOLDERS.split(), *os.environ.get("LD_LIBRARY_PATH", "").split(":")]
    for folder in {*map(Path, filter(None, folders)), *(prefix / "lib" for prefix in prefixes)}:
        roots += _shared_libraries(folder)

    resolved = {path.resolve() for path in (*private, *copies_of_the_kit(site_folders))}
    existing = {root.resolve() for root in roots if root.exists()}
    return sorted({path for root in existing for path in _without(root, resolved)})


def copies_of_the_kit(site_folders: list[Path]) -> list[Path]:
    """The kit itself, and whatever among Python's packages may hold checks or solutions."""
    secrets = [AUTOGRADERS]
    standard_library = Path(sysconfig.get_path("stdlib"))
    for site in {*site_folders, *standard_library.glob("*-packages")}:  # the base Python's too
        secrets += [path for pattern in (*KIT, *NO_LIBRARY) for path in site.glob(pattern)]
        secrets += [path.parent for pattern in COURSES for path in site.glob(pattern)]
    return secrets


def folders_of_clones() -> list[Path]:
    """Of each clone that the kit runs from or could be imported from, less what notebooks need."""
    roots = {AUTOGRADERS.parent.resolve(), *(Path(entry).resolve() for entry in sys.path if entry)}
    clones = [root for root in roots if (root / "nbgrader_config.py").exists()]
    return [
        path
        for clone in clones
        for path in clone.iterdir()
        if path.is_dir() and path.name != LIBRARY.name and not (path / "pyvenv.cfg").exists()
    ]


def _shared_libraries(folder: Path) -> Iterator[Path]:
    """Those in `folder`, and each sub-folder that holds some, such as x86_64-linux-gnu."""
    with suppress(OSError):
        for entry in list(folder.iterdir()):
            with suppress(OSError):
                if ".so" in entry.suffixes or (entry.is_dir() and any(entry.glob("*.so*"))):
                    yield entry


def _without(path: Path, secrets: set[Path]) -> Iterator[Path]:
    inside = {secret for secret in secrets if secret.is_relative_to(path)}
    if not inside:
        yield path
    elif path not in inside:
        for child in path.iterdir():
            if not child.is_symlink():  # a rule would reach the link's target
                yield from _without(child, inside)
