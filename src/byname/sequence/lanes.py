"""Sixteen float32 values that a kernel holds in vector registers.

A row of label scores is too short for Numba's loop vectoriser, whose set-up costs more than the row.
These operations say the same thing directly; LLVM maps them to whatever vectors the processor has.
`+`, `-`, `*` and `/` work lane by lane. Arrays are C-contiguous, and nothing checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_jitable, register_model

from byname.kernels import Array, step, widened

LANES = 16
_CACHE_LINE = 64
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    """What Numba calls such a value."""


_lanes = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))
_operation: Callable[[Callable[..., Any]], Any] = intrinsic


def padded(count: int) -> int:
    """The width of a row that holds `count` values in whole vectors."""
    return max(1, -(-count // LANES)) * LANES


def widen(table: Array, padding: float = 0) -> Array:
    """A table as float32, padded to whole vectors."""
    wide = np.full((len(table), padded(table.shape[1])), padding, np.float32)
    wide[:, : table.shape[1]] = table
    return wide


@register_jitable  # type: ignore[untyped-decorator]
def aligned_empty(rows: int, width: int, dtype: Any) -> Array:
    """An unfilled table that starts on a cache line. A vector that straddles two costs two reads."""
    spare = np.empty(rows * width + _CACHE_LINE, dtype)
    skip = -widened(spare.ctypes.data) % _CACHE_LINE // spare.itemsize
    return spare[skip : skip + rows * width].reshape((rows, width))


def aligned(table: Array) -> Array:
    """A copy that starts on a cache line."""
    copy: Array = aligned_empty(*table.shape, table.dtype)
    copy[:] = table
    return copy


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """A pointer to the vector at `array[row, column]`, given as the first three arguments."""
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, arguments[0])
    index = [context.cast(builder, arguments[i], signature.args[i], types.intp) for i in (1, 2)]
    pointer = cgutils.get_item_pointer(context, builder, kind, array, index)
    vector = ir.VectorType(context.get_data_type(kind.dtype), LANES)
    return builder.bitcast(pointer, vector.as_pointer()), vector


def _is_table(array: Any) -> bool:
    return isinstance(array, types.Array) and array.ndim == 2 and array.layout == "C"


@_operation
def load(_: Any, array: Any, row: Any, column: Any) -> Any:
    """`array[row, column : column + LANES]`, from float32 or from any integer type."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, vector = _address(context, builder, signature, arguments)
        values = builder.load(pointer, align=1, typ=vector)
        if array.dtype == types.float32:
            return values
        return (builder.sitofp if array.dtype.signed else builder.uitofp)(values, _VECTOR)

    if _is_table(array) and (array.dtype == types.float32 or isinstance(array.dtype, types.Integer)):
        return _lanes(array, row, column), generate
    return None


@_operation
def store(_: Any, array: Any, row: Any, column: Any, values: Any) -> Any:
    """`array[row, column : column + LANES] = values`, into float32."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _address(context, builder, signature, arguments)[0], align=1)

    if _is_table(array) and array.dtype == types.float32:
        return types.void(array, row, column, _lanes), generate
    return None


@_operation
def spread(_: Any, value: Any) -> Any:
    """One number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        number = context.cast(builder, arguments[0], value, types.float32)
        first = builder.insert_element(_VECTOR(None), number, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _lanes(value), generate


@_operation
def larger(_: Any, left: Any, right: Any) -> Any:
    """The larger value in each lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments), *arguments)

    return _lanes(_lanes, _lanes), generate


@_operation
def shifted(_: Any, values: Any) -> Any:
    """Each value in the next lane, and the last in the first."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sources = ir.VectorType(ir.IntType(32), LANES)([(lane - 1) % LANES for lane in range(LANES)])
        return builder.shuffle_vector(*arguments, *arguments, sources)

    return _lanes(_lanes), generate


def _reduction(name: str, *opening: Any) -> Any:
    """An operation that makes one number of all lanes, in any order."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [value.type for value in (*opening, *arguments)])
        function = cgutils.get_or_insert_function(
            builder.module, kind, f"llvm.vector.reduce.{name}.v{LANES}f32"
        )
        return builder.call(function, [*opening, *arguments], fastmath=("nnan", "nsz", "reassoc"))

    @_operation
    def reduce(_: Any, values: Any) -> Any:
        return types.float32(_lanes), generate

    return reduce


largest, total = _reduction("fmax"), _reduction("fadd", ir.FloatType()(0))


@_operation
def root(_: Any, values: Any) -> Any:
    """The square root of each lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{LANES}f32")
        return builder.call(function, arguments)

    return _lanes(_lanes), generate


@_operation
def above(_: Any, left: Any, right: Any) -> Any:
    """An integer whose bit i says that `left` exceeds `right` in lane i."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", *arguments), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(_lanes, _lanes), generate


def _define(symbol: Callable[..., Any], instruction: str) -> None:
    @_operation
    def apply(_: Any, left: Any, right: Any) -> Any:
        return _lanes(_lanes, _lanes), lambda _, builder, __, both: getattr(builder, instruction)(*both)

    def choose(left, right):  # type: ignore[no-untyped-def]  # Numba compares the two signatures.
        return (lambda left, right: apply(left, right)) if left == right == _lanes else None

    overload(symbol, jit_options={"forceinline": True})(choose)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


@step
def exp(values: Any) -> Any:
    """e to the power of each lane: within 0.1% from -7 to 7, and 7% at ±30, where it levels off."""
    small = larger(spread(0) - larger(spread(0) - values, spread(-30)), spread(-30)) * spread(1 / 256)
    power = spread(1) + small + small * small * spread(0.5)
    for _ in range(8):
        power = power * power
    return power


@step
def clear(array: Array, row: int) -> None:
    """Zero a row."""
    for column in range(0, array.shape[1], LANES):
        store(array, row, column, spread(0))


@step
def add_row(target: Array, row: int, source: Array, source_row: int, times: float) -> None:
    """`target[row] += times * source[source_row]`."""
    for column in range(0, target.shape[1], LANES):
        store(
            target, row, column, load(target, row, column) + spread(times) * load(source, source_row, column)
        )
