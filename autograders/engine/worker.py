"""What a worker process keeps from one job to the next: its fork server and its run store."""

import gc
import itertools
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from autograders.engine.execution.confined_kernel import ConfinedKernel, ForkServerClient
from autograders.engine.execution.kernels import Kernel, confinement_obstacle
from autograders.engine.execution.store import RunStore, use_one_blas_thread
from autograders.sandbox.agent import Briefing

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


_fork_server: tuple[WorkerConfig, ForkServerClient] | None = None
_notebooks = itertools.count()


def store(config: WorkerConfig) -> RunStore:
    use_one_blas_thread()
    runs = RunStore(config.cache_folder / "runs")
    count = next(_notebooks)
    if count % COLLECT_EVERY == 0:
        gc.collect()  # Python counts objects, not their size, and would let old runs pile up
    if count % PRUNE_EVERY == 0:
        runs.prune(config.store_mb * MB)
    return runs


def fork_server(config: WorkerConfig) -> ForkServerClient:
    global _fork_server
    if _fork_server is None or _fork_server[0] != config:
        close()
        if obstacle := confinement_obstacle():
            raise RuntimeError(f"this worker cannot confine a notebook: {obstacle}")
        _fork_server = config, ForkServerClient(config.private, config.cache_folder)
    return _fork_server[1]


def kernel(config: WorkerConfig, limits: Limits, briefing: Briefing) -> Kernel:
    if config.confined:
        return ConfinedKernel(fork_server(config), limits, briefing)
    from autograders.engine.execution.stock_kernel import (
        StockKernel,  # Jupyter's client is slow to import
    )

    return StockKernel(briefing)


def close() -> None:
    global _fork_server
    if _fork_server is not None:
        _fork_server[1].close()
        _fork_server = None
