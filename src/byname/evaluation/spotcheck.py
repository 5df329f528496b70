"""Precision and recall on a user's own forum, from posts drawn at random and checked one by one."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from byname.errors import BynameError
from byname.evaluation.links import Answer, KeyedPost, predict, read_key, score_links
from byname.formats.atomic import replacing_file
from byname.formats.sources import open_text
from byname.products.counting import post_hashes
from byname.products.forum import Forum
from byname.tagging.model import Model
from byname.text.keys import chain_all
from byname.text.posts import Mention

_Z = 1.96  # For 95% intervals.


class Estimate(NamedTuple):
    right: int
    total: int
    value: float | None
    low: float
    high: float


@dataclass(frozen=True)
class Accuracy:
    """Of links, as `evaluate` scores them."""

    posts: int
    precision: Estimate
    recall: Estimate


def estimate(right: Sequence[int], totals: Sequence[int]) -> Estimate:
    """A share with its Wilson interval, from each post's counts.

    Errors come in runs within a post, so the sample counts for less by its design effect (Kish).
    """
    hits, total = sum(right), sum(totals)
    if not total:
        return Estimate(0, 0, None, 0.0, 1.0)
    share = hits / total
    if 0 < hits < total:
        spread = sum((some - share * of) ** 2 for some, of in zip(right, totals, strict=True))
        size = total / max(1.0, spread / (total * share * (1 - share)))
    else:  # With no errors to tell, each post's mentions are taken to stand or fall together.
        size = total**2 / sum(of**2 for of in totals)
    centre = share + _Z**2 / (2 * size)
    reach = _Z * sqrt(share * (1 - share) / size + _Z**2 / (4 * size**2))
    scale = 1 + _Z**2 / size
    return Estimate(
        hits, total, share, max((centre - reach) / scale, 0.0), min((centre + reach) / scale, 1.0)
    )


class SpotCheck:
    """Draws posts in a fixed random order, and keeps the verdicts in an answer key. Not thread-safe."""

    def __init__(self, forum: Forum, path: Path) -> None:
        self._forum, self.path = forum, path
        posts = forum.posts
        # A key names posts by id, so of several with one id only the first can be checked.
        usable = np.flatnonzero(
            (posts["id"].is_first_distinct() & (posts["text"].str.strip_chars() != "")).to_numpy()
        )
        self._order = usable[np.argsort(chain_all(post_hashes(forum.batch)[usable], 0), kind="stable")]
        self._model: Model | None = None
        self._said: dict[int, list[Mention]] = {}
        self._key()

    def next_post(self) -> int | None:
        """The position in the forum of a post that is not in the key yet."""
        waiting = self._order[~np.isin(self._order, list(self._checked()))]
        return int(waiting[0]) if len(waiting) else None

    def said(self, model: Model, positions: Sequence[int]) -> list[list[Mention]]:
        """The model's mentions in these posts, each read after the earlier posts of its thread."""
        if model is not self._model:
            self._model, self._said = model, {}
        if new := [position for position in positions if position not in self._said]:
            posts, threads = self._forum.posts, self._forum.threads
            wanted = {posts["id"][at]: KeyedPost(posts["id"][at], posts["text"][at], []) for at in new}
            context = posts.filter(np.isin(threads, threads[new]) & (np.arange(posts.height) <= max(new)))
            found = predict(model, wanted, [context])
            self._said |= {at: found[posts["id"][at]] for at in new}
        return [self._said[position] for position in positions]

    def answer(self, position: int, answers: Sequence[Answer]) -> None:
        """Add a checked post to the key, in place of an earlier verdict on it."""
        if not 0 <= position < self._forum.posts.height or position not in self._order:
            raise BynameError("there is no such post to check")
        post = self._forum.posts.row(position, named=True)
        answers = sorted(answers, key=lambda one: one.start)
        edges = [0, *(edge for one in answers for edge in (one.start, one.end)), len(post["text"])]
        if edges != sorted(edges) or any(one.start == one.end for one in answers):
            raise BynameError("mentions must lie within the text and not overlap")
        earlier = self._key().get(post["id"])
        if earlier and earlier.text != post["text"]:
            raise BynameError(
                f"has another post with id {post['id']}; choose another file with --key", self.path
            )
        mentions = [
            {
                "start": one.start,
                "end": one.end,
                "text": post["text"][one.start : one.end],
                "product": one.product,
            }
            | ({"ignore": True} if one.ignore else {})
            for one in answers
        ]
        context = {name: post[name] for name in ("id", "thread", "title", "board", "time") if post.get(name)}
        line = json.dumps(
            {"id": post["id"], **context, "text": post["text"], "mentions": mentions}, default=str
        )
        kept = [old.rstrip("\n") for old in self._lines() if str(json.loads(old)["id"]) != post["id"]]
        with replacing_file(self.path) as file:
            file.write("".join(f"{one}\n" for one in (*kept, line)).encode())

    def accuracy(self, model: Model) -> Accuracy:
        checked = self._checked()
        said = self.said(model, list(checked))
        scores = [
            score_links([(post.mentions, found)]).link
            for post, found in zip(checked.values(), said, strict=True)
        ]
        right = [score.right for score in scores]
        return Accuracy(
            len(scores),
            estimate(right, [score.predicted for score in scores]),
            estimate(right, [score.gold for score in scores]),
        )

    def _lines(self) -> list[str]:
        if not self.path.exists():
            return []
        with open_text(self.path) as lines:
            return [line for line in lines if line.strip()]

    def _key(self) -> dict[str, KeyedPost]:
        return read_key(self.path) if self._lines() else {}

    def _checked(self) -> dict[int, KeyedPost]:
        """The key's posts that are in this forum, by position."""
        key = self._key()
        posts = self._forum.posts.select("id", "text").with_row_index()
        rows = posts.filter(pl.col("id").is_in(list(key))).unique("id", keep="first", maintain_order=True)
        return {at: key[name] for at, name, text in rows.iter_rows() if key[name].text == text}
