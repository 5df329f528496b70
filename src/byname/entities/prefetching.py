"""Ask for memory before it is needed: the tables outgrow the cache, and a miss costs more than a token."""

import numpy as np

from byname.kernels import Array, step
from byname.sequence.lanes import prefetch
from byname.text.keys import scramble

AHEAD = 12  # Look-ups between the request and the use.


@step
def expect(table: Array, key: np.uint64) -> None:
    """Start to fetch the slot of a key table where `find` will look first."""
    prefetch(table, scramble(key) & np.uint64(len(table) - 1), 0)
