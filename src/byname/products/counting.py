"""Count a forum's names by tagging it, and know its posts again by their hashes."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from byname.kernels import Array, kernel
from byname.products.forum import Forum
from byname.products.names import SPELLINGS, Census, Name, pooled
from byname.progress import stage
from byname.tagging.model import Model
from byname.text.keys import bytes_key, chain_all
from byname.text.phrases import Phrases, phrase_keys, span_keys
from byname.text.posts import Batch, Texts
from byname.text.tokenizer import tokenize


def count_names(model: Model, forum: Forum, earlier: Census) -> Census:
    """The names of `earlier`, with those that the model finds in the forum added."""
    with stage("Counting names"):
        mentions = model.tag_frame(forum.posts)
        mentions = mentions.with_columns(key=name_keys(mentions["text"]))
        voices = _voices(forum.posts, mentions)
        is_new = pl.Series(voices).is_first_distinct() & pl.Series(~np.isin(voices, earlier.voices))
        names = pooled([*earlier.names, *_names(mentions.with_columns(new_voice=is_new))])
        return Census.of(
            _with_uses(names, forum),
            np.union1d(earlier.posts, post_hashes(forum.batch)),
            np.union1d(earlier.voices, voices),
        )


def unseen(frames: Iterable[pl.DataFrame], census: Census) -> Iterator[pl.DataFrame]:
    """The posts that have not been learned from."""
    for frame in frames:
        hashes = post_hashes(Batch.from_frame(frame))
        is_new = census.posts.searchsorted(hashes, "left") == census.posts.searchsorted(hashes, "right")
        if is_new.any():
            yield frame.filter(is_new)


def post_hashes(batch: Batch) -> Array:
    """A hash of each post's text, thread and day. Not of its id, which may be only a row number."""
    day = np.nan_to_num(batch.year).view(np.uint32)
    return chain_all(chain_all(_hashes(*batch.text), _hashes(*batch.thread)), day)


def name_keys(texts: pl.Series) -> Array:
    """`phrase_keys`, for a column."""
    tokens = tokenize(Texts.from_series(texts))
    return span_keys(tokens.rows, tokens.bounds[:-1], tokens.bounds[1:])


def spelling(text: pl.Expr) -> pl.Expr:
    """A mention's text without the markup, odd spaces or hashtag sign that it was written with."""
    bare = text.str.replace_all(r"</?[a-zA-Z][^<>]*>|\[/?[a-zA-Z][^\[\]]*\]", "").str.strip_chars_start("#")
    return bare.str.replace_all(r"\s+", " ")


def _names(mentions: pl.DataFrame) -> Iterator[Name]:
    name = "key", "product"
    written = mentions.group_by(*name, spelling(pl.col("text"))).agg(
        pl.len(), pl.sum("new_voice"), thousandths=(pl.col("score") * 1000).round().sum()
    )
    groups = (
        written.sort("len", "text", descending=[True, False])
        .group_by(name, maintain_order=True)
        .agg(
            pl.first("text"),
            pl.sum("len", "new_voice", "thousandths"),
            spellings=pl.col("text").str.to_lowercase().unique(maintain_order=True).head(SPELLINGS),
        )
    )
    for _, product, text, count, users, thousandths, spellings in groups.iter_rows():
        yield Name(text, product, count, users, thousandths / count / 1000, 0, tuple(spellings))


def _with_uses(names: list[Name], forum: Forum) -> Iterator[Name]:
    """Add how often the forum writes each name other than as part of a longer one."""
    keys = phrase_keys(name.text for name in names)
    matches = Phrases.of(name.text for name in names).match_longest(forum.body)
    found, counts = np.unique(keys[matches["phrase"]], return_counts=True)
    uses, before = Counter(dict(zip(found.tolist(), counts.tolist(), strict=True))), Counter[int]()
    for key, name in zip(keys.tolist(), names, strict=True):
        before[key] = max(before[key], name.uses)
    return (
        name._replace(uses=before[key] + uses[key]) for key, name in zip(keys.tolist(), names, strict=True)
    )


def _voices(posts: pl.DataFrame, mentions: pl.DataFrame) -> Array:
    """For each mention, a short hash of its name, its product and who wrote it."""
    known = [pl.col(name).replace("", None) for name in ("author", "thread", "text") if name in posts.columns]
    users = _hashes(*Texts.from_series(posts.select(pl.coalesce(known)).to_series()))
    products = name_keys(mentions["product"])
    named = chain_all(mentions["key"].to_numpy(), products)
    mixed = chain_all(chain_all(named, users[mentions["post"].to_numpy()]), 0)
    return mixed.astype(np.uint32)


@kernel
def _hashes(data: Array, offsets: Array) -> Array:
    hashes = np.empty(len(offsets) - 1, np.uint64)
    for index in range(len(hashes)):
        hashes[index] = bytes_key(data, offsets[index], offsets[index + 1])
    return hashes
