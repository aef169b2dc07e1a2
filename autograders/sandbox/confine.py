"""The fence: Landlock for files, seccomp for everything else, and resource limits.

None of it needs privileges or namespaces, and none of it can be undone from inside.
"""

import ctypes
import errno
import os
import resource
import signal
from contextlib import suppress
from pathlib import Path

import landlockpy
import psutil
import seccompy
from landlockpy import AccessFS
from seccompy.notify import Listener

OLDEST_LANDLOCK = 3  # Linux 6.2; before it, any readable file could be truncated
SIGNAL_SCOPE_LANDLOCK = 6  # Linux 6.12
OPEN_FILES = 256
PR_SET_PDEATHSIG, PR_SET_NAME, PR_SET_CHILD_SUBREAPER = 1, 15, 36
SECCOMP_GET_NOTIF_SIZES = 3
libc = ctypes.CDLL(None, use_errno=True)

READ = AccessFS.READ_FILE | AccessFS.EXECUTE
SCRATCH = ~(AccessFS.MAKE_CHAR | AccessFS.MAKE_BLOCK | AccessFS.MAKE_SOCK)

# Anything not named here fails, including calls that Linux has yet to add. Landlock vets the paths.
ALLOWED = """
    read write readv writev pread64 pwrite64 preadv pwritev lseek sendfile open openat creat close
    close_range dup dup2 dup3 pipe pipe2 fsync fdatasync ftruncate truncate fadvise64 umask
    stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat
    getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat
    renameat2 link linkat symlink symlinkat
    brk mmap munmap mremap mprotect madvise msync mbind membarrier
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2 futex
    recvfrom recvmsg getsockname getpeername getsockopt shutdown
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait sigaltstack
    restart_syscall pause alarm setitimer getitimer timer_create timer_settime timer_delete
    nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times
    execve exit exit_group wait4 waitid arch_prctl set_tid_address set_robust_list rseq
    getpid getppid gettid getpgrp getuid geteuid getgid getegid getresuid getresgid getgroups
    getrlimit getrusage getrandom getcpu sched_yield sched_getaffinity sysinfo uname
"""
STARTS_A_TASK = "clone clone3 fork vfork"
# These would reach past Landlock or leave the process group. Copying a file or starting a program
# calls them in passing, so they report success and do nothing.
IGNORED = """
    chmod fchmod fchmodat chown fchown lchown fchownat utimensat flock setsid setpgid
"""
UNSUPPORTED = "getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr"
# F_DUPFD, F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_DUPFD_CLOEXEC: no locks, leases or signal owners.
FCNTLS = (0, 1, 2, 3, 4, 1030)
IOCTLS = (0x541B, 0x5421, 0x5450, 0x5451)  # FIONREAD, FIONBIO, FIONCLEX, FIOCLEX


def obstacle() -> str | None:
    """Why this Linux machine cannot confine, if it cannot."""
    if not landlockpy.supported() or landlockpy.abi_version() < OLDEST_LANDLOCK:
        return "its kernel is older than Linux 6.2 or has Landlock switched off"
    if os.uname().machine not in ("x86_64", "aarch64") or not seccompy.supported():
        return "seccomp filters are not available on it"
    return None


def confine(
    scratch: Path, readable: list[Path], listable: list[Path], memory: int, disk: int
) -> Listener:
    """Fence in the calling process. Whoever gets the listener approves each new task."""
    os.setpgid(0, 0)
    for limit, size in (
        (resource.RLIMIT_AS, psutil.Process().memory_info().vms + memory),
        (resource.RLIMIT_FSIZE, disk),
        (resource.RLIMIT_NOFILE, OPEN_FILES),
        (resource.RLIMIT_CORE, 0),
    ):
        with suppress(ValueError):  # a limit that is tighter already
            resource.setrlimit(limit, (size, size))
    _restrict_files(scratch, readable, listable)
    _drop_capabilities()
    libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    return _restrict_calls(landlockpy.abi_version() >= SIGNAL_SCOPE_LANDLOCK)


def _restrict_files(scratch: Path, readable: list[Path], listable: list[Path]) -> None:
    with landlockpy.Ruleset(scoped=landlockpy.Scope.SIGNAL) as rules:
        for path in [*readable, Path("/proc/self")]:
            with suppress(FileNotFoundError, PermissionError):
                rules.allow_path(path, READ | AccessFS.READ_DIR if path.is_dir() else READ)
        for path in listable:  # imports look names up here
            rules.allow_path(path, AccessFS.READ_DIR)
        rules.allow_path(os.devnull, AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE)
        rules.allow_path(scratch, SCRATCH)
        rules.restrict()


def _drop_capabilities() -> None:
    """Matters when the grader runs as root, as it does in most containers."""
    version_3, this_process = 0x20080522, 0
    if libc.capset((ctypes.c_uint32 * 2)(version_3, this_process), (ctypes.c_uint32 * 6)()):
        raise OSError(ctypes.get_errno(), "cannot drop capabilities")


def _restrict_calls(signals_are_scoped: bool) -> Listener:
    calls = seccompy.Filter(
        default=seccompy.Action.ERRNO | errno.ENOSYS, flags=seccompy.FilterFlag.NEW_LISTENER
    )
    for name in _native(ALLOWED):
        calls.allow(name)
    for name in _native(STARTS_A_TASK):
        calls.notify(name)
    for name in _native(IGNORED):
        calls.errno(name, 0)
    for name in _native(UNSUPPORTED):
        calls.errno(name, errno.ENOTSUP)
    for command in FCNTLS:
        calls.allow("fcntl", args={1: command})
    for request in IOCTLS:
        calls.allow("ioctl", args={1: request})
    calls.errno("ioctl", errno.ENOTTY)
    calls.allow("prctl", args={0: PR_SET_NAME})
    calls.allow("seccomp", args={0: SECCOMP_GET_NOTIF_SIZES})
    calls.allow("prlimit64", args={0: 0})
    # A stream pair has no address and cannot be pointed at one; asyncio needs such a pair.
    is_stream = seccompy.ArgCmp(1, seccompy.CmpOp.MASKED_EQ, 1, mask=0xF)
    calls.allow("socketpair", args=[seccompy.ArgCmp(0, seccompy.CmpOp.EQ, 1), is_stream])
    calls.allow("sendto")
    calls.allow("sendmsg")
    calls.errno("socket", errno.EACCES)
    for name in ("kill", "tgkill"):
        calls.allow(name, args=None if signals_are_scoped else {0: os.getpid()})
        calls.errno(name, errno.EPERM)
    listener = calls.load()
    assert listener is not None
    return listener


def _native(names: str) -> list[str]:
    """Arm has dropped the older calls."""
    known = []
    for name in names.split():
        with suppress(ValueError):
            seccompy.syscall_nr(name)
            known.append(name)
    return known
