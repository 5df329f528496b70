"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from byname.errors import BynameError
from byname.formats.headers import HEAD_ROWS, find_header, likely_header, under_header
from byname.formats.rows import BATCH_ROWS, Refuse, Rows, Wanted, as_text, listed
from byname.formats.sources import first_line, name_of, seekable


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
        with calamine.load_workbook(seekable(path)) as book:
            visible = [s.name for s in book.sheets_metadata if s.visible == calamine.SheetVisibleEnum.Visible]
            merges = path.suffix.lower() != ".ods"  # The library cannot tell them in this format.
            return {
                name: _cells(book.get_sheet_by_name(name, load_merged_cells=merges), merges)
                for name in visible
            }
    except (calamine.CalamineError, OSError) as error:
        raise BynameError(f"is not a readable workbook ({first_line(error)})", name_of(path)) from None


def _cells(sheet: Any, merges: bool) -> list[list[str]]:
    """A sheet as text. A cell merged downward, such as a brand beside its models, fills each of its rows."""
    rows = [[as_text(cell) or "" for cell in row] for row in sheet.to_python(skip_empty_area=False)]
    for (top, column), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    return rows
