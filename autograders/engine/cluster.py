"""A pool of workers on a Dask cluster."""

import logging
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager

from distributed import Client, KilledWorker

from .pool import ExecutorPool, Pool, PoolFailure
from .version import code_digest
from .worker import WorkerConfig

WAIT_SECONDS = 60  # for a scheduler, or for a cluster with no workers to get one
# Run as text, since a worker with another version may have none of our modules.
ASK_FOR_DIGEST = "__import__('importlib').import_module('autograders.engine.version').code_digest()"


class ClusterPool(ExecutorPool):
    lost_worker = KilledWorker

    def __init__(self, client: Client, config: WorkerConfig) -> None:
        super().__init__(max(sum(client.nthreads().values()), 4), config)
        self.client, self.executor = client, client.get_executor(pure=False)
        self.seconds_without_workers = 0

    def look_after_workers(self) -> None:
        if self.client.status != "running":
            raise PoolFailure("the scheduler was lost")
        has_workers = self.client.nthreads()
        self.seconds_without_workers = 0 if has_workers else self.seconds_without_workers + 1
        if self.seconds_without_workers > WAIT_SECONDS:
            raise PoolFailure(f"the cluster has had no worker for {WAIT_SECONDS} s")


@contextmanager
def cluster_pool(address: str, config: WorkerConfig) -> Iterator[Pool]:
    for name in ("distributed", "distributed.client", "tornado", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)  # a traceback for each lost peer
    try:
        client = Client(address, set_as_default=False, timeout=WAIT_SECONDS / 4)
    except (OSError, ValueError) as error:
        raise PoolFailure(f"there is no scheduler at {address} ({error})") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=WAIT_SECONDS)
        except TimeoutError:
            raise PoolFailure(f"the scheduler at {address} has no workers") from None
        for worker, digest in client.run(eval, ASK_FOR_DIGEST, {}, on_error="return").items():
            if digest != code_digest():
                raise PoolFailure(f"the worker {worker} runs another version of the kit, or none")
        try:
            yield ClusterPool(client, config)
        except (CancelledError, ConnectionError, RuntimeError, OSError):
            if client.status == "running" and not client.scheduler_comm.closed():
                raise
            raise PoolFailure("the scheduler was lost") from None
