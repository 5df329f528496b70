"""A hash table from 64-bit keys to their positions, for use inside kernels."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from byname.kernels import Array, kernel, step, widened

_SCRAMBLE = np.uint64(0xD6E8FEB86659FD93)
_HALF = np.uint64(32)
_SPARSENESS = 16  # A sieve's bits for each key, at the least.
AHEAD, FAR_AHEAD = 16, 100
"""Turns of a loop, and of a very short one, that last as long as a read from memory."""


@step
def scramble(key: np.uint64) -> np.uint64:
    """Spread a key's information over all its bits."""
    key = (key ^ key >> _HALF) * _SCRAMBLE
    return key ^ key >> _HALF


@step
def chain(key: np.uint64, more: np.uint64) -> np.uint64:
    """The key of a sequence after one more item. Unlike a phrase's key, it depends on where items divide."""
    return scramble(key + _SCRAMBLE) + more


@step
def bytes_key(data: Array, start: int, end: int) -> np.uint64:
    """The key of `data[start:end]` exactly as written."""
    key = np.uint64(end - start)
    for index in range(start, end):
        key = key * _SCRAMBLE + np.uint64(data[np.uint64(index)])
    return key


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Start bringing `array[index]` into the processor's cache. Any index is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        held = context.make_array(signature.args[0])(context, builder, arguments[0])
        offset = builder.mul(builder.extract_value(held.strides, 0), arguments[1])
        address = cgutils.pointer_add(builder, held.data, offset, cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        fetch = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        builder.call(fetch, [address, *map(cgutils.int32_t, (0, 3, 1))])  # To read, to keep, and as data.

    return types.void(array, types.int64), generate


@step
def prepare_find(table: Array, key: np.uint64) -> None:
    """Call this AHEAD turns of a loop before `find`, whose time is otherwise spent waiting for memory."""
    prefetch(table, widened(scramble(key) & np.uint64(len(table) - 1)))


@step
def slot_of(table: Array, key: np.uint64) -> np.uint64:
    """The slot that holds the key, or the free one where it belongs."""
    mask = np.uint64(len(table) - 1)
    slot = scramble(key) & mask
    # One test, since a collision is rare, while a hit is as likely as a miss and so cannot be predicted.
    while min(table[slot, 1], table[slot, 0] ^ key):
        slot = (slot + np.uint64(1)) & mask
    return slot


@step
def find(table: Array, key: np.uint64) -> int:
    """The key's position in the array that the table was built from, or -1."""
    return widened(table[slot_of(table, key), 1]) - 1


def key_table(keys: Array, room: int = 0) -> Array:
    """Index `keys`, uint64[n], as uint64[slots, 2] with `room` for so many. A repeat keeps the first."""
    table = np.zeros((1 << (2 * max(len(keys), room) + 1).bit_length(), 2), np.uint64)
    _insert(table, np.array(keys, np.uint64))
    return table


def keys_of(table: Array, size: int) -> Array:
    """The `size` keys that a table was built from. A repeated one is given as the first key."""
    filled = table[table[:, 1] > 0]
    keys = np.full(size, filled[filled[:, 1] == 1, 0].sum(), np.uint64)
    keys[filled[:, 1] - 1] = filled[:, 0]
    return keys


def with_values(table: Array, values: Array) -> Array:
    """Change a key table so that `find` gives `values[position]`, which saves a second look-up."""
    table[:, 1] = np.append(0, values.astype(np.int64) + 1)[table[:, 1].view(np.int64)]
    return table


def amount_table(keys: Array, amounts: Array) -> Array:
    """A key table for `amount`."""
    return with_values(key_table(keys), amounts.astype(np.float32).view(np.uint32))


def amounts_of(table: Array) -> tuple[Array, Array]:
    """The keys and amounts of an `amount_table`, largest first."""
    keys, values = table[table[:, 1] > 0].T
    amounts = (values - 1).astype(np.uint32).view(np.float32)
    order = np.lexsort((keys, -amounts))
    return keys[order], amounts[order]


@step
def amount(table: Array, key: np.uint64) -> float:
    """The key's float32 amount, or 0."""
    return np.uint32(max(find(table, key), 0)).view(np.float32)  # type: ignore[return-value]


def sieve_of(keys: Array) -> Array:
    """A bit for each key among many that are clear. It is small enough to stay in the processor's cache."""
    bits = np.zeros(max(1 << (_SPARSENESS * len(keys)).bit_length(), 8), bool)
    bits[keys * _SCRAMBLE >> _HALF & np.uint64(len(bits) - 1)] = True
    return np.packbits(bits, bitorder="little")


@step
def may_hold(sieve: Array, key: np.uint64) -> bool:
    """False for most keys that the sieve was not made of. Ask it first where `find` seldom succeeds."""
    bit = key * _SCRAMBLE >> _HALF & np.uint64(8 * len(sieve) - 1)
    return bool(sieve[bit >> np.uint64(3)] >> (bit & np.uint64(7)) & 1)


@kernel
def _insert(table: Array, keys: Array) -> None:
    for position in range(len(keys)):
        slot = slot_of(table, keys[position])
        if table[slot, 1] == 0:
            table[slot, 0] = keys[position]
            table[slot, 1] = position + 1


@kernel
def find_all(table: Array, keys: Array) -> Array:
    """`find` for each of `keys`, as int32."""
    positions = np.empty(len(keys), np.int32)
    for index in range(len(keys)):
        positions[index] = find(table, keys[index])
    return positions


def chain_all(keys: Array | int, more: Array | int) -> Array:
    """`chain` over arrays, with NumPy's broadcasting."""
    left, right = np.broadcast_arrays(np.asarray(keys, np.uint64), np.asarray(more, np.uint64))
    return _chain_all(left.flatten(), right.flatten()).reshape(left.shape)


@kernel
def _chain_all(keys: Array, more: Array) -> Array:
    for index in range(len(keys)):
        keys[index] = chain(keys[index], more[index])
    return keys
