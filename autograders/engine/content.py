"""A course's own pytest modules and reference solution, carried as data to wherever a job runs."""

import importlib
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType


@dataclass(frozen=True)
class Content:
    files: dict[str, bytes]  # by path within the course folder

    @classmethod
    def of(cls, course: Path) -> "Content":
        paths = [*course.glob("autograders/*.py"), *course.glob("reference_solution/**/*.py")]
        paths = [p for p in paths if p.parent.name != "autograders" or p.name != "__init__.py"]
        return cls({p.relative_to(course).as_posix(): p.read_bytes() for p in sorted(paths)})

    def module(self, assignment: str) -> ModuleType:
        """The assignment's pytest module, with this course's files ahead of any installed ones."""
        global _active
        if _active is None or _active.content != self:
            if _active is not None:
                _active.remove()
            _active = _Unpacked(self)
        return importlib.import_module(f"test_{assignment}")


class _Unpacked:
    def __init__(self, content: Content) -> None:
        self.content = content
        self.folder = tempfile.TemporaryDirectory(prefix="regkit-checks-")
        root = Path(self.folder.name)
        for name, source in content.files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(source)
        self.paths = [str(root / "autograders"), str(root)]
        sys.path[:0] = self.paths
        self._forget_modules()

    def remove(self) -> None:
        self._forget_modules()
        sys.path[:] = [path for path in sys.path if path not in self.paths]
        self.folder.cleanup()

    def _forget_modules(self) -> None:
        checks = {Path(name).stem for name in self.content.files if name.startswith("autograders/")}
        for name in list(sys.modules):
            if name.partition(".")[0] in {*checks, "reference_solution"}:
                del sys.modules[name]


_active: _Unpacked | None = None
