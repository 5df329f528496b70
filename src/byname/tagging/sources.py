"""The ways in which Python callers hand over posts."""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
import polars as pl

from byname.errors import BynameError
from byname.formats.posts import Reading, canonical, read_files, read_records
from byname.kernels import Array

Posts = str | PathLike[str] | Iterable[str | PathLike[str] | Mapping[str, Any] | None] | pl.DataFrame
"""A path, a list of paths, a Polars or pandas frame, or an iterable of texts or of dicts."""

Frame = TypeVar("Frame")

_SLICE_BYTES = 1 << 22  # Of a frame's text that is copied into one buffer at a time.
_POST_BYTES = 100  # What a post costs beside its text, so that endless short posts are bounded too.


def frames_of(posts: Posts, reading: Reading | None = None) -> Iterable[pl.DataFrame]:
    """Posts in batches. One string is a path; the strings of a list are texts, unless they are `Path`s."""
    reading = reading or Reading()
    if isinstance(posts, str | PathLike):
        return read_files([Path(posts)], reading)
    if hasattr(posts, "columns"):
        return slices(canonical(posts, reading))
    if not isinstance(posts, Iterable):
        raise BynameError(f"posts must be a path, a data frame or an iterable, not {type(posts).__name__}")
    if isinstance(posts, list | tuple) and posts and all(isinstance(post, PathLike) for post in posts):
        return read_files([Path(post) for post in posts], reading)
    return read_records(cast(Any, posts), reading)


def post_sizes(posts: pl.DataFrame) -> Array:
    """The bytes that each post counts towards a limit."""
    return posts["text"].str.len_bytes().to_numpy().astype(np.int64) + _POST_BYTES


def slices(posts: pl.DataFrame) -> list[pl.DataFrame]:
    """A frame in batches of bounded size. An empty frame is one."""
    filled = np.cumsum(post_sizes(posts)) // _SLICE_BYTES
    starts = (np.flatnonzero(np.diff(filled)) + 1).tolist()
    return [posts[start:end] for start, end in pairwise([0, *starts, posts.height])]


def like(posts: Frame, mentions: pl.DataFrame) -> Frame:
    """The mentions in the library that the posts came in."""
    if isinstance(posts, pl.DataFrame | pl.LazyFrame):
        return cast(Frame, mentions)
    import pandas as pd

    index = cast(Any, posts).index.take(mentions["post"].to_numpy())
    columns = {
        column.name: column.to_list() if column.dtype.is_nested() else column.to_numpy()
        for column in mentions
    }
    return cast(Frame, pd.DataFrame(columns, index=index))
