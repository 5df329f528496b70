"""The ways to get a model: learn it, train it, or load it."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from byname.errors import BynameError
from byname.tagging import folder
from byname.tagging.model import Model

if TYPE_CHECKING:
    from byname.clusters.paths import WordClusters
    from byname.entities.filters import Combination
    from byname.entities.fsner import Voting
    from byname.entities.gazetteers import GazetteerSource
    from byname.entities.model import EntityModel
    from byname.formats.labelled import Labelled
    from byname.formats.posts import Reading
    from byname.products.catalog import CatalogSource
    from byname.products.model import ProductModel
    from byname.tagging.sources import Posts

_MODELS = {
    "joint": "byname.products.joint.model:JointModel",
    "gren": "byname.products.gren.model:GrenModel",
    "weighted": "byname.entities.weighted:WeightedModel",
    "filters": "byname.entities.fsner:FilterModel",
}


class Update(NamedTuple):
    model: Model
    posts: int
    """How many posts or labelled messages were new."""
    products: int
    """How many catalog rows were new."""
    changed: bool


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
    from byname.products.counting import count_names
    from byname.products.forum import Forum
    from byname.tagging.sources import frames_of

    if method not in ("joint", "gren"):
        raise BynameError(f"unknown method {method!r}: choose joint or gren")
    if method != "gren" and (negatives is not None or features is not None):
        raise BynameError("negatives and features are options of the gren method")
    products = Catalog.read(catalog)
    forum = Forum.read(frames_of(posts, reading))
    model: ProductModel
    if method == "gren":
        from byname.products.gren.learning import learn_gren

        model = learn_gren(forum, products, negatives=negatives, features=features)
    else:
        from byname.products.joint.learning import learn_joint

        model = learn_joint(forum, products)
    model.census = count_names(model, forum, model.census)
    return model


def train(
    labelled: "Labelled",
    *,
    method: str = "weighted",
    gazetteers: "GazetteerSource | None" = None,
    clusters: "str | PathLike[str] | WordClusters | None" = None,
    unlabelled: "Posts | None" = None,
    teacher: str | PathLike[str] | None = None,
    teacher_tokens: int | None = None,
    filters: "str | Combination | None" = None,
    voting: "Voting | None" = None,
    precedence: Sequence[str] | None = None,
    seed: int = 0,
) -> "EntityModel":
    """Train a model that finds typed entities, from labelled messages.

    `clusters`, `unlabelled` and `teacher` belong to `method="weighted"`; `filters`, `voting` and
    `precedence` to `method="filters"`.
    """
    from byname.entities.gazetteers import Gazetteers
    from byname.entities.model import NO_ENTITIES
    from byname.formats.labelled import read_labelled
    from byname.tagging.sources import frames_of

    own_options: dict[str, dict[str, object]] = {
        "weighted": {"clusters": clusters, "unlabelled": unlabelled, "teacher": teacher},
        "filters": {"filters": filters, "voting": voting, "precedence": precedence},
    }
    if own_options.pop(method, None) is None:
        raise BynameError(f"unknown method {method!r}: choose weighted or filters")
    for other, options in own_options.items():
        if given := [name for name, value in options.items() if value is not None]:
            raise BynameError(f"{given[0]} is an option of the {other} method")
    if teacher is None and teacher_tokens is not None:
        raise BynameError("teacher_tokens needs a teacher")
    messages, lists = read_labelled(labelled), Gazetteers.of(gazetteers)
    if not any(message.spans for message in messages):
        raise BynameError(NO_ENTITIES)
    if method == "filters":
        from byname.entities.fsner import FilterModel

        chosen = "GTRM" if filters is None else filters
        model = FilterModel(chosen, gazetteers=lists, voting=voting or "refined", precedence=precedence or ())
        model.learn_many(messages)
        return model.checked()
    from byname.entities.training import TEACHER_TOKENS, train_weighted

    return train_weighted(
        messages,
        gazetteers=lists,
        clusters=clusters,
        unlabelled=None if unlabelled is None else frames_of(unlabelled),
        teacher=teacher,
        teacher_tokens=teacher_tokens or TEACHER_TOKENS,
        seed=seed,
    )


def load(path: str | PathLike[str]) -> Model:
    """Open a model folder."""
    method, stored = folder.load(Path(path))
    if method not in _MODELS:
        raise BynameError(f"this byname does not know the model's method, {method!r}; upgrade byname", path)
    kind: type[Model] = resolve_name(_MODELS[method])
    with folder.reporting_damage(Path(path)):
        return kind.open(stored, Path(path))


def update(
    path: str | PathLike[str],
    posts: "Posts | Labelled | None" = None,
    *,
    catalog: "CatalogSource | None" = None,
    reading: "Reading | None" = None,
) -> Update:
    """Refine the model in a folder with new posts or catalog rows, or a `filters` model with new labels.

    What has been learned from before is passed over, so the same batch given twice counts once.
    """
    from byname.products.corrections import spell_out
    from byname.products.model import ProductModel
    from byname.products.updating import updated

    if posts is None and catalog is None:
        raise BynameError("give new posts, a catalog, or both")
    load(path)  # Fails where there is no model, before a lock is made there.
    with folder.locked(Path(path)):
        model = load(path)
        if isinstance(model, ProductModel):
            newer, count = updated(model, cast("Posts | None", posts), catalog, reading)
            if model.corrections and newer is not model:
                spell_out(Path(path), model.settle)
            result = Update(newer, count, len(newer.catalog) - len(model.catalog), newer is not model)
        else:
            result = _learn_more(model, posts, catalog, reading)
        if result.changed:
            result.model.save(path)
        return result._replace(model=load(path))


def _learn_more(model: Model, labelled: Any, catalog: object, reading: "Reading | None") -> Update:
    from byname.entities.fsner import FilterModel
    from byname.formats.labelled import read_labelled

    if not isinstance(model, FilterModel):
        raise BynameError(
            f"a {model.method} model cannot be updated: train it again, or use --method filters"
        )
    if catalog is not None:
        raise BynameError("a catalog is for product models; this one finds entities")
    messages = read_labelled(labelled, encoding=reading.encoding if reading else None)
    is_new = model.learn_many(messages)
    return Update(model, len(messages) if is_new else 0, 0, is_new)
