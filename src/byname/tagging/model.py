"""What a model implements, and the calls that every model gets from it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from functools import cached_property
from numbers import Number
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, TypeVar, cast

import numpy as np

from byname.errors import BynameError
from byname.kernels import Array
from byname.tagging import folder
from byname.tagging.folder import Stored
from byname.text.posts import NO_CONTEXT, ZONES, Alternative, Batch, Mention, Texts

if TYPE_CHECKING:
    import polars as pl

    from byname.tagging.sources import Posts

Frame = TypeVar("Frame")

MAX_ALTERNATIVES = 20
ROUNDING = 0.0005
"""Scores are shown to three places, and one that is shown as the threshold passes it."""


class Model(ABC):
    """Finds mentions in posts. One model may serve several threads at once."""

    method: ClassVar[str]
    field: ClassVar[Literal["product", "type"]]
    uses_context: ClassVar[bool] = False
    """Whether titles, boards, threads and dates are worth passing to `scan`."""
    threshold: ClassVar[float] = 0.0
    """The least score that is reported unless the caller says otherwise."""

    labels: Sequence[str]
    """The products or types that FOUND rows point to."""
    label_ids: Sequence[str | None] | None = None

    @abstractmethod
    def scan(self, batch: Batch) -> Any:
        """Do the work that needs no earlier post. Without a `resolver` of its own, return the FOUND rows.

        Rows in quotations and signatures are returned too, with their zone.
        """

    def resolver(self, alternatives: int = 0) -> Callable[[Any], Array]:
        """A function from what `scan` returns to FOUND rows. It sees batches in order, and may remember."""
        return lambda found: cast(Array, found)

    @abstractmethod
    def pack(self) -> Stored:
        """Everything that `unpack` needs."""

    @classmethod
    @abstractmethod
    def unpack(cls, stored: Stored) -> Self:
        """Rebuild a model, reading every array through the checks of `Stored`."""

    @classmethod
    def open(cls, stored: Stored, path: Path) -> Self:
        """`unpack`, plus whatever its user keeps in the model's folder."""
        return cls.unpack(stored)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to a folder, replacing in one step the model that is there."""
        folder.save(Path(path), self.method, self.pack())

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).unpack, (self.pack(),)

    def tag(
        self,
        text: str | None,
        *,
        title: str | None = None,
        board: str | None = None,
        time: str | date | float | None = None,
        threshold: float | None = None,
        zones: bool = False,
        alternatives: int = 0,
    ) -> list[Mention]:
        """The mentions in one post.

        `threshold` is the least score to report. `zones` adds the mentions in quotations and signatures.
        `alternatives` is how many products to rank for each mention, the chosen one included.
        """
        least = self._least_score(threshold, alternatives)
        text = text if isinstance(text, str) else _cell(text)
        batch = one_post(text, title, board, time)
        rows = self.resolver(alternatives)(self.scan(batch)).tolist()
        mentions = []
        byte = point = 0
        for index, (_, start, end, label, score, zone, rank) in enumerate(rows):
            if rank or score < least or (zone and not zones):
                continue
            if len(batch.text.data) > len(text):
                byte, point = start, point + len(batch.text.between(byte, start))
                start, end = point, point + len(batch.text.between(start, end))
            name, score = self.labels[label] if label >= 0 else None, round(score * 1000) / 1000
            ranked = self._ranked(rows, index) if alternatives else ()
            if self.field == "type":
                mentions.append(
                    Mention(start, end, text[start:end], score, None, None, name, ZONES[zone], ranked)
                )
            else:
                known_id = self.label_ids[label] if self.label_ids and label >= 0 else None
                mentions.append(
                    Mention(start, end, text[start:end], score, name, known_id, None, ZONES[zone], ranked)
                )
        return mentions

    def _ranked(self, rows: list[tuple[Any, ...]], first: int) -> tuple[Alternative, ...]:
        ranked: list[Alternative] = []
        for _, _, _, label, score, _, rank in rows[first : first + MAX_ALTERNATIVES]:
            if rank < len(ranked):
                break
            ranked.append(Alternative(self.labels[label] if label >= 0 else None, round(score * 1000) / 1000))
        return tuple(ranked)

    def tag_many(
        self,
        posts: "Posts",
        *,
        threads: int | None = None,
        threshold: float | None = None,
        zones: bool = False,
        alternatives: int = 0,
    ) -> Iterator[list[Mention]]:
        """The mentions of each post, lazily and in order. A thread's earlier posts inform its later ones."""
        from byname.tagging.sources import frames_of
        from byname.tagging.tables import mention_lists

        tagged = self.tag_batches(
            frames_of(posts), threads=threads, threshold=threshold, zones=zones, alternatives=alternatives
        )
        return (mentions for frame, table in tagged for mentions in mention_lists(frame.height, table))

    def tag_frame(
        self,
        frame: Frame,
        *,
        threads: int | None = None,
        threshold: float | None = None,
        zones: bool = False,
        alternatives: int = 0,
    ) -> Frame:
        """One row a mention, from a Polars or pandas frame of posts and in the same library.

        `post` is the post's position in `frame`. A pandas result also carries the posts' index.
        """
        from byname.formats.posts import canonical
        from byname.tagging.sources import like, slices
        from byname.tagging.tables import whole_table

        if not hasattr(type(frame), "columns"):
            raise BynameError(f"tag_frame takes a data frame; for a {type(frame).__name__}, use tag_many")
        posts = canonical(frame)
        tagged = self.tag_batches(
            slices(posts), threads=threads, threshold=threshold, zones=zones, alternatives=alternatives
        )
        return like(frame, whole_table(posts["id"], tagged))

    def tag_batches(
        self,
        frames: Iterable["pl.DataFrame"],
        *,
        threads: int | None = None,
        threshold: float | None = None,
        zones: bool = False,
        alternatives: int = 0,
    ) -> Iterator[tuple["pl.DataFrame", "pl.DataFrame"]]:
        """Each frame of posts from `byname.formats.posts`, with the table of its mentions."""
        from byname.tagging.stream import find
        from byname.tagging.tables import mention_table, reported

        least, resolve = self._least_score(threshold, alternatives), self.resolver(alternatives)
        for frame, batch, found in find(
            frames, self.scan, resolve, threads=threads, context=self.uses_context
        ):
            kept = reported(found, least, zones)
            yield (
                frame,
                mention_table(batch.text, kept, self._label_table, zones=zones, ranked=alternatives > 0),
            )

    def _least_score(self, threshold: float | None, alternatives: int) -> float:
        if alternatives is True or not 0 <= alternatives <= MAX_ALTERNATIVES:
            raise BynameError(
                f"alternatives must be a number between 0 and {MAX_ALTERNATIVES}, not {alternatives}"
            )
        if threshold is not None and not 0 <= threshold <= 1:
            raise BynameError(f"threshold must be between 0 and 1, not {threshold}")
        return (self.threshold if threshold is None else threshold) - ROUNDING

    @cached_property
    def _label_table(self) -> "pl.DataFrame":
        import polars as pl

        columns = {self.field: self.labels, "product_id": self.label_ids}
        return pl.DataFrame(
            pl.Series(name, [*values, None], pl.String)
            for name, values in columns.items()
            if values is not None
        )


def _cell(value: object) -> str:
    """A data frame's cell as text, with the missing values of pandas as none."""
    if value is None or isinstance(value, str):
        return value or ""
    if not isinstance(value, date | Number) and str(value) != "<NA>":
        raise BynameError(f"expected text, not {type(value).__name__}")
    return "" if str(value) in ("nan", "NaT", "<NA>") else str(value)


def one_post(text: str, title: str | None, board: str | None, time: str | date | float | None) -> Batch:
    """A batch of one, built without a data frame."""
    no_title, no_board, thread, year = NO_CONTEXT
    title, board = _cell(title), _cell(board)
    if time is not None and _cell(time):
        from byname.formats.posts import parse_year

        year = np.full(1, parse_year(time), np.float32)
    return Batch(
        Texts.one(text),
        Texts.one(title) if title else no_title,
        Texts.one(board) if board else no_board,
        thread,
        year,
    )
