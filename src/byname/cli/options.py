"""Options that several commands share."""

import signal
from collections.abc import Callable
from enum import StrEnum
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from byname.errors import BynameError

if TYPE_CHECKING:
    from byname.formats.posts import Reading


class OnError(StrEnum):
    stop = "stop"
    skip = "skip"


class DayAndMonth(StrEnum):
    dmy = "dmy"
    mdy = "mdy"


REJECTS = Path("byname-skipped.jsonl")


Posts = Annotated[list[Path], typer.Argument(metavar="POSTS...", help="Files or folders of posts.")]
OptionalPosts = Annotated[
    list[Path] | None, typer.Argument(metavar="[POSTS...]", help="Files or folders of posts.")
]
Model = Annotated[Path, typer.Option("-m", "--model", help="A model folder.")]
OptionalModel = Annotated[Path | None, typer.Option("-m", "--model", help="A model folder.")]
OptionalCatalog = Annotated[
    Path | None, typer.Option(help="Learn from the same posts first, with this catalog.")
]
Threads = Annotated[int | None, typer.Option(min=1, help="CPU threads.  [default: all]")]
Threshold = Annotated[
    float | None, typer.Option(min=0, max=1, help="The least score to report; raise it for precision.")
]


def reads_posts(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of `_reading`. It receives their result as its parameter `reading`."""
    shared = signature(_reading).parameters
    own = [one for one in signature(command).parameters.values() if one.name != "reading"]

    @wraps(command)
    def run(**given: Any) -> None:
        reading = _reading(**{name: given.pop(name) for name in shared})
        command(**given, reading=reading)

    parameters = [*own, *shared.values()]
    run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {one.name: one.annotation for one in parameters}
    return run


def _reading(
    *,
    column: Annotated[
        list[str] | None, typer.Option(metavar="FIELD=NAME", help="Which column holds a field.")
    ] = None,
    encoding: Annotated[str | None, typer.Option(help="The files' text encoding.")] = None,
    on_error: Annotated[
        OnError, typer.Option(help=f"Stop at a bad record, or skip it and save it in {REJECTS}.")
    ] = OnError.stop,
    format: Annotated[
        str | None,
        typer.Option(help="jsonl, json, csv, tsv, parquet, xlsx, text or conll.  [default: detected]"),
    ] = None,
    date_order: Annotated[
        DayAndMonth | None, typer.Option(help="How to read a date such as 01/02/2024.")
    ] = None,
) -> "Reading":
    from byname.formats.posts import Reading

    if hasattr(signal, "siginterrupt"):
        # Importing Polars makes reads resume after Ctrl-C, which would then be ignored on a silent pipe.
        signal.siginterrupt(signal.SIGINT, True)
    if any("=" not in pair for pair in column or ()):
        raise BynameError("--column takes FIELD=NAME, such as --column text=body")
    return Reading(
        columns=dict(pair.split("=", 1) for pair in column or ()),
        encoding=encoding,
        on_error=on_error.value,
        rejects=REJECTS,
        format=format,
        date_order=date_order.value if date_order else None,
    )
