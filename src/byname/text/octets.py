"""Read ASCII words eight bytes at a time, so that finding a word's end costs no mispredicted branch."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from byname.kernels import Array, step
from byname.text.folding import BASE, NO_KEY

_EACH = 0x0101010101010101
_TOP, _LOW_BITS, _CASE_BIT = (np.uint64(_EACH * byte) for byte in (0x80, 0x7F, 0x20))
_FROM_A, _PAST_Z, _FROM_0, _PAST_9 = (np.uint64(_EACH * (0x80 - ord(character))) for character in "a{0:")
_POWERS = np.array([pow(int(BASE), size, 2**64) for size in range(9)], np.uint64)
_FIRST_BYTES = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)
_TWO, _BYTE = np.uint64(2), np.uint64(0xFF)


@intrinsic  # type: ignore[untyped-decorator]
def _load(typing_context: Any, data: Any, at: Any) -> Any:
    """`data[at:at + 8]` as a little-endian integer. The caller answers for the bounds."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        return builder.load(
            builder.bitcast(builder.gep(start, [arguments[1]]), ir.IntType(64).as_pointer()), align=1
        )

    return types.uint64(data, types.int64), generate


@step
def _octet(data: Array, at: int) -> np.uint64:
    if at + 8 <= len(data):
        return _load(data, at)  # type: ignore[no-any-return]
    octet = NO_KEY
    for index in range(len(data) - 1, at - 1, -1):
        octet = octet << np.uint64(8) | np.uint64(data[index])
    return octet


@step
def alphanumerics(
    data: Array, at: int, end: int, key: np.uint64
) -> tuple[int, np.uint64, np.uint64, np.uint64, np.uint64]:
    """Take up to eight ASCII letters and digits from byte `at`.

    Returns how many, `key` extended by them, and the top bit of each that is lower case, upper case, a digit.
    """
    octet = _octet(data, at)
    plain, lowered = ~octet & _TOP, octet & _LOW_BITS | _CASE_BIT
    letters = (lowered + _FROM_A) & ~(lowered + _PAST_Z) & plain
    digits = ((octet & _LOW_BITS) + _FROM_0) & ~((octet & _LOW_BITS) + _PAST_9) & plain
    unbroken: int = np.int64(trailing_zeros(~(letters | digits) & _TOP)) >> 3  # type: ignore[assignment]
    size = min(unbroken, end - at)
    taken = _FIRST_BYTES[np.uint64(size)]
    folded = (lowered & taken) << np.uint64((64 - 8 * size) & 63)  # Leading zeros add nothing to a key.
    key *= _POWERS[np.uint64(size)]
    for place in range(8):
        key += (folded >> np.uint64(8 * place) & _BYTE) * _POWERS[7 - place]
    small = octet << _TWO
    return size, key, letters & small & taken, letters & ~small & taken, digits & taken
