"""FS-NER's terms: tokens with repeated letters and repeated neighbours removed, and the keys they give."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from byname.entities.gazetteers import Gazetteers, lone_group, mark_long_names
from byname.kernels import Array, char, kernel, step, widened
from byname.text.folding import BASE, LOWER, NO_KEY, UPPER, class_of
from byname.text.keys import AHEAD, chain, prepare_find
from byname.text.markup import character_at
from byname.text.posts import Texts
from byname.text.tokens import HANDLE, HASHTAG, LINE, URL, Tokens

LONGEST = 64  # Characters of a term that are read.


class Keys(NamedTuple):
    """What a filter sees at some terms: the i-th has `keys[starts[i]:starts[i + 1]]`. None: not activated."""

    starts: Array
    keys: Array


@dataclass(frozen=True)
class Terms:
    """A repeated token is one term, which covers all its copies in the original text."""

    texts: Texts
    tokens: Tokens
    gazetteers: Gazetteers
    firsts: Array
    """Term i is tokens `firsts[i]` to `firsts[i + 1]`."""
    keys: Array
    """Of each term as written, case included."""
    opens_line: Array

    @staticmethod
    def of(texts: Texts, tokens: Tokens, gazetteers: Gazetteers) -> "Terms":
        return Terms(texts, tokens, gazetteers, *_find_terms(texts.data, tokens.rows))

    @cached_property
    def lines(self) -> list[tuple[tuple[str, ...], int]]:
        """For each term, the terms of its line as strings and its place among them."""
        letters = np.empty(LONGEST, np.uint32)
        words = [
            "".join(map(chr, letters[: _read_one(self.texts.data, self.tokens.rows, at, letters)].tolist()))
            for at in self.firsts[:-1].tolist()
        ]
        starts = np.flatnonzero(self.opens_line).tolist()
        lines = [tuple(words[start:stop]) for start, stop in zip(starts, [*starts[1:], None], strict=False)]
        return [(line, place) for line in lines for place in range(len(line))]

    def contexts(self, at: Array, window: int) -> Keys:
        return Keys(np.arange(len(at) + 1) * 2, _contexts(self.keys, self.opens_line, at, window))

    def affixes(self, at: Array, longest: int) -> Keys:
        return Keys(*_affixes(self.texts.data, self.tokens.rows, self.firsts[at], longest))

    def lists(self, at: Array) -> Keys:
        names = self.gazetteers
        return Keys(*_lists(names.arrays, names.members, *names.lists, *self.tokens, self.firsts[at]))


@step
def _read(data: Array, tokens: Array, at: int, letters: Array) -> int:
    """Write a token's code points, with a run of three or more of one letter as one, and return how many."""
    byte, end = widened(tokens[at]["start"]), widened(tokens[at]["end"])
    count, run, previous = 0, 0, -1
    while byte < end and count < LONGEST:
        point = widened(data[np.uint64(byte)])
        if point < 128 and point != char("&"):
            byte += 1
        else:
            point, byte = character_at(data, byte, end)
        run = run + 1 if point == previous else 1
        if run < 3 or not LOWER <= class_of(previous) <= UPPER:
            letters[np.uint64(count)], count = point, count + 1
        elif run == 3:
            count -= 1
        previous = point
    return count


@kernel
def _read_one(data: Array, tokens: Array, at: int, letters: Array) -> int:
    return _read(data, tokens, at, letters)


@step
def _key(letters: Array, start: int, end: int, kind: int) -> np.uint64:
    key = np.uint64(kind)
    for index in range(start, end):
        key = key * BASE + np.uint64(letters[np.uint64(index)])
    return key


@kernel
def _find_terms(data: Array, tokens: Array) -> tuple[Array, Array, Array]:
    firsts, keys = np.empty(len(tokens) + 1, np.int64), np.empty(len(tokens), np.uint64)
    opens_line, letters, count = np.empty(len(tokens), np.bool_), np.empty(LONGEST, np.uint32), 0
    for at in range(len(tokens)):
        token = tokens[at]
        is_word = token["kind"] <= HASHTAG or token["kind"] == HANDLE
        key = _key(letters, 0, _read(data, tokens, at, letters), 0) if is_word else token["key"]
        if token["gap"] == LINE or key != keys[count - 1] or token["zone"] != tokens[at - 1]["zone"]:
            firsts[count], keys[count], opens_line[count] = at, key, token["gap"] == LINE
            count += 1
    firsts[count] = len(tokens)
    return firsts[: count + 1], keys[:count], opens_line[:count]


@kernel
def _contexts(keys: Array, opens_line: Array, at: Array, window: int) -> Array:
    """Two keys a term: of the terms to its left, and of those to its right, as far as its line goes."""
    contexts = np.empty(2 * len(at), np.uint64)
    for index, term in enumerate(at):
        left, right = NO_KEY, ~NO_KEY
        for other in range(term, term - window, -1):
            if opens_line[other]:
                break
            left = chain(left, keys[other - 1])
        for other in range(term + 1, min(term + 1 + window, len(keys))):
            if opens_line[other]:
                break
            right = chain(right, keys[other])
        contexts[2 * index], contexts[2 * index + 1] = left, right
    return contexts


@kernel
def _affixes(data: Array, tokens: Array, at: Array, longest: int) -> tuple[Array, Array]:
    """The first, the middle and the last letters of each token, in each size up to `longest`."""
    starts, keys = np.zeros(len(at) + 1, np.int64), np.empty(3 * longest * len(at), np.uint64)
    letters, count = np.empty(LONGEST, np.uint32), 0
    for index, token in enumerate(at):
        length = 0 if tokens[token]["kind"] == URL else _read(data, tokens, token, letters)
        for size in range(1, min(length, longest) + 1):
            for kind in range(3):
                start = (length - size) * kind // 2
                keys[count], count = _key(letters, start, start + size, 1 + kind), count + 1
        starts[index + 1] = count
    return starts, keys[:count]


@kernel
def _lists(
    gazetteers: tuple[Array, Array, Array],
    members: Array,
    bounds_of: Array,
    lists_of: Array,
    tokens: Array,
    bounds: Array,
    at: Array,
) -> tuple[Array, Array]:
    """The numbers of the lists that hold each token, alone or in a longer name."""
    starts, keys = np.zeros(len(at) + 1, np.int64), np.empty(members.shape[1] * len(at) + 1, np.uint64)
    marks, lones, count = mark_long_names(gazetteers, tokens, bounds), np.empty(len(at), np.int32), 0
    for index, token in enumerate(at):
        prepare_find(gazetteers[1], tokens[at[min(index + AHEAD, len(at) - 1)]]["key"])
        lones[index] = lone_group(gazetteers, tokens, token)
    for index, token in enumerate(at):
        lone, long = lones[index], marks[token] // 6
        for entry in range(bounds_of[lone], bounds_of[lone + 1]):
            keys[count], count = lists_of[entry], count + 1
        for entry in range(bounds_of[long], bounds_of[long + 1]):
            keys[count] = lists_of[entry]
            count += not members[lone, lists_of[entry]]
        starts[index + 1] = count
    return starts, keys[:count]


@kernel
def join(left_starts: Array, left: Array, right_starts: Array, right: Array) -> tuple[Array, Array]:
    """Filters in sequence: at each term, every key of one with every key of the other."""
    starts = np.zeros(len(left_starts), np.int64)
    for term in range(len(starts) - 1):
        pairs = (left_starts[term + 1] - left_starts[term]) * (right_starts[term + 1] - right_starts[term])
        starts[term + 1] = starts[term] + pairs
    keys, count = np.empty(starts[-1], np.uint64), 0
    for term in range(len(starts) - 1):
        for one in range(left_starts[term], left_starts[term + 1]):
            for other in range(right_starts[term], right_starts[term + 1]):
                keys[count], count = chain(left[one], right[other]), count + 1
    return starts, keys
