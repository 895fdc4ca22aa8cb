"""Running a job's episodes here, in a pool of processes, or on a Dask cluster."""

import multiprocessing
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from ulna_core import UlnaError
from ulna_core.errors import MissingExtra, one_line
from ulna_learn.rollouts import Job, Trial, run_episode

MAX_LOSSES = 3
"""How many pools in a row may die without finishing an episode."""
CLUSTER_WAIT = 30
"""s"""
ONE_CORE = {"OMP_NUM_THREADS": "1", "LP_NUM_THREADS": "0"}
"""For Torch and Mesa, unless the user has set them. Their own threads would fight the other
workers for the cores, and Torch's sums would differ between one process and a Dask worker."""


def run_episodes(
    job: Job, seeds: Sequence[int], workers: int = 1, cluster: str | None = None
) -> Iterator[Trial]:
    """Yield each seed's episode, in order. What a lost worker had not finished is run again."""
    added = ONE_CORE.keys() - os.environ.keys()
    os.environ.update({name: ONE_CORE[name] for name in added})
    try:
        if cluster:
            yield from _on_cluster(job, seeds, cluster)
        elif workers > 1:
            yield from _in_pool(job, seeds, workers)
        else:
            yield from (run_episode(job, seed) for seed in seeds)
    finally:
        for name in added:
            del os.environ[name]


def _in_pool(job: Job, seeds: Sequence[int], workers: int) -> Iterator[Trial]:
    left, losses = list(reversed(seeds)), 0
    futures: dict[int, Future[Trial]] = {}
    while left:
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))
        try:
            for seed in reversed(left):
                if seed not in futures:
                    futures[seed] = pool.submit(run_episode, job, seed)
            while left:
                yield futures[left[-1]].result()
                del futures[left.pop()]
                losses = 0
        except BrokenProcessPool:
            if (losses := losses + 1) == MAX_LOSSES:
                raise UlnaError(f"a worker died {losses} times at seed {left[-1]}") from None
        finally:
            pool.shutdown(cancel_futures=True)
        futures = {s: f for s, f in futures.items() if not (f.cancelled() or f.exception())}


def _on_cluster(job: Job, seeds: Sequence[int], address: str) -> Iterator[Trial]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise MissingExtra("--cluster", "cluster") from None
    try:
        client = Client(address, timeout=CLUSTER_WAIT, set_as_default=False)  # type: ignore[no-untyped-call]
        client.wait_for_workers(1, timeout=CLUSTER_WAIT)
    except (OSError, ValueError) as error:
        raise UlnaError(f"no Dask cluster with a worker at {address}: {one_line(error)}") from None
    with client:
        futures = [
            client.submit(run_episode, job, seed, pure=False, priority=-index)
            for index, seed in enumerate(seeds)
        ][::-1]
        for seed in seeds:
            try:
                yield futures.pop().result()
            except KilledWorker:
                raise UlnaError(f"each worker that tried seed {seed} died") from None
