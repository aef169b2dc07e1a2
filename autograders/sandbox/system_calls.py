"""The seccomp filter that every kernel runs under, whichever fence it is in."""

import errno
import os
from contextlib import suppress

import seccompy
from seccompy import ArgCmp, CmpOp, FilterFlag
from seccompy.notify import Listener

from .fence import Fence

PR_SET_NAME = 15
SECCOMP_GET_NOTIF_SIZES = 3

# Anything not named here fails, including calls that Linux has yet to add. The fence vets paths.
ALLOWED = """
    read write readv writev pread64 pwrite64 preadv pwritev lseek sendfile creat close
    close_range dup dup2 dup3 pipe pipe2 fsync fdatasync ftruncate fadvise64 umask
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
# These would reach past the fence or leave the process group. Copying a file or starting a program
# calls them in passing, so they report success and do nothing.
IGNORED = """
    chmod fchmod fchmodat chown fchown lchown fchownat utimensat flock setsid setpgid
"""
UNSUPPORTED = "getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr"
# F_DUPFD, F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_DUPFD_CLOEXEC: no locks, leases or signal owners.
FCNTLS = (0, 1, 2, 3, 4, 1030)
IOCTLS = (0x541B, 0x5421, 0x5450, 0x5451)  # FIONREAD, FIONBIO, FIONCLEX, FIOCLEX
PLACE_OF_FLAGS = {"open": 1, "openat": 2}


def restrict_calls(fence: Fence) -> Listener | None:
    """Whoever gets the listener approves each new task. WSL2 and gVisor have none to give."""
    try:
        return _filter(fence, with_listener=True).load()
    except OSError:
        return _filter(fence, with_listener=False).load()


def _filter(fence: Fence, with_listener: bool) -> seccompy.Filter:
    flags = FilterFlag.NEW_LISTENER if with_listener else FilterFlag.NONE
    calls = seccompy.Filter(default=seccompy.Action.ERRNO | errno.ENOSYS, flags=flags)
    for name in _native(ALLOWED):
        calls.allow(name)
    for name in _native(STARTS_A_TASK):
        if with_listener:
            calls.notify(name)
        else:
            calls.allow(name)
    _allow_opening(calls, fence.stops_truncation)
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
    is_stream = ArgCmp(1, CmpOp.MASKED_EQ, 1, mask=0xF)
    calls.allow("socketpair", args=[ArgCmp(0, CmpOp.EQ, 1), is_stream])
    calls.allow("sendto")
    calls.allow("sendmsg")
    calls.errno("socket", errno.EACCES)
    for name in ("kill", "tgkill"):
        calls.allow(name, args=None if fence.stops_signals else {0: os.getpid()})
        calls.errno(name, errno.EPERM)
    return calls


def _allow_opening(calls: seccompy.Filter, fence_stops_truncation: bool) -> None:
    """An older Landlock vets truncation only as a part of opening a file to write."""
    if fence_stops_truncation:
        for name in _native("open openat truncate"):
            calls.allow(name)
        return
    calls.errno("truncate", errno.EACCES)
    for name in _native("open openat"):
        place = PLACE_OF_FLAGS[name]
        calls.allow(name, args=[ArgCmp(place, CmpOp.MASKED_EQ, 0, mask=os.O_TRUNC)])
        for mode in (os.O_WRONLY, os.O_RDWR):
            calls.allow(name, args=[ArgCmp(place, CmpOp.MASKED_EQ, mode, mask=os.O_ACCMODE)])
        calls.errno(name, errno.EACCES)


def _native(names: str) -> list[str]:
    """Arm has dropped the older calls."""
    known = []
    for name in names.split():
        with suppress(ValueError):
            seccompy.syscall_nr(name)
            known.append(name)
    return known
