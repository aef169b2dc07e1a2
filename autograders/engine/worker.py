"""What is kept from one job to the next, because it is slow to start."""

import gc
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from autograders.sandbox.agent import Briefing

from .capped_process import CappedProcess
from .execution.confined_kernel import ConfinedKernel, ForkServerClient
from .execution.kernels import Kernel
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


class Worker:
    """Grades one notebook at a time."""

    def __init__(self, config: WorkerConfig) -> None:
        use_one_blas_thread()
        self.config, self.cache = config, config.cache_folder
        self.store, self.notebooks = RunStore(self.cache / "runs"), 0
        self.capped = CappedProcess()  # reads, checks and draws
        self.fork_server: ForkServerClient | None = None
        if config.confined:
            with suppress(OSError):  # it is tried again, and reported, with the first notebook
                self.fork_server = ForkServerClient(config.private, self.cache)

    def start_kernel(self, limits: Limits, briefing: Briefing) -> Kernel:
        if not self.config.confined:
            from .execution.stock_kernel import StockKernel  # Jupyter's client is slow to import

            return StockKernel(briefing)
        self.fork_server = self.fork_server or ForkServerClient(self.config.private, self.cache)
        return ConfinedKernel(self.fork_server, limits, briefing)

    def tidy(self) -> None:
        """Call between notebooks."""
        if self.notebooks % COLLECT_EVERY == 0:
            gc.collect()  # Python counts objects, not their size, and would let old runs pile up
        if self.notebooks % PRUNE_EVERY == 0:
            self.store.prune(self.config.store_mb * MB)
        self.notebooks += 1

    def close(self) -> None:
        """Ends its processes. They start again if there is another job."""
        self.capped.close()
        if self.fork_server:
            self.fork_server.close()
            self.fork_server = None
