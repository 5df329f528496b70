"""How commands come by their model, catalog and labelled messages."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from byname.errors import BynameError

if TYPE_CHECKING:
    from byname.formats.messages import Message
    from byname.formats.posts import Reading
    from byname.products.catalog import Catalog
    from byname.products.model import ProductModel
    from byname.tagging.model import Model

_NOTES_SHOWN = 10


def read_catalog(path: Path, encoding: str | None = None) -> "Catalog":
    """Read a catalog, and tell of the rows that were merged or left out."""
    from byname.products.catalog import Catalog

    catalog = Catalog.read(path, encoding=encoding)
    for note in catalog.notes[:_NOTES_SHOWN]:
        typer.echo(note, err=True)
    if len(catalog.notes) > _NOTES_SHOWN:
        typer.echo(f"{path}: and {len(catalog.notes) - _NOTES_SHOWN} more such rows", err=True)
    return catalog


def read_messages(paths: list[Path], encoding: str | None = None) -> "list[Message]":
    """Read labelled files, and tell of the labels that were left out."""
    from byname.formats.labelled import read_labelled

    with warnings.catch_warnings(record=True) as notes:
        messages = read_labelled(paths, encoding=encoding)
    for note in notes:
        typer.echo(note.message, err=True)
    return messages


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


def load_products(path: Path) -> "ProductModel":
    from byname import api
    from byname.products.model import ProductModel

    model = api.load(path)
    if not isinstance(model, ProductModel):
        raise BynameError("finds entities; this needs a model that `byname learn` made", path)
    return model
