"""Tables written a batch at a time, in the format that the extension names."""

import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO, Any

import polars as pl

from byname.errors import BynameError
from byname.formats.atomic import replacing, replacing_file, writing
from byname.formats.rows import RAW_JSON
from byname.formats.sources import COMPRESSED_SUFFIXES, Source, first_line, format_of, zstd

Write = Callable[[pl.DataFrame], None]

# What a spreadsheet would run on opening a CSV file, after OWASP's list. A signed number is no formula.
_FORMULA = r"(?:\s*[=+\-@＝＋－＠]|[\t\r])"
_NUMBER = r"^[+-][0-9]+(?:\.[0-9]+)?$"
_SHEET_ROWS = 1_048_576
_CELL_CHARACTERS = 32_767


def output_format(path: Source | None, *others: str) -> str:
    """The format to write: JSON Lines for standard output, and otherwise by extension."""
    if path is None or str(path) == "-" or (Path(path).exists() and not Path(path).is_file()):
        return "jsonl"
    kind = format_of(path)
    suffix = Path(path).suffix.lower()
    if kind in ("jsonl", "json", "csv", "tsv", *others):
        return str(kind)
    if kind == "parquet" and suffix not in COMPRESSED_SUFFIXES:
        return "parquet"
    if suffix == ".xlsx":
        return "xlsx"
    known = ", ".join(f".{name}" for name in ("jsonl", "json", "csv", "tsv", "parquet", "xlsx", *others))
    raise BynameError(f"the extension names no output format; use one of {known}", path)


def write_table(frame: pl.DataFrame, path: Source | None) -> None:
    """Save a table, atomically, or print it as JSON Lines."""
    with open_table(path) as write:
        write(frame)


def open_table(path: Source | None) -> AbstractContextManager[Write]:
    """A function that appends rows to a table. Every batch has the same columns."""
    kind = output_format(path)
    if path is None or kind in ("jsonl", "json"):
        return _json_table(path)
    if kind in ("csv", "tsv"):
        return _delimited(path, "," if kind == "csv" else "\t")
    return _parquet(path) if kind == "parquet" else _workbook(path)


@contextmanager
def open_bytes(path: Source | None) -> Iterator[Callable[[bytes], object]]:
    """A function that writes to a file, compressed as its name says, or at once to standard output."""
    if path is None or str(path) == "-":
        yield _print
        return
    with replacing_file(path) as file, _compressed(file, Path(path).suffix.lower()) as stream:
        yield stream.write


def _print(data: bytes) -> None:
    with writing("standard output"):
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


@contextmanager
def _compressed(file: IO[bytes], suffix: str) -> Iterator[Any]:
    if suffix == ".gz":
        from isal import igzip

        with igzip.IGzipFile("", "wb", fileobj=file, mtime=0) as stream:
            yield stream
    elif suffix in COMPRESSED_SUFFIXES:
        with zstd().ZstdFile(file, "wb") as stream:
            yield stream
    else:
        yield file


@contextmanager
def open_json(path: Source | None) -> Iterator[Callable[[pl.Series], None]]:
    """A function that writes encoded objects: one a line, within an array if the file is `.json`."""
    array, started = output_format(path) == "json", False

    def write(objects: pl.Series) -> None:
        nonlocal started
        if len(objects) and array:
            put(((",\n" if started else "[\n") + objects.str.join(",\n").item()).encode())
            started = True
        elif len(objects):
            put(objects.str.join("\n").cast(pl.Binary).item() + b"\n")

    with open_bytes(path) as put:
        yield write
        if array:
            put(b"\n]\n" if started else b"[]\n")


@contextmanager
def _json_table(path: Source | None) -> Iterator[Write]:
    with open_json(path) as write:
        yield lambda frame: write(frame.select(pl.struct(pl.all()).struct.json_encode()).to_series())


def as_json(column: pl.Series) -> pl.Series:
    """Each value as JSON text."""
    if column.dtype == RAW_JSON:
        return column.struct.field("json").alias(column.name)
    if column.dtype == pl.Binary:
        column = column.bin.encode("base64")
    encoded = column.alias("v").to_frame().to_struct(column.name).struct.json_encode()
    return encoded.str.strip_prefix('{"v":').str.strip_suffix("}")


def _unwrapped(column: pl.Series) -> pl.Series:
    """A column kept from JSON has no one type, so a table holds it as text."""
    if column.dtype != RAW_JSON:
        return column
    text = as_json(column).replace("null", None)
    strings = text.str.json_path_match("$")
    return strings.zip_with(text.str.starts_with('"') & strings.is_not_null(), text)


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    """Lists and objects as JSON text, for formats that have only cells."""
    columns = []
    for column in map(_unwrapped, frame.iter_columns()):
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration):
            column = as_json(column).replace("null", None)
        columns.append(column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column)
    return pl.DataFrame(columns)


def _inert(frame: pl.DataFrame) -> pl.DataFrame:
    cell = pl.col(pl.String)
    runs = cell.str.contains(f"^{_FORMULA}") & ~cell.str.contains(_NUMBER)
    return frame.with_columns(pl.when(runs).then("'" + cell).otherwise(cell).name.keep())


def unguarded(cell: str) -> str:
    """A cell without the apostrophe that `as_csv` puts before what looks like a formula."""
    return re.sub(f"^'(?={_FORMULA})", "", cell)


def as_csv(frame: pl.DataFrame, *, separator: str = ",", header: bool = True) -> bytes:
    """A table in which no cell, the header's included, runs as a formula."""
    names = [pl.DataFrame([frame.columns], orient="row")] if header else []
    parts = map(_inert, (*names, _flat(frame)))
    return "".join(part.write_csv(separator=separator, include_header=False) for part in parts).encode()


@contextmanager
def _delimited(path: Source, separator: str) -> Iterator[Write]:
    started = False

    def write(frame: pl.DataFrame) -> None:
        nonlocal started
        put(as_csv(frame, separator=separator, header=not started))
        started = True

    with open_bytes(path) as put:
        yield write


@contextmanager
def _parquet(path: Source) -> Iterator[Write]:
    """Polars cannot append to Parquet, so batches wait on disk and are streamed into one file."""
    parts: list[pl.LazyFrame] = []

    def write(frame: pl.DataFrame) -> None:
        part = Path(folder) / str(len(parts))
        part.write_bytes(pl.DataFrame(map(_unwrapped, frame.iter_columns())).write_ipc(None).getvalue())
        parts.append(pl.scan_ipc(part, glob=False))

    with (
        replacing(path) as draft,
        tempfile.TemporaryDirectory(prefix=draft.name, dir=draft.parent) as folder,
    ):
        yield write
        try:
            pl.concat(parts, how="diagonal_relaxed").sink_parquet(draft)
        except pl.exceptions.PolarsError as error:
            raise BynameError(f"cannot be written: {first_line(error)}", path) from None


@contextmanager
def _workbook(path: Source) -> Iterator[Write]:
    try:
        import xlsxwriter
    except ImportError:
        raise BynameError("writing workbooks needs: pip install 'byname[excel]'", path) from None
    row = 0

    def write(frame: pl.DataFrame) -> None:
        nonlocal row
        if row + frame.height >= _SHEET_ROWS + bool(row):
            raise BynameError(f"a sheet holds at most {_SHEET_ROWS:,} rows; write .csv or .parquet", path)
        for cells in ([] if row else [tuple(frame.columns)]) + _flat(frame).rows():
            for column, cell in enumerate(cells):
                _write_cell(sheet, row, column, cell, path)
            row += 1

    with (
        replacing(path) as draft,
        tempfile.TemporaryDirectory(prefix=draft.name, dir=draft.parent) as folder,
    ):
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True, "nan_inf_to_errors": True}
        book = xlsxwriter.Workbook(
            draft, options | {"default_date_format": "yyyy-mm-dd hh:mm:ss", "remove_timezone": True}
        )
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        yield write
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None


def _write_cell(sheet: Any, row: int, column: int, cell: object, path: Source) -> None:
    # A spreadsheet keeps 15 digits of a number, so longer ones are written as text.
    if isinstance(cell, int) and abs(cell) >= 10**15:
        cell = str(cell)
    if not isinstance(cell, str):
        sheet.write(row, column, cell)
    elif len(cell) > _CELL_CHARACTERS:
        problem = (
            f"row {row + 1} has a cell over Excel's {_CELL_CHARACTERS:,} characters; write .csv or .parquet"
        )
        raise BynameError(problem, path)
    elif re.fullmatch("<r>.*</r>", cell, re.DOTALL):
        # XlsxWriter would take this for its own rich-text markup, and copy it into the sheet unescaped.
        sheet.write_rich_string(row, column, cell[0], cell[1], cell[2:])
    else:
        sheet.write_string(row, column, cell)
