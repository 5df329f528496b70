"""byname learn"""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from byname.cli import options
from byname.errors import BynameError

if TYPE_CHECKING:
    from byname.formats.posts import Reading
    from byname.products.catalog import Catalog
    from byname.tagging.model import Model

_NOTES_SHOWN = 10


class Method(StrEnum):
    joint = "joint"
    gren = "gren"


def learn(
    posts: options.Posts,
    catalog: Annotated[Path, typer.Option(help="The products: a name column, or brand and model columns.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="The model folder to write.")],
    method: Annotated[Method, typer.Option(help="How to learn.")] = Method.joint,
    negatives: Annotated[
        Path | None, typer.Option(help="gren: names that are no products, one a line.")
    ] = None,
    features: Annotated[
        str | None, typer.Option(help="gren: the features to use, such as L1,G2,N1,N2.")
    ] = None,
    column: options.Columns = None,
    encoding: options.Encoding = None,
    on_error: options.Errors = options.OnError.stop,
    format: options.Format = None,
    date_order: options.DateOrder = None,
) -> None:
    """Learn what a forum calls the products of a catalog."""
    from byname import api
    from byname.formats.sources import open_text
    from byname.tagging.folder import check_destination

    check_destination(output)
    unwanted = None
    if negatives:
        with open_text(negatives, encoding) as lines:
            unwanted = [line.strip() for line in lines if line.strip()]
    model = api.learn(
        posts,
        read_catalog(catalog, encoding),
        method=method.value,
        negatives=unwanted,
        features=None if features is None else features.split(","),
        reading=options.reading(column, encoding, on_error, format=format, date_order=date_order),
    )
    model.save(output)
    typer.echo(f"Saved {output}", err=True)


def read_catalog(path: Path, encoding: str | None = None) -> "Catalog":
    """Read a catalog, and tell of the rows that were merged or left out."""
    from byname.products.catalog import Catalog

    catalog = Catalog.read(path, encoding=encoding)
    for note in catalog.notes[:_NOTES_SHOWN]:
        typer.echo(note, err=True)
    if len(catalog.notes) > _NOTES_SHOWN:
        typer.echo(f"{path}: and {len(catalog.notes) - _NOTES_SHOWN} more such rows", err=True)
    return catalog


def given_or_learned(
    model: Path | None, catalog: Path | None, posts: list[Path] | None, reading: "Reading"
) -> "Model":
    """The model of `-m`, or one learned from the posts with `--catalog`."""
    from byname import api

    if model and not catalog:
        return api.load(model)
    if model or not catalog:
        raise BynameError("give either -m MODEL or --catalog FILE")
    if (
        not posts
        or not all(path.is_file() or path.is_dir() or not path.exists() for path in posts)
        or Path("-") in posts
    ):
        raise BynameError("--catalog reads the posts twice, so they must be files")
    return api.learn(posts, read_catalog(catalog, reading.encoding), reading=reading)
