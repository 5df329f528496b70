"""Signatures: closing lines that say nothing of the post's subject, such as "Sent from my ..."."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from byname.kernels import Array, kernel, rare_step, step
from byname.text.folding import NO_KEY, key_of
from byname.text.keys import chain, find, key_table
from byname.text.posts import SIGNATURE, Texts
from byname.text.tokenizer import tokenize
from byname.text.tokens import FIRST_UPPER, LINE, Tokens

_USUAL = (
    "sent from my", "sent from the", "sent from a", "sent with my", "sent using my", "sent via", "posted via",
    "posted from my", "posted from the", "posted with my", "posted using",
    "enviado desde mi", "enviado de meu", "enviado do meu", "envoye de mon", "envoye depuis mon",
    "gesendet von meinem", "inviato dal mio", "verstuurd vanaf mijn", "отправлено с моего",
)  # fmt: skip
_DELIMITER = np.uint64(key_of("--"))
_QUESTION, _COLON = np.uint64(key_of("?")), np.uint64(key_of(":"))

# Within a line, only a capitalised word that may be the first of a usual phrase is looked at.
_TOP_BITS = np.uint64(54)
_MAY_OPEN = np.zeros(1024, np.uint8)
_MAY_OPEN[[key_of(phrase.split()[0]) >> 54 for phrase in _USUAL]] = FIRST_UPPER

_REACH = 48  # Tokens from a post's end within which a signature starts.
_LONGEST_LINE = 20  # Tokens; a longer line that opens like a signature is a sentence about one.
_ANSWER = 4  # Tokens; a line this short answers the question or colon before it, however often it is used.
_LINES = 3  # In one signature.
_MIN_POSTS = 5  # Different posts that a line must close before it is taken for a signature.
_MIN_SHARE = 0.8  # Of a line's uses that close a post: answers and list items also stand elsewhere.
_OPENING = 3  # Tokens that identify a template, whatever device follows.

_LINE = np.dtype(
    [("key", "u8"), ("opening", "u8"), ("post", "i4"), ("size", "i4"), ("closes", "?")], align=True
)


@dataclass(frozen=True)
class Signatures:
    """The keys of a forum's own signature lines, and of the words with which its templates open."""

    lines: Array
    openings: Array

    @staticmethod
    def usual() -> "Signatures":
        """Only the phrases that every forum shares."""
        return Signatures(np.zeros(0, np.uint64), np.zeros(0, np.uint64))

    @staticmethod
    def learn(tokens: Tokens) -> "Signatures":
        """Find the lines that close many posts and stand nowhere else, and mark them in `tokens`."""
        signatures = Signatures.usual()
        for _ in range(_LINES):  # Each round uncovers the line above.
            lines = _list_lines(tokens.rows, tokens.bounds)
            first_lines = lines["key"][np.searchsorted(lines["post"], lines["post"])]
            closing = lines[lines["closes"]]
            # A post that was sent twice does not repeat its last line in the way that matters.
            uses = np.unique(np.stack([closing["key"], first_lines[lines["closes"]]], axis=1), axis=0)
            repeated = _mostly(uses[:, 0], lines["key"], _MIN_POSTS)
            long = lines[lines["size"] > _OPENING + 1]
            signed = long[np.isin(long["key"], repeated)]
            variants = signed[np.unique(signed["key"], return_index=True)[1]]
            templates = np.intersect1d(
                _mostly(long["opening"][long["closes"] & _recurs(long["key"])], long["opening"], _MIN_POSTS),
                variants["opening"][_recurs(variants["opening"])],
            )
            signatures = signatures.union(Signatures(repeated, templates))
            signatures.mark(tokens)
        return signatures

    def union(self, other: "Signatures") -> "Signatures":
        return Signatures(np.union1d(self.lines, other.lines), np.union1d(self.openings, other.openings))

    @cached_property
    def table(self) -> Array:
        """Whole lines, then openings with their bits flipped, for `mark_post`."""
        return key_table(np.concatenate([self.lines, ~self.openings, ~_usual_openings()]))

    def mark(self, tokens: Tokens) -> None:
        """Set the zone of each token that is in a signature."""
        _mark_posts(self.table, tokens.rows, tokens.bounds)


def _recurs(keys: Array) -> Array:
    _, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return np.asarray(counts[inverse] > 1)


def _mostly(some: Array, everything: Array, least: int) -> Array:
    """The keys that occur `least` times in `some`, and seldom in the rest of `everything`."""
    keys, counts = np.unique(some, return_counts=True)
    everything = np.sort(everything)
    totals = np.searchsorted(everything, keys, "right") - np.searchsorted(everything, keys)
    return np.asarray(keys[(counts >= least) & (counts >= _MIN_SHARE * totals)])


@cache
def _usual_openings() -> Array:
    return np.asarray(_list_lines(*tokenize(Texts.of(_USUAL)))["key"])


@step
def _line_key(rows: Array, first: int, last: int) -> np.uint64:
    key = NO_KEY
    for index in range(first, last):
        key = chain(key, rows[np.uint64(index)]["key"])
    return key


@kernel
def _list_lines(rows: Array, bounds: Array) -> Array:
    """The lines outside signatures. One `closes` its post if it is the last of several."""
    count = 0
    for index in range(len(rows)):
        count += rows[index]["gap"] == LINE
    lines = np.empty(count, _LINE)
    count = 0
    for post in range(len(bounds) - 1):
        first, opened = bounds[post], count
        for last in range(first + 1, bounds[post + 1] + 1):
            if last == bounds[post + 1] or rows[last]["gap"] == LINE:
                if rows[first]["zone"] != SIGNATURE:
                    line = lines[count]
                    line["key"] = _line_key(rows, first, last)
                    line["opening"] = _line_key(rows, first, min(last, first + _OPENING))
                    line["post"], line["size"], line["closes"] = post, last - first, False
                    count += 1
                first = last
        if count > opened + 1:
            lines[count - 1]["closes"] = True
    return lines[:count]


@kernel
def _mark_posts(table: Array, rows: Array, bounds: Array) -> None:
    for post in range(len(bounds) - 1):
        mark_post(table, rows, bounds[post], bounds[post + 1])


@rare_step
def mark_post(table: Array, rows: Array, start: int, end: int) -> None:
    """`Signatures.mark` for the post of tokens `start` up to `end`, given the `table`."""
    line_end, closing = end, True
    for first in range(end - 1, max(start, end - _REACH) - 1, -1):
        row = rows[np.uint64(first)]
        at_line = row["gap"] == LINE
        may_open = row["shape"] & _MAY_OPEN[row["key"] >> _TOP_BITS] != 0
        if not (at_line | may_open & (line_end - first <= _LONGEST_LINE)):
            continue
        until = first
        if at_line and first > start and closing and find(table, _line_key(rows, first, line_end)) >= 0:
            answers = line_end - first <= _ANSWER and rows[first - 1]["key"] in (_QUESTION, _COLON)
            until = first if answers else line_end
        elif at_line and first > start and line_end == first + 1 and _is_delimiter(rows, first):
            until = end
        elif line_end - first <= _LONGEST_LINE and rows[line_end - 1]["key"] != _QUESTION:
            until = line_end if _opens_template(table, rows, first, line_end) else first
        for index in range(first, until):
            rows[index]["zone"] = SIGNATURE
        if at_line:
            line_end, closing = first, closing and until > first


@step
def _is_delimiter(rows: Array, index: int) -> bool:
    """Whether the token is mail's "--", and not a longer rule."""
    return bool(rows[index]["key"] == _DELIMITER and rows[index]["end"] - rows[index]["start"] == 2)


@step
def _opens_template(table: Array, rows: Array, first: int, last: int) -> bool:
    key = chain(NO_KEY, rows[first]["key"])
    for index in range(first + 1, min(last, first + _OPENING)):
        key = chain(key, rows[index]["key"])
        if find(table, ~key) >= 0:
            return True
    return False
