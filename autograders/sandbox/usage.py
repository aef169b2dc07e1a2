"""What a kernel and everything it started are using, as seen from the fork server."""

import os
import stat
from contextlib import suppress
from pathlib import Path

import psutil

BLOCK = 4096  # the least that a file counts for, so that empty ones are not free


def family() -> list[psutil.Process]:
    """The fork server adopts orphans, so these are all the processes of the notebook."""
    return psutil.Process().children(recursive=True)


def tasks(processes: list[psutil.Process]) -> int:
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.num_threads()
    return total


def memory(processes: list[psutil.Process]) -> int:
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total


def disk_exceeds(limit: int, paths: list[Path]) -> bool:
    total, folders = 0, []
    for path in paths:
        with suppress(FileNotFoundError):
            status = path.lstat()
            total += max(status.st_size, BLOCK)
            if stat.S_ISDIR(status.st_mode):
                folders.append(str(path))
    while folders and total <= limit:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    total += max(entry.stat(follow_symlinks=False).st_size, BLOCK)
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue  # removed while we looked
        except OSError:
            return True  # a folder that we cannot measure could hold anything
    return total > limit


def deleted_but_open(pid: int) -> int:
    total = 0
    with suppress(OSError):
        for descriptor in Path(f"/proc/{pid}/fd").iterdir():
            with suppress(OSError):
                status = descriptor.stat()
                total += status.st_size if status.st_nlink == 0 else 0
    return total
