"""Text eight bytes at a time. An octet is those bytes in one integer, the first lowest."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from byname.kernels import Array, step

EACH_BYTE = 0x0101010101010101
TOP_BITS = np.uint64(0x80 * EACH_BYTE)


@intrinsic  # type: ignore[untyped-decorator]
def octet_at(typing_context: Any, data: Any, at: Any) -> Any:
    """`data[at:at + 8]`. The caller answers for the bounds."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        return builder.load(
            builder.bitcast(builder.gep(start, [arguments[1]]), ir.IntType(64).as_pointer()), align=1
        )

    return types.uint64(data, types.int64), generate


@step
def octet_within(data: Array, at: int, end: int) -> np.uint64:
    """The octet at byte `at`, which is before `end`, with zeros from `end` on."""
    if at + 8 <= len(data):
        return octet_at(data, at) & ~np.uint64(0) >> np.uint64(8 * max(at + 8 - end, 0))  # type: ignore[no-any-return]
    octet = np.uint64(0)
    for index in range(end - 1, at - 1, -1):
        octet = octet << np.uint64(8) | np.uint64(data[index])
    return octet
