"""Small tables that people edit, such as catalogs and corrections, in any format."""

from collections.abc import Mapping, Sequence
from typing import NoReturn

import polars as pl

from byname.errors import BynameError
from byname.formats.readers import read_rows
from byname.formats.rows import Rows, Wanted, as_text, listed, plain, text_of
from byname.formats.sources import Source, expand, name_of

LIST_SEPARATOR = "|"


def read_table(
    path: Source,
    names: Mapping[str, Sequence[str]],
    *,
    required: str,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> pl.DataFrame:
    """A table's fields as text, and each row's `line`.

    `names` gives each field's usual column names, best first; `columns` overrides them. The header is the
    row that has the `required` field. Every field comes back, stripped, with null for an empty cell or an
    absent column. A list in JSON or Parquet is joined with `|`.
    """
    wanted = Wanted(names, required, columns or {})
    schema = {**dict.fromkeys(names, pl.String()), "line": pl.Int64()}
    frames = [pl.DataFrame(schema=schema)]
    for file in expand([path]):

        def refuse(line: int, problem: str, record: object, source: str = name_of(file)) -> NoReturn:
            raise BynameError(problem, source, line)

        for rows in read_rows(file, wanted, refuse, encoding=encoding, ragged=True):
            cells = {field: _cells(rows, wanted, field, name_of(file)) for field in names}
            frames.append(pl.DataFrame({**cells, "line": list(rows.lines())}, schema=schema))
    table = pl.concat(frames).with_columns(pl.col(pl.String).str.strip_chars().replace("", None))
    # A plain list, one name a line, may or may not start with a header.
    header = (pl.col("line") == 1) & pl.col(required).str.to_lowercase().is_in(list(names[required]))
    return table.filter(pl.any_horizontal(pl.col(pl.String).is_not_null()), ~header.fill_null(False))


def _cells(rows: Rows, wanted: Wanted, field: str, source: str) -> pl.Series:
    found = wanted.find(field, rows.names)
    if not found:
        return pl.repeat(None, len(rows), dtype=pl.String, eager=True)
    if found[1:] and plain(found[0]) == plain(found[1]):
        raise BynameError(f"the {field} could be in any of {listed(found)}; rename all but one", source)
    cells = text_of(rows.column(found[0]))
    lists = {row: rows.record(row)[found[0]] for row in rows.nested(found[0])}
    joined = [LIST_SEPARATOR.join(as_text(item) or "" for item in items) for items in lists.values()]
    return cells.clone().scatter(list(lists), joined) if lists else cells
