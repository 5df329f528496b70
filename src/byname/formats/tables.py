"""Small tables that people edit, such as catalogs and corrections, in any format."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NoReturn

import polars as pl

from byname.errors import BynameError
from byname.formats.nesting import Flattener
from byname.formats.readers import read_rows
from byname.formats.rows import FrameRows, Rows, Wanted, as_text, from_pandas, listed, plain, text_of
from byname.formats.sources import Source, expand, name_of

LIST_SEPARATOR = "|"

Names = Mapping[str, Sequence[str]]
"""Each field's usual column names, best first."""


def read_table(path: Source, names: Names, *, encoding: str | None = None) -> pl.DataFrame:
    """The fields that a file has, as stripped text or null, and each row's `line`.

    A list in JSON or Parquet is joined with `|`. Plain text, one entry a line, fills the field `name`.
    """
    wanted = _wanted(names)
    return _joined(
        _fields(rows, wanted, name_of(file))
        for file in expand([path])
        for rows in read_rows(file, wanted, partial(_stop, name_of(file)), encoding=encoding, ragged=True)
    )


def table_of(source: Any, names: Names) -> pl.DataFrame:
    """As `read_table`, from a Polars or pandas frame, or from rows given as dicts or as names."""
    wanted = _wanted(names)
    rows: Rows
    if not hasattr(source, "columns"):
        records = list(source)
        flattener = Flattener("table", wanted, (), partial(_stop, "table"))
        rows = flattener.rows((records, partial(range, 1, len(records) + 1)))
    else:
        if not isinstance(source, pl.DataFrame):
            source = pl.DataFrame({str(name): from_pandas(column) for name, column in source.items()})
        if not wanted.fields_in(source.columns):
            raise BynameError(wanted.missing(source.columns))
        rows = FrameRows(source, partial(range, 1, source.height + 1))
    return _joined([_fields(rows, wanted, "table")])


def _wanted(names: Names) -> Wanted:
    return Wanted(names, "name" if "name" in names else next(iter(names)), {}, needs_main=False)


def _stop(source: str, line: int, problem: str, record: object) -> NoReturn:
    raise BynameError(problem, source, line)


def _joined(frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    table = pl.concat([pl.DataFrame(schema={"line": pl.Int64}), *frames], how="diagonal")
    if table.width == 1:
        return table.clear()
    table = table.select(pl.col(pl.String).str.strip_chars().replace("", None), "line")
    return table.filter(pl.any_horizontal(pl.col(pl.String).is_not_null()))


def _fields(rows: Rows, wanted: Wanted, source: str) -> pl.DataFrame:
    lines = pl.Series("line", list(rows.lines()), dtype=pl.Int64)
    return pl.DataFrame([*_columns(rows, wanted, source), lines])


def _columns(rows: Rows, wanted: Wanted, source: str) -> Iterator[pl.Series]:
    for field in wanted.usual:
        if not (found := wanted.find(field, rows.names)):
            continue
        if found[1:] and plain(found[0]) == plain(found[1]):
            raise BynameError(f"the {field} could be in any of {listed(found)}; rename all but one", source)
        cells = text_of(rows.column(found[0])).alias(field)
        lists = {row: rows.record(row)[found[0]] for row in rows.nested(found[0])}
        joined = [LIST_SEPARATOR.join(as_text(item) or "" for item in items) for items in lists.values()]
        yield cells.scatter(list(lists), joined) if lists else cells
