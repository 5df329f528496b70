"""Options that several commands share."""

import signal
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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
Columns = Annotated[
    list[str] | None, typer.Option("--column", metavar="FIELD=NAME", help="Which column holds a field.")
]
Encoding = Annotated[str | None, typer.Option(help="The files' text encoding.")]
Errors = Annotated[
    OnError, typer.Option("--on-error", help=f"Stop at a bad record, or skip it and save it in {REJECTS}.")
]
Format = Annotated[
    str | None,
    typer.Option("--format", help="jsonl, json, csv, tsv, parquet, xlsx or text.  [default: detected]"),
]
DateOrder = Annotated[DayAndMonth | None, typer.Option(help="How to read a date such as 01/02/2024.")]


def reading(
    columns: list[str] | None,
    encoding: str | None,
    on_error: OnError,
    keep: list[str] | None = None,
    *,
    format: str | None = None,
    date_order: DayAndMonth | None = None,
) -> "Reading":
    from byname.formats.posts import Reading

    if hasattr(signal, "siginterrupt"):
        # Importing Polars makes reads resume after Ctrl-C, which would then be ignored on a silent pipe.
        signal.siginterrupt(signal.SIGINT, True)
    if any("=" not in pair for pair in columns or ()):
        raise BynameError("--column takes FIELD=NAME, such as --column text=body")
    return Reading(
        columns=dict(pair.split("=", 1) for pair in columns or ()),
        keep=tuple(keep or ()),
        encoding=encoding,
        on_error=on_error.value,
        rejects=REJECTS,
        format=format,
        date_order=date_order.value if date_order else None,
    )
