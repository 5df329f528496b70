"""How often each key of each filter met each label: all that FS-NER learns."""

from typing import NamedTuple

import numpy as np

from byname.entities.labels import OUTSIDE, PLACES
from byname.kernels import Array, kernel, step, widened
from byname.text.folding import BASE
from byname.text.keys import AHEAD, find, prepare_find, slot_of


class Tables(NamedTuple):
    """Few keys ever meet an entity, so only those have a row of counts."""

    totals: Array  # A key table whose value is how often the key was seen.
    named: Array  # A key table that gives a row of `labels`.
    labels: Array  # uint32 (rows, PLACES * types): the count of each label but the outside one.
    hints: (
        Array  # A byte for each of `hint_of`'s places, set by the keys in `named`. It rules most others out.
    )


class Counts:
    """Counts that grow in place, so that learning a message takes time in proportion to it alone."""

    def __init__(self) -> None:
        self.tables = _empty(0, 0, 0)
        self._sizes = np.zeros(2, np.int64)  # Keys in `totals`, and in `named`.

    def add(self, keys: Array, labels: Array, amounts: Array, types: int) -> None:
        """Count `amounts[i]` meetings of `keys[i]` and `labels[i]`."""
        totals, _, counts, _ = self.tables
        needed = self._sizes + np.array([len(keys), np.count_nonzero(labels)])
        if 4 * needed[0] > 3 * len(totals) or needed[1] > len(counts) or PLACES * types > counts.shape[1]:
            tables, sizes = _empty(int(needed[0]), int(needed[1]), types), np.zeros(2, np.int64)
            _add(*tables, sizes, *self.entries())
            self.tables, self._sizes = tables, sizes
        _add(*self.tables, self._sizes, keys, labels, amounts)

    def entries(self) -> tuple[Array, Array, Array]:
        """Keys, labels and amounts, in no particular order."""
        return _entries(*self.tables[:3])

    def precisions(self) -> Array:
        """For each type, how often a key that speaks for it is right, by leave-one-out."""
        right, said = _leave_one_out(*self.tables[:3])
        return np.asarray(right / np.maximum(said, 1))


def _empty(keys: int, named: int, types: int) -> Tables:
    rows = 1 << named.bit_length()
    totals = np.zeros((2 << (2 * keys // 3).bit_length(), 2), np.uint64)
    labels = np.zeros((rows, PLACES * types), np.uint32)
    return Tables(totals, np.zeros((2 * rows, 2), np.uint64), labels, np.zeros(8 * rows, np.uint8))


@step
def hint_of(hints: Array, key: np.uint64) -> np.uint64:
    return key * BASE >> np.uint64(32) & np.uint64(len(hints) - 1)


@kernel
def _add(
    totals: Array,
    named: Array,
    counts: Array,
    hints: Array,
    sizes: Array,
    keys: Array,
    labels: Array,
    amounts: Array,
) -> None:
    for index, key in enumerate(keys):
        prepare_find(totals, keys[min(index + AHEAD, len(keys) - 1)])
        slot = slot_of(totals, key)
        sizes[0] += totals[slot, 1] == 0
        totals[slot, 0] = key
        totals[slot, 1] += np.uint64(amounts[index])
        if labels[index] != OUTSIDE:
            slot = slot_of(named, key)
            if named[slot, 1] == 0:
                sizes[1] += 1
                hints[hint_of(hints, key)] = 1
                named[slot, 0], named[slot, 1] = key, sizes[1]
            counts[widened(named[slot, 1]) - 1, labels[index] - 1] += amounts[index]


@kernel
def _entries(totals: Array, named: Array, counts: Array) -> tuple[Array, Array, Array]:
    most = len(totals) + np.count_nonzero(counts)
    keys, labels, amounts = np.empty(most, np.uint64), np.empty(most, np.int32), np.empty(most, np.int64)
    size = 0
    for slot in range(len(totals)):
        key, outside = totals[slot, 0], widened(totals[slot, 1])
        row = find(named, key) if outside else -1
        for column in range(counts.shape[1] if row >= 0 else 0):
            if counts[row, column]:
                keys[size], labels[size], amounts[size] = key, column + 1, counts[row, column]
                outside, size = outside - counts[row, column], size + 1
        if outside:
            keys[size], labels[size], amounts[size] = key, OUTSIDE, outside
            size += 1
    return keys[:size], labels[:size], amounts[:size]


@kernel
def _leave_one_out(totals: Array, named: Array, counts: Array) -> tuple[Array, Array]:
    right, said = np.zeros(counts.shape[1] // PLACES), np.zeros(counts.shape[1] // PLACES)
    for slot in range(len(named)):
        if named[slot, 1]:
            row, total = widened(named[slot, 1]) - 1, find(totals, named[slot, 0]) + 1
            for kind in range(len(right)):
                inside = 0
                for place in range(PLACES):
                    inside += counts[row, PLACES * kind + place]
                hits = inside * (2 * (inside - 1) > total - 1)
                right[kind] += hits
                said[kind] += hits + (total - inside) * (2 * inside > total - 1)
    return right, said
