"""CSV and TSV, with any usual separator."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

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
from byname.formats.rows import Refuse, Rows, Wanted
from byname.formats.sources import MAX_LINE_CHARACTERS, Block, Source, count_lines, name_of, undecoded

SEPARATORS = ",\t;|"
_ONE_COLUMN = "\x1f"  # Stands in for the separator where there is none, so that commas stay in their cells.
_SAMPLE_CHARACTERS = 200_000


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
    if first is None or not first.text.strip():
        return
    # The limit is global to the csv module, and its default is below the length of real posts.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    dialect, header = find_layout(first.text, wanted)
    if header is None:
        raise BynameError(wanted.missing(likely_header(_head(first.text, dialect))), name_of(path))

    held = Block(1, "")
    for block in chain([_after(header.skip, first, dialect)], blocks, [None]):
        if block is not None:
            held = Block(held.line, held.text + block.text) if held.text else block
        if rows := _read_regular(held, dialect, header):
            held = rows[1]
            yield rows[0]
            continue
        records, held = _parse(
            held, dialect, refuse, final=block is None or len(held.text) > MAX_LINE_CHARACTERS
        )
        yield under_header(header, records, refuse, ragged=ragged)


def find_layout(text: str, wanted: Wanted) -> tuple[Dialect, Header | None]:
    """The dialect under which the header names the most fields, and the most rows agree with it."""

    def merit(layout: tuple[Dialect, Header | None]) -> tuple[int, bool, int]:
        dialect, header = layout
        if header is None:
            return 0, False, len(likely_header(heads[dialect]))
        agreeing = sum(len(cells) == len(header.names) for cells in heads[dialect][header.skip :])
        return 1 + wanted.fields_in(header.names) * bool(header.cells), len(header.names) > 1, agreeing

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
    quoting = csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE
    return csv.reader(
        lines, delimiter=dialect.separator, quoting=quoting, skipinitialspace=dialect.padded, strict=strict
    )


def _head(text: str, dialect: Dialect, rows: int | None = HEAD_ROWS) -> list[Cells]:
    sample = io.StringIO(text[: min(_SAMPLE_CHARACTERS, csv.field_size_limit())], newline="")
    return list(islice(_reader(sample, dialect, strict=False), rows))


def _after(rows: int, block: Block, dialect: Dialect) -> Block:
    sample = io.StringIO(block.text[:_SAMPLE_CHARACTERS], newline="")
    list(islice(_reader(sample, dialect, strict=False), rows))
    return Block(block.line + count_lines(block.text[: sample.tell()]), block.text[sample.tell() :])


def _read_regular(block: Block, dialect: Dialect, header: Header) -> tuple[Rows, Block] | None:
    return None


def _parse(
    block: Block, dialect: Dialect, refuse: Refuse, *, final: bool
) -> tuple[list[tuple[int, Cells]], Block]:
    """The block's rows with their line numbers, and the last one's text if a quoted cell goes on past it."""
    lines = list(io.StringIO(block.text, newline=""))
    damaged = undecoded(block.text)
    records: list[tuple[int, Cells]] = []
    start = end = 0

    def feed() -> Iterator[str]:
        nonlocal end
        while end < len(lines):
            end += 1
            yield lines[end - 1]
        end += 1

    while start < len(lines):
        try:
            for cells in _reader(feed(), dialect, strict=True):
                if damaged and (problem := undecoded("".join(cells))):
                    refuse(block.line + start, problem, "".join(lines[start:end]))
                else:
                    records.append((block.line + start, cells))
                start = end
        except csv.Error:
            if end > len(lines) and not final:
                break
            problem = 'a quoted cell is not closed properly; a quote inside a cell is written twice, as ""'
            refuse(block.line + start, problem, lines[start])
            start = end = start + 1
    return records, Block(block.line + start, "".join(lines[start:]))
