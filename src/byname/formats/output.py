"""Mentions out: one JSON object a post, one table row a mention, or CoNLL."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import polars as pl
import pyarrow as pa

from byname.formats.posts import FIELDS, KEPT
from byname.formats.rows import TOKENS
from byname.formats.sources import Source
from byname.formats.writers import as_json, open_bytes, open_json, open_table, output_format

_NO_ROWS = {"id": pl.String, "start": pl.Int64, "end": pl.Int64, "text": pl.String}


@dataclass(frozen=True)
class Output:
    write: Callable[[pl.DataFrame, pl.DataFrame], object]
    """Takes a canonical frame of posts, and their mentions sorted by `post`, a row number in that frame."""


def check_output(path: Source | None) -> str:
    """The format that `path` asks for. Call this before long work, so that a mistyped name fails at once."""
    return output_format(path, "conll")


@contextmanager
def open_output(path: Source | None) -> Iterator[Output]:
    """Where results go. A file appears only if the block succeeds; None is JSON Lines on standard output."""
    kind = check_output(path)
    if kind == "conll":
        from byname.formats.tagged_tokens import tagged_tokens

        with open_bytes(path) as put:
            yield Output(lambda posts, mentions: put(tagged_tokens(posts, mentions)))
    elif kind in ("jsonl", "json"):
        with open_json(path) as write_objects:
            yield Output(lambda posts, mentions: write_objects(post_objects(posts, mentions)))
    else:
        with _open_rows(path) as output:
            yield output


@contextmanager
def _open_rows(path: Source | None) -> Iterator[Output]:
    started = False

    def write(posts: pl.DataFrame, mentions: pl.DataFrame) -> None:
        nonlocal started
        write_rows(mention_rows(posts, mentions))
        started = True

    with open_table(path) as write_rows:
        yield Output(write)
        if not started:
            write_rows(pl.DataFrame(schema=_NO_ROWS))


def mention_rows(posts: pl.DataFrame, mentions: pl.DataFrame) -> pl.DataFrame:
    """One row a mention: its post's id, its own columns, and its post's kept columns."""
    own = mentions.drop("post")
    kept = [column.gather(mentions["post"]) for column in _kept(posts, ["id", *own.columns])]
    return pl.DataFrame([posts["id"].gather(mentions["post"]), *own.iter_columns(), *kept])


def post_objects(posts: pl.DataFrame, mentions: pl.DataFrame) -> pl.Series:
    """Each post as JSON text, put together column by column."""
    bounds = np.searchsorted(mentions["post"].to_numpy(), np.arange(posts.height + 1))
    rows = mentions.drop("post").to_struct().to_arrow()
    # From buffers, because Arrow imports pandas to convert a NumPy array.
    lists = pa.Array.from_buffers(
        pa.large_list(rows.type), posts.height, [None, pa.py_buffer(bounds)], children=[rows]
    )
    objects = pl.DataFrame([posts["id"], pl.Series("mentions", lists)]).to_struct().struct.json_encode()
    if "zone" in mentions.columns:
        # This cannot touch a string, whose quotes are escaped.
        objects = objects.str.replace_all(',"zone":null', "", literal=True)
    if kept := _kept(posts, ["id", "mentions"]):
        parts = [part for column in kept for part in (f",{json.dumps(column.name)}:", as_json(column))]
        whole = pl.concat_str([pl.lit(part) for part in (objects.str.strip_suffix("}"), *parts, "}")])
        objects = pl.select(whole).to_series()
    return objects


def _kept(posts: pl.DataFrame, taken: list[str]) -> list[pl.Series]:
    """The kept columns. One whose name the output already uses, such as `score`, becomes `post_score`."""
    columns = []
    for column in posts.iter_columns():
        if column.name not in (*FIELDS, TOKENS):
            name = column.name.removeprefix(KEPT)
            while name in taken:
                name = f"post_{name}"
            taken = [*taken, name]
            columns.append(column.alias(name))
    return columns
