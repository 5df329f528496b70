"""All that learning takes from a forum, as sums. Adding the counts of new posts is how a model is updated."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np

from byname.kernels import Array
from byname.tagging.folder import Stored
from byname.text.keys import find_all, key_table

_NEGLIGIBLE = 0.01  # A count that is not worth storing.


@dataclass(frozen=True)
class Tally:
    """An amount for each of some distinct 64-bit keys."""

    keys: Array = field(default_factory=lambda: np.zeros(0, np.uint64))
    values: Array = field(default_factory=lambda: np.zeros(0))

    @staticmethod
    def of(keys: Array, values: Array | None = None) -> "Tally":
        return Grouping(keys).sum(values)

    def __add__(self, other: "Tally") -> "Tally":
        if not len(self.keys) or not len(other.keys):
            return self if len(self.keys) else other
        return Tally.of(np.concatenate([self.keys, other.keys]), np.concatenate([self.values, other.values]))

    def at(self, keys: Array) -> Array:
        """The amount for each of `keys`, in their shape; 0 for one that is absent."""
        positions = find_all(key_table(self.keys), np.array(keys, np.uint64).ravel())
        return np.append(self.values, 0.0)[positions].reshape(np.shape(keys))

    def above(self, least: float) -> "Tally":
        kept = self.values > least
        return Tally(self.keys[kept], self.values[kept])

    def commonest_first(self) -> "Tally":
        """The order for a kernel's table: the rows that it reads most then share the processor's cache."""
        order = np.argsort(-self.values, kind="stable")
        return Tally(self.keys[order], self.values[order])


class Grouping:
    """Keys sorted into groups once, to be summed over many times."""

    def __init__(self, keys: Array) -> None:
        ordered = np.sort(keys.astype(np.uint64))
        self.keys = ordered[np.flatnonzero(np.diff(ordered, prepend=~ordered[:1]))]
        self.groups = find_all(key_table(self.keys), keys.astype(np.uint64))

    def firsts(self) -> Array:
        """The position of each group's first member."""
        firsts = np.zeros(len(self.keys), np.intp)
        firsts[self.groups[::-1]] = np.arange(len(self.groups))[::-1]
        return firsts

    def sum(self, values: Array | None = None) -> Tally:
        return Tally(self.keys, np.bincount(self.groups, values, len(self.keys)).astype(np.float64))


@dataclass(frozen=True)
class Counts:
    """Each tally is keyed by a hash of the things named, so none holds any text."""

    words: Tally = field(default_factory=Tally)
    """Word: occurrences."""
    leads: Tally = field(default_factory=Tally)
    """Word: the times that it starts a name of several words."""
    tails: Tally = field(default_factory=Tally)
    """Word: the times that it ends one."""
    occurrences: Tally = field(default_factory=Tally)
    """Form: occurrences outside longer names."""
    posts: Tally = field(default_factory=Tally)
    """Form: posts in which it stands on its own."""
    uses: Tally = field(default_factory=Tally)
    """Form and entity: mentions."""
    barred: Tally = field(default_factory=Tally)
    """Form and letter case in which it is never a mention: occurrences."""
    surfaces: Tally = field(default_factory=Tally)
    """Surface: occurrences outside longer names."""
    ordinary: Tally = field(default_factory=Tally)
    """Surface: occurrences that are no mention."""
    habits: Tally = field(default_factory=Tally)
    """Surface, side and neighbour: occurrences that are no mention."""
    neighbours: Tally = field(default_factory=Tally)
    """Role, side and neighbour: occurrences."""
    cases: Tally = field(default_factory=Tally)
    """Kind of form and letter case: mentions."""
    boards: Tally = field(default_factory=Tally)
    """Board and entity: mentions."""
    board_totals: Tally = field(default_factory=Tally)
    """Board: mentions."""
    dates: Tally = field(default_factory=Tally)
    """Year of the post and year of the product: mentions."""
    sources: Tally = field(default_factory=Tally)
    """Source of context: the mentions that it explained, then the chances that it had."""

    @cached_property
    def size(self) -> float:
        """The forum's tokens."""
        return max(float(self.words.values.sum()), 1.0)

    @property
    def tallies(self) -> dict[str, Tally]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*map(Tally.__add__, self.tallies.values(), other.tallies.values()))

    def pack(self) -> dict[str, Array]:
        kept = {name: tally.above(_NEGLIGIBLE) for name, tally in self.tallies.items()}
        keys = {f"{name}_keys": tally.keys for name, tally in kept.items()}
        return keys | {f"{name}_counts": tally.values.astype(np.float32) for name, tally in kept.items()}

    @staticmethod
    def unpack(stored: Stored) -> "Counts":
        tallies: dict[str, Any] = {}
        for name in (each.name for each in fields(Counts)):
            keys = stored.array(f"{name}_keys", np.uint64)
            tallies[name] = Tally(
                keys, stored.array(f"{name}_counts", np.float32, keys.shape, within=range(2**62))
            )
        return Counts(**tallies)
