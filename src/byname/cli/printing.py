"""Users' text and tables on a terminal."""

import sys
from collections.abc import Iterable, Sequence

import typer

# A post must not be able to send commands to the terminal.
_CONTROLS = {point: "\ufffd" for point in (*range(32), *range(127, 160)) if chr(point) not in "\n\t\r"}


def printable(text: str) -> str:
    return text.translate(_CONTROLS)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Numbers to the right. Nothing is printed for no rows, and piped lines are not wrapped."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def cell(value: object) -> Text:
        if isinstance(value, int | float):
            return Text(f"{value:,}" if isinstance(value, int) else f"{value:.2f}")
        return Text(printable(str(value or "")))

    if not (listed := list(rows)):
        return
    table = Table(box=None, header_style="dim", pad_edge=False)
    for name, first in zip(header, listed[0], strict=True):
        table.add_column(name, justify="right" if isinstance(first, int | float) else "left", overflow="fold")
    for row in listed:
        table.add_row(*map(cell, row))
    console = Console(width=None if sys.stdout.isatty() else 1000)
    console.print(Text(printable(title), "bold"))
    with console.capture() as drawn:
        console.print(table)
    typer.echo("".join(line.rstrip() + "\n" for line in drawn.get().splitlines()))
