"""A Bloom filter of the beginnings of phrases, which spares most look-ups in their table.

It is one array in two parts. The first holds the keys without a digit. Those are few, and most tests are
of them, so that part stays in the processor's cache.
"""

import numpy as np

from byname.kernels import Array, char, kernel, step, widened
from byname.text.folding import BASE, DIGIT, MARK, class_of, extend
from byname.text.keys import prefetch
from byname.text.markup import character_at
from byname.text.sequels import ANYTHING, going_on_with, mark_sequel, whole
from byname.text.spelling import is_silent, parted, span_key
from byname.text.tokens import CLITIC, HAS_DIGIT, HAS_UPPER, URL, Tokens

_WHOLE, _EIGHT = np.uint64(1 << 40), np.uint64(8)
_BYTES_PER_PHRASE = 16  # Room to mark in; each part is then halved until it is full enough.
_FULL = 0.06  # The share of bits set beyond which halving would raise too many false alarms.


def phrase_filters(data: Array, tokens: Tokens, lower: Array, capital: Array) -> tuple[Array, Array]:
    """This filter and that of `sequels`. Each whole phrase is marked in `lower` case, `capital` or both."""
    size = 1 << (len(lower) * _BYTES_PER_PHRASE + 1024).bit_length()
    prefixes, sequels = np.zeros(2 * size, np.uint8), np.zeros(size // 8, np.uint64)
    _mark_phrases(data, tokens.rows, tokens.bounds, lower, capital, prefixes, sequels)
    plain = _halved(prefixes[:size], 1024)
    return np.concatenate([plain, _halved(prefixes[size:], len(plain))]), _halved(sequels, 128)


def _halved(bits: Array, least: int) -> Array:
    while len(bits) > least and np.bitwise_count(bits).mean() < 8 * bits.itemsize * _FULL:
        bits = bits[: len(bits) // 2] | bits[len(bits) // 2 :]
    return bits


@step
def _mark_of(prefixes: Array, key: np.uint64, shape: int) -> np.uint64:
    """A byte's place times 256, plus two of its bits. The parts' sizes are powers of two, smaller first."""
    spread, one, size = (key ^ key >> np.uint64(32)) * BASE, np.uint64(1), len(prefixes)
    plain = min(size & -size, size >> 1)
    start, room = (plain, size - plain) if shape & HAS_DIGIT else (0, plain)
    bits = one << (spread >> np.uint64(61)) | one << (spread >> np.uint64(58) & np.uint64(7))
    return np.uint64(start) + (spread >> np.uint64(30) & np.uint64(room - 1)) << _EIGHT | bits


@step
def is_prefix(prefixes: Array, key: np.uint64, shape: int) -> bool:
    """Whether a phrase may begin with this key, of tokens whose shapes together are `shape`."""
    return is_marked(prefixes, _mark_of(prefixes, key, shape))


@step
def prepare_test(prefixes: Array, key: np.uint64, shape: int) -> np.uint64:
    """The first half of `is_prefix`, which starts to fetch what `is_marked` will read."""
    mark = _mark_of(prefixes, key, shape)
    prefetch(prefixes, widened(mark >> _EIGHT))
    return mark


@step
def is_marked(prefixes: Array, mark: np.uint64) -> bool:
    return bool(np.uint8(mark) & ~prefixes[mark >> _EIGHT] & 255 == 0)


@step
def whole_key(key: np.uint64, shape: int) -> np.uint64:
    """The key under which a whole phrase is marked, with a capital or without."""
    return key + _WHOLE * np.uint64(1 + (shape & HAS_UPPER))


@step
def _mark(prefixes: Array, key: np.uint64, shape: int) -> None:
    mark = _mark_of(prefixes, key, shape)
    prefixes[mark >> _EIGHT] |= np.uint8(mark)


@kernel
def _mark_phrases(
    data: Array, rows: Array, bounds: Array, lower: Array, capital: Array, prefixes: Array, sequels: Array
) -> None:
    for phrase in range(len(lower)):
        first, previous, shape, begun = bounds[phrase], 0, 0, False
        for index in range(first, bounds[phrase + 1]):
            if is_silent(rows, index):
                continue
            row, letters = rows[index], 0
            key = parted(span_key(rows, first, index), previous, row["shape"])
            at, end = widened(row["start"]), widened(row["end"])
            while at < end:
                point, at = character_at(data, at, end)
                if begun and not shape:
                    mark_sequel(sequels, key, ANYTHING if row["kind"] == URL else going_on_with(point))
                if class_of(point) >= MARK or point == char("."):
                    key, begun = extend(key, 0, point)[0], True
                    letters, shape = (0, HAS_DIGIT) if class_of(point) == DIGIT else (letters + 1, shape)
                    # Too many names begin with the letters of "to" or "it" for a word to be split there.
                    if letters != 2 or class_of(character_at(data, at, end)[0]) == DIGIT:
                        _mark(prefixes, key, shape)
            if row["kind"] == CLITIC and not shape:  # "Kid's" has the key of "Kids'".
                mark_sequel(sequels, key, ANYTHING)
            _mark(prefixes, span_key(rows, first, index + 1), shape)
            previous, begun = row["shape"], True
        key = span_key(rows, first, bounds[phrase + 1])
        for case in range(0 if lower[phrase] else HAS_UPPER, HAS_UPPER + capital[phrase], HAS_UPPER):
            _mark(prefixes, whole_key(key, case), shape)
            if not shape:
                mark_sequel(sequels, key, whole(case))
