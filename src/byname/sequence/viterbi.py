"""The one decoder: the best labels for a sequence, and how sure each span of them is.

Label 0 is the usual one, and stands at both ends of a sequence. `advance`, `trace_back` and
`span_probability` are for kernels. They take a sequence's `leads`, float32 (positions, padded(labels - 1)):
each other label's score less label 0's, in nats, with label `l` in column `l - 1`.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import register_jitable

from byname.kernels import Array, kernel, step, widened
from byname.sequence import lanes
from byname.sequence.lanes import LANES, above, exp, larger, load, shifted, spread, store, widen

# The score of a transition that may never happen. Finite, so that differences are never NaN.
FORBIDDEN = -1e9
# Odds against the chosen path that are too small to follow up.
NEGLIGIBLE = 1e-4
_SUREST = 30.0  # Nats beyond which odds are not told apart, so that their products fit a float32.
_BANDS = 3  # A span goes on from a label to itself or to one of the next two: from B or I, to I or L.
_ZERO = np.float32(0)


class Transitions(NamedTuple):
    """Each transition's score less that of staying at label 0."""

    out_of: Array
    """From the row's label to each column's."""
    into: Array
    """From each column's label to the row's."""
    odds_out_of: Array
    odds_into: Array
    bands: Array
    """In row `d`, into each column's label from the one `d` lanes before. The last row holds the lead that a
    label needs before any other way out of it can beat the way out of label 0."""

    @staticmethod
    def of(scores: Array) -> "Transitions":
        """`scores[a, b]` is for going from label a to label b."""
        leads = scores - scores[0, 0]
        out_of, into = (widen(table[:, 1:], FORBIDDEN) for table in (leads, leads.T))
        odds = (np.exp(np.minimum(table, _SUREST)) for table in (out_of, into))
        bands, others = np.full((_BANDS + 1, len(leads) - 1), FORBIDDEN), leads[1:].copy()
        for band in range(_BANDS):
            [columns] = np.nonzero(np.arange(len(others)) % LANES >= band)
            bands[band, columns] = others[columns - band, columns + 1]
            others[columns - band, columns + 1] = FORBIDDEN
        bands[_BANDS] = np.where(others > FORBIDDEN / 2, leads[0] - others, -FORBIDDEN).min(axis=1)
        bands = np.vstack([widen(bands[:_BANDS], FORBIDDEN), widen(bands[_BANDS:], np.inf)])
        return Transitions(*map(lanes.aligned, (out_of, into, *odds, bands)))


class Trellis(NamedTuple):
    """Room for decoding one sequence."""

    best: Array
    """As wide as the leads: the score of the best path to each label, less that of the best to label 0."""
    path: Array


@register_jitable  # type: ignore[untyped-decorator]
def empty_trellis(length: int, width: int) -> Trellis:
    return Trellis(lanes.aligned_empty(length + 2, width, np.float32), np.empty(length + 1, np.int32))


@step
def advance(leads: Array, at: int, transitions: Transitions, trellis: Trellis) -> None:
    """Viterbi's step to position `at`. It leaves in `path[at]` the best label to come before a label 0 there.

    Most labels trail label 0 so far that only their bands are worth following.
    """
    best, bands, width = trellis.best, transitions.bands, leads.shape[1]
    for column in range(0, width, LANES):
        own = load(leads, at, column)
        reach = load(transitions.out_of, 0, column) + own
        if at:  # Each step waits for the last, so as little as may be is left to do once that is known.
            last = load(best, np.uint64(at - 1), column)
            reach = larger(last + (load(bands, 0, column) + own), reach)
            one, two = shifted(last), shifted(shifted(last))
            onward = larger(one + (load(bands, 1, column) + own), two + (load(bands, 2, column) + own))
            reach = larger(onward, reach)
        store(best, at, column, reach)
    usual, closer = _ZERO, 0
    for source in range(0, width if at else 0, LANES):
        rivals = above(load(best, np.uint64(at - 1), source), load(bands, _BANDS, source))
        while rivals:
            rival, rivals = np.uint64(source + trailing_zeros(rivals)), rivals & rivals - 1
            lead = best[np.uint64(at - 1), rival]
            for column in range(0, width, LANES):
                onward = spread(lead) + load(transitions.out_of, rival + np.uint64(1), column)
                store(best, at, column, larger(onward + load(leads, at, column), load(best, at, column)))
            if lead + transitions.into[0, rival] > usual:
                usual, closer = lead + transitions.into[0, rival], widened(rival) + 1
    for column in range(0, width if closer else 0, LANES):
        store(best, at, column, load(best, at, column) - spread(usual))
    trellis.path[np.uint64(at)] = closer


@step
def trace_back(length: int, transitions: Transitions, trellis: Trellis) -> int:
    """Write the best labels into `trellis.path`, after `advance`. Returns how many at the start are 0."""
    label, closer, first = 0, -1, length
    for at in range(length - 1, -1, -1):
        before = _best_before(label, at, transitions, trellis.best) if label or closer < 0 else closer
        label, closer = before, trellis.path[np.uint64(at)]
        trellis.path[np.uint64(at)], first = label, at if label else first
    return first


@step
def _best_before(label: int, at: int, transitions: Transitions, best: Array) -> int:
    """The label at position `at` from which `label` is best reached."""
    before, most = 0, transitions.out_of[0, np.uint64(label - 1)] if label else _ZERO
    for column in range(0, best.shape[1], LANES):
        sums = load(best, at, column) + load(transitions.into, label, column)
        top = lanes.largest(sums)
        if top > most:
            before, most = column + 1 + trailing_zeros(~above(spread(top), sums)), top
    return before if before < len(transitions.into) else 0


@step
def span_probability(
    leads: Array, length: int, transitions: Transitions, trellis: Trellis, start: int, end: int
) -> float:
    """The probability of `path[start:end]`, given the labels on either side.

    It uses two rows of `trellis.best`, for each label's odds against the path's own.
    """
    best, path = trellis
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
    every = _arriving(transitions, best, end - 1 - start & 1, usual, after)
    every /= _odds(transitions, before, after)
    return 0.0 if math.isnan(every) else 1 / max(every, 1.0)  # The odds against a hopeless span overflow.


@step
def _odds(transitions: Transitions, before: int, label: int) -> float:
    if label:
        return transitions.odds_out_of[before, label - 1]  # type: ignore[no-any-return]
    return transitions.odds_into[0, before - 1] if before else 1.0


@step
def _arriving(transitions: Transitions, best: Array, row: int, usual: float, label: int) -> float:
    """The odds of reaching `label` from any other, whose own odds are `usual` and `best[row]`."""
    odds = spread(0)
    for column in range(0, best.shape[1], LANES):
        odds = odds + load(best, row, column) * load(transitions.odds_into, label, column)
    return lanes.total(odds) + usual * _odds(transitions, 0, label)  # type: ignore[no-any-return]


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
