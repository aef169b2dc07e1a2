"""Running a command as another Unix user."""

import os
import sys
from pathlib import Path

import pytest
from helpers import BIN, ROOT, run

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can become other users")
BECOME = """
import os, pwd, sys
name, group, umask, *command = sys.argv[1:]
user = pwd.getpwnam(name)
os.setgroups([]); os.setgid(int(group) or user.pw_gid); os.setuid(user.pw_uid)
os.umask(int(umask, 8))
os.execv(command[0], command)
"""


def run_as(user, command, cwd, code=0, group=0, umask="022"):
    """`user` is one that every Linux has, such as nobody, daemon or bin."""
    home = Path(cwd).parent / f"home-{user}"
    home.mkdir(exist_ok=True)
    home.chmod(0o777)
    program, *arguments = command.split()
    become = [sys.executable, "-c", BECOME, user, str(group), umask, BIN / program, *arguments]
    return run(within_reach(become), cwd, code, HOME=str(home), USER=user, LOGNAME=user)


def within_reach(command):
    """Python or the checkout may be under root's closed home; open a private view of those."""
    needed = {Path(sys.base_prefix), Path(sys.prefix), ROOT}
    closed = {p for path in needed for p in path.parents if not p.stat().st_mode & 0o001}
    if os.geteuid() != 0 or not closed:
        return command
    script = ["set -e", "view=$(mktemp -d)", 'mount -t tmpfs -o mode=755 none "$view"']
    for parent in (p for p in closed if not any(other in p.parents for other in closed)):
        for path in sorted(path for path in needed if parent in path.parents):
            script += [f'mkdir -p "$view{path}"', f'mount --rbind "{path}" "$view{path}"']
        script.append(f'mount --rbind "$view{parent}" "{parent}"')
    return ["unshare", "--mount", "sh", "-c", "\n".join([*script, 'exec "$@"']), "sh", *command]
