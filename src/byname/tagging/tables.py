"""Mentions as a table, one row each."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice, repeat
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from byname.kernels import Array, kernel, widened
from byname.text.offsets import count_characters
from byname.text.posts import BODY, FOUND, NO_LABEL, ZONES, Alternative, Mention, Texts

Tagged = tuple[pl.DataFrame, pl.DataFrame]
"""A frame of posts, and the table of their mentions."""


@kernel
def reported(found: Array, least: float, zones: bool) -> Array:
    """The FOUND rows that pass the caller's choices, each with its alternatives."""
    kept, count, passes = np.empty(len(found), FOUND), 0, False
    for row in found:
        if row["rank"] == 0:
            passes = (row["score"] >= least) & (zones | (row["zone"] == BODY))
        kept[count] = row
        count += passes
    return kept[:count]


@kernel
def _gather(data: Array, found: Array) -> tuple[Array, Array]:
    """The text of the FOUND rows, as offsets and one buffer."""
    offsets = np.zeros(len(found) + 1, np.int64)
    for index, row in enumerate(found):
        offsets[index + 1] = offsets[index] + row["end"] - row["start"]
    gathered, size = np.empty(offsets[-1], np.uint8), 0
    for row in found:
        at = widened(row["start"])
        while at < row["end"]:
            gathered[np.uint64(size)] = data[np.uint64(at)]
            size, at = size + 1, at + 1
    return offsets, gathered


def mention_table(
    texts: Texts, found: Array, labels: pl.DataFrame, *, zones: bool, ranked: bool
) -> pl.DataFrame:
    """The FOUND rows with `post`, `start`, `end`, `text`, their row of `labels` and `score`.

    The last row of `labels` is null, and stands for NO_LABEL. `ranked` adds the column of alternatives.
    """
    mentions = found[found["rank"] == 0] if ranked else found
    starts, ends = count_characters(texts.data, texts.offsets, mentions)
    spans = pa.LargeStringArray.from_buffers(len(mentions), *map(pa.py_buffer, _gather(texts.data, mentions)))
    columns = [
        pl.Series("post", mentions["post"].astype(np.int64)),
        pl.Series("start", starts),
        pl.Series("end", ends),
        pl.Series("text", spans),
        *_labelled(mentions, labels),
    ]
    if zones:
        columns.append(pl.Series("zone", ZONES, pl.String)[mentions["zone"].astype(np.uint32)])
    if ranked:
        rivals = pl.DataFrame(_labelled(found, labels[:, :1])).with_columns(
            mention=np.cumsum(found["rank"] == 0)
        )
        lists = rivals.group_by("mention", maintain_order=True).agg(
            alternatives=pl.struct(pl.exclude("mention"))
        )
        columns.append(lists["alternatives"])
    return pl.DataFrame(columns)


def whole_table(ids: pl.Series, tagged: Iterable[Tagged]) -> pl.DataFrame:
    """One table from those of a frame's slices, with the id and the position of each mention's post."""
    tables, places, done = [], [], 0
    for frame, table in tagged:
        tables.append(table)
        places.append(table["post"].to_numpy() + done)
        done += frame.height
    posts = np.concatenate(places)
    return pl.DataFrame([ids[posts], pl.Series("post", posts), *pl.concat(tables).get_columns()[1:]])


def _labelled(found: Array, labels: pl.DataFrame) -> list[pl.Series]:
    rows = np.where(found["label"] == NO_LABEL, labels.height - 1, found["label"]).astype(np.uint32)
    scores = np.rint(found["score"].astype(np.float64) * 1000) / 1000
    return [*(column[rows] for column in labels), pl.Series("score", scores)]


def mention_lists(posts: int, table: pl.DataFrame) -> Iterator[list[Mention]]:
    """The mentions of each post of a `mention_table`."""
    columns: list[Any] = [
        table[name].to_list() if name in table.columns else repeat(None) for name in Mention._fields[:-1]
    ]
    rankings: Iterable[tuple[Alternative, ...]] = repeat(())
    if "alternatives" in table.columns:
        rankings = (
            tuple(Alternative(*one.values()) for one in row) for row in table["alternatives"].to_list()
        )
    # A named tuple's own constructor is Python code, and takes three times as long.
    mentions = map(partial(tuple.__new__, Mention), zip(*columns, rankings, strict=False))
    return map(
        list, map(islice, repeat(mentions), np.bincount(table["post"].to_numpy(), None, posts).tolist())
    )
