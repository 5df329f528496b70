"""Posts as CoNLL: the tokens that they came as, or else the tokenizer's, each with a BIO tag."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from byname.formats.conll import format_conll
from byname.formats.messages import Span, snap, token_offsets
from byname.formats.rows import TOKENS
from byname.text.posts import Texts
from byname.text.tokenizer import tokenize


def tagged_tokens(posts: pl.DataFrame, mentions: pl.DataFrame) -> bytes:
    """Token, tab, tag, with a blank line after each post. A linked name has the type `product`."""
    kind = pl.col("type") if "type" in mentions.columns else pl.lit("product")
    found = [Span(*row) for row in mentions.with_columns(type=kind).select(Span._fields).iter_rows()]
    bounds = np.searchsorted(mentions["post"].to_numpy(), np.arange(posts.height + 1))
    spans = [found[first:last] for first, last in pairwise(bounds)]
    if TOKENS in posts.columns:
        return "".join(map(format_conll, posts[TOKENS].str.split("\t").to_list(), spans)).encode()
    return "".join(_tokenized(posts["text"], spans)).encode()


def _tokenized(texts: pl.Series, spans: Sequence[Sequence[Span]]) -> Iterator[str]:
    buffer = Texts.from_series(texts)
    tokens = tokenize(buffer)
    characters = np.concatenate([[0], np.cumsum(buffer.data & 0xC0 != 0x80)])
    post_starts = np.repeat(characters[buffer.offsets[:-1]], np.diff(tokens.bounds))
    starts, ends = ((characters[tokens.rows[edge]] - post_starts).tolist() for edge in ("start", "end"))
    for text, found, (first, last) in zip(texts, spans, pairwise(tokens.bounds), strict=True):
        words = [text[starts[token] : ends[token]] for token in range(first, last)]
        joined_starts, joined_ends = token_offsets(words)
        moved = snap(found, starts[first:last], ends[first:last])
        yield format_conll(words, [Span(joined_starts[a], joined_ends[b - 1], kind) for a, b, kind in moved])
