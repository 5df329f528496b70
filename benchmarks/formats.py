"""Reading and writing on the phone forum."""

import gzip
import random
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import polars as pl

import byname
from benchmarks.measure import BYNAME, DATA, best_time, cost, table
from byname.formats.output import open_output
from byname.formats.posts import read_files
from byname.formats.sources import zstd

POSTS = DATA / "phones" / "posts.jsonl.gz"
CATALOG = DATA / "phones" / "catalog.csv"
SAMPLE = 8000  # Posts to learn from: the model's accuracy does not matter here.


@contextmanager
def workplace(method):
    """A folder with the forum as `all.jsonl`, a `sample.jsonl` and a `model`."""
    with tempfile.TemporaryDirectory() as name:
        folder, data = Path(name), gzip.decompress(POSTS.read_bytes())
        (folder / "all.jsonl").write_bytes(data)
        (folder / "sample.jsonl").write_bytes(b"\n".join(data.split(b"\n", SAMPLE)[:SAMPLE]))
        byname.learn(folder / "sample.jsonl", CATALOG, method=method).save(folder / "model")
        yield folder


def speed(method="joint"):
    """Processor time to read and to write each format, beside the time to tag the same posts."""
    with workplace(method) as folder:
        frame = pl.read_ndjson(folder / "all.jsonl", infer_schema_length=None)
        frame.write_csv(folder / "all.csv")
        frame.write_json(folder / "all.json")
        frame.write_parquet(folder / "all.parquet")
        (folder / "all.txt").write_bytes(frame["text"].str.replace_all(r"\s", " ").str.join("\n")[0].encode())
        (folder / "all.jsonl.zst").write_bytes(zstd().compress((folder / "all.jsonl").read_bytes()))
        shutil.copy(POSTS, folder / "all.jsonl.gz")
        model, frames = byname.load(folder / "model"), list(read_files([POSTS]))
        tagged = list(model.tag_batches(frames))

        def read(path):
            assert sum(map(len, read_files([path]))) == frame.height

        def write(path):
            with open_output(path) as out:
                for posts, mentions in tagged:
                    out.write(posts, mentions)

        work = {f"tag ({method})": lambda: list(model.tag_batches(frames, threads=1))}
        for kind in "jsonl", "jsonl.gz", "jsonl.zst", "json", "csv", "parquet", "txt":
            work[f"read .{kind}"] = lambda kind=kind: read(folder / f"all.{kind}")
        for kind in "jsonl", "jsonl.gz", "csv", "parquet":
            work[f"write .{kind}"] = lambda kind=kind: write(folder / f"out.{kind}")
        seconds = {name: best_time(step, clock=time.process_time) for name, step in work.items()}
    rows = [(name, taken, f"{frame.height / taken:,.0f}") for name, taken in seconds.items()]
    table(f"Files in and out, {frame.height:,} posts", ["step", "CPU seconds", "posts/s"], rows)


def memory(method="joint"):
    """Peak memory of `byname tag` on the forum, and on ten copies of it in one file."""
    with workplace(method) as folder:
        frame = pl.read_ndjson(folder / "all.jsonl", infer_schema_length=None)
        rows = []
        for source, target in ("jsonl.gz", "jsonl"), ("csv", "csv"), ("parquet", "parquet"):
            peaks = []
            for copies in 1, 10:
                path = folder / f"copies.{source}"
                if source == "jsonl.gz":
                    path.write_bytes(POSTS.read_bytes() * copies)
                else:
                    getattr(pl.concat([frame.lazy()] * copies), f"sink_{source}")(path)
                command = [*BYNAME, "tag", "-m", "model", path.name, "-o", f"out.{target}"]
                peaks.append(cost(*command, cwd=folder)[2])
            rows.append((f".{source} to .{target}", *peaks))
    table("Peak memory of `byname tag`, MB", ["files", "the forum", "ten times"], rows)


def survival(method="joint", kills=50):
    """Kill each command at random moments, half of them just after it first touches its output."""
    rng = random.Random(0)
    with workplace(method) as folder:

        def output():
            return (folder / "out.jsonl").read_bytes()

        def model():
            return list(byname.load(folder / "model").tag_many(folder / "sample.jsonl"))

        commands = {
            "tag": (["sample.jsonl", "-m", "model", "-o", "out.jsonl"], output, folder),
            "learn": (
                ["sample.jsonl", "--catalog", CATALOG, "--method", method, "-o", "model"],
                model,
                folder / "model",
            ),
        }
        rows = []
        for name, (arguments, result, watched) in commands.items():
            command = [*BYNAME, name, *arguments]
            whole = best_time(
                lambda c=command: subprocess.run(c, cwd=folder, check=True, capture_output=True), 1
            )
            expected, killed, intact = result(), 0, 0
            for attempt in range(kills):
                changed = watched.stat().st_mtime_ns
                with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as process:
                    while attempt % 2 and watched.stat().st_mtime_ns == changed and process.poll() is None:
                        time.sleep(0.0005)
                    time.sleep(rng.uniform(0, 0.02 if attempt % 2 else whole))
                    process.kill()
                killed += process.returncode != 0
                intact += result() == expected
            rows.append((name, kills, killed, intact))
    table("Killed at random moments", ["command", "runs", "killed before the end", "result intact"], rows)
