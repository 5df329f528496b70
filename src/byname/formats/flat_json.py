"""JSON Lines of flat records, parsed straight into columns: no Python objects, and no wait for the GIL."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, cast

import polars as pl
import pyarrow as pa

from byname.formats.rows import FrameRows, raw_json
from byname.formats.sources import Block, count_lines

PLAIN_KEY = re.compile(r"[\w .-]+")
"""A key that msgspec and Polars can take for the name of a field."""
_SAMPLE = 1000  # Records that show what the columns are.


Decode = Callable[[], tuple[Sequence[Any], Sequence[int]]]
"""The slow way to a block's records and their line numbers."""


class FlatRows(FrameRows):
    """They give what `RecordRows` would."""

    def __init__(self, frame: pl.DataFrame, decode: Decode) -> None:
        self._decode = decode = cache(decode)
        super().__init__(frame, lambda: decode()[1], complete=False)

    def record(self, row: int) -> Mapping[str, Any]:
        return cast(Mapping[str, Any], self._decode()[0][row])

    def column(self, name: str) -> pl.Series:
        return self.frame[name].cast(pl.String)

    def verbatim(self, name: str) -> pl.Series:
        return raw_json(self.frame[name].to_list())


def flat_schema(records: Sequence[Any]) -> Any:
    """The Arrow schema of dicts that hold only text and whole numbers; None for any other values."""
    sample, types = records[:_SAMPLE], {str: pa.string(), int: pa.int64()}
    if set(map(type, sample)) != {dict}:
        return None
    kinds = {(key, type(value)) for record in sample for key, value in record.items() if value is not None}
    if not kinds or len(kinds) > len(dict(kinds)) or any(kind not in types for _, kind in kinds):
        return None
    empty = {key: str for record in sample for key in record}
    if not all(map(PLAIN_KEY.fullmatch, empty)):
        return None
    return pa.schema((key, types[kind]) for key, kind in sorted((empty | dict(kinds)).items()))


def read_flat(block: Block, schema: Any, decode: Decode) -> FlatRows | None:
    """The block's records, if each line is one that fits the schema."""
    from pyarrow import json

    if not block.data.startswith(b"{"):  # Some releases of Arrow crash at a leading null.
        return None
    reading = json.ReadOptions(use_threads=False, block_size=len(block.data))
    parsing = json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error")
    try:
        table = json.read_json(pa.BufferReader(block.data), reading, parsing)
        table.validate(full=True)
    except pa.ArrowInvalid:
        return None
    if len(table) != count_lines(block.data):
        return None
    return FlatRows(pl.DataFrame(table), decode)
