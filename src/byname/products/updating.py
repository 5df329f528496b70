"""Bring a product model up to date, without the posts that it was learned from."""

from itertools import chain

from byname.formats.posts import Reading
from byname.products.catalog import Catalog, CatalogSource
from byname.products.counting import count_names, unseen
from byname.products.forum import Forum
from byname.products.model import ProductModel
from byname.products.names import Census, pooled
from byname.tagging.sources import Posts, frames_of
from byname.text.phrases import phrase_keys


def updated(
    model: ProductModel, posts: Posts | None, catalog: CatalogSource | None, reading: Reading | None
) -> tuple[ProductModel, int]:
    """The refined model, without corrections, and how many posts were new. With no news, the same model."""
    products = model.catalog if catalog is None else model.catalog.updated(Catalog.read(catalog))
    forum = None if posts is None else _new_posts(posts, reading, model.census)
    if forum is None and products.products == model.catalog.products:
        return model, 0
    newer = model.refined(forum, products).with_corrections(())
    census = model.census if catalog is None else _relinked(model, newer)
    newer.census = census if forum is None else count_names(newer, forum, census)
    return newer, 0 if forum is None else forum.posts.height


def _new_posts(posts: Posts, reading: Reading | None, census: Census) -> Forum | None:
    frames = unseen(frames_of(posts, reading), census)
    waiting = []
    for frame in frames:
        waiting.append(frame)
        if frame["text"].str.contains(r"\w").any():
            return Forum.read(chain(waiting, frames))
    return None


def _relinked(model: ProductModel, newer: ProductModel) -> Census:
    """The census under a changed catalog: products are respelled, and new ones take their unknown names."""
    spelled = dict(zip(phrase_keys(newer.labels).tolist(), newer.labels, strict=True))
    now = {
        old: spelled[key] for old, key in zip(model.labels, phrase_keys(model.labels).tolist(), strict=True)
    }
    added = set(newer.labels) - set(now.values())
    names = []
    for name in model.census.names:
        if name.product is None and added:
            whole = [one.product for one in newer.tag(name.text) if one.text == name.text]
            names.append(name._replace(product=whole[0] if whole and whole[0] in added else None))
        else:
            names.append(name._replace(product=now.get(name.product or "")))
    return Census.of(pooled(names), model.census.posts, model.census.voices)
