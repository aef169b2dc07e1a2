"""`regkit gradescope`: the zip that an instructor uploads."""

import io
import pickle
import platform
import stat
import sys
import zipfile
from dataclasses import replace

from autograders.engine.container import installation
from autograders.engine.limits import Limits
from autograders.staff.course.folder import Course

from . import autograder
from .plan import PLAN_FILE, Plan, Visibility

CPU_SHARE = 0.5  # Gradescope's least
RUNS_AT_MOST = 4  # the self-check, the cells in two orders, and as much again for the grader
GRADERS_MB = 350  # its own processes, and a kernel before any cell

SETUP = """\
#!/usr/bin/env bash
set -euo pipefail
umask 022
cd /autograder/source

# The image's own Python may be too old; uv finds or fetches the one that the kit ran on.
apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends python3 python3-venv
/usr/bin/python3 -m venv /opt/uv
/opt/uv/bin/pip install --no-cache-dir uv
UV_PYTHON_INSTALL_DIR=/opt/python /opt/uv/bin/uv venv --seed --python '{version}' {environment}

{install}
chmod 700 /autograder
{python} -I -m {module} --rehearse
"""
RUN_AUTOGRADER = """\
#!/usr/bin/env bash
chmod 700 /autograder
exec {python} -I -m {module}
"""


def fitted(limits: Limits, minutes: int, memory_mb: int) -> Limits:
    """Lowered so that a notebook meets one of our limits before Gradescope's, which scores 0."""
    seconds = min(limits.notebook_seconds, minutes * 60 * CPU_SHARE // RUNS_AT_MOST)
    is_lowered = seconds < limits.notebook_seconds
    return replace(
        limits,
        notebook_seconds=seconds,
        # An endless cell must leave time for the others.
        cell_seconds=min(limits.cell_seconds, seconds // 2) if is_lowered else limits.cell_seconds,
        memory_mb=min(limits.memory_mb, memory_mb - GRADERS_MB),
    )


def plan_for(
    course: Course, assignment: str, scores: Visibility, minutes: int, memory_mb: int
) -> Plan:
    source = course.sources[assignment]
    return Plan(
        job=replace(course.job(assignment, {}), limits=fitted(course.limits, minutes, memory_mb)),
        worked=source.notebook(source.solutions),
        scores=scores,
        seconds=minutes * 60,
        store_mb=course.settings.run_store_mb,
    )


def autograder_zip(plan: Plan, extra_packages: list[str]) -> bytes:
    fields = {
        "version": f">={platform.python_version()},<3.{sys.version_info.minor + 1}",
        "environment": installation.ENVIRONMENT,
        "install": "\n".join([*installation.INSTALL_PACKAGES, *installation.INSTALL_KIT]),
        "python": installation.PYTHON,
        "module": autograder.__name__,
    }
    scripts = {
        "setup.sh": SETUP.format(**fields).encode(),
        "run_autograder": RUN_AUTOGRADER.format(**fields).encode(),
    }
    files = scripts | installation.package_files(extra_packages) | installation.kit_files()
    files[PLAN_FILE] = pickle.dumps(plan)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix, even on Windows, or the modes would be ignored
            entry.external_attr = (stat.S_IFREG | (0o755 if name in scripts else 0o644)) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
