"""An assignment's pytest module and all of the course's code that it imports, carried as data."""

import ast
import importlib
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType


@dataclass(frozen=True)
class Content:
    test_module: str
    files: tuple[tuple[str, bytes], ...]  # each one's path on the import path, and its source

    @classmethod
    def of(cls, assignment: Path, course: Path) -> "Content":
        """Follows the imports, so that an edit changes only the assignments that it can affect."""
        folders = [assignment, course / "autograders", *sorted(assignment.parent.glob("[!.]*/"))]
        paths = {
            path.stem: path for folder in reversed(folders) for path in folder.glob("[!_]*.py")
        }
        for path in course.glob("reference_solution/**/*.py"):
            paths[".".join(path.relative_to(course).with_suffix("").parts)] = path

        test_module = f"test_{assignment.name}"
        waiting = [test_module, *(path.stem for path in assignment.glob("task*.py"))]
        files = {}
        while waiting:
            name = waiting.pop()
            for module in (name, f"{name}.__init__"):
                file = module.replace(".", "/") + ".py"
                if module in paths and file not in files:
                    files[file] = paths[module].read_bytes()
                    waiting += _imports(files[file], module)
            if "." in name:
                waiting.append(name.rpartition(".")[0])
        return cls(test_module, tuple(sorted(files.items())))


class Unpacked:
    """Content in a temporary folder. Its modules can be imported only inside `importable`."""

    def __init__(self, content: Content) -> None:
        self.folder = tempfile.TemporaryDirectory(prefix="regkit-checks-")
        self.root = Path(self.folder.name)
        self.test_file = self.root / f"{content.test_module}.py"
        self.names = {Path(Path(file).parts[0]).stem for file, _source in content.files}
        self.modules: dict[str, ModuleType] = {}
        for file, source in content.files:
            (self.root / file).parent.mkdir(parents=True, exist_ok=True)
            (self.root / file).write_bytes(source)

    def module(self, name: str) -> ModuleType:
        with self.importable():
            return importlib.import_module(name)

    @contextmanager
    def importable(self) -> Iterator[None]:
        """Courses use the same names, so each leaves the imports as it found them."""
        others, path = self._take_out_modules(), sys.path.copy()
        sys.modules.update(self.modules)
        sys.path.insert(0, str(self.root))
        try:
            yield
        finally:
            self.modules = self._take_out_modules()
            sys.modules.update(others)
            sys.path[:] = path

    def _take_out_modules(self) -> dict[str, ModuleType]:
        names = [name for name in list(sys.modules) if name.partition(".")[0] in self.names]
        return {name: sys.modules.pop(name) for name in names}


@cache  # assignments share most of their files
def _imports(source: bytes, module: str) -> tuple[str, ...]:
    names = []
    for node in ast.walk(ast.parse(source, f"{module}.py")):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            package = module.split(".")[: -node.level] if node.level else []
            names += [".".join(filter(None, [*package, node.module, a.name])) for a in node.names]
    return tuple(names)
