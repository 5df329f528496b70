"""The phrase matcher. It ignores case, accents, spacing, hyphens and brackets: "One (M8)" is "onem8"."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from byname.kernels import Array, kernel, rare_step, step
from byname.text.keys import AHEAD, find, key_table, prepare_find
from byname.text.posts import Texts
from byname.text.prefixes import is_prefix, prefix_filter, whole_key
from byname.text.spelling import CLOSE, OPEN, is_silent, joined, span_key
from byname.text.tokens import HASHTAG, LINE, Tokens, tokenize

MATCH = np.dtype([("post", "i4"), ("first", "i4"), ("last", "i4"), ("phrase", "i4")])
"""Tokens `first` up to `last`, exclusive, spell phrase number `phrase`."""

_LONGEST = 24  # Tokens in a phrase. It bounds the work on any text.


class Phrases(NamedTuple):
    """A set of phrases, numbered in the order given. Of two that share a key, the first is reported."""

    keys: Array
    prefixes: Array
    table: Array

    @staticmethod
    def of(phrases: Iterable[str], *, capitalised: Array | None = None) -> "Phrases":
        """A phrase that is marked `capitalised` may go unreported where it is one word in lower case."""
        texts = Texts.of(phrases)
        tokens = tokenize(texts)
        prefixes = prefix_filter(
            texts.data, tokens, np.zeros(texts.size, bool) if capitalised is None else capitalised
        )
        return Phrases.restore(span_keys(tokens.rows, tokens.bounds[:-1], tokens.bounds[1:]), prefixes)

    @staticmethod
    def restore(keys: Array, prefixes: Array) -> "Phrases":
        """Rebuild from the two arrays that a model stores."""
        return Phrases(keys, prefixes if len(prefixes) > 1 else np.zeros(2, np.uint8), key_table(keys))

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


@kernel
def span_keys(rows: Array, firsts: Array, lasts: Array) -> Array:
    keys = np.empty(len(firsts), np.uint64)
    for index in range(len(firsts)):
        keys[index] = span_key(rows, firsts[index], lasts[index])
    return keys


@kernel
def match_phrases(prefixes: Array, table: Array, rows: Array, bounds: Array) -> Array:
    """`Phrases.match`, for other kernels to call."""
    starts = np.empty(len(rows) + 1, np.int32)
    count = _list_starts(prefixes, rows, starts, np.empty(len(rows), np.uint8))
    capacity = count + 8
    while True:
        matches = np.empty(capacity, MATCH)
        capacity = match_from(prefixes, table, rows, bounds, starts[:count], matches)
        if capacity <= len(matches):
            return matches[:capacity]


@step
def _list_starts(prefixes: Array, rows: Array, starts: Array, passed: Array) -> int:
    """The tokens that are a phrase, or that begin one together with the next.

    No sweep branches on the text, and no look-up waits for the one before, so the processor overlaps them.
    """
    for index in range(len(rows)):
        row = rows[np.uint64(index)]
        starts[index], passed[index] = (
            index,
            is_prefix(prefixes, row["key"], row["shape"]) & (row["kind"] <= HASHTAG),
        )
    begun = _keep(starts, passed, len(rows))
    for place in range(begun):
        following = min(starts[place] + 1, len(rows) - 1)
        row, after = rows[np.uint64(starts[place])], rows[np.uint64(following)]
        whole = is_prefix(prefixes, whole_key(row["key"], row["shape"]), row["shape"])
        pair = is_prefix(prefixes, joined(row["key"], row["shape"], after), row["shape"] | after["shape"])
        passed[place] = whole | pair | is_silent(rows, following)
    return _keep(starts, passed, begun)


@step
def _keep(starts: Array, passed: Array, count: int) -> int:
    kept = 0
    for place in range(count):
        starts[np.uint64(kept)] = starts[place]
        kept += passed[place]
    return kept


@rare_step
def match_from(
    prefixes: Array, table: Array, rows: Array, bounds: Array, starts: Array, matches: Array
) -> int:
    """Fill `matches` as far as it reaches, and return how many there are."""
    count = post = 0
    for place in range(len(starts)):
        first, coming = starts[place], starts[min(place + AHEAD, len(starts) - 1)]
        prepare_find(table, rows[coming]["key"])
        prepare_find(
            table, joined(rows[coming]["key"], rows[coming]["shape"], rows[min(coming + 1, len(rows) - 1)])
        )
        while bounds[post + 1] <= first:
            post += 1
        key, shape, last, depth = rows[first]["key"], rows[first]["shape"], first + 1, 0
        limit, spelled, shapes = min(len(rows), first + _LONGEST), True, np.int64(shape)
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
            if is_silent(rows, last):
                depth += (row["key"] == OPEN) * 1 - (row["key"] == CLOSE) * 1
                spelled = row["key"] == CLOSE
            else:
                key, shapes = joined(key, shape, row), shapes | row["shape"]
                shape, spelled = row["shape"], True
                if not is_prefix(prefixes, key, shapes):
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
