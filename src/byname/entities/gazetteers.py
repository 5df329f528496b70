"""Lists of names, and where they occur."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from byname.entities.labels import BEGIN, INSIDE, LAST
from byname.errors import BynameError
from byname.formats.sources import open_text
from byname.kernels import Array, kernel
from byname.tagging.folder import Stored
from byname.text.phrases import Phrases, match_phrases


@dataclass(frozen=True)
class Gazetteers:
    """Names that are on the same lists form a group. Group 0 is on none."""

    names: tuple[str, ...]
    phrases: Phrases
    groups: Array
    """Each phrase's group."""
    members: Array
    """bool (groups, lists): which lists a group's names are on."""

    @staticmethod
    def of(source: "GazetteerSource | None") -> "Gazetteers":
        """From a folder with a list a file and a name a line, from one such file, or from named lists."""
        if isinstance(source, Gazetteers):
            return source
        given = _read_lists(Path(source)) if isinstance(source, str | PathLike) else source or {}
        lists = {name: list(given[name]) for name in sorted(given)}
        everything = Phrases.of(entry for entries in lists.values() for entry in entries)
        keys, phrase = np.unique(everything.keys, return_inverse=True)
        bits = np.zeros((len(keys) + 1, len(lists) // 8 + 1), np.uint8)  # The spare row makes group 0.
        ends = np.cumsum([len(entries) for entries in lists.values()], dtype=np.int64)
        for number, on_list in enumerate(np.split(phrase, ends)[:-1]):
            bits[on_list, number // 8] |= 128 >> number % 8
        sets, groups = np.unique(bits.view(f"V{bits.shape[1]}").ravel(), return_inverse=True)
        members = np.unpackbits(sets.view(np.uint8).reshape(len(sets), -1), axis=1, count=len(lists))
        phrases = Phrases.restore(keys, everything.prefixes)
        return Gazetteers(tuple(lists), phrases, groups[:-1].astype(np.int32), members.astype(bool))

    def arrays(self) -> tuple[Array, Array, Array]:
        """What `mark_names` takes."""
        return self.phrases.prefixes, self.phrases.table, self.groups

    def equals(self, other: "Gazetteers") -> bool:
        mine, theirs = self.pack().arrays, other.pack().arrays
        return all(np.array_equal(mine[name], theirs[name]) for name in mine)

    def pack(self) -> Stored:
        arrays = {
            "gazetteer_keys": self.phrases.keys,
            "gazetteer_prefixes": self.phrases.prefixes,
            "gazetteer_groups": self.groups,
            "gazetteer_members": self.members,
        }
        return Stored({"gazetteers": list(self.names)}, arrays)

    @staticmethod
    def unpack(stored: Stored) -> "Gazetteers":
        names, keys = stored.setting("gazetteers", list[str]), stored.array("gazetteer_keys", np.uint64)
        members = stored.array("gazetteer_members", np.bool_, (None, len(names)))
        groups = stored.array("gazetteer_groups", np.int32, (len(keys),), within=range(len(members)))
        if not len(members):
            raise ValueError("gazetteer_members is empty")
        phrases = Phrases.restore(keys, stored.array("gazetteer_prefixes", np.uint8))
        return Gazetteers(tuple(names), phrases, groups, members)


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


@kernel
def mark_names(gazetteers: tuple[Array, Array, Array], rows: Array, bounds: Array) -> Array:
    """int32 (tokens, 4): the group of the name that a token is by itself; then the group of the longest
    name of several tokens that covers it, its place in that name, and the name's length.
    """
    prefixes, table, groups = gazetteers
    marks = np.zeros((len(rows), 4), np.int32)
    if len(groups):
        for match in match_phrases(prefixes, table, rows, bounds):
            first, last, group = match["first"], match["last"], groups[match["phrase"]]
            if last == first + 1:
                marks[first, 0] = group
                continue
            for at in range(first, last):
                if last - first > marks[at, 3]:
                    marks[at, 1], marks[at, 3] = group, last - first
                    marks[at, 2] = BEGIN if at == first else LAST if at == last - 1 else INSIDE
    return marks
