"""Product models' speed through each interface, beside dictionary matchers timed in the same run."""

import gzip
import json
import sys
import tempfile
from functools import cache, partial
from pathlib import Path
from string import ascii_lowercase

import polars as pl

import byname
from benchmarks.linking import domains
from benchmarks.measure import BYNAME, DATA, cost, side_by_side, table
from benchmarks.peers import Dictionary, flashtext, generated_aliases
from byname.formats.labelled import read_labelled
from byname.formats.posts import read_files

POSTS, CATALOG = DATA / "phones" / "posts.jsonl.gz", DATA / "phones" / "catalog.csv"


@cache
def contenders():
    """The phone forum, the default model of it, and the generated aliases."""
    phones = domains()[0]
    return (
        phones.posts,
        byname.learn(phones.posts, phones.catalog),
        generated_aliases(phones.catalog, phones.posts["text"]),
    )


def matching(dictionary, frame):
    texts = frame["text"].to_list()

    def work():
        for text in texts:
            dictionary.find(text)

    return work


def other_texts(posts):
    spanish = [message.text for message in read_labelled(DATA / "tweets" / "xlime-es" / "train.conll")]
    yield "1,000 phone posts", posts.head(1000)
    yield "ten times the phone forum", pl.concat([posts] * 10)
    yield "the car forum", domains()[1].posts
    yield (
        "the headphone forum",
        pl.concat(read_files([DATA / "headphones" / "posts.jsonl.gz"]), how="diagonal_relaxed"),
    )
    yield "Spanish tweets", pl.DataFrame({"text": spanish * 5})
    cyrillic = pl.col("text").str.replace_many(list(ascii_lowercase), list("абцдефгхийклмнопярстужвщыз"))
    yield "small letters made Cyrillic", posts.head(50_000).select(cyrillic)
    yield "an emoji after every word", posts.head(50_000).select(pl.col("text").str.replace_all(" ", " 😀 "))
    yield (
        "posts of 1 MB",
        posts.group_by(pl.int_range(pl.len()) // 4500).agg(pl.col("text").str.join("\n")).select("text"),
    )


def tagging():
    posts, model, aliases = contenders()
    dictionary, extract, texts = Dictionary(aliases), flashtext(aliases), posts["text"].to_list()
    gren = byname.learn(posts, CATALOG, method="gren")
    works = {
        f"ahocorasick-rs, {len(aliases):,} names": matching(dictionary, posts),
        "`tag_frame`, one thread": lambda: model.tag_frame(posts, threads=1),
        "`tag_frame`, two threads": lambda: model.tag_frame(posts, threads=2),
        "`tag_frame`, one thread, only `text`": lambda: model.tag_frame(posts.select("text"), threads=1),
        "`tag_many` on strings, one thread": lambda: sum(map(len, model.tag_many(texts, threads=1))),
        "GREN, `tag_frame`, one thread": lambda: gren.tag_frame(posts, threads=1),
    }
    seconds = side_by_side(*works.values())
    rows = [
        [name, f"{len(texts) / taken:,.0f}", f"{seconds[0] / taken:.2f}"]
        for name, taken in zip(works, seconds, strict=True)
    ]
    table("The phone forum", ["", "posts/s", "times the peer"], rows)

    rows = []
    for name, frame in other_texts(posts):
        works = matching(dictionary, frame), partial(model.tag_frame, frame, threads=1)
        peer, ours = side_by_side(*works, repeats=2 if frame.height > len(texts) else 5)
        rows.append([name, f"{frame['text'].str.len_bytes().sum() / ours / 1e6:.0f}", f"{peer / ours:.2f}"])
    table("Other text: `tag_frame`, one thread", ["", "MB/s", "times ahocorasick-rs"], rows)

    some = texts[::27]
    seconds = side_by_side(lambda: list(map(extract, some)), lambda: list(map(model.tag, some)))
    rows = [
        [name, f"{taken / len(some) * 1e6:.1f}"]
        for name, taken in zip(("flashtext", "`model.tag`"), seconds, strict=True)
    ]
    table("One post a call", ["", "µs"], rows)


def commands():
    _, model, aliases = contenders()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model.save(folder / "model")
        (folder / "names.json").write_text(json.dumps(aliases))
        (folder / "line.txt").write_text("Still prefer ip 5 then note 2\n")
        one_line = [*BYNAME, "tag", folder / "line.txt", "-m", folder / "model"]
        script = [
            sys.executable,
            "-m",
            "benchmarks.dictionary_script",
            folder / "names.json",
            POSTS,
            folder / "peer.jsonl",
        ]
        lines = {
            "an ahocorasick-rs script, the phone forum": script,
            "`byname tag`, the phone forum": [
                *BYNAME,
                "tag",
                POSTS,
                "-m",
                folder / "model",
                "-o",
                folder / "out.jsonl",
            ],
            "`byname tag`, one line": one_line,
            "`byname explain`": [*BYNAME, "explain", "-m", folder / "model", "my sgs3"],
            "`byname names`": [*BYNAME, "names", "-m", folder / "model"],
            "`byname --help`": [*BYNAME, "--help"],
        }
        rows = [[label, *min(cost(*command) for _ in range(3))] for label, command in lines.items()]
        rows.append(
            [
                "`byname tag`, one line, compiling",
                *cost("env", f"NUMBA_CACHE_DIR={folder / 'cache'}", *one_line),
            ]
        )
    table("Whole commands", ["", "seconds", "CPU seconds", "peak MB"], rows)


def learning():
    with tempfile.TemporaryDirectory() as name:
        folder, lines = Path(name), gzip.decompress(POSTS.read_bytes())
        with (folder / "ten.jsonl").open("wb") as tenfold:
            for copy in range(10):  # With ids and threads of their own, or they would count once.
                tenfold.write(
                    lines.replace(b'"id": "', b'"id": "%d' % copy).replace(
                        b'"thread": "', b'"thread": "%d' % copy
                    )
                )
        learn = [*BYNAME, "learn", "--catalog", CATALOG, "-o", folder / "model"]
        rows = [
            ["`byname learn`", *cost(*learn, POSTS)],
            ["`byname learn`, ten times the forum", *cost(*learn, folder / "ten.jsonl")],
            ["`byname learn --method gren`", *cost(*learn, POSTS, "--method", "gren")],
            ["`byname cluster`", *cost(*BYNAME, "cluster", POSTS, "-o", folder / "paths")],
        ]
    table("Learning the phone forum", ["", "seconds", "CPU seconds", "peak MB"], rows)
