"""What every reader yields: a batch of records whose columns are fetched by name."""

import json
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import repeat
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np
import polars as pl

from byname.text.posts import mend

# A value from JSON that is carried to the output keeps its spelling, whatever its type in other records.
RAW_JSON = pl.Struct({"json": pl.String})
# About a block's worth of forum posts.
BATCH_ROWS = 8192
# The column in which posts read from CoNLL carry their tokens to the output.
TOKENS = "conll:tokens"
_LONGEST_NAME = 100

Refuse = Callable[[int, str, object], None]
"""Called with a bad record's line, problem and content. It raises, or returns to have the record skipped."""


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A column's name without case, spaces or punctuation: `Post ID`, `postId` and `post_id` are one name."""
    return re.sub(r"[\W_]+", "", name).casefold() or name


def listed(names: Iterable[str], most: int = 30) -> str:
    """Names for a message, cut short and safe to print."""
    shown = [repr(name[:40]) for name in names]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "") or "none"


@dataclass(frozen=True)
class Wanted:
    """The columns that a caller looks for, by which a reader tells the header from other rows."""

    usual: Mapping[str, Sequence[str]]
    """Each field's usual names, best first."""
    main: str
    """The field that a bare line or string fills."""
    chosen: Mapping[str, str]
    """Names given by the user, which replace the usual ones. An empty name turns the field off."""
    needs_main: bool = True
    """If not, any one field will do."""

    @property
    def main_name(self) -> str:
        return self.chosen.get(self.main, self.main)

    def find(self, field: str, names: Sequence[str]) -> list[str]:
        """Those of `names` that may hold `field`, best first."""
        if field in self.chosen:
            return find(self.chosen[field], names)
        taken = {plain(name) for name in self.chosen.values()}
        ranks = self._ranks[field]
        found = [name for name in names if plain(name) in ranks and plain(name) not in taken]
        return sorted(found, key=lambda name: ranks[plain(name)])

    def fields_in(self, names: Sequence[str]) -> int:
        """How many fields a row would supply as the header; none if it would not do."""
        names = [name for name in names if len(name) < _LONGEST_NAME]
        if self.needs_main and not self.find(self.main, names):
            return 0
        return sum(bool(self.find(field, names)) for field in self.usual)

    def missing(self, names: Sequence[str]) -> str:
        """What to say when `names` will not do."""
        if not self.needs_main:
            found = f"no column is recognised; found {listed(names)}"
            return f"{found}. Start with a header that names any of {listed(self.usual)}"
        sought = f"named {self.chosen[self.main]!r}" if self.main in self.chosen else f"holds the {self.main}"
        return f"no column {sought}; found {listed(names)}. Choose one with --column {self.main}=NAME"

    @cached_property
    def _ranks(self) -> dict[str, dict[str, int]]:
        return {
            field: {plain(name): rank for rank, name in enumerate(names)}
            for field, names in self.usual.items()
        }


def find(name: str, names: Sequence[str]) -> list[str]:
    """The column that a user means by `name`: spelt exactly so, or else loosely."""
    if not name:
        return []
    return [name] if name in names else [other for other in names if plain(other) == plain(name)][:1]


class Rows(ABC):
    """Some records of one source."""

    names: Sequence[str]
    """The columns that occur in these records."""
    lines: Callable[[], Sequence[int]]
    """Each record's line number, worked out only when a message needs it."""
    complete = False
    """Whether `names` are all the source's. A JSON key may first occur in the last record."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def column(self, name: str) -> pl.Series:
        """A column, with null for each value that is a list or an object."""

    @abstractmethod
    def nested(self, name: str) -> list[int]:
        """The rows in which a column holds a list or an object."""

    @abstractmethod
    def verbatim(self, name: str) -> pl.Series:
        """A column, exactly as the source has it."""

    @abstractmethod
    def record(self, row: int) -> Mapping[str, Any]:
        """One record, to show or to save."""


class FrameRows(Rows):
    """Records from a table."""

    def __init__(self, frame: pl.DataFrame, lines: Callable[[], Sequence[int]], *, complete: bool = True):
        self.frame, self.names, self.lines, self.complete = frame, frame.columns, lines, complete

    def __len__(self) -> int:
        return self.frame.height

    def column(self, name: str) -> pl.Series:
        column = self.frame[name]
        if column.dtype == pl.Object:
            return _text_column(column.to_list())
        return pl.repeat(None, len(self), dtype=pl.String, eager=True) if column.dtype.is_nested() else column

    def nested(self, name: str) -> list[int]:
        column = self.frame[name]
        if column.dtype == pl.Object:
            return _nested_rows(column.to_list())
        return column.is_not_null().arg_true().to_list() if column.dtype.is_nested() else []

    def verbatim(self, name: str) -> pl.Series:
        return self.frame[name]

    def record(self, row: int) -> Mapping[str, Any]:
        return self.frame.row(row, named=True)


class RecordRows(Rows):
    """Records from JSON or from Python, each with its own keys."""

    def __init__(self, records: Sequence[Any], lines: Callable[[], Sequence[int]]) -> None:
        """`records` are dicts, or structs of one type."""
        self._records, self.lines = records, lines
        self._attributes: dict[str, str] = {}
        if are_structs(records):
            first = records[0]
            self._attributes = dict(zip(first.__struct_encode_fields__, first.__struct_fields__, strict=True))
        keys = self._attributes or set[str]().union(*records)
        self.names = sorted(name for name in keys if isinstance(name, str))
        self._strings: dict[str, pl.Series | None] = {}

    def __len__(self) -> int:
        return len(self._records)

    @cached_property
    def records(self) -> Sequence[dict[str, Any]]:
        if not self._attributes:
            return self._records
        pairs = (
            zip(self._attributes, msgspec.structs.astuple(record), strict=True) for record in self._records
        )
        return [{key: value for key, value in record if value is not None} for record in pairs]

    def column(self, name: str) -> pl.Series:
        column = self._as_strings(name)
        return _text_column(self._values(name)) if column is None else column

    def nested(self, name: str) -> list[int]:
        return _nested_rows(self._values(name)) if self._as_strings(name) is None else []

    def verbatim(self, name: str) -> pl.Series:
        return raw_json(self._values(name))

    def record(self, row: int) -> Mapping[str, Any]:
        return self.records[row]

    def _values(self, name: str) -> list[Any]:
        if self._attributes:
            return list(map(attrgetter(self._attributes[name]), self._records))
        return list(map(dict.get, self._records, repeat(name)))

    def _as_strings(self, name: str) -> pl.Series | None:
        if name not in self._strings:
            self._strings[name] = strings(self._values(name))
        return self._strings[name]


def are_structs(values: Sequence[object]) -> bool:
    return bool(values) and isinstance(values[0], msgspec.Struct)


def _nested_rows(values: Iterable[object]) -> list[int]:
    return [row for row, value in enumerate(values) if isinstance(value, list | dict)]


def raw_json(values: Iterable[object]) -> pl.Series:
    return pl.Series("json", list(map(_as_json, values)), pl.String).to_frame().to_struct()


def _as_json(value: object) -> str:
    try:
        return msgspec.json.encode(value, enc_hook=str).decode()
    except UnicodeEncodeError:
        return json.dumps(value, default=str)


def strings(values: Sequence[object]) -> pl.Series | None:
    """The values as a column if each is a sound string or None, as nearly always; Polars checks that."""
    # Polars goes by the first value's type, and would convert some others.
    if isinstance(next((value for value in values if value is not None), ""), str):
        with suppress(TypeError, UnicodeEncodeError):
            return pl.Series(values, dtype=pl.String)
    return None


def _text_column(values: Sequence[object]) -> pl.Series:
    if set(map(type, values)) <= {int, type(None)}:
        with suppress(TypeError, OverflowError):
            return pl.Series(values, dtype=pl.Int64).cast(pl.String)
    return pl.Series(list(map(as_text, values)), dtype=pl.String)


def as_text(value: object) -> str | None:
    """A cell as its user sees it: 7.0 is `7`. What is missing, a list or an object gives None."""
    if isinstance(value, str):
        return value if value.isascii() else mend(value)
    if isinstance(value, float):
        return None if math.isnan(value) else str(int(value) if value.is_integer() else value)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if value is None or isinstance(value, list | dict) or type(value).__name__ in ("NAType", "NaTType"):
        return None
    return str(value)


def text_of(column: pl.Series) -> pl.Series:
    """A column of any flat type as text."""
    if column.dtype == pl.String:
        return column
    if column.dtype.is_integer() or column.dtype in (pl.Categorical, pl.Enum, pl.Null):
        return column.cast(pl.String)
    return _text_column(column.to_list())


def from_pandas(column: Any) -> pl.Series:
    """A pandas column by way of Arrow if it is stored so, and otherwise without needing pyarrow."""
    if getattr(column.dtype, "storage", None) == "pyarrow":
        return pl.Series(pl.from_pandas(column))
    if getattr(column.dtype, "tz", None):
        column = column.dt.tz_convert(None)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iufbM":
        values = column.to_numpy("datetime64[us]" if column.dtype.kind == "M" else None)
        return pl.Series(values, nan_to_null=True)
    cells = column.to_numpy(object, na_value=None).tolist()
    if (texts := strings(cells)) is not None:
        return texts
    return pl.Series(cells, dtype=pl.Object) if _nested_rows(cells) else _text_column(cells)
