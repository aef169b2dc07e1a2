"""What is kept from one job to the next, because it is slow to start."""

import gc
import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from autograders.sandbox.agent import Briefing

from .capped_process import CappedProcess
from .execution.clock import MachineTrouble
from .execution.confined_kernel import ConfinedKernel, ForkServerClient
from .execution.kernels import NOT_LINUX, Kernel
from .execution.store import RunStore, use_one_blas_thread
from .limits import MB, Limits

COLLECT_EVERY, PRUNE_EVERY = 15, 60  # notebooks


@dataclass(frozen=True)
class WorkerConfig:
    """Where and how jobs run."""

    confined: bool
    private: tuple[Path, ...]  # hidden from students even if they lie among the libraries
    cache: Path | None  # None on a remote worker, which uses its user's cache folder
    store_mb: float

    @property
    def cache_folder(self) -> Path:
        return self.cache or user_cache_path("regkit")

    @property
    def hidden(self) -> tuple[Path, ...]:
        """What a fence has to hide. A remote worker may not have the course at all."""
        private = [path for path in self.private if self.cache or os.path.lexists(path)]
        return (*private, self.cache_folder)


class Worker:
    """Grades one notebook at a time."""

    def __init__(self, config: WorkerConfig) -> None:
        use_one_blas_thread()
        self.config, self.cache = config, config.cache_folder
        self.store, self.notebooks = RunStore(self.cache / "runs"), 0
        self.capped = CappedProcess()  # reads, checks and draws
        self.fork_server: ForkServerClient | None = None
        if config.confined and sys.platform == "linux":
            with suppress(OSError):  # it is tried again, and reported, with the first notebook
                self._running_fork_server()

    def obstacle(self) -> str | None:
        """Why it cannot confine kernels, if it is to and cannot."""
        if not self.config.confined:
            return None
        if sys.platform != "linux":
            return NOT_LINUX
        with suppress(MachineTrouble, OSError):  # which the next notebook meets, and tries again
            return self._running_fork_server().obstacle
        return None

    def start_kernel(self, limits: Limits, briefing: Briefing) -> Kernel:
        if not self.config.confined:
            from .execution.stock_kernel import StockKernel  # Jupyter's client is slow to import

            return StockKernel(briefing)
        return ConfinedKernel(self._running_fork_server(), limits, briefing)

    def tidy(self) -> None:
        """Call between notebooks."""
        if self.notebooks % COLLECT_EVERY == 0:
            gc.collect()  # Python counts objects, not their size, and would let old runs pile up
            gc.freeze()  # what is left is mostly libraries, which need not be searched again
        if self.notebooks % PRUNE_EVERY == 0:
            self.store.prune(self.config.store_mb * MB)
        self.notebooks += 1

    def close(self) -> None:
        """Ends its processes. They start again if there is another job."""
        self.capped.close()
        if self.fork_server:
            self.fork_server.close()
            self.fork_server = None

    def _running_fork_server(self) -> ForkServerClient:
        self.fork_server = self.fork_server or ForkServerClient(self.config.hidden, self.cache)
        return self.fork_server
