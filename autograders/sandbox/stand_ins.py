"""What a notebook gets here in place of things that could not work, or would hide its runs."""

import concurrent.futures
import multiprocessing.context
import multiprocessing.pool
import sys
import threading
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from course_lib.language import _

MOST_THREADS = 4


def use_threads_for_process_pools() -> None:
    """The fence has no shared memory, and another process would have no line to the grader."""

    def pool(_context: Any, _processes: Any = None, *arguments: Any, **options: Any) -> Any:
        _say_so()
        options = {name: options[name] for name in ("initializer", "initargs") if name in options}
        return multiprocessing.pool.ThreadPool(MOST_THREADS, *arguments[:2], **options)

    def executor(*_arguments: Any, **options: Any) -> Any:
        _say_so()
        options = {name: options[name] for name in ("initializer", "initargs") if name in options}
        return concurrent.futures.ThreadPoolExecutor(MOST_THREADS, **options)

    context: Any = multiprocessing.context.BaseContext
    context.Pool, context.Lock = pool, lambda _context: threading.Lock()
    vars(multiprocessing)["Pool"] = multiprocessing.get_context().Pool
    vars(concurrent.futures)["ProcessPoolExecutor"] = executor


def _say_so() -> None:
    print(_("The grader runs a pool of processes as threads."), file=sys.stderr)


def draw_inline_always(shell: Any) -> None:
    """Whichever window or widget `%matplotlib` asks for."""
    shell.register_magic_function(lambda line: None, "line", "matplotlib")


class KeepLibrary:
    """An import hook. Loading `course_lib` afresh would cut its line to the grader."""

    def __init__(self) -> None:
        self.modules = {n: m for n, m in sys.modules.items() if n.partition(".")[0] == "course_lib"}

    def find_spec(self, name: str, *_where: Any) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader) if name in self.modules else None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return self.modules[spec.name]

    def exec_module(self, module: ModuleType) -> None:
        pass
