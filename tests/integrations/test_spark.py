import os
import shutil
import sys

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import byname
from byname import demo
from byname.formats.posts import read_files

pyspark = pytest.importorskip("pyspark.sql")
if not shutil.which("java"):
    pytest.skip("Spark needs Java", allow_module_level=True)

from byname.integrations import spark  # noqa: E402


@pytest.fixture(scope="module")
def session():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.session.timeZone": "Pacific/Auckland",
            "spark.sql.shuffle.partitions": "3",
            # Threads straddle batches.
            "spark.sql.execution.arrow.maxRecordsPerBatch": "37",
        }
        with pyspark.SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as session:
            yield session


def distributed(session, frame, partitions=3):
    """The rows in order, cut into several partitions."""
    numbered = frame.with_columns(pl.col(pl.Datetime).dt.replace_time_zone("UTC"), row=pl.int_range(pl.len()))
    table = numbered.to_arrow(compat_level=pl.CompatLevel.oldest())
    ranges = session.createDataFrame(table).repartitionByRange(partitions, "row")
    return ranges.sortWithinPartitions("row").drop("row")


def assert_same(found, expected):
    assert expected.height
    assert_frame_equal(
        pl.DataFrame(found.toArrow()).sort("id", "start"),
        expected.drop("post").sort("id", "start"),
        check_exact=True,
    )


def test_spark_finds_what_one_machine_finds(session, linker, posts):
    options = {"zones": True, "alternatives": 2, "threshold": 0.2}
    expected = linker.tag_frame(posts, **options)
    assert not expected.equals(linker.tag_frame(posts.drop("thread"), **options)), "threads must matter here"
    assert_same(spark.tag(distributed(session, posts), linker, partitions=4, **options), expected)


def test_order_by_restores_the_order_of_a_thread(session, linker, posts, tmp_path):
    linker.save(tmp_path / "model")
    shuffled = posts.sample(fraction=1, shuffle=True, seed=0)
    found = spark.tag(distributed(session, shuffled), tmp_path / "model", order_by="time")
    assert_same(found, linker.tag_frame(posts))


def test_columns_are_read_as_on_one_machine(session, linker, posts):
    some = pl.int_range(pl.len()) % 2 == 0
    export = posts.select(
        "id",
        pl.col("text").alias("what.was said"),
        link_id=pl.when(some).then("t3_" + pl.col("thread")).otherwise("thread"),
        subreddit="board",
        created_utc=pl.col("time").dt.epoch("s"),
    )
    found = spark.tag(distributed(session, export), linker, columns={"text": "what.was said"})
    assert_same(found, linker.tag_frame(posts.drop("title")))


def test_ids_keep_their_type_and_empty_posts_pass(session, entity_model):
    posts = session.createDataFrame(
        [(2**62, "met Bo in town"), (2, None), (None, "in Lima today")], ["id", "text"]
    )
    found = spark.tag(posts, entity_model).select("id", "text", "type").collect()
    assert set(map(tuple, found)) == {(2**62, "Bo", "person"), (None, "Lima", "place")}
    assert spark.tag(posts.limit(0), entity_model).collect() == []


@pytest.mark.parametrize(
    ("names", "options", "problem"),
    [
        (["id", "words"], {}, "no column holds the text"),
        (["number", "text"], {}, "need an id column"),
        (["id", "text"], {"columns": {"thread": "topic"}}, "no column named 'topic'"),
        (["id", "text"], {"threshold": 3}, "threshold"),
    ],
)
def test_mistakes_are_told_before_any_job_starts(session, linker, names, options, problem):
    with pytest.raises(byname.BynameError, match=problem):
        spark.tag(session.createDataFrame([("1", "my cs3")], names), linker, **options)


def test_a_worker_opens_a_model_once(session, linker, posts):
    def workers():
        def report(batches):
            import pyarrow as pa

            from byname.integrations.spark import _opened

            list(batches)
            yield pa.record_batch({"pid": [os.getpid()], "opened": [_opened.cache_info().misses]})

        return dict(session.range(0, 8, 1, 8).mapInArrow(report, "pid long, opened long").collect())

    before = workers()
    spark.tag(distributed(session, posts), byname.learn(posts[:200], demo.CATALOG), partitions=12).collect()
    after = workers()
    assert len(after) < 6
    assert max(opened - before.get(pid, 0) for pid, opened in after.items()) == 1


def test_a_sample_is_of_whole_threads_in_order(session, posts):
    sample = pl.DataFrame(spark.sample(distributed(session, posts), sample_bytes=8000).toArrow())
    assert_frame_equal(sample, posts.filter(pl.col("thread").is_in(sample["thread"].to_list())))
    sizes = sample.group_by("thread").agg(pl.col("text").str.len_bytes().sum())["text"]
    assert 8000 <= sizes.sum() < 8000 + sizes.max()


def test_a_forum_that_fits_teaches_the_same_on_spark(session, linker, posts):
    catalog = session.read.csv(str(demo.CATALOG), header=True)
    assert spark.learn(distributed(session, posts), catalog).tag_frame(posts).equals(linker.tag_frame(posts))


def test_merged_shards_hold_the_counts_of_one_machine(session, entity_model, labelled):
    # Both partitions hold the same messages, and both must count.
    merged = spark.train(distributed(session, pl.DataFrame(labelled), partitions=2)).pack().arrays
    expected = entity_model.pack().arrays
    assert merged.keys() == expected.keys()
    assert all(np.array_equal(merged[name], expected[name]) for name in expected)


def test_the_real_car_forum(session, data):
    posts = pl.concat(read_files([data / "cars/posts.jsonl.gz"]), how="diagonal")
    model = byname.learn(posts, data / "cars/catalog.csv")
    session.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", 2000)
    assert_same(spark.tag(distributed(session, posts), model), model.tag_frame(posts))
