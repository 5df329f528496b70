"""The phrase matcher. It ignores case, accents, spacing, hyphens and brackets: "One (M8)" is "onem8"."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from byname.kernels import Array, kernel, rare_step, step, widened
from byname.text.folding import NO_KEY
from byname.text.keys import AHEAD, FAR_AHEAD, find, key_table, prepare_find
from byname.text.posts import Texts
from byname.text.prefixes import is_marked, is_prefix, phrase_filters, prepare_test, whole_key
from byname.text.sequels import ALONE, NO_SEQUELS, WITH_NEXT, may_start, prepare_cell
from byname.text.spelling import CLOSE, OPEN, is_silent, joined, span_key
from byname.text.tokenizer import tokenize
from byname.text.tokens import HASHTAG, LINE, Tokens

MATCH = np.dtype([("post", "i4"), ("first", "i4"), ("last", "i4"), ("phrase", "i4")])
"""Tokens `first` up to `last`, exclusive, spell phrase number `phrase`."""

_LONGEST = 24  # Tokens in a phrase. It bounds the work on any text.


class Phrases(NamedTuple):
    """A set of phrases, numbered in the order given. Of two that share a key, the first is reported."""

    keys: Array
    prefixes: Array
    sequels: Array
    table: Array

    @staticmethod
    def of(phrases: Iterable[str], *, lower: Array | None = None, capital: Array | None = None) -> "Phrases":
        """`lower` and `capital` say which phrases are wanted where they are one word in that case."""
        texts = Texts.of(phrases)
        tokens, every = tokenize(texts), np.ones(texts.size, bool)
        wanted = (every if case is None else case for case in (lower, capital))
        keys = span_keys(tokens.rows, tokens.bounds[:-1], tokens.bounds[1:])
        return Phrases.restore(keys, *phrase_filters(texts.data, tokens, *wanted))

    @staticmethod
    def restore(keys: Array, prefixes: Array, sequels: Array = NO_SEQUELS) -> "Phrases":
        """Rebuild from the arrays that a model stores. Without `sequels` it matches the same, more slowly."""
        return Phrases(
            keys, prefixes if len(prefixes) > 1 else np.zeros(2, np.uint8), sequels, key_table(keys)
        )

    def match(self, tokens: Tokens) -> Array:
        """Every occurrence, overlapping ones too, as MATCH rows ordered by first token and then length."""
        starts = _list_starts(self.prefixes, self.sequels, tokens.rows)
        return match_at(self.prefixes, self.table, tokens.rows, tokens.bounds, starts)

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
def _list_starts(prefixes: Array, sequels: Array, rows: Array) -> Array:
    """Where a phrase may start: each is a token's position times 4, plus ALONE, WITH_NEXT or both.

    Neither sieve branches on the text, so the processor overlaps their look-ups.
    """
    starts = np.empty(len(rows) + 1, np.int64)
    count = _sift_tokens(prefixes, sequels, rows, starts)
    return starts[: _sift_pairs(prefixes, rows, starts, np.empty(count, np.uint64))]


@kernel
def match_at(prefixes: Array, table: Array, rows: Array, bounds: Array, starts: Array) -> Array:
    """The MATCH rows that begin at these starts, which are as `_list_starts` gives them."""
    capacity = 2 * len(starts)
    while True:
        matches = np.empty(capacity, MATCH)
        capacity = _match_from(prefixes, table, rows, bounds, starts, matches)
        if capacity <= len(matches):
            return matches[:capacity]


@step
def _sift_tokens(prefixes: Array, sequels: Array, rows: Array, starts: Array) -> int:
    """List the tokens at which a phrase may start."""
    count = 0
    for index in range(len(rows) - 1):
        row = rows[np.uint64(index)]
        if len(sequels):
            prepare_cell(sequels, rows[np.uint64(min(index + FAR_AHEAD, len(rows) - 1))]["key"])
            ways = may_start(sequels, row, rows[np.uint64(index + 1)])
        else:
            ways = ALONE * is_prefix(prefixes, whole_key(row["key"], row["shape"]), row["shape"])
            ways += WITH_NEXT * is_prefix(prefixes, row["key"], row["shape"])
        starts[np.uint64(count)] = 4 * index + ways
        count += (ways != 0) & (row["kind"] <= HASHTAG)
    starts[count] = 4 * (len(rows) - 1) + ALONE
    return count + (len(rows) > 0 and rows[len(rows) - 1]["kind"] <= HASHTAG)


@step
def _sift_pairs(prefixes: Array, rows: Array, starts: Array, marks: Array) -> int:
    """Keep WITH_NEXT only where the whole next token fits, and drop the starts that have nothing left."""
    for place in range(len(marks)):
        following = min((starts[place] >> 2) + 1, len(rows) - 1)
        row, after = rows[np.uint64(starts[place] >> 2)], rows[np.uint64(following)]
        mark = prepare_test(prefixes, joined(row["key"], row["shape"], after), row["shape"] | after["shape"])
        marks[place] = NO_KEY if is_silent(rows, following) else mark
    count = 0
    for place in range(len(marks)):
        start = starts[place] & ~(0 if is_marked(prefixes, marks[place]) else WITH_NEXT)
        starts[np.uint64(count)] = start
        count += start & 3 != 0
    return count


@step
def _look_ahead(prefixes: Array, table: Array, rows: Array, start: int) -> None:
    """Start to fetch what the first three tokens from a start will need."""
    row = rows[np.uint64(start >> 2)]
    prepare_find(table, row["key"])
    if start & WITH_NEXT and (start >> 2) + 2 < len(rows):
        second, third = rows[np.uint64((start >> 2) + 1)], rows[np.uint64((start >> 2) + 2)]
        pair, shapes = joined(row["key"], row["shape"], second), row["shape"] | second["shape"]
        prepare_find(table, pair)
        prepare_test(prefixes, row["key"], row["shape"])
        prepare_test(prefixes, pair, shapes)
        prepare_test(prefixes, joined(pair, second["shape"], third), shapes | third["shape"])


@rare_step
def _match_from(
    prefixes: Array, table: Array, rows: Array, bounds: Array, starts: Array, matches: Array
) -> int:
    """Fill `matches` as far as it reaches, and return how many there are."""
    count = post = 0
    for place in range(len(starts)):
        first = starts[place] >> 2
        _look_ahead(prefixes, table, rows, starts[min(place + AHEAD, len(starts) - 1)])
        while bounds[np.uint64(post + 1)] <= first:
            post += 1
        head = rows[np.uint64(first)]
        key, shape, last, depth = head["key"], head["shape"], first + 1, 0
        limit = min(len(rows), first + _LONGEST) if starts[place] & WITH_NEXT else last
        spelled, shapes = starts[place] & ALONE != 0, widened(shape)
        while True:
            phrase = find(table, key) if spelled and depth == 0 else -1
            if phrase >= 0 and (last == first + 1 or is_prefix(prefixes, head["key"], head["shape"])):
                if count < len(matches):
                    match = matches[np.uint64(count)]
                    match["post"], match["first"], match["last"], match["phrase"] = post, first, last, phrase
                count += 1
            if last == limit:
                break
            row = rows[np.uint64(last)]
            if row["gap"] == LINE or row["kind"] == HASHTAG:
                break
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
