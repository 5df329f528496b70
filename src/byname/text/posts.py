"""Posts as kernels see them, and mentions as kernels and users see them."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from byname.kernels import Array

if TYPE_CHECKING:
    import polars as pl

BODY, QUOTE, SIGNATURE = range(3)
ZONES = (None, "quote", "signature")

NO_LABEL = -1
FOUND = np.dtype(
    [
        ("post", "i4"),
        ("start", "i4"),
        ("end", "i4"),
        ("label", "i4"),
        ("score", "f4"),
        ("zone", "u1"),
        ("rank", "u1"),
    ],
    align=True,
)
"""A mention inside a batch: byte offsets into its buffer, and an index into the model's labels or NO_LABEL.

Rows are in text order. A row of rank 0 is a mention; those of rank 1, 2, ... after it are its alternatives.
"""

DAYS_A_YEAR = 365.2425
_MICROSECONDS_A_DAY = 86_400_000_000
SURROGATE = re.compile("[\ud800-\udfff]")


def mend(text: str) -> str:
    """Replace each half of an emoji with U+FFFD, which keeps every offset."""
    return SURROGATE.sub("\ufffd", text)


def utf8(text: str) -> bytes:
    """Encode text, mended if need be."""
    try:
        return text.encode()
    except UnicodeEncodeError:
        return mend(text).encode()


class Texts(NamedTuple):
    """Strings in one read-only UTF-8 buffer: string `i` is `data[offsets[i]:offsets[i + 1]]`."""

    data: Array
    offsets: Array

    @staticmethod
    def of(strings: Iterable[str]) -> "Texts":
        if hasattr(strings, "str"):
            return Texts.from_series(cast("pl.Series", strings))
        encoded = [utf8(string) for string in strings]
        offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
        return Texts(np.frombuffer(b"".join(encoded), np.uint8), offsets)

    @staticmethod
    def one(string: str) -> "Texts":
        encoded = utf8(string)
        return Texts(np.frombuffer(encoded, np.uint8), np.array((0, len(encoded)), np.int64))

    @staticmethod
    def from_series(series: "pl.Series") -> "Texts":
        """The strings of a Polars column, with a null as an empty string."""
        import polars as pl

        strings = (series.fill_null("") if series.has_nulls() else series).to_arrow(
            compat_level=pl.CompatLevel.oldest()  # One buffer with offsets, in place of Polars' many.
        )
        _, offsets, data = strings.buffers()
        bounds = np.frombuffer(offsets, np.int64, len(strings) + 1, 8 * strings.offset)
        return Texts(np.frombuffer(memoryview(data).toreadonly(), np.uint8), bounds.copy())

    @staticmethod
    def blank(size: int) -> "Texts":
        return Texts(np.frombuffer(b"", np.uint8), np.zeros(size + 1, np.int64))

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    def between(self, start: int, end: int) -> str:
        """The text between two byte offsets."""
        return str(self.data.data[start:end], "utf-8")

    def strings(self) -> list[str]:
        return [self.between(start, end) for start, end in pairwise(self.offsets.tolist())]

    def part(self, first: int, last: int) -> "Texts":
        """Strings `first` to `last`, on the same buffer."""
        return Texts(self.data, self.offsets[first : last + 1])


class Batch(NamedTuple):
    """Posts, a column a field. What a post lacks is an empty string, or NaN for its date."""

    text: Texts
    title: Texts
    board: Texts
    thread: Texts
    year: Array
    """The date as a fractional year, float32."""

    @staticmethod
    def of(texts: Iterable[str]) -> "Batch":
        """Posts with no context."""
        text = Texts.of(texts)
        blank = Texts.blank(text.size)
        return Batch(text, blank, blank, blank, np.full(text.size, np.nan, np.float32))

    @staticmethod
    def from_frame(frame: "pl.DataFrame", *, context: bool = True) -> "Batch":
        """The posts of a frame with the columns that `formats.posts` gives."""
        given = set(frame.columns) if context else {"text"}
        text, title, board, thread = (
            Texts.from_series(frame[name]) if name in given else Texts.blank(frame.height)
            for name in ("text", "title", "board", "thread")
        )
        if "time" in given:
            year = 1970 + frame["time"].to_physical().to_numpy() // _MICROSECONDS_A_DAY / DAYS_A_YEAR
        else:
            year = np.full(frame.height, np.nan)
        return Batch(text, title, board, thread, year.astype(np.float32))

    @property
    def size(self) -> int:
        return self.text.size

    def parts(self, length: int) -> Iterator[tuple[int, "Batch"]]:
        """Cut into runs of posts of about `length` bytes, each with the number of its first post."""
        first = 0
        while first < self.size:
            fitting = int(np.searchsorted(self.text.offsets, self.text.offsets[first] + length))
            last = min(max(fitting, first + 1), self.size)
            text, title, board, thread = (column.part(first, last) for column in self[:4])
            yield first, Batch(text, title, board, thread, self.year[first:last])
            first = last


NO_CONTEXT = Texts.blank(1), Texts.blank(1), Texts.blank(1), np.full(1, np.nan, np.float32)
"""The title, board, thread and year of one post that has none."""


class Alternative(NamedTuple):
    """A product that a mention may name, with the probability that it does."""

    product: str | None
    score: float


class Mention(NamedTuple):
    """A span that names a product or an entity. Offsets count code points: `post[start:end] == text`."""

    start: int
    end: int
    text: str
    score: float
    product: str | None = None
    """Brand and model as the catalog spells them; None for a name that the catalog lacks."""
    product_id: str | None = None
    type: str | None = None
    """The entity type, from an entity model."""
    zone: str | None = None
    """Either "quote" or "signature"; None in the post's own words."""
    alternatives: tuple[Alternative, ...] = ()
