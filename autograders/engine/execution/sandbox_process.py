"""Starts a module of `sandbox` in a clean Python, which holds nothing of the grader's."""

import json
import os
import site
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

KIT = Path(__file__).parents[2]
# The package is importable just long enough to load, under a name that leads nowhere else.
START = """
import importlib, json, site, sys
name, folders, first, sites, private = json.loads(sys.argv.pop())
for folder in sites:
    site.addsitedir(folder)
sys.path[:0] = folders
module = importlib.import_module(name)
del sys.path[:2]
module.main(*first, sites, private)
"""


def new_scratch() -> Path:
    """It has a parent of ours, so that a kernel cannot put a link in its place."""
    holder = Path(tempfile.mkdtemp(prefix="regkit-kernel-"))
    holder.chmod(0o711)
    (scratch := holder / "scratch").mkdir(0o700)
    return scratch


def sandbox_command(module: str, private: Iterable[Path], *first: object) -> list[str]:
    """It calls the module's `main` with `first`, the folders of packages, and what is private."""
    user_site = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    sites = [folder for folder in [*user_site, *site.getsitepackages()] if Path(folder).is_dir()]
    hidden = [str(path) for path in (*private, Path.home())]
    arguments = [f"sandbox.{module}", [str(KIT), str(KIT.parent)], first, sites, hidden]
    return [sys.executable, "-I", "-c", START, json.dumps(arguments)]


def sandbox_environment(scratch: Path) -> dict[str, str]:
    """Nothing of the TA's, save what makes the libraries load and compute as they do for us."""
    kept = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "LD_LIBRARY_PATH")
    return {name: os.environ[name] for name in kept if name in os.environ} | {
        "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
        "HOME": str(scratch),
        "TMPDIR": str(scratch),
        "LANG": "C.UTF-8",
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "MALLOC_ARENA_MAX": "2",  # each thread's arena would count against the memory limit
        "JOBLIB_MULTIPROCESSING": "0",  # process pools need /dev/shm, so `n_jobs` runs in turn
        "PIP_NO_INDEX": "1",  # `%pip install` answers at once, without retrying the network
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    }
