"""Run a model over batches of posts, on several threads, with results in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from byname.errors import BynameError
from byname.kernels import Array
from byname.text.posts import FOUND, Batch

if TYPE_CHECKING:
    import polars as pl

# A part's tokens stay in the processor's cache between one kernel and the next.
_PART_BYTES = 1 << 18
# Parts that wait for each thread, so that none is idle while the caller's prepares a frame or a table.
_WAITING = 4

T = TypeVar("T")
R = TypeVar("R")


class _Part(NamedTuple):
    frame: "pl.DataFrame"
    whole: Batch
    first: int
    posts: Batch


def find(
    frames: Iterable["pl.DataFrame"],
    scan: Callable[[Batch], Any],
    resolve: Callable[[Any], Array],
    *,
    threads: int | None,
    context: bool,
) -> Iterator[tuple["pl.DataFrame", Batch, Array]]:
    """Each frame with its batch and FOUND rows. `scan` runs on any thread, `resolve` in the posts' order."""
    if threads is not None and threads < 1:
        raise BynameError(f"threads must be at least 1, not {threads}")
    workers = threads or min(os.cpu_count() or 1, 8)
    results = []
    with ThreadPoolExecutor(max(workers - 1, 1)) as pool:  # The caller's thread is a worker too.
        # A stream's next frame may be long in coming, so none is asked for before this one is done.
        for at_hand in [frames] if isinstance(frames, Sized) else zip(frames):
            parts = _parts(at_hand, context)
            opening = list(islice(parts, 2))
            parts, work = chain(opening, parts), lambda part: (part, scan(part.posts))
            alone = workers == 1 or len(opening) == 1
            for part, scanned in map(work, parts) if alone else _ahead(pool, work, parts, _WAITING * workers):
                found = resolve(scanned)
                found["post"] += part.first
                results.append(found.view(np.uint8))  # NumPy joins records field by field.
                if part.first + part.posts.size == part.whole.size:
                    yield part.frame, part.whole, np.concatenate(results).view(FOUND)
                    results = []


def _parts(frames: Iterable["pl.DataFrame"], context: bool) -> Iterator[_Part]:
    for frame in frames:
        batch = Batch.from_frame(frame, context=context)
        for first, posts in batch.parts(_PART_BYTES) if batch.size else [(0, batch)]:
            yield _Part(frame, batch, first, posts)


def _ahead(pool: ThreadPoolExecutor, work: Callable[[T], R], items: Iterable[T], depth: int) -> Iterator[R]:
    """`map`, with at most `depth` results computed before they are asked for."""
    pending: deque[tuple[T, Future[R]]] = deque()
    for item in items:
        pending.append((item, pool.submit(work, item)))
        if len(pending) > depth:
            yield _take_first(pending, work)
    while pending:
        yield _take_first(pending, work)


def _take_first(pending: deque[tuple[T, Future[R]]], work: Callable[[T], R]) -> R:
    """Rather than wait for the first result, this thread does the work that no other has begun."""
    for place in range(len(pending)):
        if pending[0][1].done():
            break
        item, future = pending[place]
        if future.cancel():
            pending[place] = item, Future()
            pending[place][1].set_result(work(item))
    return pending.popleft()[1].result()
