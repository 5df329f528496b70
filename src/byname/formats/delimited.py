"""CSV and TSV, with any usual separator."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import polars as pl

from byname.errors import BynameError
from byname.formats.headers import (
    HEAD_ROWS,
    Cells,
    Header,
    find_header,
    is_blank,
    likely_header,
    under_header,
)
from byname.formats.rows import FrameRows, Refuse, Rows, Wanted
from byname.formats.sources import MAX_LINE_BYTES, Block, Source, count, count_lines, name_of, undecoded

SEPARATORS = ",\t;|"
_ONE_COLUMN = "\x1f"  # Stands in for the separator where there is none, so that commas stay in their cells.
_SAMPLE = 200_000
_WIDEST_REGULAR = 500  # The pattern that checks a row grows with its columns.


@dataclass(frozen=True)
class Dialect:
    separator: str
    quoted: bool = True
    """Tab-separated files are often written with no quoting, and then a quote is an ordinary character."""
    padded: bool = False
    """A space follows each separator."""


def read_delimited(
    blocks: Iterator[Block], path: Source, wanted: Wanted, refuse: Refuse, *, ragged: bool
) -> Iterator[Rows]:
    """The records under the header, a block at a time."""
    first = next(blocks, None)
    if first is None or not first.data.strip():
        return
    # The limit is global to the csv module, and its default is below the length of real posts.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    sample = Block(1, first.data[:_SAMPLE]).text
    dialect, header = find_layout(sample, wanted)
    if header is None:
        raise BynameError(wanted.missing(likely_header(_head(sample, dialect))), name_of(path))

    held, patience = Block(1, b""), 0
    for block in chain([_after(header.skip, first, dialect)], blocks):
        held = Block(held.line, held.data + block.data) if held.data else block
        # A cell that spans blocks is tried again only once the text has doubled, which keeps time linear.
        if len(held.data) < patience:
            continue
        if regular := _read_regular(held, dialect, header):
            rows, held = regular
        else:
            records, held = _parse(held, dialect, refuse, final=False)
            rows = under_header(header, records, refuse, ragged=ragged)
        patience = min(2 * len(held.data), MAX_LINE_BYTES) if len(held.data) > _SAMPLE else 0
        yield rows
    if held.data:
        yield under_header(header, _parse(held, dialect, refuse, final=True)[0], refuse, ragged=ragged)


def find_layout(text: str, wanted: Wanted) -> tuple[Dialect, Header | None]:
    """The dialect under which the header names the most fields, and the most rows agree with it."""

    def merit(layout: tuple[Dialect, Header | None]) -> tuple[int, bool, int]:
        dialect, header = layout
        if header is None:
            return 0, False, len(likely_header(heads[dialect]))
        agreeing = sum(len(cells) == len(header.names) for cells in heads[dialect][header.skip :])
        return (
            1 + wanted.fields_in(header.names) * bool(header.cells),
            max(len(header.names), len(header.cells)) > 1,
            agreeing,
        )

    heads = {dialect: _head(text, dialect) for dialect in map(Dialect, SEPARATORS)}
    dialect, header = max(
        ((dialect, find_header(head, wanted)) for dialect, head in heads.items()), key=merit
    )
    if header is None:
        return dialect, None
    if len(header.names) == 1 and len(header.cells) <= 1:
        return Dialect(_ONE_COLUMN), header
    if dialect.separator == "\t" and _lacks_quoting(text, header):
        dialect = Dialect("\t", quoted=False)
    elif header.cells[1:] and all(cell.startswith(" ") for cell in header.cells[1:]):
        dialect = Dialect(dialect.separator, padded=True)
    return dialect, find_header(_head(text, dialect), wanted)


def _lacks_quoting(text: str, header: Header) -> bool:
    """Whether every line is a whole row, and some cell holds a quote as no quoting writer would leave it."""
    rows = [cells for cells in _head(text, Dialect("\t", quoted=False), None)[header.skip :] if cells]
    if any(len(cells) < len(header.names) and not is_blank(cells) for cells in rows[:-1]):
        return False
    well_quoted = re.compile(r'"(?:[^"]|"")*+"')
    return any('"' in cell and not well_quoted.fullmatch(cell) for cells in rows[:-1] for cell in cells)


def _reader(lines: Iterable[str], dialect: Dialect, *, strict: bool) -> Iterator[list[str]]:
    quoting: Any = csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE
    return csv.reader(
        lines, delimiter=dialect.separator, quoting=quoting, skipinitialspace=dialect.padded, strict=strict
    )


def _head(text: str, dialect: Dialect, rows: int | None = HEAD_ROWS) -> list[Cells]:
    sample = io.StringIO(text[: min(_SAMPLE, csv.field_size_limit())], newline="")
    return list(islice(_reader(sample, dialect, strict=False), rows))


def _after(rows: int, block: Block, dialect: Dialect) -> Block:
    lines = block.data[:_SAMPLE].splitlines(keepends=True)
    unread = iter(lines)
    list(islice(_reader((Block(1, line).text for line in unread), dialect, strict=False), rows))
    read = len(lines) - len(list(unread))
    return Block(block.line + read, block.data[sum(map(len, lines[:read])) :])


def _read_regular(block: Block, dialect: Dialect, header: Header) -> tuple[Rows, Block] | None:
    """The fast path: Polars reads a block that is flawless, since it would pass over a flaw in silence."""
    if dialect.padded or len(header.names) > _WIDEST_REGULAR:
        return None
    cut = len(block.data)
    quotes = count(block.data, b'"') if dialect.quoted else 0
    while quotes % 2:  # The block ends inside a cell, whose row waits for the next block.
        start = block.data.rfind(b"\n", 0, cut - 1) + 1
        quotes, cut = quotes - block.data.count(b'"', start, cut), start
    data = block.data[:cut]
    separator = f"\\x{ord(dialect.separator):02x}"
    cell = f'(?:"(?:[^"]|"")*"|[^"{separator}\\r\\n]*)' if dialect.quoted else f"[^{separator}\\r\\n]*"
    rows = f"^(?:{cell}(?:{separator}{cell}){{{len(header.names) - 1}}}\\r?\\n)+$"
    try:
        if not pl.Series([data]).cast(pl.String).str.contains(rows).item():
            return None
    except pl.exceptions.PolarsError:  # Not UTF-8.
        return None
    frame = pl.read_csv(
        # A header of our own keeps Polars from taking the first bytes for a mark or for compression.
        (dialect.separator.join(map(str, range(len(header.names)))) + "\n").encode() + data,
        separator=dialect.separator,
        quote_char='"' if dialect.quoted else None,
        infer_schema=False,
    ).fill_null("")
    frame.columns = header.names
    blank = ~pl.any_horizontal(pl.all().str.contains(r"[^\s\x1c-\x1f`]"))
    repeated = pl.first().str.strip_prefix("\ufeff") == header.cells[0] if header.cells else blank
    if frame.select((blank | repeated).any()).item():
        return None

    def lines() -> list[int]:
        records, _ = _parse(Block(block.line, data), dialect, lambda *_: None, final=True)
        return [line for line, _ in records]

    return FrameRows(frame, lines), Block(block.line + count_lines(data), block.data[cut:])


def _parse(
    block: Block, dialect: Dialect, refuse: Refuse, *, final: bool
) -> tuple[list[tuple[int, Cells]], Block]:
    """The block's rows with their line numbers, and the last one's text if a quoted cell goes on past it."""
    lines = [line.decode(errors="surrogateescape") for line in block.data.splitlines(keepends=True)]
    records: list[tuple[int, Cells]] = []
    start = end = 0
    rereads = 4 * len(lines)

    def feed() -> Iterator[str]:
        nonlocal end
        while end < len(lines):
            end += 1
            yield lines[end - 1]
        end += 1

    while start < len(lines):
        try:
            for cells in _reader(feed(), dialect, strict=True):
                if problem := undecoded("".join(cells)):
                    refuse(block.line + start, problem, "".join(lines[start:end]))
                else:
                    records.append((block.line + start, cells))
                start = end
        except csv.Error:
            if end > len(lines) and not final and sum(map(len, lines[start:])) < MAX_LINE_BYTES:
                break
            # The lines that the stray quote swallowed are read again, within a budget that keeps time linear.
            rereads -= end - start
            end = start + 1 if rereads >= 0 else end
            problem = 'a quoted cell is not closed properly; a quote inside a cell is written twice, as ""'
            refuse(block.line + start, problem, "".join(lines[start:end]))
            start = end
    return records, Block(block.line + start, "".join(lines[start:]).encode(errors="surrogateescape"))
