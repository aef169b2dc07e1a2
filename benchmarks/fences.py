"""`python -m benchmarks.fences`: what a container costs beside this machine's own fence."""

import tempfile
from pathlib import Path

import typer

from .generated_class import generated
from .measure import prepare, timed
from .paths import show


def main(students: int = 20, seed: int = 2, repeats: int = 3) -> None:
    prepare()
    with tempfile.TemporaryDirectory() as name:
        course = generated(Path(name, "course"), students, seed)
        for command in ("regkit grade --force", "regkit grade --force --container"):
            timed(command.split(), course.root)  # which builds the image, and fills the run store
            show(command, course.root, repeats)
            show(f"{command} --student s0000", course.root, repeats)


typer.run(main)
