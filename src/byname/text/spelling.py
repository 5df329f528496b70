"""The key of several tokens together, which ignores spacing, hyphens and brackets."""

import numpy as np

from byname.kernels import Array, Row, step
from byname.text.folding import BASE, NO_KEY, POWERS
from byname.text.tokens import FIRST_DIGIT, JOINER, LAST_DIGIT

OPEN, CLOSE, _APART = (np.uint64(ord(character)) for character in "()-")


@step
def is_silent(rows: Array, index: int) -> bool:
    row = rows[np.uint64(index)]
    return bool((row["kind"] == JOINER) | (row["key"] == OPEN) | (row["key"] == CLOSE))


@step
def parted(key: np.uint64, previous_shape: int, shape: int) -> np.uint64:
    """Keep two numbers apart, so that "iPhone 6 4" does not spell "iPhone 64"."""
    return key * BASE + _APART if (previous_shape & LAST_DIGIT != 0) & (shape & FIRST_DIGIT != 0) else key


@step
def joined(key: np.uint64, previous_shape: int, row: Row) -> np.uint64:
    """A phrase's key after one more token."""
    return parted(key, previous_shape, row["shape"]) * POWERS[row["size"]] + row["key"]  # type: ignore[no-any-return]


@step
def span_key(rows: Array, first: int, last: int) -> np.uint64:
    """The key of tokens `first` up to `last`."""
    key, shape = NO_KEY, 0
    for index in range(first, last):
        if not is_silent(rows, index):
            key, shape = joined(key, shape, rows[index]), rows[index]["shape"]
    return key
