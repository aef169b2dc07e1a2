"""What it takes to install this very kit, with no course in it, on another Linux."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[3]
CODE = ("course_lib/**/*.py", "autograders/__init__.py", "autograders/*/**/*.py")
HASHED = "autograders/sandbox/requirements.txt"

VERSION = "{}.{}".format(*sys.version_info)
ENVIRONMENT = "/opt/regkit"  # a virtual environment, which the caller makes
PYTHON = f"{ENVIRONMENT}/bin/python"
PACKAGES = f"{ENVIRONMENT}/lib/python{VERSION}/site-packages"
CACHE = "/var/cache/regkit"

# Shell commands, for a folder that holds `package_files` and `kit_files`.
INSTALL_PACKAGES = [
    f"{PYTHON} -m pip install --no-cache-dir --require-hashes -r packages/hashed.txt",
    f"{PYTHON} -m pip install --no-cache-dir -r packages/wanted.txt -c packages/versions.txt",
]
INSTALL_KIT = [
    f"cp -r kit/. {PACKAGES}",
    f"{PYTHON} -m compileall -q {PACKAGES}/autograders {PACKAGES}/course_lib",
    f"chmod -R a+rX {PACKAGES}/course_lib",
    f"mkdir -p {CACHE}",
    f"chmod 700 {PACKAGES}/autograders {CACHE} /root",  # for the fence that needs no Landlock
]


def kit_files() -> dict[str, bytes]:
    paths = {path.relative_to(ROOT).as_posix(): path for each in CODE for path in ROOT.glob(each)}
    return {
        f"kit/{name}": paths[name].read_bytes()
        for name in sorted(paths)
        if not name.startswith("autograders/packaged/")  # the assignments, in a wheel
    }


def package_files(extra_packages: Iterable[str]) -> dict[str, bytes]:
    """The versions are those installed here, so that a notebook runs there as it does here."""
    own = [line for line in metadata.requires("regkit") or [] if "extra ==" not in line]
    wanted = [*own, *extra_packages]
    return {
        "packages/hashed.txt": (ROOT / HASHED).read_bytes(),
        "packages/wanted.txt": "\n".join(wanted).encode(),
        "packages/versions.txt": "\n".join(sorted(_installed_versions(wanted))).encode(),
    }


def _installed_versions(wanted: list[str]) -> set[str]:
    """Of those packages and all that they need."""
    pins: set[str] = set()
    waiting, seen = [Requirement(line) for line in wanted], set()
    while waiting:
        requirement = waiting.pop()
        name, extras = canonicalize_name(requirement.name), frozenset({"", *requirement.extras})
        if (name, extras) in seen:
            continue
        seen.add((name, extras))
        with suppress(metadata.PackageNotFoundError):  # such as one for Linux only
            package = metadata.distribution(name)
            pins.add(f"{name}=={package.version.partition('+')[0]}")
            for needed in map(Requirement, package.requires or []):
                marker = needed.marker
                if marker is None or any(marker.evaluate({"extra": extra}) for extra in extras):
                    waiting.append(needed)
    return pins
