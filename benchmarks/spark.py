"""What Spark adds to tagging, in CPU time."""

import os
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import psutil

import byname
from benchmarks.measure import DATA, best_time, table
from byname.formats.posts import read_files

COPIES = 5


def tree_time():
    """The CPU seconds of this process, the JVM and its Python workers, ended ones included."""
    me = psutil.Process()
    return sum(sum(process.cpu_times()[:4]) for process in [me, *me.children(recursive=True)])


def local_session():
    from pyspark.sql import SparkSession

    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.memory": "4g",
    }
    return SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()


def speed():
    from byname.integrations import spark

    forum = pl.concat(read_files([DATA / "phones/posts.jsonl.gz"]), how="diagonal")
    model = byname.learn(forum, DATA / "phones/catalog.csv")
    posts = pl.concat(forum.with_columns(pl.col("id", "thread") + f"/{copy}") for copy in range(COPIES))
    alone = best_time(partial(model.tag_frame, posts, threads=1), 2, time.process_time)
    with TemporaryDirectory() as folder, local_session() as session:
        source, target = str(Path(folder, "posts.parquet")), str(Path(folder, "mentions"))
        posts.write_parquet(source)

        def job(frame):
            return lambda: spark.tag(frame, model).write.parquet(target, mode="overwrite")

        frame = session.read.parquet(source)
        threaded = best_time(job(frame), 3, tree_time)
        found = pl.read_parquet(f"{target}/*.parquet").sort("id", "start")
        same = found.equals(model.tag_frame(posts).drop("post").sort("id", "start"))
        renamed = best_time(job(frame.withColumnRenamed("thread", "link_id")), 1, tree_time)
        unthreaded = best_time(job(frame.drop("thread")), 1, tree_time)
    timings = {
        "`tag_frame`, in memory": alone,
        "Spark, no thread column and so no shuffle": unthreaded,
        "Spark, with threads": threaded,
        "Spark, with threads, under other column names": renamed,
    }
    table(
        f"Tagging {posts.height:,} posts, Parquet to Parquet; the same mentions as one machine: {same}",
        ["", "CPU µs a post", "added by Spark"],
        [
            [name, f"{1e6 * seconds / posts.height:.1f}", f"{1e6 * (seconds - alone) / posts.height:.1f}"]
            for name, seconds in timings.items()
        ],
    )
