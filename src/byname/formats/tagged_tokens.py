"""Raw posts as CoNLL: the tokenizer's tokens, each with a BIO tag."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from byname.text.posts import Texts
from byname.text.tokens import tokenize

Span = tuple[int, int, str]


def tagged_tokens(texts: pl.Series, mentions: pl.DataFrame) -> bytes:
    """Token, tab, tag, with a blank line after each post. A linked name has the type `product`."""
    label = pl.col("type") if "type" in mentions.columns else pl.lit("product")
    spans = mentions.select("start", "end", label.alias("label")).rows()
    firsts = np.searchsorted(mentions["post"].to_numpy(), np.arange(len(texts) + 1)).tolist()

    buffer = Texts.from_series(texts)
    tokens = tokenize(buffer)
    characters = np.concatenate([[0], np.cumsum(buffer.data & 0xC0 != 0x80)])
    post_starts = np.repeat(characters[buffer.offsets[:-1]], np.diff(tokens.bounds))
    starts, ends = ((characters[tokens.rows[edge]] - post_starts).tolist() for edge in ("start", "end"))

    lines = []
    for post, (text, (first, last)) in enumerate(zip(texts, pairwise(tokens.bounds), strict=True)):
        edges = list(zip(starts[first:last], ends[first:last], strict=True))
        lines += [*_lines(text, edges, spans[firsts[post] : firsts[post + 1]]), "\n"]
    return "".join(lines).encode()


def _lines(text: str, tokens: Sequence[tuple[int, int]], spans: Sequence[Span]) -> Iterator[str]:
    """A token that a mention overlaps is part of it, as `#GalaxyS3` is of `GalaxyS3`."""
    current, begun = 0, -1
    for start, end in tokens:
        while current < len(spans) and spans[current][1] <= start:
            current += 1
        if current < len(spans) and spans[current][0] < end:
            tag = f"{'I' if begun == current else 'B'}-{spans[current][2]}"
            begun = current
        else:
            tag = "O"
        yield f"{text[start:end]}\t{tag}\n"
