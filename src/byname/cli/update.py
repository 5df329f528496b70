"""byname update"""

from pathlib import Path
from typing import Annotated

import typer

from byname.cli import options
from byname.cli.learn import read_catalog


def update(
    model: options.Model,
    posts: options.OptionalPosts = None,
    catalog: Annotated[Path | None, typer.Option(help="New or changed catalog rows.")] = None,
    column: options.Columns = None,
    encoding: options.Encoding = None,
    on_error: options.Errors = options.OnError.stop,
    format: options.Format = None,
    date_order: options.DateOrder = None,
) -> None:
    """Refine a model with new posts or catalog rows; a filters model, with new labelled messages."""
    from byname import api

    result = api.update(
        model,
        posts or None,
        catalog=read_catalog(catalog, encoding) if catalog else None,
        reading=options.reading(column, encoding, on_error, format=format, date_order=date_order),
    )
    if not result.changed:
        typer.echo(f"Nothing is new: {model} has learned from all of this already", err=True)
    elif result.model.field == "type":
        typer.echo(f"Saved {model}: {result.posts:,} new messages", err=True)
    else:
        typer.echo(f"Saved {model}: {result.posts:,} new posts, {result.products:,} new products", err=True)
