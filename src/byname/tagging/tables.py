"""Mentions as a table, one row each."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from byname.kernels import Array, kernel
from byname.text.posts import NO_LABEL, ZONES, Alternative, Mention, Texts
from byname.text.tokens import count_characters

_END = 0xFF  # No UTF-8 text holds this byte.


@kernel
def _gather(data: Array, found: Array) -> Array:
    """The text of each FOUND row, followed by _END."""
    size = 0
    for row in found:
        size += row["end"] - row["start"] + 1
    gathered = np.empty(size, np.uint8)
    size = 0
    for row in found:
        for index in range(row["start"], row["end"]):
            gathered[size] = data[index]
            size += 1
        gathered[size] = _END
        size += 1
    return gathered


def mention_table(
    texts: Texts, found: Array, labels: pl.DataFrame, *, zones: bool, alternatives: bool
) -> pl.DataFrame:
    """The FOUND rows with `post`, `start`, `end`, `text`, their row of `labels` and `score`.

    The last row of `labels` is null, and stands for NO_LABEL.
    """
    mentions = found[found["rank"] == 0] if alternatives else found
    starts, ends = count_characters(texts.data, texts.offsets, mentions)
    spans = _gather(texts.data, mentions).tobytes().split(bytes([_END]))[:-1]
    columns = [
        pl.Series("post", mentions["post"].astype(np.int64)),
        pl.Series("start", starts),
        pl.Series("end", ends),
        pl.Series("text", spans, pl.Binary).cast(pl.String),
        *_labelled(mentions, labels),
    ]
    if zones:
        columns.append(pl.Series("zone", ZONES, pl.String).gather(mentions["zone"].astype(np.uint32)))
    if alternatives:
        ranked = pl.DataFrame(_labelled(found, labels[:, :1])).with_columns(
            mention=np.cumsum(found["rank"] == 0)
        )
        lists = ranked.group_by("mention", maintain_order=True).agg(
            alternatives=pl.struct(pl.exclude("mention"))
        )
        columns.append(lists["alternatives"])
    return pl.DataFrame(columns)


def _labelled(found: Array, labels: pl.DataFrame) -> list[pl.Series]:
    rows = np.where(found["label"] == NO_LABEL, labels.height - 1, found["label"]).astype(np.uint32)
    scores = np.rint(found["score"].astype(np.float64) * 1000) / 1000
    return [*(column.gather(rows) for column in labels), pl.Series("score", scores)]


def mention_lists(posts: int, table: pl.DataFrame) -> Iterator[list[Mention]]:
    """The mentions of each post of a `mention_table`."""
    columns: list[Any] = [
        table[name].to_list() if name in table.columns else [None] * table.height for name in Mention._fields
    ]
    columns[-1] = [
        tuple(Alternative(*one.values()) for one in ranked) if ranked else () for ranked in columns[-1]
    ]
    mentions = list(map(Mention, *columns))
    bounds = np.searchsorted(table["post"].to_numpy(), np.arange(posts + 1)).tolist()
    return (mentions[bounds[post] : bounds[post + 1]] for post in range(posts))
