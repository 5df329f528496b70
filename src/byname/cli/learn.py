"""byname learn"""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from byname.cli import options
from byname.cli.inputs import read_catalog

if TYPE_CHECKING:
    from byname.formats.posts import Reading


class Method(StrEnum):
    joint = "joint"
    gren = "gren"


@options.reads_posts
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
    *,
    reading: "Reading",
) -> None:
    """Learn what a forum calls the products of a catalog."""
    from byname import api
    from byname.formats.sources import open_text
    from byname.tagging.folder import check_destination

    check_destination(output)
    unwanted = None
    if negatives:
        with open_text(negatives, reading.encoding) as lines:
            unwanted = [line.strip() for line in lines if line.strip()]
    model = api.learn(
        posts,
        read_catalog(catalog, reading.encoding),
        method=method.value,
        negatives=unwanted,
        features=features,
        reading=reading,
    )
    model.save(output)
    typer.echo(f"Saved {output}", err=True)
