"""Choosing a reader for a file, and the readers that are a few lines around a library."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import polars as pl

from byname.errors import BynameError
from byname.formats.conll import read_tokens
from byname.formats.delimited import find_layout, read_delimited
from byname.formats.json_records import read_json_document, read_json_lines
from byname.formats.nesting import Flattener
from byname.formats.rows import BATCH_ROWS, TOKENS, FrameRows, Refuse, Rows, Wanted
from byname.formats.sources import (
    BLOCK_BYTES,
    Block,
    first_line,
    format_of,
    name_of,
    read_utf8,
    seekable,
    split_lines,
    undecoded,
    whole_lines,
)
from byname.formats.workbooks import read_workbook

FORMATS = ("jsonl", "json", "csv", "tsv", "parquet", "xlsx", "text", "conll")

_STARTS_ARRAY = re.compile(r'\s*\[\s*(?:[{"\]]|null|$)')
_STARTS_OBJECT = re.compile(r'\s*\{\s*(?:["}]|$)')
_OPENS_OVER_LINES = re.compile(r"\s*\{[^\r\n]*(?<![}\s])\s*[\r\n]\s*[^{\s]|\s*\{\s*$")
_TAGGED_TOKEN = re.compile(r"(?:\S*[\t ]){1,10}(?:O|[BILUES]-\S+)\s*")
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
        yield from read_workbook(path, wanted, refuse)
        return
    if named == "conll":
        yield from _read_conll(path, wanted, encoding)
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
    elif kind == "conll" and path.is_file():
        yield from _read_conll(path, wanted, encoding)
    elif kind == "conll":
        raise BynameError("this looks like CoNLL; add --format conll, or else --format text", name_of(path))
    elif kind in ("csv", "tsv"):
        yield from read_delimited(whole_lines(pieces, path), path, wanted, refuse, ragged=ragged)
    else:
        lined = kind == "jsonl"
        batches = (
            read_json_lines(whole_lines(pieces, path), refuse) if lined else read_json_document(pieces, path)
        )
        flattener = Flattener(name_of(path), wanted, keep, refuse)
        yield from (batch if isinstance(batch, Rows) else flattener.rows(batch) for batch in batches)


def _first_lines(pieces: Iterator[bytes]) -> bytes:
    """Enough text to tell the format. A pipe may deliver less than a line at first."""
    head = b""
    for piece in pieces:
        head += piece
        if b"\n" in head.lstrip() or len(head) >= BLOCK_BYTES // 8:
            break
    return head


def _format_shown(head: str, named: str | None, wanted: Wanted) -> str:
    if named in (None, "text", "tsv") and wanted.needs_main and _is_conll(head):
        return "conll"
    if named in ("csv", "tsv"):
        return named
    if _STARTS_ARRAY.match(head) and (named != "text" or re.match(r"\s*\[\s*\{", head)):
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
    goes_on = header.skip == 1 or any(
        dialect.separator in line for line in split_lines(head)[header.skip :][:3]
    )
    return "csv" if sum(signs) >= 2 and goes_on else "text"


def _is_conll(head: str) -> bool:
    """CoNLL goes by many extensions, but most of its lines end in a tag, and those of no other text do."""
    lines = [line for line in split_lines(head[:2000]) if line.strip()]
    return len(lines) > 1 and 2 * sum(bool(_TAGGED_TOKEN.fullmatch(line)) for line in lines) > len(lines)


def _read_conll(path: Path, wanted: Wanted, encoding: str | None) -> Iterator[Rows]:
    """Each message is a post: its tokens joined by spaces. In place of a line, it has its number."""
    messages, done = read_tokens(path, encoding), 0
    while batch := list(islice(messages, BATCH_ROWS)):
        texts = pl.Series(wanted.main_name, [message.text for message in batch])
        tokens = pl.Series(TOKENS, ["\t".join(message.tokens or ()) for message in batch])
        yield FrameRows(pl.DataFrame([texts, tokens]), partial(range, done + 1, done + 1 + len(batch)))
        done += len(batch)


def _read_plain(blocks: Iterable[Block], wanted: Wanted, refuse: Refuse, *, live: bool) -> Iterator[Rows]:
    """One record a line. Blank lines count, so that results line up, except at the end of a file."""
    name = wanted.main_name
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


def _read_parquet(path: Path, wanted: Wanted) -> Iterator[Rows]:
    """By Arrow, which holds a page at a time. Polars holds whole row groups, and panics at some damage."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(
            seekable(path), buffer_size=BLOCK_BYTES, pre_buffer=False, page_checksum_verification=True
        ) as file:
            if not wanted.fields_in(names := file.schema_arrow.names):
                raise BynameError(wanted.missing(names), name_of(path))
            done = 0
            for batch in file.iter_batches(BATCH_ROWS, use_threads=False):
                yield FrameRows(_from_arrow(batch), partial(range, done + 1, done + 1 + len(batch)))
                done += len(batch)
    except (pa.ArrowException, pl.exceptions.PolarsError, OSError, UnicodeError) as error:
        raise BynameError(f"is not a readable Parquet file ({first_line(error)})", name_of(path)) from None


def _from_arrow(batch: Any) -> pl.DataFrame:
    """Polars trusts Arrow's text, time zones and metadata, so two are checked and the last is left behind."""
    batch.validate(full=True)
    for column in batch.columns:
        getattr(column.type, "tz", None)  # Decodes the zone's name.
    return pl.DataFrame(batch.from_arrays(batch.columns, batch.schema.names))
