"""The clusters that Brown's algorithm may merge next, and what each merge would cost.

With f(n) = n log n, merging clusters a and b loses mutual information (times the number of bigrams) of

    the sum over contexts r of f(x) + f(y) - f(x + y), where x and y count a and b in context r,
    plus terms that need only a's and b's own counts.

A context is a cluster on one side. It adds nothing unless both a and b occur in it, so a rare word changes
few sums. Admitting a word never lowers a loss and merging lowers losses only a little, so each cluster keeps
a floor under its losses, and the search for the cheapest merge passes over nearly all of them.
"""

from typing import NamedTuple

import numpy as np

from byname.kernels import Array, kernel, step

TABULATED = 1 << 18  # Larger counts are too few for their logarithms to matter.


class Window(NamedTuple):
    """Clusters in numbered slots. An empty slot has size 0 and no counts."""

    counts: Array  # (2, slots, slots): [0, d, a] counts the bigram "d a", and [1, d, a] counts "a d".
    sums: Array  # (slots, slots): the sum over contexts for a and b is sums[a, b] + sums[b, a].
    sizes: Array  # (slots,): occurrences of the cluster's words.
    degrees: Array  # (slots,): ends of bigrams inside the window that lie in the cluster.
    floors: Array  # (slots,): no merge costs less than the lower floor of its two clusters.
    table: Array  # (TABULATED,): f(n).


def empty_window(slots: int) -> Window:
    n = np.arange(TABULATED, dtype=np.float64)
    return Window(
        counts=np.zeros((2, slots, slots), np.uint32),
        sums=np.zeros((slots, slots)),
        sizes=np.zeros(slots),
        degrees=np.zeros(slots),
        floors=np.zeros(slots),
        table=n * np.log(np.maximum(n, 1)),
    )


@step
def _f(table: Array, count: int | np.uint64) -> float:
    n = np.uint64(count)
    return table[n] if n < TABULATED else n * np.log(np.float64(n))  # type: ignore[no-any-return]


@step
def _add_to_context(sums: Array, context: Array, a: int | np.intp, amount: int, table: Array) -> None:
    """Count cluster a `amount` more times in a context, and update its row of sums."""
    before = np.uint64(context[a])
    after = before + np.uint64(amount)
    own = _f(table, after) - _f(table, before)
    for b in range(len(context)):
        sums[b] += own - (_f(table, after + context[b]) - _f(table, before + context[b]))
    context[a] = after


@kernel
def _weigh_context(sums: Array, context: Array, sign: float, table: Array) -> None:
    """Add a whole context to the sums (sign 1), or take it out (sign -1)."""
    present = np.flatnonzero(context)
    for i, a in enumerate(present):
        x = context[a]
        own = _f(table, x)
        for b in present[i + 1 :]:
            sums[a, b] += sign * (own + _f(table, context[b]) - _f(table, x + context[b]))


@kernel
def admit(window: Window, slot: int, size: int, neighbours: Array) -> None:
    """Put a word in an empty slot. `neighbours` (2, slots) counts the clusters before it and after it."""
    counts, sums, sizes, degrees, floors, table = window
    sums[slot, :] = 0.0
    sums[:, slot] = 0.0
    for side in range(2):
        context = counts[1 - side, slot]
        for d in range(len(sizes)):
            context[d] = neighbours[side, d] if d != slot else 0
            degrees[d] += context[d]
        _weigh_context(sums, context, 1.0, table)
    for side in range(2):
        for other in np.flatnonzero(neighbours[side]):
            _add_to_context(sums[slot], counts[side, other], slot, neighbours[side, other], table)
    sizes[slot], degrees[slot], floors[slot] = size, neighbours.sum(), -np.inf


@kernel
def _pool_contexts(window: Window, kept: Array, gone: Array) -> None:
    """Make two contexts one, and lower each floor by the most that any of its losses can have fallen."""
    _, sums, _, _, floors, table = window
    _weigh_context(sums, gone, -1.0, table)
    change, worst = np.zeros(len(kept)), np.zeros(len(kept))
    for a in np.flatnonzero(gone):
        _add_to_context(change, kept, a, gone[a], table)
        gone[a], change[a] = 0, 0.0
        row, fall = sums[a], 0.0
        for b in range(len(kept)):
            row[b] += change[b]
            fall = min(fall, change[b])
            worst[b] = min(worst[b], change[b])
            change[b] = 0.0
        floors[a] += fall
    floors += worst


@kernel
def merge(window: Window, kept: int, gone: int) -> None:
    """Move cluster `gone` into `kept`. The work grows with the number of contexts that `gone` occurs in."""
    counts, sums, sizes, degrees, floors, table = window
    for side in range(2):
        for d in range(len(sizes)):
            amount = counts[side, d, gone]
            if amount:
                counts[side, d, gone] = 0
                _add_to_context(sums[kept], counts[side, d], kept, amount, table)
    for side in range(2):
        _pool_contexts(window, counts[side, kept], counts[side, gone])
    sizes[kept] += sizes[gone]
    degrees[kept] += degrees[gone]
    sizes[gone], degrees[gone], floors[kept] = 0.0, 0.0, -np.inf


@step
def _loss(window: Window, a: int, b: int) -> float:
    counts, sums, sizes, degrees, _, table = window
    aa, ab, ba, bb = counts[0, a, a], counts[0, a, b], counts[1, a, b], counts[0, b, b]
    # The sums treat a and b as two contexts, but merging pools their four bigrams into one.
    margins = _f(table, aa + ab) + _f(table, ba + bb) + _f(table, aa + ba) + _f(table, ab + bb)
    cells = _f(table, aa) + _f(table, ab) + _f(table, ba) + _f(table, bb) + _f(table, aa + ab + ba + bb)
    size = sizes[a] + sizes[b]
    dilution = degrees[a] * np.log(size / sizes[a]) + degrees[b] * np.log(size / sizes[b])
    return sums[a, b] + sums[b, a] + margins - cells + dilution  # type: ignore[no-any-return]


@kernel
def cheapest(window: Window) -> tuple[int, int]:
    """The two slots whose merge loses the least information."""
    sizes, floors = window.sizes, window.floors
    least, pair = np.inf, (-1, -1)
    while True:
        a, lowest = -1, least
        for slot in range(len(sizes)):
            if sizes[slot] and floors[slot] < lowest:
                a, lowest = slot, floors[slot]
        if a < 0:
            return pair
        floor = np.inf
        for b in range(len(sizes)):
            if b != a and sizes[b]:
                loss = _loss(window, a, b)
                if loss < least:
                    least, pair = loss, (a, b)
                if loss < floors[b]:  # Otherwise b's floor already answers for this pair.
                    floor = min(floor, loss)
        floors[a] = floor
