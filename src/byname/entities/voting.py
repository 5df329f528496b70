"""FS-NER's recognition step: from the filters' counts to votes, labels and spans."""

import numpy as np

from byname.entities.counts import hint_of
from byname.entities.labels import INSIDE, LAST, PLACES
from byname.entities.model import put_entity
from byname.kernels import Array, kernel, step
from byname.text.keys import AHEAD, find, prepare_find
from byname.text.posts import FOUND


@step
def _inside(counts: Array, row: int, kind: int) -> int:
    """How often a key met any label of a type."""
    total = 0
    for place in range(PLACES):
        total += counts[np.uint64(row), np.uint64(PLACES * kind + place)]
    return total


@kernel
def candidates(
    totals: Array, named: Array, counts: Array, hints: Array, keys: Array, refined: bool
) -> tuple[Array, Array]:
    """The terms worth asking the filters about, and the types that each may have."""
    at, size = np.empty(len(keys) + 1, np.int64), 0
    for term, key in enumerate(keys):
        prepare_find(totals, keys[min(term + AHEAD, len(keys) - 1)])
        at[size] = term
        size += (not refined) | (hints[hint_of(hints, key)] != 0) | (find(totals, key) < 0)
    possible = np.ones((size, counts.shape[1] // PLACES), np.bool_)
    for index in range(size if refined else 0):
        key = keys[at[index]]
        if hints[hint_of(hints, key)] and find(totals, key) >= 0:
            row = find(named, key)
            for kind in range(possible.shape[1]):
                possible[index, kind] = row >= 0 and _inside(counts, row, kind) > 0
    return at[:size], possible


@kernel
def vote(
    totals: Array,
    named: Array,
    counts: Array,
    hints: Array,
    starts: Array,
    keys: Array,
    possible: Array,
    refined: bool,
    votes: Array,
) -> None:
    """Add one filter's vote: the paper's θ = TP / (TP + FN), averaged over the keys that it has at a term."""
    worth, size = np.empty(len(keys) + 1, np.int64), 0
    for index, key in enumerate(keys):
        worth[size] = index
        size += (not refined) | (hints[hint_of(hints, key)] != 0)
    own, done = np.zeros(votes.shape[1:], np.float32), 0
    for term in range(len(starts) - 1):
        activated = False
        while done < size and worth[done] < starts[term + 1]:
            key, coming = keys[worth[done]], keys[worth[min(done + AHEAD, size - 1)]]
            prepare_find(named, coming)
            prepare_find(totals, coming)
            row, done = find(named, key), done + 1
            total = 0 if refined and row < 0 else find(totals, key) + 1
            share = np.float32(1) / np.float32(total)
            for kind in range(len(own) if total else 0):
                if possible[term, kind] and (not refined or _inside(counts, row, kind) > 0):
                    activated = True
                    own[kind, PLACES] += 1
                    for place in range(PLACES if row >= 0 else 0):
                        own[kind, place] += np.float32(counts[np.uint64(row), PLACES * kind + place]) * share
        for kind in range(len(own) if activated else 0):
            for place in range(PLACES + 1 if own[kind, PLACES] else 0):
                votes[term, kind, place] += own[kind, place] / own[kind, PLACES]
                own[kind, place] = 0


@kernel
def choose(votes: Array) -> tuple[Array, Array, bool]:
    """For each term and type the likeliest place, or -1 for outside, and the probability of not being
    outside; and whether any term got two types.
    """
    places, shares = np.empty(votes.shape[:2], np.int8), np.zeros(votes.shape[:2], np.float32)
    overlap = False
    for term in range(len(votes)):
        chosen = 0
        for kind in range(votes.shape[1]):
            best, inside = 0, 0.0
            for place in range(PLACES):
                inside += votes[term, kind, place]
                best = place if votes[term, kind, place] > votes[term, kind, best] else best
            wins = votes[term, kind, best] > votes[term, kind, PLACES] - inside + 1e-5  # Outside wins a tie.
            places[term, kind], chosen = best if wins else -1, chosen + wins
            shares[term, kind] = inside / max(votes[term, kind, PLACES], 1)
        overlap |= chosen > 1
    return places, shares, overlap


@kernel
def join_entities(
    tokens: Array,
    bounds: Array,
    firsts: Array,
    opens_line: Array,
    at: Array,
    places: Array,
    shares: Array,
    order: Array,
) -> Array:
    """Join each type's labels into spans, and keep those that no span of a type earlier in `order` overlaps.

    Labels are chosen one by one and may disagree, so two neighbours join if either says that they should.
    """
    taken, kinds, stops = (
        np.zeros(len(at), np.bool_),
        np.empty(len(at), np.int64),
        np.zeros(len(at), np.int64),
    )
    for kind in order:
        start = 0
        while start < len(at):
            stop, free = start + 1, places[start, kind] >= 0 and not taken[start]
            while places[start, kind] >= 0 and stop < len(at) and at[stop] == at[stop - 1] + 1:
                before, place = places[stop - 1, kind], places[stop, kind]
                if (
                    place < 0
                    or opens_line[at[stop]]
                    or (before >= LAST and place != INSIDE and place != LAST)
                ):
                    break
                stop, free = stop + 1, free and not taken[stop]
            if free:
                kinds[start], stops[start] = kind, stop
                for index in range(start, stop):
                    taken[index] = True
            start = stop
    found, count, post = np.empty(len(at), FOUND), 0, 0
    for start in range(len(stops)):
        stop = int(stops[start])
        if stop:
            first, score = firsts[at[start]], 0.0
            while bounds[post + 1] <= first:
                post += 1
            for index in range(start, stop):
                score += shares[index, kinds[start]] / (stop - start)
            put_entity(found, count, tokens, post, first, firsts[at[stop - 1] + 1], kinds[start], score)
            count += 1
    return found[:count]
