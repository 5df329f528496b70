"""The one decoder: the best labels for a sequence, and how sure each span of them is.

`best_path` and `span_probability` are for kernels; `decode` does a whole batch from Python. They share:

- `scores`: float32 (positions, width), each label's score at each position, in nats.
- `transitions`: float32 (labels, width), the score of going from the row's label to the column's.
- `width` is `padded(labels)`; `widen` makes such arrays. The padding's values are ignored.
"""

import math

import numpy as np

from byname.kernels import Array, kernel, step
from byname.sequence.lanes import LANES, clear, larger, load, padded, spread, store

# The score of a transition that may never happen. Finite, so that differences are never NaN.
FORBIDDEN = -1e9
# Alternatives this many nats behind change a probability by less than 0.0001 each.
NEGLIGIBLE = 10.0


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
    labels, width = transitions.shape
    for column in range(0, width, LANES):
        store(best, 0, column, load(transitions, 0, column) + load(scores, first, column))
    for at in range(1, stop - first):
        for column in range(0, width, LANES):
            reach = spread(best[at - 1, 0]) + load(transitions, 0, column)
            for before in range(1, labels):
                reach = larger(spread(best[at - 1, before]) + load(transitions, before, column), reach)
            store(best, at, column, reach + (load(scores, first + at, column) - spread(best[at - 1, 0])))
    label = 0
    for at in range(stop - first - 1, -1, -1):
        after, top = label, np.float32(-np.inf)
        for before in range(labels):
            if best[at, before] + transitions[before, after] > top:
                label, top = before, best[at, before] + transitions[before, after]
        path[first + at] = label


@step
def span_probability(
    scores: Array, first: int, stop: int, transitions: Array, best: Array, path: Array, start: int, end: int
) -> float:
    """The probability of `path[start:end]`, given the labels on either side within `first` to `stop`.

    `best` is scratch space of at least two rows. It holds each label's odds against the path's own.
    """
    labels = len(transitions)
    before = path[start - 1] if start > first else 0
    clear(best, 0)
    best[0, before] = 1
    for at in range(start, end):
        old, new = (at - start) & 1, (at - start + 1) & 1
        own = transitions[before, path[at]] + scores[at, path[at]]
        clear(best, new)
        for rival in range(labels):
            if best[old, rival] > 0:
                for label in range(labels):
                    lead = transitions[rival, label] + scores[at, label] - own
                    if lead > -NEGLIGIBLE:
                        best[new, label] += best[old, rival] * math.exp(min(lead, np.float32(30)))
        before = path[at]
    after = path[end] if end < stop else 0
    odds = 0.0
    for rival in range(labels):
        share = best[(end - start) & 1, rival]
        lead = transitions[rival, after] - transitions[before, after]
        if share > 0 and lead > FORBIDDEN / 2:
            odds += share * math.exp(lead)
    return 1 / odds if odds >= 1 else 1.0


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
