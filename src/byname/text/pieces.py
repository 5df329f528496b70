"""The tokenizer's first reading, which settles most tokens of ASCII text.

A window of text is cut into pieces: runs of letters and digits, runs of other scripts, and single symbols.
A piece that is a token whatever its context is plain. The loops here do not branch on the text, so the
compiler makes them work on many pieces at once.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import register_jitable

from byname.kernels import Array, char, rare_step, step, widened
from byname.text.folding import NO_KEY, POWERS
from byname.text.octets import EACH_BYTE, TOP_BITS, octet_at
from byname.text.tokens import (
    GLUED,
    HAS_DIGIT,
    HAS_LOWER,
    HAS_UPPER,
    PUNCTUATION,
    SENTENCE,
    SPACED,
    STOPS,
    TOKEN,
    WORD,
    word_shape,
)

NOWHERE = 2**31 - 2
"""The `end` of a piece that is not plain, and the `start` of the one that closes a window."""

_WINDOW = 2048  # Bytes. Their pieces fit in the processor's nearest cache.
_LOOKAHEAD = 17  # Bytes that are read past a window's end.

_LOW_BITS, _SPACES = np.uint64(EACH_BYTE * 0x7F), np.uint64(EACH_BYTE * 0x20)
_FROM_A, _PAST_Z, _FROM_0, _PAST_9 = (np.uint64(EACH_BYTE * (0x80 - ord(character))) for character in "a{0:")
_FIRST_TOP, _BYTE, _GATHER_TOPS = np.uint64(0x80), np.uint64(0xFF), np.uint64(0x0002040810204081)
_BIT_OF = {name: 8 * place[1] % 64 for name, place in dict(TOKEN.fields or {}).items()}  # In its uint64.
_SIZE, _KIND, _SHAPE, _GAP, _INITIAL = (_BIT_OF[name] for name in ("size", "kind", "shape", "gap", "initial"))


def _symbols(characters: str) -> np.uint64:
    """A set of the symbols from space to underscore, for `_among`."""
    return np.uint64(sum(1 << ord(character) - 32 for character in characters))


_LONE, _ENDS_SENTENCE = _symbols('!"$%(),./:;=?'), _symbols(STOPS)
_CONTINUES, _MAY_CONTINUE = _symbols("&+"), _symbols(".,:@/-")  # As a reference, a number or an address.


class Pieces(NamedTuple):
    """Room for one window."""

    rows: Array
    """A TOKEN for each piece, whose `gap` is the one that follows it."""
    fields: Array
    """The same memory as uint64, which vector instructions can write."""
    marks: Array
    """A bit for each byte that is the last before a piece."""
    octets: Array
    """uint64[3, pieces]: where each starts, and its first two octets."""


@register_jitable  # type: ignore[untyped-decorator]
def room_for_pieces(length: int) -> Pieces:
    most = min(length, _WINDOW) + 2
    rows = np.empty(most, TOKEN)
    marks, octets = np.empty(most // 8 + 8, np.uint8), np.empty((3, most), np.uint64)
    return Pieces(rows, np.frombuffer(rows, np.uint64), marks, octets)


@rare_step
def cut(data: Array, start: int, end: int, pieces: Pieces) -> int:
    """Fill `pieces` from the bytes between `start` and at most `end`, and return how far they reach."""
    length = max(min(_WINDOW, end - start, len(data) - start - _LOOKAHEAD), 0) // 8
    count = 1
    if _is_mostly_ascii(data, start, length):
        _mark_starts(data, start, length, pieces.marks)
        count = _list_pieces(data, start, length, pieces.marks, pieces.octets)
    for index in range(count - 1):
        _describe(pieces.octets, np.uint64(index), pieces.fields)
    pieces.rows[count - 1]["start"] = pieces.rows[count - 1]["end"] = NOWHERE  # Its sequel is unknown.
    return start + 8 * length if length else end


@step
def _is_mostly_ascii(data: Array, start: int, length: int) -> bool:
    """By a sample of the bytes. In other scripts too few pieces are plain to repay the cutting."""
    balance = 0
    for index in range(0, length, 4):
        balance += 1 if data[np.uint64(start + 8 * index)] < 0x80 else -1
    return balance > 0


@step
def _letters_and_digits(octet: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The top bit of each byte that is an ASCII letter, and of each that is a digit."""
    low, in_ascii = octet & _LOW_BITS, ~octet & TOP_BITS
    letters = ((low | _SPACES) + _FROM_A) & ~((low | _SPACES) + _PAST_Z) & in_ascii
    return letters, (low + _FROM_0) & ~(low + _PAST_9) & in_ascii


@step
def _mark_starts(data: Array, start: int, length: int, marks: Array) -> None:
    for index in range(length):
        octet, following = octet_at(data, start + 8 * index), octet_at(data, start + 8 * index + 1)
        letters, digits = _letters_and_digits(octet)
        more_letters, more_digits = _letters_and_digits(following)
        runs_on = (letters | digits) & (more_letters | more_digits) | octet & following
        no_space = ((following & _LOW_BITS ^ _SPACES) + _LOW_BITS) | following
        marks[index] = (no_space & ~runs_on & TOP_BITS) * _GATHER_TOPS >> np.uint64(56)
    for index in range(8):
        marks[np.uint64(length + index)] = 0


@step
def _list_pieces(data: Array, start: int, length: int, marks: Array, octets: Array) -> int:
    octets[0, 0], octets[1, 0], octets[2, 0] = start, octet_at(data, start), octet_at(data, start + 8)
    count = 1
    for block in range(0, length, 8):
        marked = octet_at(marks, block)
        while marked:
            at, index = start + 8 * block + 1 + widened(trailing_zeros(marked)), np.uint64(count)
            octets[0, index], octets[1, index], octets[2, index] = (
                at,
                octet_at(data, at),
                octet_at(data, at + 8),
            )
            marked, count = marked & marked - np.uint64(1), count + 1
    return count


@step
def _run(octet: np.uint64, key: np.uint64) -> tuple[int, np.uint64, int, int, int]:
    """How many letters and digits an octet starts with, and `key` extended by them.

    Then the HAS_ bits of the first of them, of the others, and of the last if that is a digit.
    """
    letters, digits = _letters_and_digits(octet)
    breaks = ~(letters | digits) & TOP_BITS
    taken = ((breaks & -breaks) >> np.uint64(7)) - np.uint64(1)
    size = widened(trailing_zeros(breaks)) >> 3
    aligned = np.uint64((64 - 8 * size) & 63)  # Leading zeros add nothing to a key.
    folded = ((octet | _SPACES) & taken) << aligned
    key *= POWERS[np.uint64(size)]
    for place in range(8):
        key += (folded >> np.uint64(8 * place) & _BYTE) * POWERS[7 - place]
    small = octet << np.uint64(2)
    lower, upper, digits = letters & small & taken, letters & ~small & taken, digits & taken
    first, rest = _has(lower, upper, digits, _FIRST_TOP), _has(lower, upper, digits, ~_FIRST_TOP)
    return size, key, first, rest, HAS_DIGIT if widened(digits << aligned) < 0 else 0


@step
def _has(lower: np.uint64, upper: np.uint64, digits: np.uint64, where: np.uint64) -> int:
    letters = (HAS_LOWER if lower & where else 0) | (HAS_UPPER if upper & where else 0)
    return letters | (HAS_DIGIT if digits & where else 0)


@step
def _among(symbols: np.uint64, byte: int) -> bool:
    return bool((np.uint64(byte - 32) < 64) & (symbols >> np.uint64(byte - 32 & 63) & np.uint64(1) != 0))


@step
def _describe(octets: Array, index: np.uint64, fields: Array) -> None:
    start, octet, after = widened(octets[0, index]), octets[1, index], index + np.uint64(1)
    size, key, first, rest, last = _run(octet, NO_KEY)
    more, key, ninth, later, later_last = _run(octets[2, index] & -np.uint64(size == 8), key)
    shape = word_shape(first, rest | ninth | later, later_last if more else last)
    byte, second = widened(octet) & 255, widened(octet) >> 8 & 255
    is_word, size = size > 0, max(size + more, 1)
    glued = widened(octets[0, after]) == start + size
    stop, beyond = widened(octets[1, after]) & 255, widened(octets[1, after]) >> 8 & 255
    goes_on = (stop > 127) | _among(_CONTINUES, stop) | _among(_MAY_CONTINUE, stop) & (beyond >= char("/"))
    plain_word = is_word & (size < 16) & ~(glued & goes_on)
    plain_symbol = _among(_LONE, byte) & (second != byte) & (second != char("&"))
    end = start + size if plain_word | plain_symbol else NOWHERE
    gap = GLUED if glued else SENTENCE if _among(_ENDS_SENTENCE, byte) else SPACED
    kind = WORD if is_word else PUNCTUATION
    at = np.uint64(3) * index
    fields[at] = key if is_word else np.uint64(byte)
    fields[at + np.uint64(1)] = start | end << 32
    fields[at + np.uint64(2)] = (
        size << _SIZE | kind << _KIND | shape << _SHAPE | gap << _GAP | byte << _INITIAL
    )
