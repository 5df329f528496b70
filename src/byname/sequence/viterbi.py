"""The one decoder: the best labels for a sequence, and how sure each span of them is.

Label 0 is the usual one, and stands at both ends of a sequence. `advance`, `trace_back` and
`span_probability` are for kernels, and take a sequence's `leads`: float32 (positions, padded(labels - 1)), each other label's score less label 0's,
in nats. Label `l` is column `l - 1`. `decode` does a whole batch from Python.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import register_jitable

from byname.kernels import Array, kernel, step
from byname.sequence.lanes import (
    LANES,
    above,
    aligned,
    aligned_empty,
    exp,
    larger,
    largest,
    load,
    spread,
    store,
    total,
    widen,
)

# The score of a transition that may never happen. Finite, so that differences are never NaN.
FORBIDDEN = -1e9
# Odds against the chosen path that are too small to follow up.
NEGLIGIBLE = 1e-4
_SUREST = 30.0  # Nats beyond which odds are not told apart, so that their products fit a float32.


class Transitions(NamedTuple):
    """Each transition's score less that of staying at label 0, with a row for each label."""

    out_of: Array
    """From the row's label to each column's."""
    into: Array
    """From each column's label to the row's."""
    odds_out_of: Array
    odds_into: Array
    squares: Array
    """`out_of` without label 0, cut into squares of LANES labels, each square a row."""

    @staticmethod
    def of(scores: Array) -> "Transitions":
        """`scores[a, b]` is for going from label a to label b."""
        leads = scores - scores[0, 0]
        out_of, into = (widen(table[:, 1:], FORBIDDEN) for table in (leads, leads.T))
        odds = (np.exp(np.minimum(table, _SUREST)) for table in (out_of, into))
        side = out_of.shape[1] // LANES
        squares = widen(out_of[1:].T, FORBIDDEN).reshape(side, LANES, side, LANES).transpose(0, 2, 3, 1)
        return Transitions(*map(aligned, (out_of, into, *odds, squares.reshape(side * side, -1))))


class Trellis(NamedTuple):
    """Room for decoding one sequence. Scores are less label 0's at the position before, so they stay small."""

    best: Array
    """As wide as the leads: the score of the best path to each label at each position."""
    usual: Array
    """The same for label 0."""
    path: Array


@register_jitable  # type: ignore[untyped-decorator]
def empty_trellis(length: int, width: int) -> Trellis:
    best = aligned_empty(max(length, 2), width, np.float32)
    return Trellis(best, np.empty(length, np.float32), np.empty(length, np.int32))


@step
def _best_sum(left: Array, row: int, right: Array, right_row: int) -> float:
    """The largest value of `left[row] + right[right_row]`."""
    most = load(left, row, 0) + load(right, right_row, 0)
    for column in range(LANES, left.shape[1], LANES):
        most = larger(load(left, row, column) + load(right, right_row, column), most)
    return largest(most)  # type: ignore[no-any-return]


@step
def advance(leads: Array, at: int, transitions: Transitions, trellis: Trellis) -> None:
    """Viterbi's step to position `at`. Each step waits for the last, so other work between them is free."""
    best, last, square = trellis.best, np.uint64(at - 1), 0
    usual = trellis.usual[last] if at else np.float32(0)
    for column in range(0, leads.shape[1], LANES):
        reach = load(transitions.out_of, 0, column) + spread(usual)
        for row in range(0, leads.shape[1] if at else 0, LANES):
            for lane in range(LANES):
                onward = load(transitions.squares, square, LANES * lane)
                reach = larger(spread(best[last, np.uint64(row + lane)]) + onward, reach)
            square += 1
        store(best, at, column, reach + (load(leads, at, column) - spread(usual)))
    closing = _best_sum(best, at - 1, transitions.into, 0) - usual if at else np.float32(0)
    trellis.usual[np.uint64(at)] = max(closing, np.float32(0))


@step
def trace_back(length: int, transitions: Transitions, trellis: Trellis) -> None:
    """Write the best labels into `trellis.path`, after `advance` has been through the sequence."""
    best, label, closes = trellis.best, 0, True
    for at in range(length - 1, -1, -1):
        before, usual = 0, trellis.usual[np.uint64(at)]
        if label or closes:
            most = _best_sum(best, at, transitions.into, label)
            if most > usual + (transitions.out_of[0, np.uint64(label - 1)] if label else np.float32(0)):
                for column in range(0, best.shape[1], LANES):
                    sums = load(best, at, column) + load(transitions.into, label, column)
                    equal = above(spread(most), sums) ^ 2**LANES - 1
                    before = column + 1 + trailing_zeros(equal) if equal else before
        label, closes = before if before < len(transitions.into) else 0, usual > 0
        trellis.path[np.uint64(at)] = label


@step
def span_probability(
    leads: Array, length: int, transitions: Transitions, trellis: Trellis, start: int, end: int
) -> float:
    """The probability of `path[start:end]`, given the labels on either side.

    It uses two rows of `trellis.best`, for each label's odds against the path's own.
    """
    best, _, path = trellis
    odds, before = transitions.odds_out_of, path[start - 1] if start else 0
    usual = 0.0  # The odds of label 0.
    for at in range(start, end):
        old, label = at - start + 1 & 1, path[np.uint64(at)]
        own, scale = (
            leads[np.uint64(at), np.uint64(label - 1)] if label else 0,
            1 / _odds(transitions, before, label),
        )
        for column in range(0, odds.shape[1], LANES):
            reach = load(odds, before, column) if at == start else spread(usual) * load(odds, 0, column)
            for rival in range(1, 1 if at == start else len(odds)):
                share = best[np.uint64(old), np.uint64(rival - 1)]
                reach = reach + spread(share if share > NEGLIGIBLE else 0) * load(odds, rival, column)
            store(best, 1 - old, column, reach * spread(scale) * exp(load(leads, at, column) - spread(own)))
        usual = _odds(transitions, before, 0) if at == start else _arriving(transitions, best, old, usual, 0)
        usual, before = usual * scale * math.exp(min(-own, _SUREST)), label
    after = path[end] if end < length else 0
    every = _arriving(transitions, best, end - 1 - start & 1, usual, after) / _odds(
        transitions, before, after
    )
    return 1 / every if every >= 1 else 1.0


@step
def _odds(transitions: Transitions, before: int, label: int) -> float:
    if label:
        return transitions.odds_out_of[before, label - 1]  # type: ignore[no-any-return]
    return transitions.odds_into[0, before - 1] if before else 1.0  # type: ignore[no-any-return]


@step
def _arriving(transitions: Transitions, best: Array, row: int, usual: float, label: int) -> float:
    """The odds of reaching `label` from any other, whose own odds are `usual` and `best[row]`."""
    odds = spread(0)
    for column in range(0, best.shape[1], LANES):
        odds = odds + load(best, row, column) * load(transitions.odds_into, label, column)
    return total(odds) + usual * _odds(transitions, 0, label)  # type: ignore[no-any-return]


def decode(scores: Array, bounds: Array, transitions: Transitions) -> tuple[Array, Array]:
    """The best label at each position, and its probability given its neighbours' labels.

    `scores` is (positions, labels), and sequence i is `scores[bounds[i]:bounds[i + 1]]`.
    """
    return _decode(widen(scores[:, 1:] - scores[:, :1]), bounds.astype(np.int64), transitions)


@kernel
def _decode(leads: Array, bounds: Array, transitions: Transitions) -> tuple[Array, Array]:
    path, probability = np.zeros(len(leads), np.int32), np.zeros(len(leads), np.float32)
    trellis = empty_trellis(longest(bounds), leads.shape[1])
    for sequence in range(len(bounds) - 1):
        first = bounds[sequence]
        own = leads[first : bounds[sequence + 1]]
        for at in range(len(own)):
            advance(own, at, transitions, trellis)
        trace_back(len(own), transitions, trellis)
        for at in range(len(own)):
            path[first + at] = trellis.path[at]
            probability[first + at] = span_probability(own, len(own), transitions, trellis, at, at + 1)
    return path, probability


@step
def longest(bounds: Array) -> int:
    """The most positions between two bounds."""
    most = 0
    for index in range(len(bounds) - 1):
        most = max(most, bounds[index + 1] - bounds[index])
    return most
