"""byname update"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from byname.cli import options
from byname.cli.inputs import read_catalog

if TYPE_CHECKING:
    from byname.formats.posts import Reading


@options.reads_posts
def update(
    model: options.Model,
    posts: options.OptionalPosts = None,
    catalog: Annotated[Path | None, typer.Option(help="New or changed catalog rows.")] = None,
    *,
    reading: "Reading",
) -> None:
    """Refine a model with new posts or catalog rows; a filters model, with new labelled messages."""
    from byname import api

    result = api.update(
        model,
        posts or None,
        catalog=read_catalog(catalog, reading.encoding) if catalog else None,
        reading=reading,
    )
    if not result.changed:
        typer.echo(f"Nothing is new: {model} has learned from all of this already", err=True)
    elif result.model.field == "type":
        typer.echo(f"Saved {model}: {result.posts:,} new messages", err=True)
    else:
        typer.echo(f"Saved {model}: {result.posts:,} new posts, {result.products:,} new products", err=True)
