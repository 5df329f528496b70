"""The phrase matcher. It ignores case, accents, spacing, hyphens and brackets: "One (M8)" is "onem8"."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from byname.kernels import Array, Row, kernel, rare_step, step
from byname.text.folding import BASE, DIGIT, MARK, NO_KEY, class_of, extend
from byname.text.keys import AHEAD, find, key_table, prepare_find
from byname.text.markup import character_at
from byname.text.posts import Texts
from byname.text.tokens import FIRST_DIGIT, HAS_UPPER, HASHTAG, JOINER, LAST_DIGIT, LINE, Tokens, tokenize

MATCH = np.dtype([("post", "i4"), ("first", "i4"), ("last", "i4"), ("phrase", "i4")])
"""Tokens `first` up to `last`, exclusive, spell phrase number `phrase`."""

_POWERS = np.array([pow(int(BASE), size, 2**64) for size in range(256)], np.uint64)
_OPEN, _CLOSE, _APART = (np.uint64(ord(character)) for character in "()-")
# Added to a key, and again if it has a capital, to mark a whole phrase among the prefixes.
_WHOLE = np.uint64(1 << 40)
_BITS_PER_PHRASE = 64  # Room for a phrase's few new prefixes, with few false alarms.
_LONGEST = 24  # Tokens in a phrase. It bounds the work on any text.


class Phrases(NamedTuple):
    """A set of phrases, numbered in the order given. Of two that share a key, the first is reported."""

    keys: Array
    prefixes: Array
    """A Bloom filter of each beginning of a phrase, so that most tokens are dismissed without a look-up."""
    table: Array

    @staticmethod
    def of(phrases: Iterable[str], *, capitalised: Array | None = None) -> "Phrases":
        """A phrase that is marked `capitalised` may go unreported where it is one word in lower case."""
        texts = Texts.of(phrases)
        tokens = tokenize(texts)
        prefixes = np.zeros(1 << (texts.size * _BITS_PER_PHRASE // 8 + 1024).bit_length(), np.uint8)
        _mark_prefixes(texts.data, tokens.rows, tokens.bounds, prefixes)
        keys = span_keys(tokens.rows, tokens.bounds[:-1], tokens.bounds[1:])
        _mark_all(
            prefixes,
            np.concatenate(
                [
                    keys + _WHOLE * np.uint64(1 + HAS_UPPER),
                    (keys if capitalised is None else keys[~capitalised]) + _WHOLE,
                ]
            ),
        )
        return Phrases.restore(keys, prefixes)

    @staticmethod
    def restore(keys: Array, prefixes: Array) -> "Phrases":
        """Rebuild from the two arrays that a model stores."""
        return Phrases(keys, prefixes if len(prefixes) else np.zeros(1, np.uint8), key_table(keys))

    def match(self, tokens: Tokens) -> Array:
        """Every occurrence, overlapping ones too, as MATCH rows ordered by first token and then length."""
        return match_phrases(self.prefixes, self.table, tokens.rows, tokens.bounds)

    def match_longest(self, tokens: Tokens) -> Array:
        """The leftmost longest occurrences, which do not overlap."""
        return keep_longest(self.match(tokens))


def phrase_keys(phrases: Iterable[str]) -> Array:
    """The key under which each phrase is matched."""
    tokens = tokenize(Texts.of(phrases))
    return span_keys(tokens.rows, tokens.bounds[:-1], tokens.bounds[1:])


@step
def _is_silent(rows: Array, index: int) -> bool:
    row = rows[np.uint64(index)]
    return bool((row["kind"] == JOINER) | (row["key"] == _OPEN) | (row["key"] == _CLOSE))


@step
def _parted(key: np.uint64, previous_shape: int, shape: int) -> np.uint64:
    """Keep two numbers apart, so that "iPhone 6 4" does not spell "iPhone 64"."""
    return key * BASE + _APART if (previous_shape & LAST_DIGIT != 0) & (shape & FIRST_DIGIT != 0) else key


@step
def _pair_key(row: Row, after: Row) -> np.uint64:
    return _parted(row["key"], row["shape"], after["shape"]) * _POWERS[after["size"]] + after["key"]  # type: ignore[no-any-return]


@step
def span_key(rows: Array, first: int, last: int) -> np.uint64:
    """The phrase key of tokens `first` up to `last`."""
    key, shape = NO_KEY, 0
    for index in range(first, last):
        if not _is_silent(rows, index):
            row = rows[index]
            key, shape = _parted(key, shape, row["shape"]) * _POWERS[row["size"]] + row["key"], row["shape"]
    return key


@kernel
def span_keys(rows: Array, firsts: Array, lasts: Array) -> Array:
    keys = np.empty(len(firsts), np.uint64)
    for index in range(len(firsts)):
        keys[index] = span_key(rows, firsts[index], lasts[index])
    return keys


@step
def _bit(prefixes: Array, key: np.uint64) -> tuple[np.uint64, np.uint64]:
    spread, one = (key ^ key >> np.uint64(32)) * BASE, np.uint64(1)
    bits = one << (spread >> np.uint64(61)) | one << (spread >> np.uint64(58) & np.uint64(7))
    return spread >> np.uint64(30) & np.uint64(len(prefixes) - 1), bits


@step
def _is_prefix(prefixes: Array, key: np.uint64) -> bool:
    place, bit = _bit(prefixes, key)
    return bool(prefixes[place] & bit == bit)


@step
def _mark(prefixes: Array, key: np.uint64) -> None:
    place, bit = _bit(prefixes, key)
    prefixes[place] |= bit


@kernel
def _mark_all(prefixes: Array, keys: Array) -> None:
    for key in keys:
        _mark(prefixes, key)


@kernel
def _mark_prefixes(data: Array, rows: Array, bounds: Array, prefixes: Array) -> None:
    for phrase in range(len(bounds) - 1):
        shape = 0
        for index in range(bounds[phrase], bounds[phrase + 1]):
            if _is_silent(rows, index):
                continue
            row = rows[index]
            key, at = (
                _parted(span_key(rows, bounds[phrase], index), shape, row["shape"]),
                np.int64(row["start"]),
            )
            letters = 0
            while at < row["end"]:
                point, at = character_at(data, at, np.int64(row["end"]))  # type: ignore[arg-type, assignment]
                if class_of(point) >= MARK or point == ord("."):
                    key, _ = extend(key, 0, point)
                    letters = letters + 1 if class_of(point) != DIGIT else 0
                    inside = class_of(character_at(data, at, np.int64(row["end"]))[0]) != DIGIT  # type: ignore[arg-type]
                    if not (
                        inside and letters == 2
                    ):  # Too many names begin with the letters of "to" or "it".
                        _mark(prefixes, key)
            _mark(prefixes, span_key(rows, bounds[phrase], index + 1))
            shape = row["shape"]


@kernel
def match_phrases(prefixes: Array, table: Array, rows: Array, bounds: Array) -> Array:
    """`Phrases.match`, for other kernels to call."""
    starts = np.empty(len(rows) + 1, np.int32)
    count = _list_starts(prefixes, rows, starts)
    capacity = count + 8
    while True:
        matches = np.empty(capacity, MATCH)
        capacity = match_from(prefixes, table, rows, bounds, starts[:count], matches)
        if capacity <= len(matches):
            return matches[:capacity]


@step
def _list_starts(prefixes: Array, rows: Array, starts: Array) -> int:
    """The tokens that are a phrase, or that begin one together with the next.

    Neither sweep branches on the text, which would be mispredicted at every other word.
    """
    begun = count = np.uint64(0)
    for index in range(len(rows)):
        row = rows[np.uint64(index)]
        starts[begun] = index
        begun += np.uint64(_is_prefix(prefixes, row["key"]) & (row["kind"] <= HASHTAG))
    for place in range(begun):
        index = starts[place]
        following = min(index + 1, len(rows) - 1)
        row, after = rows[np.uint64(index)], rows[np.uint64(following)]
        whole = _is_prefix(prefixes, row["key"] + _WHOLE * np.uint64(1 + (row["shape"] & HAS_UPPER)))
        starts[count] = index
        count += np.uint64(whole | _is_prefix(prefixes, _pair_key(row, after)) | _is_silent(rows, following))
    return np.int64(count)  # type: ignore[return-value]


@rare_step
def match_from(
    prefixes: Array, table: Array, rows: Array, bounds: Array, starts: Array, matches: Array
) -> int:
    """Fill `matches` as far as it reaches, and return how many there are."""
    count = post = 0
    for place in range(len(starts)):
        first, coming = starts[place], starts[min(place + AHEAD, len(starts) - 1)]
        prepare_find(table, rows[coming]["key"])
        prepare_find(table, _pair_key(rows[coming], rows[min(coming + 1, len(rows) - 1)]))
        while bounds[post + 1] <= first:
            post += 1
        key, shape, last, depth = rows[first]["key"], rows[first]["shape"], first + 1, 0
        limit, spelled = min(len(rows), first + _LONGEST), True
        while True:
            phrase = find(table, key) if spelled and depth == 0 else -1
            if phrase >= 0:
                if count < len(matches):
                    match = matches[count]
                    match["post"], match["first"], match["last"], match["phrase"] = post, first, last, phrase
                count += 1
            if last == limit or rows[last]["gap"] == LINE or rows[last]["kind"] == HASHTAG:
                break
            row = rows[last]
            if _is_silent(rows, last):
                depth += (row["key"] == _OPEN) * 1 - (row["key"] == _CLOSE) * 1
                spelled = row["key"] == _CLOSE
            else:
                key = _parted(key, shape, row["shape"]) * _POWERS[row["size"]] + row["key"]
                shape, spelled = row["shape"], True
                if not _is_prefix(prefixes, key):
                    break
            if depth < 0:
                break
            last += 1
    return count


@kernel
def keep_longest(matches: Array) -> Array:
    """Of MATCH rows in the matcher's order, the leftmost longest."""
    kept = np.empty(len(matches), MATCH)
    count = 0
    for match in matches:
        if count and kept[count - 1]["first"] == match["first"]:
            kept[count - 1] = match
        elif count == 0 or kept[count - 1]["last"] <= match["first"]:
            kept[count] = match
            count += 1
    return kept[:count]
