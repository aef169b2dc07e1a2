"""For root, where there is no Landlock: kernels run as a user who owns nothing.

That user can read whatever everybody can, so the secrets have to be closed by their modes.
"""

import ctypes
import os
import pwd
import shlex
import socket
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .fence import Fence, NoFence, Places
from .readable import copies_of_the_kit, folders_of_clones

USER_IDS = range(61000, 65000)  # past people's, and within those of a rootless container
OPEN_TO_ALL = ("/tmp", "/var/tmp", "/dev/shm", "/dev/mqueue", "/run/lock")
PR_SET_DUMPABLE = 4


class UserFence(Fence):
    name = "Another user"
    stops_signals = stops_truncation = True

    def __init__(self, places: Places) -> None:
        super().__init__(places)
        if os.geteuid() != 0:
            raise NoFence("only root can run notebooks as one")
        self.user, self.claim = _claim_a_user()
        secrets = [*places.private, *copies_of_the_kit(places.sites), *folders_of_clones()]
        self.secrets = _outermost({path.resolve() for path in secrets})
        # What is yet to be made will be as open as the folder that it is made in.
        self.doors = {path: _nearest_that_exists(path) for path in self.secrets}
        os.chown(places.scratch, self.user, self.user)

    def enter(self) -> None:
        self.claim.close()
        os.setgroups([])
        os.setresgid(self.user, self.user, self.user)
        os.setresuid(self.user, self.user, self.user)
        ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 1)  # or `looking_in` would see nothing

    def inspect_from_inside(self) -> None:
        for library in (Path(os.__file__).parent, *self.places.sites):
            holders = [secret for secret in self.secrets if library.is_relative_to(secret)]
            if holders or not os.access(library, os.R_OK | os.X_OK):
                raise NoFence(
                    f"Python's {library} is in a private folder (install Python and the kit "
                    "outside your home and the course, in /opt for instance)"
                )
        if not os.access(self.places.scratch, os.W_OK):
            raise NoFence("the temporary folder is closed to other users (set TMPDIR=/tmp)")
        exposed = [path for path, door in self.doors.items() if _is_open(door)]
        if exposed:
            missing = [str(path) for path in exposed if self.doors[path] != path]
            commands = [["mkdir", "-p", *missing]] if missing else []
            commands.append(["chmod", "o-rwx", *map(str, exposed)])
            remedy = " && ".join(map(shlex.join, commands))
            raise NoFence(f"every user can reach private files (run `{remedy}`)")

    def strays(self) -> list[Path]:
        return [path for path, owner in _shared_files() if owner == self.user]

    @contextmanager
    def looking_in(self) -> Iterator[None]:
        """In a container, root may not look into another user's processes; that user may."""
        if not Path("/proc").stat().st_mode & stat.S_IXOTH:  # closed for gVisor, where root may
            yield
            return
        group = os.getegid()
        os.setegid(self.user)
        os.seteuid(self.user)
        try:
            yield
        finally:
            os.seteuid(0)
            os.setegid(group)


def _claim_a_user() -> tuple[int, socket.socket]:
    """One for each worker, so that notebooks that run side by side cannot reach each other."""
    taken = {entry.pw_uid for entry in pwd.getpwall()} | {owner for _, owner in _shared_files()}
    claim = socket.socket(socket.AF_UNIX)
    for user in USER_IDS:
        if user not in taken:
            with suppress(OSError):
                claim.bind(f"\0regkit-user-{user}")  # a name that is freed when we end, however
                return user, claim
    raise NoFence("no user id is free")


def _shared_files() -> Iterator[tuple[Path, int]]:
    """What lies in the folders where anyone may write, each with its owner."""
    for folder in OPEN_TO_ALL:
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                with suppress(OSError):
                    yield Path(entry.path), entry.stat(follow_symlinks=False).st_uid


def _outermost(paths: set[Path]) -> list[Path]:
    return sorted(path for path in paths if not paths.intersection(path.parents))


def _nearest_that_exists(path: Path) -> Path:
    return next(each for each in (path, *path.parents) if each.exists())


def _is_open(path: Path) -> bool:
    return any(os.access(path, mode) for mode in (os.R_OK, os.W_OK, os.X_OK))
