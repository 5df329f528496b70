"""Unicode folding, the class of each character, and the 64-bit keys of folded text.

A key is a polynomial hash, so the key of a phrase follows from the keys of its words: "Note 8" and "note8"
get the same one without any string being built.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

import numpy as np
from numba.extending import overload

from byname.kernels import Array, step, widened

SPACE, NEWLINE, SYMBOL, PICTURE, SYLLABLE, MARK, LOWER, UPPER, DIGIT = range(9)
"""Classes of character. Those from MARK up continue a word."""

BASE = np.uint64(0x9E3779B97F4A7C15)
NO_KEY = np.uint64(0)
POWERS = np.array([pow(int(BASE), size, 2**64) for size in range(256)], np.uint64)

_TABULATED = 0x20000  # Later planes hold only ideographs and tags, and fold to themselves.
_ACCENTS_AND_INVISIBLES = re.compile(
    "[\u0300-\u036f\u00ad\u200c-\u200f\u202a-\u202e\u2060\ufe00-\ufe0f\ufeff]"
)
_TYPOGRAPHY = str.maketrans("‘’ʼ´“”‐‑‒–−ı", "''''\"\"-----i")
# Scripts that put no space between a name and the next word: each character is a token.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff"
    "\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f]"
)


def fold(text: str) -> str:
    """Text without case, accents, width or typographic variants."""
    decomposed = unicodedata.normalize("NFKD", text.translate(_TYPOGRAPHY)).casefold()
    return _ACCENTS_AND_INVISIBLES.sub("", decomposed)


def key_of(text: str) -> int:
    """The key of text that is already folded."""
    key = 0
    for character in text:
        key = (key * int(BASE) + ord(character)) % 2**64
    return key


def _classify(character: str) -> int:
    category = unicodedata.category(character)
    if character in "\n\r\x85\u2028\u2029":
        return NEWLINE
    if category[0] == "Z" or category == "Cc" or character in "\u200b™®©":
        return SPACE
    if category[0] == "M" or category == "Cf" or "\U0001f3fb" <= character <= "\U0001f3ff":
        return MARK
    if category[0] == "L" and character != "ʼ":
        return SYLLABLE if _UNSPACED.match(character) else UPPER if category in ("Lu", "Lt") else LOWER
    if category[0] == "N":
        return UPPER if category == "Nl" else DIGIT
    return PICTURE if category == "So" or character >= "\U0001f000" else SYMBOL


@cache
def _table() -> Array:
    """By code point, `place << 9 | length << 4 | class`; the folded form is `table[place:][:length]`."""
    entries: list[int] = []
    spellings: list[int] = []
    for character in map(chr, range(_TABULATED)):
        # A length of 31 stands for a character that folds to itself.
        folded = character if "\uac00" <= character <= "\ud7af" else fold(character)
        length = 31 if folded == character else len(folded)
        entries.append((_TABULATED + len(spellings)) << 9 | length << 4 | _classify(character))
        spellings += map(ord, folded if length < 31 else "")
    return np.array(entries + spellings, np.uint32)


def _entry(index: int) -> int:
    return int(_table()[index])


@overload(_entry)
def _compiled_entry(index):  # type: ignore[no-untyped-def]
    """Build the table only while compiling: cached kernels carry it inside them."""
    table = _table()
    look_up: Callable[[int], int] = lambda index: widened(table[index])  # noqa: E731
    return look_up


@step
def class_of(point: int) -> int:
    if point < _TABULATED:
        return _entry(point) & 15
    return SYLLABLE if point < 0x40000 else MARK


@step
def extend(key: np.uint64, size: int, point: int) -> tuple[np.uint64, int]:
    """The key and length of folded text after one more character."""
    entry = _entry(point) if point < _TABULATED else 31 << 4
    place, length = entry >> 9, entry >> 4 & 31
    if length == 31:
        return key * BASE + np.uint64(point), size + 1
    for index in range(place, place + length):
        key = key * BASE + np.uint64(_entry(index))
    return key, size + length


@step
def folded_symbol(point: int) -> int:
    """A symbol's plain form: the apostrophe for ’, the hyphen for –."""
    key, size = extend(NO_KEY, 0, point)
    return widened(key) if size == 1 else point
