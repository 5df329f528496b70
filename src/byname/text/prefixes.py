"""A Bloom filter of the beginnings of phrases, which dismisses most tokens without a look-up.

It is one array in two parts. The first holds the keys without a digit. Those are few, and nearly every
word of a post is tested against them, so that part stays in the processor's cache.
"""

import numpy as np

from byname.kernels import Array, kernel, step
from byname.text.folding import BASE, DIGIT, MARK, class_of, extend
from byname.text.markup import character_at
from byname.text.spelling import is_silent, parted, span_key
from byname.text.tokens import HAS_DIGIT, HAS_UPPER, Tokens

_WHOLE = np.uint64(1 << 40)
_BYTES_PER_PHRASE = 16  # Room to mark in; each part is then halved until it is full enough.
_FULL = 0.06  # The share of bits set beyond which halving would raise too many false alarms.


def prefix_filter(data: Array, tokens: Tokens, capitalised: Array) -> Array:
    """Mark each phrase's beginnings, and the phrase as a whole: in any case, or only if `capitalised`."""
    size = 1 << (len(capitalised) * _BYTES_PER_PHRASE + 1024).bit_length()
    prefixes = np.zeros(2 * size, np.uint8)
    _mark_phrases(data, tokens.rows, tokens.bounds, capitalised, prefixes)
    plain = _halved(prefixes[:size], 1024)
    return np.concatenate([plain, _halved(prefixes[size:], len(plain))])


def _halved(bits: Array, least: int) -> Array:
    while len(bits) > least and np.bitwise_count(bits).mean() < 8 * _FULL:
        bits = bits[: len(bits) // 2] | bits[len(bits) // 2 :]
    return bits


@step
def _bits(prefixes: Array, key: np.uint64, shape: int) -> tuple[np.uint64, np.uint64]:
    """A byte and two bits of it. The parts' sizes are powers of two, the smaller first."""
    spread, one, size = (key ^ key >> np.uint64(32)) * BASE, np.uint64(1), len(prefixes)
    plain = min(size & -size, size >> 1)
    start, room = (plain, size - plain) if shape & HAS_DIGIT else (0, plain)
    bits = one << (spread >> np.uint64(61)) | one << (spread >> np.uint64(58) & np.uint64(7))
    return np.uint64(start) + (spread >> np.uint64(30) & np.uint64(room - 1)), bits


@step
def is_prefix(prefixes: Array, key: np.uint64, shape: int) -> bool:
    """Whether a phrase may begin with this key, of tokens whose shapes together are `shape`."""
    place, bits = _bits(prefixes, key, shape)
    return bool(prefixes[place] & bits == bits)


@step
def whole_key(key: np.uint64, shape: int) -> np.uint64:
    """The key under which a whole phrase is marked, with a capital or without."""
    return key + _WHOLE * np.uint64(1 + (shape & HAS_UPPER))


@step
def _mark(prefixes: Array, key: np.uint64, shape: int) -> None:
    place, bits = _bits(prefixes, key, shape)
    prefixes[place] |= bits


@kernel
def _mark_phrases(data: Array, rows: Array, bounds: Array, capitalised: Array, prefixes: Array) -> None:
    for phrase in range(len(capitalised)):
        first, previous, shape = bounds[phrase], 0, 0
        for index in range(first, bounds[phrase + 1]):
            if is_silent(rows, index):
                continue
            row, letters = rows[index], 0
            key, at, end = (
                parted(span_key(rows, first, index), previous, row["shape"]),
                int(row["start"]),
                int(row["end"]),
            )
            while at < end:
                point, at = character_at(data, at, end)
                if class_of(point) >= MARK or point == ord("."):
                    key, _ = extend(key, 0, point)
                    letters, shape = (0, HAS_DIGIT) if class_of(point) == DIGIT else (letters + 1, shape)
                    # Too many names begin with the letters of "to" or "it" for a word to be split there.
                    if letters != 2 or class_of(character_at(data, at, end)[0]) == DIGIT:
                        _mark(prefixes, key, shape)
            _mark(prefixes, span_key(rows, first, index + 1), shape)
            previous = row["shape"]
        key = span_key(rows, first, bounds[phrase + 1])
        _mark(prefixes, whole_key(key, HAS_UPPER), shape)
        if not capitalised[phrase]:
            _mark(prefixes, whole_key(key, 0), shape)
