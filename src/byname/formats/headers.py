"""Finding the header among the first rows of a table, and reading the rows under it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from byname.formats.rows import FrameRows, Refuse, Wanted
from byname.text.posts import mend

# Titles and export details take a few rows; no real preamble is this long.
HEAD_ROWS = 50

Cells = Sequence[str]


@dataclass(frozen=True)
class Header:
    names: list[str]
    """One distinct name a column."""
    cells: Cells
    """The header row as written; empty if the table has none."""
    skip: int
    """The number of rows before the first record."""


def is_blank(cells: Cells) -> bool:
    """Whether a row is empty, or only the code fence that comes along when a table is pasted from a chat."""
    return "".join(cells).strip() in ("", "```")


def find_header(head: Sequence[Cells], wanted: Wanted) -> Header | None:
    """The row that names the most wanted fields, or column numbers for a table that starts with a record."""
    filled = [sum(bool(cell.strip()) for cell in cells) for cells in head]
    best, most = 0, 0
    for row, cells in enumerate(head):
        fields = wanted.fields_in([cell.strip() for cell in cells])
        # One usual name could be a record's value, unless what lies above it is no table.
        stands_out = row == 0 or not filled[row - 1] or max(filled[:row]) < filled[row]
        stands_out |= row == 1 and filled[:2] == [1, 1]  # A title above a single column.
        if fields > most and (
            fields > 1 or (stands_out and max(filled[:row], default=0) <= max(filled[row], 2))
        ):
            best, most = row, fields
    if most:
        return Header(_distinct_names(head[best]), head[best], best + 1)
    return _numbered([cells for cells in head if not is_blank(cells)], wanted)


def _distinct_names(cells: Cells) -> list[str]:
    names = [mend(cell).strip() for cell in cells]
    while not names[-1]:
        names.pop()
    seen = Counter[str]()
    for column, name in enumerate(names):
        name = name or f"column {column + 1}"
        # Trailing spaces keep a repeated name recognisable, so that it is reported as ambiguous.
        names[column] = name + " " * seen[name]
        seen[name] += 1
    return names


def _numbered(records: Sequence[Cells], wanted: Wanted) -> Header | None:
    """Columns go by number if the user says so, or if each row is an id and, clearly longest, a text."""
    width = len(records[0]) if records else 0
    names = [str(column + 1) for column in range(width)]
    if wanted.chosen.get(wanted.main) in names:
        return Header(names, (), 0)
    if wanted.main != "text" or wanted.main in wanted.chosen or width < 2:
        return None
    if not all(cells[0].strip().isdigit() for cells in records):
        return None
    lengths = [
        sum(len(cells[column]) for cells in records if len(cells) == width) for column in range(1, width)
    ]
    if width > 2 and max(lengths) < 2 * sorted(lengths)[-2]:
        return None
    names[0], names[1 + lengths.index(max(lengths))] = "id", "text"
    return Header(names, (), 0)


def likely_header(head: Sequence[Cells]) -> Cells:
    """The row to quote when no header is recognised: the first of the fullest."""
    return max(head, key=lambda cells: sum(map(bool, cells)), default=())


def under_header(
    header: Header, records: Iterable[tuple[int, Cells]], refuse: Refuse, *, ragged: bool
) -> FrameRows:
    """Numbered rows as a table, without blank rows or repeats of the header. Short rows fit if `ragged`."""
    width = len(header.names)
    lines, table = [], []
    for line, cells in records:
        if is_blank(cells) or [cells[0].lstrip("\ufeff"), *cells[1:]] == header.cells:
            continue
        if (len(cells) < width and not ragged) or not is_blank(cells[width:]):
            advice = "a cell that holds the separator or a line break needs double quotes around it"
            refuse(line, f"this row has {len(cells)} cells, not {width}; {advice}", list(cells))
            continue
        lines.append(line)
        table.append(cells if len(cells) == width else [*cells[:width], *[""] * (width - len(cells))])
    columns = zip(*table, strict=True) if table else [()] * width
    named = {
        name: pl.Series(cells, dtype=pl.String) for name, cells in zip(header.names, columns, strict=True)
    }
    return FrameRows(pl.DataFrame(named), lambda: lines)
