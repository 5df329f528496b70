"""From byte offsets, which kernels use, to the code points that users count in."""

import numpy as np

from byname.kernels import Array, kernel, step, widened
from byname.text.keys import AHEAD, prefetch
from byname.text.octets import EACH_BYTE, TOP_BITS, octet_within


@kernel
def count_characters(data: Array, offsets: Array, found: Array) -> tuple[Array, Array]:
    """The start and end of each FOUND row in code points from the start of its post."""
    starts, ends = np.empty(len(found), np.int64), np.empty(len(found), np.int64)
    post = at = characters = -1
    for index in range(len(found)):
        row, coming = found[index], found[min(index + AHEAD, len(found) - 1)]
        for line in range(3):  # Most mentions are this near the start of their post.
            prefetch(data, offsets[coming["post"]] + 64 * line)
        prefetch(data, coming["start"])
        if row["post"] != post or row["start"] < at:
            post, at, characters = row["post"], offsets[row["post"]], 0
        characters += _characters(data, at, row["start"])
        at = row["start"]
        starts[index], ends[index] = characters, characters + _characters(data, at, row["end"])
    return starts, ends


@step
def _characters(data: Array, start: int, end: int) -> int:
    count = end - start
    for at in range(start, end, 8):
        octet = octet_within(data, at, end)
        continuations = (octet & ~(octet << np.uint64(1)) & TOP_BITS) >> np.uint64(7)
        count -= widened(continuations * np.uint64(EACH_BYTE) >> np.uint64(56))
    return count
