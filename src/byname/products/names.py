"""What a forum calls each product: names with their counts, and nothing of the posts themselves."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np

from byname.errors import BynameError
from byname.kernels import Array
from byname.tagging.folder import Stored
from byname.text.phrases import phrase_keys

SPELLINGS = 6
"""Of one name, such as "note 8", "note8" and "note-8", the commonest that are kept."""


class Name(NamedTuple):
    """A name as it is used for one product. Case, spacing and hyphens do not make it another name."""

    text: str
    product: str | None
    """None for a name that the catalog lacks."""
    mentions: int
    users: int
    """Distinct authors. Where a post has none, its thread stands in."""
    confidence: float
    """The mean score of its mentions."""
    uses: int
    """How often the forum writes it, for any product or as an ordinary word."""
    spellings: tuple[str, ...] = ()
    decision: str | None = None
    """What a correction says of it."""

    @property
    def share(self) -> float:
        """How well it would serve as a keyword: the share of its uses that mean this product."""
        return self.mentions / max(self.uses, self.mentions, 1)


@dataclass(frozen=True)
class Census:
    """The names of the posts that a model has learned from, and the hashes that let more posts be added."""

    encoded: Array = field(default_factory=lambda: np.frombuffer(b"[]", np.uint8))
    """The names as JSON, which is decoded only when asked for: tagging does not need it."""
    posts: Array = field(default_factory=lambda: np.zeros(0, np.uint64))
    """A hash of each post, sorted."""
    voices: Array = field(default_factory=lambda: np.zeros(0, np.uint32))
    """A hash of each distinct name, product and user together, sorted."""

    @staticmethod
    def of(names: Iterable[Name], posts: Array, voices: Array) -> "Census":
        return Census(np.frombuffer(msgspec.json.encode(commonest_first(names)), np.uint8), posts, voices)

    @cached_property
    def names(self) -> list[Name]:
        try:
            return msgspec.json.decode(self.encoded.tobytes(), type=list[Name])
        except (msgspec.MsgspecError, ValueError) as error:
            raise BynameError(f"the model's names are damaged ({error}); learn it again") from error

    @cached_property
    def by_key(self) -> Mapping[int, Sequence[Name]]:
        """The rows of each name, under its phrase key, commonest product first."""
        return grouped(self.names)

    def meanings(self, text: str) -> Sequence[Name]:
        return self.by_key.get(name_key(text), ())

    def pack(self) -> dict[str, Array]:
        return {"census_names": self.encoded, "census_posts": self.posts, "census_voices": self.voices}

    @staticmethod
    def unpack(stored: Stored) -> "Census":
        return Census(
            stored.array("census_names", np.uint8),
            stored.array("census_posts", np.uint64),
            stored.array("census_voices", np.uint32),
        )


def name_key(text: str) -> int:
    return int(phrase_keys([text])[0])


def grouped(names: Sequence[Name]) -> dict[int, list[Name]]:
    """The rows that share a name, under its phrase key."""
    groups = defaultdict(list)
    for key, name in zip(phrase_keys(name.text for name in names).tolist(), names, strict=True):
        groups[key].append(name)
    return dict(groups)


def commonest_first(names: Iterable[Name]) -> list[Name]:
    return sorted(names, key=lambda name: (-name.mentions, name.text, name.product or ""))


def pooled(names: Sequence[Name]) -> list[Name]:
    """One row for each name and product, with the counts of its rows added."""
    rows = []
    for group in grouped(commonest_first(names)).values():
        for product in Counter(name.product for name in group):
            same = [name for name in group if name.product == product]
            mentions = sum(name.mentions for name in same)
            spellings = dict.fromkeys(spelling for name in same for spelling in name.spellings)
            rows.append(
                same[0]._replace(
                    mentions=mentions,
                    users=sum(name.users for name in same),
                    confidence=round(sum(one.confidence * one.mentions for one in same) / mentions, 3)
                    if mentions
                    else same[0].confidence,
                    spellings=tuple(spellings)[:SPELLINGS],
                )
            )
    return commonest_first(rows)
