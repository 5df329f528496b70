"""Lists of names, and where they occur."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np

from byname.entities.labels import BEGIN, INSIDE, LAST
from byname.errors import BynameError
from byname.formats.sources import open_text
from byname.kernels import Array, kernel, step
from byname.tagging.folder import Stored
from byname.text.keys import find, prefetch, with_values
from byname.text.phrases import Phrases, match_at
from byname.text.posts import Texts
from byname.text.sequels import WITH_NEXT
from byname.text.tokenizer import tokenize
from byname.text.tokens import HASHTAG, JOINER

_BITS_A_NAME = 16
_MIX = np.uint64(0xD6E8FEB86659FD93)


@dataclass(frozen=True)
class Gazetteers:
    """Names that are on the same lists form a group. Group 0 is on none."""

    names: tuple[str, ...]
    phrases: Phrases
    groups: Array
    """Each phrase's group."""
    members: Array
    """bool (groups, lists): which lists a group's names are on."""
    openings: Array
    """One bit for the first two tokens of each longer name. Few places pass, and only those are matched."""

    @staticmethod
    def of(source: "GazetteerSource | None") -> "Gazetteers":
        """From a folder with a list a file and a name a line, from one such file, or from named lists."""
        if isinstance(source, Gazetteers):
            return source
        given = _read_lists(Path(source)) if isinstance(source, str | PathLike) else source or {}
        lists = {name: list(given[name]) for name in sorted(given)}
        texts = Texts.of(entry for entries in lists.values() for entry in entries)
        everything = Phrases.of(texts.strings())
        openings = np.zeros(1 << (texts.size * _BITS_A_NAME // 8).bit_length(), np.uint8)
        _mark_openings(openings, *tokenize(texts))
        keys, phrase = np.unique(everything.keys, return_inverse=True)
        bits = np.zeros((len(keys) + 1, len(lists) // 8 + 1), np.uint8)  # The spare row makes group 0.
        ends = np.cumsum([len(entries) for entries in lists.values()], dtype=np.int64)
        for number, on_list in enumerate(np.split(phrase, ends)[:-1]):
            bits[on_list, number // 8] |= 128 >> number % 8
        sets, groups = np.unique(bits.view(f"V{bits.shape[1]}").ravel(), return_inverse=True)
        members = np.unpackbits(sets.view(np.uint8).reshape(len(sets), -1), axis=1, count=len(lists))
        phrases = Phrases.restore(keys, everything.prefixes)
        return Gazetteers(tuple(lists), phrases, groups[:-1].astype(np.int32), members.astype(bool), openings)

    @cached_property
    def arrays(self) -> tuple[Array, Array, Array]:
        """What the kernels below take. In this table `find` gives a name's group."""
        return self.phrases.prefixes, with_values(self.phrases.table.copy(), self.groups), self.openings

    @cached_property
    def lists(self) -> tuple[Array, Array]:
        """`members` in sparse form: where each group's list numbers start, and the numbers."""
        return np.append(0, self.members.sum(1).cumsum()), np.nonzero(self.members)[1].copy()

    def equals(self, other: "Gazetteers") -> bool:
        mine, theirs = self.pack().arrays, other.pack().arrays
        return all(np.array_equal(mine[name], theirs[name]) for name in mine)

    def pack(self) -> Stored:
        arrays = {
            "gazetteer_keys": self.phrases.keys,
            "gazetteer_prefixes": self.phrases.prefixes,
            "gazetteer_groups": self.groups,
            "gazetteer_members": self.members,
            "gazetteer_openings": self.openings,
        }
        return Stored({"gazetteers": list(self.names)}, arrays)

    @staticmethod
    def unpack(stored: Stored) -> "Gazetteers":
        names, keys = stored.setting("gazetteers", list[str]), stored.array("gazetteer_keys", np.uint64)
        members = stored.array("gazetteer_members", np.bool_, (None, len(names)))
        groups = stored.array("gazetteer_groups", np.int32, (len(keys),), within=range(len(members)))
        openings = stored.array("gazetteer_openings", np.uint8)
        if not len(members) or not len(openings):
            raise ValueError("the gazetteers' tables are empty")
        phrases = Phrases.restore(keys, stored.array("gazetteer_prefixes", np.uint8))
        return Gazetteers(tuple(names), phrases, groups, members, openings)


GazetteerSource = str | PathLike[str] | Mapping[str, Iterable[str]] | Gazetteers


def _read_lists(source: Path) -> dict[str, list[str]]:
    files = [source]
    if source.is_dir():
        files = [
            path for path in source.iterdir() if path.is_file() and not path.name.startswith((".", "README"))
        ]
    lists = {}
    for path in files:
        with open_text(path) as lines:
            lists[path.name] = list(filter(None, map(str.strip, lines)))
    if not any(lists.values()):
        raise BynameError("there are no names here: expected files with one name a line", source)
    return lists


@step
def _opening(openings: Array, rows: Array, at: int) -> tuple[np.uint64, np.uint64]:
    """The byte and the bit for a token and the next but for a hyphen."""
    following = min(at + 1 + (rows[np.uint64(at + 1)]["kind"] == JOINER), len(rows) - 1)
    mixed = (rows[np.uint64(at)]["key"] * _MIX + rows[np.uint64(following)]["key"]) * _MIX
    return mixed >> np.uint64(32) & np.uint64(len(openings) - 1), np.uint64(1) << (mixed >> np.uint64(61))


@kernel
def _mark_openings(openings: Array, rows: Array, bounds: Array) -> None:
    for name in range(len(bounds) - 1):
        if bounds[name + 1] - bounds[name] > 1:
            place, bit = _opening(openings, rows, bounds[name])
            openings[place] |= bit


@step
def lone_group(gazetteers: tuple[Array, Array, Array], rows: Array, at: int) -> int:
    """The group of the name that a token is by itself."""
    return max(find(gazetteers[1], rows[np.uint64(at)]["key"]), 0)


@kernel
def mark_long_names(gazetteers: tuple[Array, Array, Array], rows: Array, bounds: Array) -> Array:
    """For each token, `(group * 3 + place) * 2 + long` of the longest name of several tokens that covers it.

    The place is BEGIN, INSIDE or LAST, and `long` is 1 for more than two tokens.
    """
    prefixes, table, openings = gazetteers
    marks, lengths = np.zeros(len(rows), np.int32), np.zeros(len(rows), np.uint8)
    starts, count = np.empty(len(rows), np.int64), 0
    bits = np.empty(len(rows) - 1 if len(openings) > 1 and len(rows) else 0, np.uint8)
    for at in range(len(bits)):
        starts[at], bit = _opening(openings, rows, at)
        prefetch(openings, starts[at])
        bits[at] = bit * np.uint64(rows[np.uint64(at)]["kind"] <= HASHTAG)
    for at in range(len(bits)):
        opens = openings[np.uint64(starts[at])] & bits[at] != 0
        starts[np.uint64(count)], count = 4 * at + WITH_NEXT, count + opens
    for match in match_at(prefixes, table, rows, bounds, starts[:count]):
        first, length = match["first"], match["last"] - match["first"]
        for at in range(first, first + length if length > 1 else 0):
            if length > lengths[at]:
                where = BEGIN if at == first else LAST if at == first + length - 1 else INSIDE
                marks[at], lengths[at] = (match["phrase"] * 3 + where) * 2 + (length > 2), length
    return marks
