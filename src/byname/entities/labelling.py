"""The weighted tagger's kernel: add rows of the table, decode, and list the entities."""

import numpy as np

from byname.entities.labels import LAST, OUTSIDE, PLACES
from byname.entities.model import put_entity
from byname.entities.traits import BEYOND, SLOTS, WORD_SLOTS, Layout, Lookups, line_rows, look_up, spell_some
from byname.kernels import Array, kernel, step
from byname.sequence.lanes import LANES, aligned_empty, load, spread, store
from byname.sequence.viterbi import (
    Transitions,
    Trellis,
    advance,
    empty_trellis,
    longest,
    span_probability,
    trace_back,
)
from byname.text.keys import prefetch
from byname.text.posts import FOUND
from byname.text.signatures import mark_post
from byname.text.tokens import LINE

STEP = 1 / 512
"""The table holds int16 multiples of this many nats, each label's score less the outside label's."""

_SPELLING_AHEAD = 48  # Rows between the request for one and its use.


@kernel
def find_entities(
    data: Array,
    tokens: Array,
    bounds: Array,
    firsts: tuple[int, ...],
    words: Array,
    habits: Array,
    pairs: Array,
    gazetteers: tuple[Array, Array, Array],
    own: int,
    table: Array,
    moves: tuple[Array, ...],
    signatures: Array,
) -> Array:
    """From tokens to FOUND rows, a line at a time so that its scores stay in the nearest cache.

    `firsts` and `moves` are a Layout and Transitions. Numba checks the types of plain tuples far faster.
    """
    layout, transitions, room = Layout(*firsts), Transitions(*moves), longest(bounds)
    looked_up = look_up(Lookups(layout, words, habits, pairs, gazetteers), tokens, bounds)
    unknown = np.empty(len(tokens), np.bool_)
    for at in range(len(tokens)):
        unknown[at] = not BEYOND < looked_up[0][at] < own
    spelling = spell_some(data, tokens, unknown)
    rows, leads = np.empty((room, SLOTS), np.int32), aligned_empty(room, table.shape[1], np.float32)
    trellis, found, count = empty_trellis(room, table.shape[1]), np.empty(len(tokens), FOUND), 0
    for post in range(len(bounds) - 1):
        first, before = bounds[post], count
        while first < bounds[post + 1]:
            stop = first + 1
            while stop < bounds[post + 1] and tokens[np.uint64(stop)]["gap"] != LINE:
                stop += 1
            line_rows(layout, habits, tokens, looked_up, first, stop, rows)
            _label(table, rows, spelling, first, stop, leads, transitions, trellis)
            count = _put_entities(tokens, post, first, stop, leads, transitions, trellis, found, count)
            first = stop
        if count > before:  # Only a post with an entity needs its signature found.
            mark_post(signatures, tokens, bounds[post], bounds[post + 1])
            _set_zones(tokens, bounds[post], found, before, count)
    return found[:count].copy()


@step
def _label(
    table: Array,
    rows: Array,
    spelling: tuple[Array, Array],
    first: int,
    stop: int,
    leads: Array,
    transitions: Transitions,
    trellis: Trellis,
) -> None:
    """Add up the rows of each token of a line, and find the best path."""
    spelled, starts = spelling
    for at in range(stop - first):
        for slot in range(WORD_SLOTS):
            prefetch(table, np.int64(rows[at, slot]))
    for at in range(stop - first):
        for column in range(0, table.shape[1], LANES):
            total = spread(0)
            for index in range(starts[np.uint64(first + at)], starts[np.uint64(first + at + 1)]):
                prefetch(table, np.int64(spelled[np.uint64(min(index + _SPELLING_AHEAD, len(spelled) - 1))]))
                total = total + load(table, spelled[np.uint64(index)], column)
            for slot in range(SLOTS):
                total = total + load(table, rows[at, slot], column)
            store(leads, at, column, total * spread(STEP))
        advance(leads, at, transitions, trellis)
    trace_back(stop - first, transitions, trellis)


@step
def _put_entities(
    tokens: Array,
    post: int,
    first: int,
    stop: int,
    leads: Array,
    transitions: Transitions,
    trellis: Trellis,
    found: Array,
    count: int,
) -> int:
    start = 0
    for at in range(stop - first):
        label = trellis.path[at]
        if label == OUTSIDE:
            start = at + 1
        elif (label - 1) % PLACES >= LAST:
            score = span_probability(leads, stop - first, transitions, trellis, start, at + 1)
            put_entity(
                found, count, tokens, post, first + start, first + at + 1, (label - 1) // PLACES, score
            )
            start, count = at + 1, count + 1
    return count


@step
def _set_zones(tokens: Array, token: int, found: Array, first: int, stop: int) -> None:
    for index in range(first, stop):
        while tokens[np.uint64(token)]["start"] < found[index]["start"]:
            token += 1
        found[index]["zone"] = tokens[np.uint64(token)]["zone"]
