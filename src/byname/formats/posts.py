"""Posts from files, records and data frames, as frames of one shape.

The canonical frame has `id` and `text` (String, never null); where the source has them `thread`, `title`,
`board`, `author` (String) and `time` (Datetime, UTC); and then any kept columns.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl

from byname.errors import BynameError
from byname.formats.atomic import refuse_overwrite
from byname.formats.dates import DateOrder, Dates, parse_year
from byname.formats.nesting import Flattener
from byname.formats.readers import read_rows
from byname.formats.rejects import Rejects, collect_rejects
from byname.formats.rows import (
    BATCH_ROWS,
    TOKENS,
    FrameRows,
    Rows,
    Wanted,
    find,
    from_pandas,
    listed,
    plain,
    text_of,
)
from byname.formats.sources import BLOCK_BYTES, Source, expand, name_of

__all__ = ["Reading", "canonical", "distinct", "parse_year", "read_files", "read_records"]

# Each field's usual names, best first. Case, spaces and punctuation do not matter.
_USUAL = {
    "id": "id_str id comment_id reply_id tweet_id status_id message_id review_id post_id",
    "text": "full_text text body selftext content message comment post tweet review raw_content "
    "post_text post_body post_content comment_text comment_body "
    "tweet_text message_text review_text review_body",
    "thread": "thread thread_id link_id conversation_id topic_id discussion_id submission_id post_id",
    "title": "title thread_title link_title topic_title submission_title post_title subject",
    "board": "board subreddit subforum forum board_name forum_name subreddit_name channel",
    "author": "author comment_author post_author username user screen_name "
    "author_name author_id user_id poster",
    "time": "time created_utc created_at timestamp datetime comment_datetime comment_date post_datetime "
    "post_date posted_at date_posted published_at date created posted post_time",
}
FIELDS = {name: usual.split() for name, usual in _USUAL.items()}
# Marks a kept column whose name is also a field's. The output drops it.
KEPT = "kept:"
# A hundred times the longest post that forums allow.
MAX_POST_BYTES = 10_000_000


@dataclass(frozen=True)
class Reading:
    """How to read posts where the defaults do not serve."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """The column for a field, such as `{"text": "body"}`. An empty name leaves the field out."""
    keep: Sequence[str] = ()
    """Other columns to carry along."""
    encoding: str | None = None
    on_error: Literal["stop", "skip"] = "stop"
    rejects: Path | None = None
    """Where skipped records are saved, as JSON Lines."""
    format: str | None = None
    date_order: DateOrder | None = None

    def __post_init__(self) -> None:
        if unknown := [name for name in self.columns if name not in FIELDS]:
            raise BynameError(f"a post has no field {unknown[0]!r}; its fields are {', '.join(FIELDS)}")
        if self.on_error not in ("stop", "skip"):
            raise BynameError(f"on_error is 'stop' or 'skip', not {self.on_error!r}")
        if self.date_order not in (None, "dmy", "mdy"):
            raise BynameError(f"the date order is 'dmy' or 'mdy', not {self.date_order!r}")


DEFAULTS = Reading()


def read_files(paths: Iterable[Source], reading: Reading = DEFAULTS) -> Iterator[pl.DataFrame]:
    """Batches of posts from files and folders, in order. The path `-` is standard input."""
    files = expand(paths)
    if reading.on_error == "skip":
        refuse_overwrite(reading.rejects, files)
    with collect_rejects(skip=reading.on_error == "skip", path=reading.rejects) as rejects:
        shaper = _Shaper(reading, rejects)
        for file in files:
            shaper.begin(name_of(file))
            batches = read_rows(
                file,
                shaper.wanted,
                shaper.refuse,
                format=reading.format,
                encoding=reading.encoding,
                keep=reading.keep,
            )
            frames = shaper.frames(batches, last=file is files[-1])
            yield from _one_ahead(frames) if file.is_file() else frames


def read_records(records: Iterable[Any], reading: Reading = DEFAULTS) -> Iterator[pl.DataFrame]:
    """Batches of posts from texts or dicts. None is an empty post."""
    with collect_rejects(skip=reading.on_error == "skip", path=reading.rejects) as rejects:
        shaper = _Shaper(reading, rejects)
        shaper.begin("posts")
        flattener = Flattener("posts", shaper.wanted, reading.keep, shaper.refuse)
        yield from shaper.frames(_record_rows(records, flattener), last=True)


def canonical(frame: Any, reading: Reading = DEFAULTS) -> pl.DataFrame:
    """A Polars or pandas frame as a canonical one, row for row. Polars columns are not copied."""
    with collect_rejects(skip=reading.on_error == "skip", path=reading.rejects) as rejects:
        shaper = _Shaper(reading, rejects)
        shaper.begin("frame")
        if isinstance(frame, pl.LazyFrame):
            frame = frame.collect()
        names = [str(name) for name in frame.columns]
        if not shaper.wanted.find("text", names):
            raise BynameError(shaper.wanted.missing(names))
        if not isinstance(frame, pl.DataFrame):
            used = shaper.used(names)
            frame = pl.DataFrame({name: from_pandas(frame.iloc[:, names.index(name)]) for name in used})
        posts = shaper.frame(FrameRows(frame, partial(range, 1, frame.height + 1)))
        shaper.check_names()
        return posts


def distinct(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Drop each post whose id and text both repeat an earlier one's, as when scrapes overlap."""
    runs: list[np.ndarray[Any, Any]] = []  # Sorted hashes, in runs that at least halve in length.
    for frame in frames:
        keys = frame.select(pl.struct("id", "text").hash()).to_series()
        hashes, new = keys.to_numpy(), keys.is_first_distinct().to_numpy(writable=True)
        for run in runs:
            new &= run.take(run.searchsorted(hashes), mode="clip") != hashes
        if not new.any():
            continue
        run = hashes[new]
        while runs and len(runs[-1]) < 2 * len(run):
            run = np.concatenate([runs.pop(), run])
        runs.append(np.sort(run))
        yield frame if new.all() else frame.filter(new)


def _one_ahead(frames: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Read the next batch while the caller's kernels, which release the GIL, work on this one."""
    with ThreadPoolExecutor(1) as pool:
        frame = next(frames, None)
        while frame is not None:
            coming = pool.submit(next, frames, None)
            yield frame
            frame = coming.result()


def _record_rows(records: Iterable[Any], flattener: Flattener) -> Iterator[Rows]:
    def rows() -> Rows:
        return flattener.rows((batch, partial(range, done + 1, done + 1 + len(batch))))

    batch: list[Any] = []
    done = size = 0
    for record in records:
        batch.append(record)
        text = record.get("text") if type(record) is dict else record
        size += len(text) if type(text) is str else 0
        if size >= BLOCK_BYTES or len(batch) == BATCH_ROWS:
            yield rows()
            batch, done, size = [], done + len(batch), 0
    if batch:
        yield rows()


class _Shaper:
    """Turns the rows of one source after another into canonical frames."""

    def __init__(self, reading: Reading, rejects: Rejects) -> None:
        self.wanted = Wanted(FIELDS, "text", reading.columns)
        self._reading, self._rejects = reading, rejects
        self._unseen = [name for name in (*reading.columns.values(), *reading.keep) if name]
        self._names: Sequence[str] = ()
        self._count = 0

    def begin(self, source: str) -> None:
        self._source, self._dates = source, Dates(self._reading.date_order)

    def refuse(self, line: int, problem: str, record: object) -> None:
        self._rejects.refuse(self._source, line, problem, record)

    def used(self, names: Sequence[str]) -> list[str]:
        fields = [name for field in FIELDS for name in self.wanted.find(field, names)]
        self._names = names
        return fields + [name for kept in self._reading.keep for name in find(kept, names)]

    def frames(self, batches: Iterable[Rows], *, last: bool) -> Iterator[pl.DataFrame]:
        for rows in batches:
            frame = self.frame(rows)
            if last and rows.complete:
                self.check_names()
            if frame.height:
                yield frame
        if last and self._count:
            self.check_names()

    def check_names(self) -> None:
        if self._unseen:
            raise BynameError(
                f"no column named {self._unseen[0]!r}; found {listed(self._names)}", self._source
            )

    def frame(self, rows: Rows) -> pl.DataFrame:
        self._names = rows.names if len(rows.names) > len(self._names) else self._names
        self._unseen = [name for name in self._unseen if not find(name, rows.names)]
        problems: dict[int, str] = {}
        columns = {"id": self._ids(rows), "text": self._texts(rows, problems)}
        columns |= self._context(rows, columns["id"], problems)
        for kept in self._reading.keep:
            found = find(kept, rows.names)
            column = rows.verbatim(found[0]) if found else _nulls(rows)
            columns[KEPT + kept if kept in FIELDS else kept] = column
        if TOKENS in rows.names:
            columns[TOKENS] = rows.column(TOKENS)
        self._count += len(rows)
        frame = pl.DataFrame(columns)
        if not problems:
            return frame
        lines = rows.lines()
        for row in sorted(problems):
            self.refuse(lines[row], problems[row], rows.record(row))
        return frame.filter(~pl.int_range(pl.len()).is_in(list(problems)))

    def _first_filled(self, rows: Rows, field: str) -> pl.Series | None:
        """Row by row, the best-named column that has a value."""
        result = None
        for name in self.wanted.find(field, rows.names):
            column = text_of(rows.column(name))
            if plain(name) == "linkid":
                column = column.str.strip_prefix("t3_")  # Reddit's comments point to `t3_` + the post's id.
            if column.str.len_bytes().min() == 0:
                column = column.replace("", None)
            result = column if result is None else result.fill_null(column)
            if not result.has_nulls():
                break
        return result

    def _ids(self, rows: Rows) -> pl.Series:
        ids = self._first_filled(rows, "id")
        if ids is not None and not ids.has_nulls():
            return ids
        numbers = pl.int_range(self._count + 1, self._count + 1 + len(rows), eager=True).cast(pl.String)
        return numbers if ids is None else ids.fill_null(numbers)

    def _texts(self, rows: Rows, problems: dict[int, str]) -> pl.Series:
        names = self.wanted.find("text", rows.names)
        texts = self._first_filled(rows, "text")
        texts = (_nulls(rows) if texts is None else texts).fill_null("")
        self._refuse_rivals(rows, names, texts)
        for row in rows.nested(names[0]) if names else ():
            problems[row] = (
                f"{names[0]!r} holds a list or an object, not text; name the text with --column text=NAME"
            )
        for row in (texts.str.len_bytes() > MAX_POST_BYTES).arg_true():
            problems[row] = f"this post is longer than the limit of {MAX_POST_BYTES:,} bytes"
        return texts

    def _refuse_rivals(self, rows: Rows, names: Sequence[str], texts: pl.Series) -> None:
        """Two usual names may share the rows, as `body` and `selftext` do, but may not disagree in one."""
        for name in names[1:]:
            if plain(names[0]) in ("text", "fulltext") and plain(name) != plain(names[0]):
                continue
            rival = rows.column(name)
            if rival.dtype == pl.String and ((rival != texts) & (rival != "")).any():
                problem = f"the text could be in any of {listed(names)}. Choose one with --column text=NAME"
                raise BynameError(problem, self._source)

    def _context(self, rows: Rows, ids: pl.Series, problems: dict[int, str]) -> dict[str, pl.Series]:
        found = {name: self._first_filled(rows, name) for name in ("thread", "title", "board", "author")}
        if "thread" not in self.wanted.chosen and (opening := find("selftext", rows.names)):
            # A Reddit submission opens the thread that bears its id.
            own = ids.zip_with(rows.column(opening[0]).is_not_null(), _nulls(rows))
            found["thread"] = own if found["thread"] is None else found["thread"].fill_null(own)
        found["time"] = self._times(rows, problems)
        return {name: column for name, column in found.items() if column is not None}

    def _times(self, rows: Rows, problems: dict[int, str]) -> pl.Series | None:
        result, unread = None, dict[int, str]()
        for name in self.wanted.find("time", rows.names):
            times, failures = self._dates.read(rows.column(name))
            if not times.is_between(datetime.min, datetime.max).all():  # Only a typed column can do this.
                problem = (
                    f"{name!r} holds a date beyond the years 1 to 9999; add --column time= to leave it out"
                )
                raise BynameError(problem, self._source)
            result, unread = times if result is None else result.fill_null(times), failures | unread
            if not result.has_nulls():
                break
        if result is not None:
            # A `time` column may hold only the hour, beside a `date` column that serves.
            problems |= {row: problem for row, problem in unread.items() if result[row] is None}
        return result


def _nulls(rows: Rows) -> pl.Series:
    return pl.repeat(None, len(rows), dtype=pl.String, eager=True)
