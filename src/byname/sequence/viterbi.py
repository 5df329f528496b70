"""The one decoder: the best labels for a sequence, and how sure each span of them is.

`best_path` and `span_probability` are for kernels; `decode` does a whole batch from Python. They share:

- `scores`: float32 (positions, width), each label's score at each position, in nats.
- `transitions`: float32 (labels, width), the score of going from the row's label to the column's.
- `width` is `padded(labels)`; `widen` makes such arrays. The padding's values are ignored.
"""

import numpy as np

from byname.kernels import Array, kernel, step
from byname.sequence.lanes import LANES, clear, exp, larger, load, padded, spread, store

# The score of a transition that may never happen. Finite, so that differences are never NaN.
FORBIDDEN = -1e9
# Odds against the chosen path that are too small to follow up.
NEGLIGIBLE = 1e-4
_ONE = np.uint64(1)


def widen(table: Array) -> Array:
    """A (rows, labels) table as float32, padded with zeros to whole vectors."""
    wide = np.zeros((len(table), padded(table.shape[1])), np.float32)
    wide[:, : table.shape[1]] = table
    return wide


@step
def best_path(scores: Array, first: int, stop: int, transitions: Array, best: Array, path: Array) -> None:
    """Write the best labels of positions `first` to `stop` into `path[first:stop]`.

    `best` is scratch space, float32 (at least `stop - first`, width). Only the maxima are kept on the way
    forward, less label 0's so that long sequences lose no precision; the path is recovered from them.
    """
    if stop <= first:
        return
    labels, width = np.uint64(len(transitions)), transitions.shape[1]
    for column in range(0, width, LANES):
        store(best, 0, column, load(transitions, 0, column) + load(scores, first, column))
    for at in range(1, stop - first):
        last = np.uint64(at - 1)
        for column in range(0, width, LANES):
            reach = other = spread(best[last, 0]) + load(transitions, 0, column)
            before = labels & _ONE
            while before < labels:  # Two at a time, so that neither maximum waits for the other.
                reach = larger(spread(best[last, before]) + load(transitions, before, column), reach)
                other = larger(
                    spread(best[last, before + _ONE]) + load(transitions, before + _ONE, column), other
                )
                before += _ONE + _ONE
            store(
                best,
                at,
                column,
                larger(reach, other) + (load(scores, first + at, column) - spread(best[last, 0])),
            )

    last, label = np.uint64(stop - first - 1), np.uint64(0)
    for final in range(labels):
        if best[last, final] + transitions[final, 0] > best[last, label] + transitions[label, 0]:
            label = np.uint64(final)
    path[stop - 1] = label
    for at in range(stop - first - 1, 0, -1):
        # The same sums again: the first label that reaches the maximum came before. Mostly it is label 0.
        last, before = np.uint64(at - 1), np.uint64(0)
        own, top = scores[np.uint64(first + at), label] - best[last, 0], best[last + _ONE, label]
        while best[last, before] + transitions[before, label] + own < top and before + _ONE < labels:
            before += _ONE
        path[np.uint64(first + at - 1)] = label = before


@step
def span_probability(
    scores: Array, first: int, stop: int, transitions: Array, best: Array, path: Array, start: int, end: int
) -> float:
    """The probability of `path[start:end]`, given the labels on either side within `first` to `stop`.

    `best` is scratch space of at least two rows. It holds each label's odds against the path's own.
    """
    before = path[start - 1] if start > first else 0
    clear(best, 0)
    best[0, before] = 1
    for at in range(start, end + 1):
        old, new = (at - start) & 1, (at - start + 1) & 1
        label = path[at] if at < stop else 0
        own = transitions[before, label] + (scores[at, label] if at < end else 0)
        # Past the span only the path's own label is wanted.
        low, high = (0, len(transitions)) if at < end else (label // LANES * LANES, label + 1)
        for column in range(low, high, LANES):
            ahead = (load(scores, at, column) if at < end else spread(0)) - spread(own)
            odds = spread(0)
            for rival in range(len(transitions)):
                if best[old, rival] > NEGLIGIBLE:
                    odds = odds + spread(best[old, rival]) * exp(load(transitions, rival, column) + ahead)
            store(best, new, column, odds)
        before = label
    total = best[(end - start + 1) & 1, before]
    return 1 / total if total >= 1 else 1.0


def decode(scores: Array, bounds: Array, transitions: Array) -> tuple[Array, Array]:
    """The best label at each position, and its probability given its neighbours' labels.

    Sequence i is `scores[bounds[i]:bounds[i + 1]]`. The tables may be padded or not.
    """
    longest = int(np.diff(bounds).max(initial=2))
    wide = widen(transitions)
    best = np.empty((longest, wide.shape[1]), np.float32)
    path, probability = np.zeros(len(scores), np.int32), np.zeros(len(scores), np.float32)
    _decode(widen(scores), bounds.astype(np.int64), wide, best, path, probability)
    return path, probability


@kernel
def _decode(
    scores: Array, bounds: Array, transitions: Array, best: Array, path: Array, probability: Array
) -> None:
    for sequence in range(len(bounds) - 1):
        first, stop = bounds[sequence], bounds[sequence + 1]
        best_path(scores, first, stop, transitions, best, path)
        for at in range(first, stop):
            probability[at] = span_probability(scores, first, stop, transitions, best, path, at, at + 1)
