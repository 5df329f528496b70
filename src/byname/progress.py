"""Progress of long work, shown on standard error when that is a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_display: ContextVar["Progress | None"] = ContextVar("display", default=None)


@contextmanager
def shown() -> Iterator[None]:
    """Draw the stages that run inside this block. Outside one, the library is silent."""
    if not sys.stderr.isatty():
        yield
        return
    from rich import progress as bars
    from rich.console import Console

    columns = bars.SpinnerColumn(), "{task.description}", bars.BarColumn(), bars.TimeElapsedColumn()
    console = Console(stderr=True)
    with bars.Progress(*columns, console=console, transient=True, redirect_stdout=False) as display:
        token = _display.set(display)
        try:
            yield
        finally:
            _display.reset(token)


@contextmanager
def stage(name: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Name a piece of work. Call the value with each amount done: a bar given `total`, else a count."""
    display = _display.get()
    if display is None:
        yield lambda _: None
        return
    task = display.add_task(name, total=total)
    done = 0

    def advance(amount: int) -> None:
        nonlocal done
        done += amount
        display.update(task, completed=done, description=name if total else f"{name}: {done:,}")

    try:
        yield advance
    finally:
        display.remove_task(task)
