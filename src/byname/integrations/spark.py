"""Tag, learn and train on Spark DataFrames. Every worker needs byname installed."""

import pickle
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from os import PathLike
from typing import TYPE_CHECKING, Any, cast

import polars as pl
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sql
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StringType, StructField, StructType, TimestampNTZType

from byname import api
from byname.errors import BynameError
from byname.formats.dates import DateOrder
from byname.formats.posts import DEFAULTS, FIELDS, Reading, canonical
from byname.formats.rows import Wanted, find, listed
from byname.products.catalog import Catalog, CatalogSource
from byname.products.forum import SAMPLE_BYTES
from byname.products.model import ProductModel
from byname.tagging.model import Model

if TYPE_CHECKING:
    from byname.entities.filters import Combination
    from byname.entities.fsner import FilterModel, Voting
    from byname.entities.gazetteers import GazetteerSource

# Columns that travel beside a post's fields: its id as given, the caller's order, and its place in the input.
_ID, _ORDER, _POSITION = _CARRIED = "byname_id", "byname_order", "byname_position"

# Threads are sampled by bucket. With this many, a terabyte of text has buckets of a tenth of the sample.
_BUCKETS = 100_000


def tag(
    posts: DataFrame,
    model: Model | str | PathLike[str],
    *,
    order_by: str | Column | None = None,
    partitions: int | None = None,
    columns: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
    threshold: float | None = None,
    zones: bool = False,
    alternatives: int = 0,
) -> DataFrame:
    """One row a mention, as from `Model.tag_frame` but with no `post` and in no particular order.

    A thread's posts are read in the DataFrame's order, or by `order_by`. `partitions` is how many tasks
    share the threads. `columns` and `date_order` are those of `Reading`.
    """
    model = model if isinstance(model, Model) else api.load(model)
    reading = Reading(columns=columns or {}, date_order=date_order)
    options: dict[str, Any] = {"threshold": threshold, "zones": zones, "alternatives": alternatives}
    if not _columns_of("id", posts, reading):
        raise BynameError(
            f"the posts need an id column for their mentions to refer to; found {listed(posts.columns)}"
        )
    posts = _selected(posts, reading, order_by)
    if model.uses_context and _has_threads(posts, reading):
        if set(posts.columns) - {*FIELDS, *_CARRIED} or reading.columns:
            posts, reading = _canonical(posts, reading), DEFAULTS
        posts = _by_thread(posts, partitions)

    nothing = model.tag_frame(pl.DataFrame(schema={"text": pl.String}), **options).drop("id", "post")
    found = from_arrow_schema(nothing.to_arrow(compat_level=pl.CompatLevel.oldest()).schema)
    schema = StructType([StructField("id", posts.schema[_ID].dataType), *found])
    arrow_schema, pickled = to_arrow_schema(schema), pickle.dumps(model)

    def tag_partition(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for frame, table in _opened(pickled).tag_batches(_frames(batches, reading), threads=1, **options):
            yield from _batches(table.with_columns(id=frame[_ID].gather(table["post"])), arrow_schema)

    return posts.mapInArrow(tag_partition, schema)


def sample(
    posts: DataFrame,
    *,
    sample_bytes: int = SAMPLE_BYTES,
    order_by: str | Column | None = None,
    columns: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
) -> DataFrame:
    """Whole threads, chosen by hash, with about `sample_bytes` of text. The columns get byname's names."""
    reading = Reading(columns=columns or {}, date_order=date_order)
    posts = _canonical(_selected(posts, reading, order_by), reading)
    bucket = sql.pmod(sql.xxhash64(_thread()), sql.lit(_BUCKETS)).alias("bucket")
    sizes = sorted(posts.groupBy(bucket).agg(sql.sum(sql.octet_length("text"))).collect())
    totals = accumulate(size for _, size in sizes)
    last = next((row[0] for row, total in zip(sizes, totals, strict=True) if total >= sample_bytes), _BUCKETS)
    chosen = posts.where(bucket <= last).withColumn("id", sql.col(_ID).cast("string"))
    return (chosen if order_by is None else chosen.orderBy(_ORDER, _POSITION)).select(*FIELDS)


def learn(
    posts: DataFrame,
    catalog: CatalogSource | DataFrame,
    *,
    method: str = "joint",
    order_by: str | Column | None = None,
    columns: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
) -> ProductModel:
    """`byname.learn` on the driver, from a `sample` of the forum."""
    products = Catalog.read(_records(catalog) if isinstance(catalog, DataFrame) else catalog)
    chosen = sample(posts, order_by=order_by, columns=columns, date_order=date_order).persist()
    try:
        chosen.count()  # All workers filter at once; `_records` alone would have them take turns.
        return api.learn(_records(chosen), products, method=method)
    finally:
        chosen.unpersist()


def train(
    labelled: DataFrame,
    *,
    filters: "str | Combination" = "GTRM",
    gazetteers: "GazetteerSource | None" = None,
    voting: "Voting" = "refined",
    precedence: Sequence[str] = (),
) -> "FilterModel":
    """`byname.train(method="filters")`: each partition is counted on its worker, and the counts are added.

    A row has `text` and `mentions` (structs of `start`, `end` and `type`), or `tokens` and `tags`.
    """
    from byname.entities.fsner import FilterModel
    from byname.entities.gazetteers import Gazetteers

    empty = FilterModel(filters, gazetteers=Gazetteers.of(gazetteers), voting=voting, precedence=precedence)

    def count_partition(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        shard = empty.merge()
        shard.learn_many(row for batch in batches for row in batch.to_pylist())
        yield pa.record_batch({"shard": [pickle.dumps(shard)]})

    shards = labelled.mapInArrow(count_partition, "shard binary").collect()
    return empty.merge(*(pickle.loads(row.shard) for row in shards)).checked()


@lru_cache(maxsize=2)
def _opened(pickled: bytes) -> Model:
    """Spark keeps a Python worker alive from task to task, and with it this cache."""
    return cast(Model, pickle.loads(pickled))


def _columns_of(field: str, posts: DataFrame, reading: Reading) -> list[str]:
    return list(Wanted(FIELDS, "text", reading.columns).find(field, posts.columns))


def _has_threads(posts: DataFrame, reading: Reading) -> bool:
    return bool(_columns_of("thread", posts, reading) or find("selftext", posts.columns))


def _selected(posts: DataFrame, reading: Reading, order_by: str | Column | None) -> DataFrame:
    """Only the columns that byname reads, and the carried ones."""
    canonical(pl.DataFrame(schema=dict.fromkeys(posts.columns, pl.String)), reading)  # Fails on the driver.
    quoted = {name: sql.col("`" + name.replace("`", "``") + "`") for name in posts.columns}
    used = dict.fromkeys(name for field in FIELDS for name in _columns_of(field, posts, reading))
    ids = [quoted[name] for name in _columns_of("id", posts, reading)] or [sql.lit(None).cast("string")]
    order = sql.col(order_by) if isinstance(order_by, str) else sql.lit(0) if order_by is None else order_by
    return posts.select(
        # mapInArrow takes a dot for a nested field; byname finds a column whatever its punctuation.
        *(quoted[name].alias(re.sub("[.`]", "_", name)) for name in used),
        (ids[0] if len(ids) == 1 else sql.coalesce(*(one.cast("string") for one in ids))).alias(_ID),
        order.alias(_ORDER),
        sql.monotonically_increasing_id().alias(_POSITION),
    )


def _canonical(posts: DataFrame, reading: Reading) -> DataFrame:
    """The posts as one machine would read them, so that Spark need not know how a thread is named."""
    fields = [StructField(name, TimestampNTZType() if name == "time" else StringType()) for name in FIELDS]
    schema = StructType([*fields, *(StructField(name, posts.schema[name].dataType) for name in _CARRIED)])
    arrow_schema = to_arrow_schema(schema)

    def read_partition(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for frame in _frames(batches, reading):
            absent = (pl.lit(None).alias(name) for name in FIELDS if name not in frame.columns)
            yield from _batches(frame.with_columns(absent), arrow_schema)

    return posts.mapInArrow(read_partition, schema)


def _thread() -> Column:
    """A post without a thread is one of its own, so that such posts do not all go to one task."""
    named = sql.nullif(sql.col("thread").cast("string"), sql.lit(""))
    return sql.coalesce(named, sql.col(_POSITION).cast("string"))


def _by_thread(posts: DataFrame, partitions: int | None) -> DataFrame:
    spread = posts.repartition(partitions, _thread()) if partitions else posts.repartition(_thread())
    return spread.sortWithinPartitions("thread", _ORDER, _POSITION).drop(_ORDER, _POSITION)


def _frames(batches: Iterable[pa.RecordBatch], reading: Reading) -> Iterator[pl.DataFrame]:
    for batch in batches:
        frame = pl.DataFrame(batch)
        carried = [name for name in _CARRIED if name in frame.columns]
        yield canonical(frame.drop(carried), reading).hstack(frame[carried])


def _batches(frame: pl.DataFrame, schema: pa.Schema) -> list[pa.RecordBatch]:
    table = frame[schema.names].to_arrow(compat_level=pl.CompatLevel.oldest())
    return list(table.cast(schema).to_batches())


def _records(frame: DataFrame) -> Iterator[dict[str, Any]]:
    """The rows on the driver, which holds one partition at a time."""
    return (row.asDict() for row in frame.toLocalIterator())
