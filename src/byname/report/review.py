"""The names that deserve a person's look, and the posts to judge them by."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from byname.products.forum import Forum
from byname.products.model import ProductModel
from byname.products.names import Name, name_key
from byname.report.excerpts import Piece, pieces
from byname.text.keys import chain_all
from byname.text.offsets import count_characters
from byname.text.phrases import Phrases
from byname.text.posts import FOUND

SURE = 0.9
"""A name whose mentions score this much on average needs no review."""
LINKED_EXAMPLES = 6
PASSED_EXAMPLES = 4


@dataclass(frozen=True)
class Doubt:
    name: str
    kind: Literal["suggested", "unlisted", "unsure"]
    mentions: int
    """How many a decision would affect."""
    uses: int
    confidence: float
    products: tuple[tuple[str | None, int], ...]
    """What it is taken to mean, with the mentions of each."""


@dataclass(frozen=True)
class Example:
    title: str | None
    board: str | None
    day: str | None
    linked: bool
    """Whether the model takes this use for a mention."""
    product: str | None
    pieces: list[Piece]
    """The name is marked `{"focus": True}`, and other mentions `{"product": ...}`."""


@dataclass(frozen=True)
class Evidence:
    linked: int
    passed: int
    """Uses that are no mention and no part of one."""
    examples: list[Example]


def doubts(model: ProductModel) -> list[Doubt]:
    """Suggestions, names with no product and names with low scores, those that affect most mentions first."""
    found = {key: _doubt(rows) for key, rows in model.census.by_key.items()}
    for one in model.suggestions:
        found[name_key(one.text)] = Doubt(
            one.text, "suggested", one.count, one.count, round(one.confidence, 3), ((one.product, one.count),)
        )
    for correction in model.corrections:
        found.pop(name_key(correction.name), None)
    return sorted(filter(None, found.values()), key=lambda doubt: (-doubt.mentions, doubt.name))


def _doubt(rows: Sequence[Name]) -> Doubt | None:
    mentions = sum(row.mentions for row in rows)
    confidence = sum(row.confidence * row.mentions for row in rows) / max(mentions, 1)
    if rows[0].product is not None and confidence >= SURE:
        return None
    kind: Literal["unlisted", "unsure"] = "unlisted" if rows[0].product is None else "unsure"
    products = tuple((row.product, row.mentions) for row in rows)
    return Doubt(rows[0].text, kind, mentions, max(rows[0].uses, mentions), round(confidence, 3), products)


def evidence(name: str, forum: Forum, mentions: pl.DataFrame) -> Evidence:
    """A fair draw of the uses that the model links, and of those that it passes over.

    `mentions` is the forum as `tag_frame` gives it.
    """
    uses = _uses(name, forum).join_asof(
        mentions.select("post", "product", at="start", until="end"),
        left_on="last",
        right_on="at",
        by="post",
        check_sortedness=False,
    )
    touched = (pl.col("until") > pl.col("start")).fill_null(False)
    within = (pl.col("at") >= pl.col("start")) & (pl.col("until") <= pl.col("end"))
    linked, passed = uses.filter(touched & within), uses.filter(~touched)
    drawn = [
        _example(forum, mentions, use, is_linked)
        for some, count, is_linked in (
            (linked, LINKED_EXAMPLES + max(PASSED_EXAMPLES - passed.height, 0), True),
            (passed, PASSED_EXAMPLES + max(LINKED_EXAMPLES - linked.height, 0), False),
        )
        for use in some.sort("lot").unique("post", keep="first", maintain_order=True).head(count).to_dicts()
    ]
    return Evidence(linked.height, passed.height, drawn)


def _uses(name: str, forum: Forum) -> pl.DataFrame:
    matches, rows = Phrases.of([name]).match_longest(forum.body), forum.body.rows
    spans = np.zeros(len(matches), FOUND)
    spans["post"], spans["start"] = matches["post"], rows["start"][matches["first"]]
    spans["end"] = rows["end"][matches["last"] - 1]
    starts, ends = count_characters(*forum.batch.text, spans)
    lots = chain_all(spans["start"].astype(np.uint64), 0)
    return pl.DataFrame(
        {"post": spans["post"].astype(np.int64), "start": starts, "end": ends, "last": ends - 1, "lot": lots}
    )


def _example(forum: Forum, mentions: pl.DataFrame, use: dict[str, int], linked: bool) -> Example:
    post, start, end = forum.posts.row(use["post"], named=True), use["start"], use["end"]
    own = mentions.filter(pl.col("post") == use["post"]).select("start", "end", "product").rows()
    inside = [product for first, last, product in own if first < end and start < last]
    others = [(first, last, {"product": one}) for first, last, one in own if last <= start or end <= first]
    marks = sorted([*others, (start, end, {"focus": True})], key=lambda mark: mark[0])
    day = post["time"].date().isoformat() if post.get("time") else None
    product = inside[0] if inside else None
    return Example(
        post.get("title"), post.get("board"), day, linked, product, pieces(post["text"], marks, start, end)
    )
