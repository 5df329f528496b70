"""Tokens as kernels see them: one record each."""

from typing import NamedTuple

import numpy as np

from byname.kernels import Array, step

TOKEN = np.dtype(
    [
        ("key", "u8"),  # of the folded text, without a hashtag's "#"; all addresses share one
        ("start", "i4"),  # byte offsets into the buffer
        ("end", "i4"),
        ("size", "u1"),  # the length of the folded text, up to 255
        ("kind", "u1"),
        ("shape", "u1"),
        ("gap", "u1"),
        ("zone", "u1"),
        ("initial", "u1"),  # its first byte
    ],
    align=True,
)

WORD, HASHTAG, PUNCTUATION, JOINER, CLITIC, HANDLE, URL, EMOJI = range(8)
"""Kinds. Numbers are words; a joiner is a hyphen with no space on either side; a clitic is "'s" or "'ll"."""

HAS_LOWER, HAS_UPPER, HAS_DIGIT, FIRST_UPPER, INNER_UPPER, FIRST_DIGIT, LAST_DIGIT = (
    1 << bit for bit in range(7)
)
"""Bits of `shape`."""

GLUED, SPACED, SENTENCE, LINE = range(4)
"""What parts a token from the one before, weakest first. A post's first token has LINE."""

STOPS = ".!?"
"""The ASCII symbols that end a sentence."""


class Tokens(NamedTuple):
    """The tokens of some texts: those of text `i` are `rows[bounds[i]:bounds[i + 1]]`."""

    rows: Array
    bounds: Array


@step
def word_shape(first: int, rest: int, last: int) -> int:
    """A word's shape, from the HAS_ bits of its first character, of all the others, and of its last."""
    upper = (FIRST_UPPER if first & HAS_UPPER else 0) | (INNER_UPPER if rest & HAS_UPPER else 0)
    digit = (FIRST_DIGIT if first & HAS_DIGIT else 0) | (LAST_DIGIT if last & HAS_DIGIT else 0)
    return first | rest | upper | digit
