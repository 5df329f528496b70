"""A forum made ready for learning: tokenised, with its signatures found."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from byname.errors import BynameError
from byname.formats.posts import distinct
from byname.kernels import Array
from byname.progress import stage
from byname.tagging.sources import post_sizes
from byname.text.posts import BODY, Batch
from byname.text.signatures import Signatures
from byname.text.tokenizer import tokenize
from byname.text.tokens import Tokens

SAMPLE_BYTES = 100_000_000
"""The most text that is learned from. Accuracy levels off at a fraction of this."""


@dataclass(frozen=True)
class Forum:
    posts: pl.DataFrame
    batch: Batch
    tokens: Tokens
    """Of the posts' text, with quotations and signatures marked."""
    signatures: Signatures

    @staticmethod
    def read(frames: Iterable[pl.DataFrame], *, sample_bytes: int = SAMPLE_BYTES) -> "Forum":
        """Load distinct posts; from a forum larger than `sample_bytes`, a sample of whole threads."""
        posts = _sample_threads(distinct(frames), sample_bytes)
        with stage("Finding words and signatures"):
            batch = Batch.from_frame(posts)
            tokens = tokenize(batch.text)
            if not len(tokens.rows):
                raise BynameError("the posts hold no text to learn from")
            return Forum(posts, batch, tokens, Signatures.learn(tokens))

    @cached_property
    def body(self) -> Tokens:
        """The tokens that are neither quoted nor in a signature."""
        return body_of(self.tokens)

    @cached_property
    def threads(self) -> Array:
        """A number for each post's thread. A post without one is a thread of its own."""
        return self._numbered("thread", np.arange(self.posts.height))

    @cached_property
    def users(self) -> Array:
        """A number for each post's author. Where that is unknown, the thread stands in."""
        return self._numbered("author", self.threads)

    def _numbered(self, column: str, otherwise: Array) -> Array:
        if column not in self.posts.columns:
            return otherwise
        known = self.posts[column].replace("", None).rank("dense").fill_null(0).to_numpy().astype(np.int64)
        return np.unique(np.where(known > 0, -known, otherwise), return_inverse=True)[1]


def body_of(tokens: Tokens) -> Tokens:
    own = np.flatnonzero(tokens.rows["zone"] == BODY)
    return Tokens(tokens.rows.take(own), np.searchsorted(own, tokens.bounds))


def _sample_threads(frames: Iterable[pl.DataFrame], budget: int) -> pl.DataFrame:
    """The threads of lowest hash that fit the budget, in order, holding at most twice that on the way."""
    kept: list[pl.DataFrame] = []
    size = 0
    with stage("Reading posts") as advance:
        for frame in frames:
            kept.append(frame)
            size += int(post_sizes(frame).sum())
            if size > 2 * budget:
                kept, size = [_lowest(kept, budget)], budget
            advance(frame.height)
    if not any(frame.height for frame in kept):
        raise BynameError("there are no posts to learn from")
    return _lowest(kept, budget) if size >= budget else pl.concat(kept, how="diagonal_relaxed")


def _lowest(frames: list[pl.DataFrame], budget: int) -> pl.DataFrame:
    posts = pl.concat(frames, how="diagonal_relaxed")
    unit = pl.coalesce(name for name in ("thread", "id") if name in posts.columns)
    order = np.argsort(posts.select(unit.hash(0)).to_series().to_numpy(), kind="stable")
    sizes = post_sizes(posts)
    fitting = np.sort(order[: max(1, int(np.searchsorted(np.cumsum(sizes[order]), budget, "right")))])
    # Gathered strings still point into the buffers of the dropped posts; a round trip lets those go.
    return pl.read_ipc(posts[fitting].write_ipc(None, compat_level=pl.CompatLevel.oldest()).getvalue())
