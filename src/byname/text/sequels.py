"""A filter of what may follow each word at the start of a phrase, which dismisses most tokens at one look.

It is a Bloom filter in which one word's answers all lie in one 64-bit cell: whether the word is a phrase by
itself, and with which characters a phrase may go on. So common words keep to a few cells, which stay in the
processor's cache. Words with a digit are few in posts and many in catalogs, and are let through.
"""

import numpy as np

from byname.kernels import Array, Row, step, widened
from byname.text.folding import BASE, NO_KEY, extend
from byname.text.keys import prefetch
from byname.text.tokens import HAS_DIGIT, HAS_UPPER

NO_SEQUELS = np.zeros(0, np.uint64)
"""What a model has that was saved without this filter."""

ALONE, WITH_NEXT = 1, 2

_DIGIT, _SYMBOL, _WHOLE = 1 << 26, 1 << 27, 1 << 28  # After a bit for each letter.
ANYTHING = _WHOLE - 1


def _answer(character: str) -> int:
    # These may stand for letters, or for nothing. A clitic's key has its apostrophe last.
    if not character.isascii() or character in "&()+-'":
        return ANYTHING
    if character.isalpha():
        return 1 << ord(character.lower()) - ord("a")
    return _DIGIT if character.isdigit() else _SYMBOL


_ANSWERS = np.array([_answer(chr(byte)) for byte in range(256)], np.uint64)
_WHOLES = np.array([_WHOLE << bool(shape & HAS_UPPER) for shape in range(256)], np.uint64)
_LET_THROUGH = np.array([2**64 - 1 if shape & HAS_DIGIT else 0 for shape in range(256)], np.uint64)


@step
def whole(shape: int) -> int:
    """The answer that a word is a phrase, when it is written with a capital or without."""
    return _WHOLES[shape]  # type: ignore[no-any-return]


@step
def going_on_with(point: int) -> int:
    """The answer that a phrase goes on with this character."""
    key, size = extend(NO_KEY, 0, point)
    return ANYTHING if size > 1 else widened(_ANSWERS[key]) if key < 128 else _SYMBOL


@step
def _cell(sequels: Array, key: np.uint64) -> tuple[np.uint64, np.uint64, np.uint64]:
    """A word's cell, and the two turns by which its answers are shifted there."""
    spread = key * BASE
    return (
        spread >> np.uint64(34) & np.uint64(len(sequels) - 1),
        spread >> np.uint64(58),
        spread >> np.uint64(28),
    )


@step
def _turned(bits: np.uint64, turn: np.uint64) -> np.uint64:
    return bits >> (turn & np.uint64(63)) | bits << (-turn & np.uint64(63))


@step
def mark_sequel(sequels: Array, key: np.uint64, answer: int) -> None:
    cell, one, other = _cell(sequels, key)
    sequels[cell] |= _turned(np.uint64(answer), -one) | _turned(np.uint64(answer), -other)


@step
def prepare_cell(sequels: Array, key: np.uint64) -> None:
    """Start to fetch what `may_start` will read."""
    prefetch(sequels, widened(_cell(sequels, key)[0]))


@step
def may_start(sequels: Array, row: Row, following: Row) -> int:
    """ALONE if a token may be a phrase, plus WITH_NEXT if it may begin one together with the next."""
    cell, one, other = _cell(sequels, row["key"])
    answers = _turned(sequels[cell], one) & _turned(sequels[cell], other) | _LET_THROUGH[row["shape"]]
    alone, with_next = answers & _WHOLES[row["shape"]] != 0, answers & _ANSWERS[following["initial"]] != 0
    return alone * ALONE + with_next * WITH_NEXT  # type: ignore[no-any-return]
