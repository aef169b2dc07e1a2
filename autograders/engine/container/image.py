"""Finds Docker or Podman, and builds the workers' image from the installed kit."""

import hashlib
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from . import installation

PROGRAMS = ("podman", "docker")
BASE = f"python:{installation.VERSION}-slim"
ANSWER_SECONDS = 60
# The packages come first, so that their layer outlasts an upgrade of the kit.
DOCKERFILE = """\
FROM {base}
WORKDIR /root/install
COPY packages packages
RUN python3 -m venv {environment} && {install_packages}
COPY kit kit
RUN {install_kit}
WORKDIR /
"""


class NoContainer(Exception):
    """Why none can be started, and what would mend that."""


def working_program(chosen: str = "") -> str:
    """The path of the first that is installed and running."""
    causes = []
    for name in [chosen] if chosen else PROGRAMS:
        if program := shutil.which(name):
            try:
                answer = _run(program, "info", seconds=ANSWER_SECONDS)
            except subprocess.TimeoutExpired:
                causes.append(f"`{name} info` does not answer (restart it)")
                continue
            if answer.returncode == 0:
                return program
            causes.append(f"`{name} info` fails (start it; it says: {last_words(answer.stderr)})")
    absent = f"{chosen} is not installed" if chosen else "neither Docker nor Podman is installed"
    raise NoContainer(", and ".join(causes) or absent)


def built_image(
    program: str, base: str, extra_packages: Iterable[str], announce: Callable[[str], None]
) -> str:
    """Its name, which changes with anything that goes into it."""
    dockerfile = DOCKERFILE.format(
        base=base or BASE,
        environment=installation.ENVIRONMENT,
        install_packages=" && ".join(installation.INSTALL_PACKAGES),
        install_kit=" && ".join(installation.INSTALL_KIT),
    )
    files = installation.package_files(extra_packages) | installation.kit_files()
    files["Dockerfile"] = dockerfile.encode()
    image = f"localhost/regkit:{hashlib.sha256(repr(files).encode()).hexdigest()[:12]}"
    if _run(program, "image", "inspect", image).returncode == 0:
        return image

    announce(f"Building the image {image}. It is done once, and needs the network for minutes.")
    with tempfile.TemporaryDirectory(prefix="regkit-image-") as folder:
        for name, data in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(data)
        build = _run(program, "build", "--force-rm", "--tag", image, folder)
    if build.returncode:
        raise NoContainer(f"the image could not be built ({last_words(build.stderr, lines=5)})")
    return image


def last_words(printed: bytes, lines: int = 2) -> str:
    said = [line.strip() for line in printed.decode(errors="replace").splitlines() if line.strip()]
    return " ".join(line[:300] for line in said[-lines:]) or "nothing"


def _run(*command: str, seconds: float | None = None) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds)
