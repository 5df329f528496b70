"""What the two entity models share."""

from abc import abstractmethod
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from byname.kernels import Array, step
from byname.tagging.model import Model
from byname.text.offsets import count_characters
from byname.text.posts import FOUND, Texts

NO_ENTITIES = "the labelled messages hold no entity to learn from"


class Part(NamedTuple):
    """A voting filter and its probability, or in a weighted model a group of features and its log-odds."""

    name: str
    value: float


class TokenEvidence(NamedTuple):
    """Why a token got its label."""

    start: int
    end: int
    text: str
    label: str
    """O, or a BILOU tag such as U-PER."""
    candidate: str | None
    """The tag that `parts` speak for: the token's own, or for a token left outside the likeliest other."""
    parts: tuple[Part, ...]


class EntityModel(Model):
    """Finds typed entities. `labels` are the types."""

    field: ClassVar[Literal["type"]] = "type"

    @abstractmethod
    def explain(self, text: str) -> tuple[TokenEvidence, ...]:
        """Each token's label, and each filter's part in it."""


def character_spans(texts: Texts, rows: Array) -> list[tuple[int, int]]:
    """The offsets in code points of one post's TOKEN rows."""
    found = np.zeros(len(rows), FOUND)
    found["start"], found["end"] = rows["start"], rows["end"]
    starts, ends = count_characters(texts.data, texts.offsets, found)
    return list(zip(starts.tolist(), ends.tolist(), strict=True))


@step
def put_entity(
    found: Array, count: int, tokens: Array, post: int, first: int, stop: int, kind: int, score: float
) -> None:
    """Make tokens `first` to `stop` the FOUND row at `count`."""
    row = found[count]
    row["post"], row["start"], row["end"] = post, tokens[first]["start"], tokens[stop - 1]["end"]
    row["label"], row["score"], row["zone"], row["rank"] = kind, score, tokens[first]["zone"], 0
