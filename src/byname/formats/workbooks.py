"""Excel and OpenDocument workbooks."""

import zipfile
from collections.abc import Iterator
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any

from byname.errors import BynameError
from byname.formats.headers import HEAD_ROWS, find_header, likely_header, under_header
from byname.formats.rows import BATCH_ROWS, Refuse, Rows, Wanted, as_text, listed
from byname.formats.sources import check_whole, first_line, name_of, seekable

# Empty cells count, up to a sheet's last row and column. A full sheet may have 47 columns.
MAX_CELLS = 50_000_000


def read_workbook(path: Path, wanted: Wanted, refuse: Refuse) -> Iterator[Rows]:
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
        file = seekable(path)
        check_whole(_unpacked_size(file), path)
        if isinstance(file, BytesIO):
            file.seek(0)
        with calamine.load_workbook(file) as book:
            visible = [s.name for s in book.sheets_metadata if s.visible == calamine.SheetVisibleEnum.Visible]
            merges = path.suffix.lower() != ".ods"  # The library cannot tell them in this format.
            sheets, size = {}, 0
            for name in visible:
                sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
                last_row, last_column = sheet.end or (-1, -1)
                size += (last_row + 1) * (last_column + 1)
                if size > MAX_CELLS:
                    problem = f"spans more than the limit of {MAX_CELLS:,} cells; save it as CSV"
                    raise BynameError(problem, name_of(path))
                sheets[name] = _cells(sheet, merges)
            return sheets
    except (calamine.CalamineError, zipfile.BadZipFile, OSError) as error:
        raise BynameError(f"is not a readable workbook ({first_line(error)})", name_of(path)) from None


def _unpacked_size(file: Path | BytesIO) -> int:
    if not zipfile.is_zipfile(file):  # The old .xls format is not packed.
        return file.stat().st_size if isinstance(file, Path) else len(file.getbuffer())
    with zipfile.ZipFile(file) as archive:
        return sum(part.file_size for part in archive.infolist())


def _cells(sheet: Any, merges: bool) -> list[list[str]]:
    """A sheet as text. A cell merged downward, such as a brand beside its models, fills each of its rows."""
    rows = [[as_text(cell) or "" for cell in row] for row in sheet.to_python(skip_empty_area=False)]
    for (top, column), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    return rows
