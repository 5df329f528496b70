"""Choosing a reader for a file, and the readers that are a few lines around a library."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import polars as pl

from byname.errors import BynameError
from byname.formats.delimited import find_layout, read_delimited
from byname.formats.headers import HEAD_ROWS, find_header, likely_header, under_header
from byname.formats.json_records import read_json_document, read_json_lines
from byname.formats.nesting import Flattener
from byname.formats.rows import FrameRows, Refuse, Rows, Wanted, as_text, listed
from byname.formats.sources import (
    BLOCK_BYTES,
    COMPRESSED_SUFFIXES,
    Block,
    format_of,
    name_of,
    read_bytes,
    read_utf8,
    split_lines,
    undecoded,
    whole_lines,
)

FORMATS = ("jsonl", "json", "csv", "tsv", "parquet", "xlsx", "text")
# About a block's worth of forum posts.
BATCH_ROWS = 8192

_STARTS_ARRAY = re.compile(r'\s*\[\s*(?:[{"\]]|null|$)')
_STARTS_OBJECT = re.compile(r'\s*\{\s*(?:["}]|$)')
_OPENS_OVER_LINES = re.compile(r"\s*\{[^\r\n]*(?<![}\s])\s*[\r\n]\s*[^{\s]|\s*\{\s*$")
_NOT_TEXT = re.compile(r"PK\x03\x04|PAR1|%PDF-|BZh\d1AY|.7zXZ\x00|SQLite format|[^\x00]{0,200}\x00\x00\x00")


def read_rows(
    path: Path,
    wanted: Wanted,
    refuse: Refuse,
    *,
    format: str | None = None,
    encoding: str | None = None,
    keep: Sequence[str] = (),
    ragged: bool = False,
) -> Iterator[Rows]:
    """A file's records in batches. Unless `format` is given, the extension and the first lines decide."""
    if format not in (None, *FORMATS):
        raise BynameError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    named = format or format_of(path)
    if named == "parquet":
        yield from _read_parquet(path, wanted)
        return
    if named == "xlsx":
        yield from _read_workbook(path, wanted, refuse)
        return

    pieces = read_utf8(path, encoding)
    start = _first_lines(pieces)
    head = start[: 1 << 18].decode(errors="replace")
    if _NOT_TEXT.match(head):
        problem = "is not text; give it its proper extension, such as .xlsx or .parquet, or unpack it"
        raise BynameError(problem, name_of(path))
    pieces = chain([start], pieces)
    kind = format if format in ("text", "csv", "tsv") else _format_shown(head, named, wanted)
    if kind == "text":
        yield from _read_plain(whole_lines(pieces, path), wanted, refuse, live=not path.is_file())
    elif kind in ("csv", "tsv"):
        yield from read_delimited(whole_lines(pieces, path), path, wanted, refuse, ragged=ragged)
    else:
        lined = kind == "jsonl"
        batches = (
            read_json_lines(whole_lines(pieces, path), refuse) if lined else read_json_document(pieces, path)
        )
        yield from map(Flattener(name_of(path), wanted, keep, refuse).rows, batches)


def _first_lines(pieces: Iterator[bytes]) -> bytes:
    """Enough text to tell the format. A pipe may deliver less than a line at first."""
    head = b""
    for piece in pieces:
        head += piece
        if b"\n" in piece or len(head) >= BLOCK_BYTES // 8:
            break
    return head


def _format_shown(head: str, named: str | None, wanted: Wanted) -> str:
    if named in ("csv", "tsv"):
        return named
    if _STARTS_ARRAY.match(head):
        return "json"
    if _STARTS_OBJECT.match(head):
        return "json" if _OPENS_OVER_LINES.match(head) else "jsonl"
    if named in ("json", "jsonl"):
        return named
    # Excel saves tables as .txt too, but a line of prose may also hold a comma and a usual name.
    dialect, header = find_layout(head[:10_000], wanted)
    if header is None or not header.cells:
        return "text"
    if len(header.names) == 1:
        return "csv" if header.skip == 1 and not wanted.needs_main else "text"
    several = wanted.fields_in(header.names) > 1 or bool(wanted.chosen)
    terse = not dialect.padded and all(re.fullmatch(r"[\w.]*", cell) for cell in header.cells)
    signs = [header.skip == 1, several, terse or dialect.separator == "\t"]
    return "csv" if sum(signs) >= 2 else "text"


def _read_plain(blocks: Iterable[Block], wanted: Wanted, refuse: Refuse, *, live: bool) -> Iterator[Rows]:
    """One record a line. Blank lines count, so that results line up, except at the end of a file."""
    name = wanted.chosen.get(wanted.main, wanted.main)
    blank: list[str] = []
    for block in blocks:
        text = block.text
        lines = blank + split_lines(text)
        numbers: Sequence[int] = range(block.line - len(blank), block.line - len(blank) + len(lines))
        filled = len(lines)
        while filled and not live and not lines[filled - 1].strip():
            filled -= 1
        lines, blank, numbers = lines[:filled], lines[filled:], numbers[:filled]
        if not _is_utf8(block.data):
            good = {}
            for number, line in zip(numbers, lines, strict=True):
                if problem := undecoded(line):
                    refuse(number, problem, line)
                else:
                    good[number] = line
            numbers, lines = list(good), list(good.values())
        yield FrameRows(pl.DataFrame({name: lines}, schema={name: pl.String}), partial(list, numbers))


def _is_utf8(data: bytes) -> bool:
    try:
        return data.isascii() or bool(data.decode())
    except UnicodeDecodeError:
        return False


def _seekable(path: Path) -> Path | io.BytesIO:
    """Parquet and workbooks are read from the end, so a pipe or a compressed copy is first read whole."""
    if path.is_file() and path.suffix.lower() not in COMPRESSED_SUFFIXES:
        return path
    return io.BytesIO(b"".join(read_bytes(path)))


def _read_parquet(path: Path, wanted: Wanted) -> Iterator[Rows]:
    try:
        table = pl.scan_parquet(_seekable(path), glob=False, hive_partitioning=False)
        names = table.collect_schema().names()
        if not wanted.fields_in(names):
            raise BynameError(wanted.missing(names), name_of(path))
        done = 0
        for frame in table.collect_batches(chunk_size=BATCH_ROWS):
            yield FrameRows(frame, partial(range, done + 1, done + 1 + frame.height))
            done += frame.height
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise BynameError(f"is not a readable Parquet file ({_first_line(error)})", name_of(path)) from None


def _read_workbook(path: Path, wanted: Wanted, refuse: Refuse) -> Iterator[Rows]:
    """Every visible sheet that has the header of the best one; notes on other sheets are passed over."""
    sheets = _sheets(path)
    headers = {name: find_header(rows[:HEAD_ROWS], wanted) for name, rows in sheets.items()}
    fields = {name: wanted.fields_in(header.names) for name, header in headers.items() if header}
    if not fields:
        found = likely_header([cells for rows in sheets.values() for cells in rows[:HEAD_ROWS]])
        if not any(found):
            return
        raise BynameError(f"{wanted.missing(found)} (sheets: {listed(sheets)})", name_of(path))
    for name, header in headers.items():
        if header and fields[name] >= min(max(fields.values()), 2):
            width = len(header.names)
            records = (
                (line, cells[:width]) for line, cells in enumerate(sheets[name], 1) if line > header.skip
            )
            while batch := list(islice(records, BATCH_ROWS)):
                yield under_header(header, batch, refuse, ragged=True)


def _sheets(path: Path) -> dict[str, list[list[str]]]:
    try:
        import python_calamine as calamine
    except ImportError:
        raise BynameError("reading workbooks needs: pip install 'byname[excel]'", name_of(path)) from None
    try:
        with calamine.load_workbook(_seekable(path)) as book:
            visible = [s.name for s in book.sheets_metadata if s.visible == calamine.SheetVisibleEnum.Visible]
            merges = path.suffix.lower() != ".ods"  # The library cannot tell them in this format.
            return {
                name: _cells(book.get_sheet_by_name(name, load_merged_cells=merges), merges)
                for name in visible
            }
    except (calamine.CalamineError, OSError) as error:
        raise BynameError(f"is not a readable workbook ({_first_line(error)})", name_of(path)) from None


def _cells(sheet: Any, merges: bool) -> list[list[str]]:
    """A sheet as text. A cell merged downward, such as a brand beside its models, fills each of its rows."""
    rows = [[as_text(cell) or "" for cell in row] for row in sheet.to_python(skip_empty_area=False)]
    for (top, column), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    return rows


def _first_line(error: BaseException) -> str:
    return str(error).partition("\n")[0]
