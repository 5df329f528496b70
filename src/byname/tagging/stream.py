"""Run a model over batches of posts, on several threads, with results in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

from byname.errors import BynameError
from byname.kernels import Array
from byname.text.posts import FOUND, Batch

# A part's tokens stay in the processor's cache between one kernel and the next.
_PART_BYTES = 1 << 18

T = TypeVar("T")
R = TypeVar("R")


def _ahead(pool: ThreadPoolExecutor, work: Callable[[T], R], items: Iterable[T], depth: int) -> Iterator[R]:
    """`map`, with at most `depth` results computed before they are asked for."""
    pending: deque[Future[R]] = deque()
    for item in items:
        pending.append(pool.submit(work, item))
        if len(pending) > depth:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


@contextmanager
def finder(
    scan: Callable[[Batch], Any], resolve: Callable[[Any], Array], threads: int | None
) -> Iterator[Callable[[Batch], Array]]:
    """A function from a batch to its FOUND rows: `scan` runs on any thread, `resolve` in the posts' order."""
    if threads is not None and threads < 1:
        raise BynameError(f"threads must be at least 1, not {threads}")
    workers = threads or min(os.cpu_count() or 1, 8)

    def scan_part(part: tuple[int, Batch]) -> tuple[int, Any]:
        return part[0], scan(part[1])

    def find(batch: Batch) -> Array:
        parts = list(batch.parts(_PART_BYTES))
        alone = workers == 1 or len(parts) == 1
        results = [np.empty(0, FOUND)]
        for first, scanned in map(scan_part, parts) if alone else _ahead(pool, scan_part, parts, 2 * workers):
            results.append(resolve(scanned))
            results[-1]["post"] += first
        return np.concatenate(results, dtype=FOUND)

    with ThreadPoolExecutor(workers) as pool:
        yield find
