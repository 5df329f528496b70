"""The weighted tagger's kernel: add rows of the table, decode, and list the entities."""

import numpy as np

from byname.entities.labels import BEGIN, LAST, OUTSIDE, PLACES, UNIT
from byname.entities.model import put_entity
from byname.entities.traits import (
    BEYOND,
    ROWS_A_PROFILE,
    SLOTS,
    Layout,
    Lookups,
    is_spelled,
    spell,
    token_rows,
)
from byname.kernels import Array, kernel, step, widened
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

_GROUP = 5000  # Tokens.
_ROWS_AHEAD, _SPELLING_AHEAD = 64, 400  # Turns of a loop between the request for a row and its use.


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
    """From tokens to FOUND rows, a few posts at a time so that what is known of them stays in the cache.

    `firsts` and `moves` are a Layout and Transitions. Numba checks the types of plain tuples far faster.
    """
    lookups, transitions = Lookups(Layout(*firsts), words, habits, pairs, gazetteers), Transitions(*moves)
    trellis = empty_trellis(longest(bounds), table.shape[1])
    found, count, post = np.empty(len(tokens), FOUND), 0, 0
    while post < len(bounds) - 1:
        last = post + 1
        while last < len(bounds) - 1 and bounds[last] - bounds[post] < _GROUP:
            last += 1
        some, ends = tokens[bounds[post] : bounds[last]], np.empty(last - post + 1, np.int64)
        for index in range(len(ends)):
            ends[index] = bounds[post + index] - bounds[post]
        leads = _leads(data, some, token_rows(lookups, some, ends), lookups.layout, own, table)
        for index in range(last - post):
            before, first, stop = count, ends[index], ends[index + 1]
            count = _decode(some, post + index, first, stop, leads, transitions, trellis, found, count)
            if count > before:  # Only a post with an entity needs its signature found.
                mark_post(signatures, some, first, stop)
                _set_zones(some, first, found, before, count)
        post = last
    return found[:count].copy()


@kernel
def _leads(data: Array, tokens: Array, rows: Array, layout: Layout, own: int, table: Array) -> Array:
    """Each token's score for each label but the outside one: the sum of its rows, and of its spelling's."""
    unknown, count = np.empty(len(tokens) + 1, np.int64), 0
    for at in range(len(tokens)):  # An own word's spelling is part of its rows.
        profile = np.uint32(rows[0, at] - layout.words) // np.uint32(ROWS_A_PROFILE)
        is_new = (widened(profile) <= BEYOND) | (widened(profile) >= own)
        unknown[np.uint64(count)], count = at, count + (is_new & is_spelled(tokens[at]))
    spelled, starts = spell(data, tokens, unknown[:count])
    leads: Array = aligned_empty(len(tokens), table.shape[1], np.float32)
    for column in range(0, table.shape[1], LANES):
        for at in range(len(tokens)):
            coming = np.uint64(min(at + _ROWS_AHEAD, len(tokens) - 1))
            total = spread(0)
            for slot in range(SLOTS):
                prefetch(table, widened(rows[slot, coming]))
                total = total + load(table, rows[slot, at], column)
            store(leads, at, column, total * spread(STEP))
        for word in range(count):
            total = spread(0)
            for index in range(starts[word], starts[word + 1]):
                prefetch(table, widened(spelled[np.uint64(min(index + _SPELLING_AHEAD, len(spelled) - 1))]))
                total = total + load(table, spelled[np.uint64(index)], column)
            store(leads, unknown[word], column, load(leads, unknown[word], column) + total * spread(STEP))
    return leads


@step
def _decode(
    tokens: Array,
    post: int,
    first: int,
    end: int,
    leads: Array,
    transitions: Transitions,
    trellis: Trellis,
    found: Array,
    count: int,
) -> int:
    """Put a post's entities in `found` from `count` on, and return the new count. None crosses a line."""
    while first < end:
        line, length = leads[first:end], 0
        while length == 0 or (length < len(line) and tokens[np.uint64(first + length)]["gap"] != LINE):
            advance(line, length, transitions, trellis)
            length += 1
        start = 0
        for at in range(trace_back(length, transitions, trellis), length):
            kind, place = divmod(trellis.path[at] - 1, PLACES)
            start = at if place in (BEGIN, UNIT) else start
            if place >= LAST and trellis.path[at] != OUTSIDE:
                score = span_probability(line, length, transitions, trellis, start, at + 1)
                put_entity(found, count, tokens, post, first + start, first + at + 1, kind, score)
                count += 1
        first += length
    return count


@step
def _set_zones(tokens: Array, token: int, found: Array, first: int, stop: int) -> None:
    for index in range(first, stop):
        while tokens[np.uint64(token)]["start"] < found[index]["start"]:
            token += 1
        found[index]["zone"] = tokens[np.uint64(token)]["zone"]
