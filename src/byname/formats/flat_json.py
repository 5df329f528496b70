"""JSON Lines of flat records, parsed straight into columns: no Python objects, and no wait for the GIL."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import polars as pl
import pyarrow as pa

from byname.formats.rows import FrameRows, raw_json
from byname.formats.sources import Block, count_lines

_SAMPLE = 1000  # Records that show what the columns are.


class FlatRows(FrameRows):
    """They give the columns that `RecordRows` would."""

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
    return pa.schema((key, types[kind]) for key, kind in sorted((empty | dict(kinds)).items()))


def read_flat(block: Block, schema: Any) -> FlatRows | None:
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
    return FlatRows(pl.DataFrame(table), partial(range, block.line, block.line + len(table)))
