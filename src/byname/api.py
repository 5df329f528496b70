"""The ways to get a model: learn it, train it, or load it."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from byname.errors import BynameError
from byname.tagging import folder
from byname.tagging.model import Model

if TYPE_CHECKING:
    from byname.formats.posts import Reading
    from byname.products.catalog import CatalogSource
    from byname.products.model import ProductModel
    from byname.tagging.sources import Posts

_MODELS = {
    "joint": "byname.products.joint.model:JointModel",
    "gren": "byname.products.gren.model:GrenModel",
}


def learn(
    posts: "Posts",
    catalog: "CatalogSource",
    *,
    method: str = "joint",
    negatives: Iterable[str] | None = None,
    features: Iterable[str] | None = None,
    reading: "Reading | None" = None,
) -> "ProductModel":
    """Learn what a forum calls the products of a catalog. No labels are needed.

    `negatives` (names that are no products) and `features` belong to `method="gren"`.
    """
    from byname.products.catalog import Catalog
    from byname.products.forum import Forum
    from byname.tagging.sources import frames_of

    if method not in ("joint", "gren"):
        raise BynameError(f"unknown method {method!r}: choose joint or gren")
    if method != "gren" and (negatives is not None or features is not None):
        raise BynameError("negatives and features are options of the gren method")
    products = Catalog.read(catalog)
    forum = Forum.read(frames_of(posts, reading))
    if method == "gren":
        from byname.products.gren.learning import learn_gren

        return learn_gren(forum, products, negatives=negatives, features=features)
    from byname.products.joint.learning import learn_joint

    return learn_joint(forum, products)


def load(path: str | PathLike[str]) -> Model:
    """Open a model folder."""
    method, stored = folder.load(Path(path))
    if method not in _MODELS:
        raise BynameError(f"this byname does not know the model's method, {method!r}; upgrade byname", path)
    kind: type[Model] = resolve_name(_MODELS[method])
    with folder.reporting_damage(Path(path)):
        return kind.open(stored, Path(path))
