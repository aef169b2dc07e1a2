"""The first choice: Landlock grants a few paths and hides all others. It needs no privileges."""

import ctypes
import errno
import os
from contextlib import suppress
from pathlib import Path

import landlockpy
from landlockpy import AccessFS

from .fence import Fence, NoFence, Places
from .readable import readable_paths

TRUNCATION_ABI, SIGNAL_ABI = 3, 6
READ = AccessFS.READ_FILE | AccessFS.EXECUTE
SCRATCH = ~(AccessFS.MAKE_CHAR | AccessFS.MAKE_BLOCK | AccessFS.MAKE_SOCK)
CAUSES = {
    errno.ENOSYS: "it is not in this kernel, or a container hides it (Linux has it from 5.13)",
    errno.EOPNOTSUPP: "it is switched off (add `landlock` to the kernel's `lsm=` boot option)",
    errno.EPERM: "this container's seccomp profile forbids it (a newer Docker or Podman allows it)",
}


class LandlockFence(Fence):
    name = "Landlock"

    def __init__(self, places: Places) -> None:
        super().__init__(places)
        try:
            with landlockpy.Ruleset() as rules:
                self.stops_truncation = rules.abi_version >= TRUNCATION_ABI
                self.stops_signals = rules.abi_version >= SIGNAL_ABI
        except OSError as error:
            raise NoFence(CAUSES.get(error.errno or 0, str(error))) from None
        temporary = places.scratch.parents[1]  # which holds the checks while they run
        self.readable = readable_paths(places.sites, [*places.private, temporary])

    def enter(self) -> None:
        with landlockpy.Ruleset(scoped=landlockpy.Scope.SIGNAL) as rules:
            for path in [*self.readable, Path("/proc/self")]:
                with suppress(FileNotFoundError, PermissionError):
                    rules.allow_path(path, READ | AccessFS.READ_DIR if path.is_dir() else READ)
            for path in self.places.sites:  # imports look names up here
                rules.allow_path(path, AccessFS.READ_DIR)
            null_access = AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE
            rules.allow_path(os.devnull, null_access)
            rules.allow_path(self.places.scratch, SCRATCH)
            rules.restrict()
        _drop_capabilities()

    def inspect_from_inside(self) -> None:
        for path in (Path(os.__file__), Path(landlockpy.__file__)):
            try:
                path.read_bytes()
            except PermissionError:  # as on a Windows drive under WSL
                raise NoFence(
                    f"it cannot grant {path.parent} (install Python and the kit on a Linux disk)"
                ) from None


def _drop_capabilities() -> None:
    """Matters when the grader runs as root, as it does in most containers."""
    libc = ctypes.CDLL(None, use_errno=True)
    version_3, this_process = 0x20080522, 0
    if libc.capset((ctypes.c_uint32 * 2)(version_3, this_process), (ctypes.c_uint32 * 6)()):
        raise OSError(ctypes.get_errno(), "cannot drop capabilities")
