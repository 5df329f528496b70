"""The posts about some products."""

from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from byname.errors import BynameError
from byname.products.model import ProductModel
from byname.tagging.model import Model
from byname.tagging.tables import Tagged


def about(tagged: Iterable[Tagged], model: Model, products: Sequence[str]) -> Iterator[Tagged]:
    """Keep the mentions of these products, and the posts that hold one. Other posts still give context."""
    if not isinstance(model, ProductModel):
        raise BynameError("--product needs a product model; this one finds entities")
    wanted = [model.finder.find(product) for product in products]
    return (_only(posts, mentions.filter(pl.col("product").is_in(wanted))) for posts, mentions in tagged)


def _only(posts: pl.DataFrame, mentions: pl.DataFrame) -> Tagged:
    renumbered = pl.col("post").rank("dense").cast(pl.Int64) - 1
    return posts[mentions["post"].unique(maintain_order=True)], mentions.with_columns(renumbered)
