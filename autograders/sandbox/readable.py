"""Which files a kernel may read: Python, its libraries and system programs, less the secrets."""

import sys
from collections.abc import Iterator
from pathlib import Path

import course_lib

SYSTEM = """
    /bin /lib /lib64 /usr/bin /usr/lib /usr/lib64 /usr/libexec /usr/share /usr/local/lib
    /usr/local/share/fonts /etc/ld.so.cache /etc/localtime /etc/fonts /etc/mime.types
    /proc/cpuinfo /proc/meminfo /sys/devices/system/cpu /dev/zero /dev/random /dev/urandom
    /sys/fs/cgroup/cpu.max /sys/fs/cgroup/cpu/cpu.cfs_quota_us /sys/fs/cgroup/cpu/cpu.cfs_period_us
"""
KIT = ("autograders", "reference_solution", "regkit-*")


def readable_paths(site_folders: list[Path], private: list[Path]) -> list[Path]:
    """Landlock can only grant whole trees, so a tree that holds a secret is granted in parts."""
    prefixes = {Path(sys.prefix), Path(sys.base_prefix)}
    python = [p / part for p in prefixes for part in ("bin", "lib", "lib64", "pyvenv.cfg")]
    roots = [*map(Path, SYSTEM.split()), *python, *site_folders, Path(course_lib.__file__).parent]
    roots += [entry for site in site_folders for entry in site.iterdir() if entry.is_symlink()]
    roots = [root.resolve() for root in roots if root.exists()]

    # Any Python under those roots may have a copy of the kit installed.
    all_sites = [*site_folders, *(s for root in roots for s in root.glob("python*/*-packages"))]
    copies = [copy for site in all_sites for name in KIT for copy in site.glob(name)]
    secrets = {path.resolve() for path in [*private, *copies, Path(__file__).parents[1]]}
    return sorted({path for root in set(roots) for path in _without(root, secrets)})


def _without(path: Path, secrets: set[Path]) -> Iterator[Path]:
    inside = {secret for secret in secrets if secret.is_relative_to(path)}
    if not inside:
        yield path
    elif path not in inside:
        for child in path.iterdir():
            if not child.is_symlink():  # a rule would reach the link's target
                yield from _without(child, inside)
