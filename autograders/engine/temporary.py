"""Temporary folders for processes that may be killed, and so cannot tidy up after themselves."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

TRIES, PAUSE_SECONDS = 100, 0.05


def environment_for(folder: Path) -> dict[str, str]:
    """Puts all the temporary files of a process, and of what it starts, into `folder`."""
    return dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(folder))


def remove(folder: Path) -> None:
    """A process that is on its way out may write there for a moment yet."""
    for _try in range(TRIES):
        with suppress(RecursionError):  # the fork server can remove a tree of any depth
            shutil.rmtree(folder, ignore_errors=True)
        if not folder.exists():
            return
        time.sleep(PAUSE_SECONDS)
