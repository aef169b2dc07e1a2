"""What a worker process keeps from one job to the next: its nursery and its run store."""

import gc
import itertools
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from autograders.engine.execution.confined_kernel import ConfinedKernel, Nursery
from autograders.engine.execution.kernels import Kernel, confinement_obstacle
from autograders.engine.execution.store import RunStore, use_one_blas_thread
from autograders.sandbox.agent import Briefing

from .limits import MB, Limits

COLLECT_EVERY, PRUNE_EVERY = 15, 60  # notebooks


@dataclass(frozen=True)
class Site:
    """Where and how jobs run."""

    confined: bool
    private: tuple[Path, ...]  # hidden from students even if they lie among the libraries
    cache: Path | None  # None on a remote worker, which uses its user's cache folder
    store_mb: float

    @property
    def cache_folder(self) -> Path:
        return self.cache or user_cache_path("regkit")


_nursery: tuple[Site, Nursery] | None = None
_notebooks = itertools.count()


def store(site: Site) -> RunStore:
    use_one_blas_thread()
    runs = RunStore(site.cache_folder / "runs")
    count = next(_notebooks)
    if count % COLLECT_EVERY == 0:
        gc.collect()  # Python counts objects, not their size, and would let old runs pile up
    if count % PRUNE_EVERY == 0:
        runs.prune(site.store_mb * MB)
    return runs


def nursery(site: Site) -> Nursery:
    global _nursery
    if _nursery is None or _nursery[0] != site:
        close()
        if obstacle := confinement_obstacle():
            raise RuntimeError(f"this worker cannot confine a notebook: {obstacle}")
        _nursery = site, Nursery(site.private, site.cache_folder)
    return _nursery[1]


def kernel(site: Site, limits: Limits, briefing: Briefing) -> Kernel:
    if site.confined:
        return ConfinedKernel(nursery(site), limits, briefing)
    from autograders.engine.execution.stock_kernel import (
        StockKernel,  # Jupyter's client is slow to import
    )

    return StockKernel(briefing)


def close() -> None:
    global _nursery
    if _nursery is not None:
        _nursery[1].close()
        _nursery = None
