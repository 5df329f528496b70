"""Posts come out the same however their file was saved. All example data is made up."""

import csv
import gzip
import io
import json
import random
from contextlib import suppress
from datetime import datetime

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from byname.errors import BynameError
from byname.formats import delimited, posts, sources, workbooks
from byname.formats.posts import Reading, canonical, distinct, read_files, read_records

HEADER = ["id", "thread", "time", "text"]
ROWS = [
    ["007", "t1", "2018-02-19T17:38:00", 'Él dijo: "compré el móvil", y está muy bien; más o menos'],
    ["1294030472427835393", "t1", "2018-02-20T09:00:00", "two\nlines,\n\nand a\ttab | bar"],
    ["p3", "t2", "2019-12-31T23:59:59", "=1+1"],
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
EXPECTED = [record | {"time": datetime.fromisoformat(record["time"])} for record in RECORDS]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def as_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def long_window(data):
    """A stream that, like Reddit's dumps, declares a 2 GB window."""
    zstd = sources.zstd()
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    return compressor.compress(data) + compressor.flush()


def saved(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


CSV, JSONL = as_csv([HEADER, *ROWS]), as_lines(RECORDS)
SAVED = {
    "clean.csv": CSV,
    "CAPITALS.CSV": as_csv([[f"{name.upper()} " for name in HEADER], *ROWS]),
    "semicolons.csv": as_csv([HEADER, *ROWS], delimiter=";"),
    "bars.csv": as_csv([HEADER, *ROWS], delimiter="|"),
    "tabs.tsv": as_csv([HEADER, *ROWS], delimiter="\t"),
    "crlf.csv": as_csv([HEADER, *ROWS], lineterminator="\r\n"),
    "cr.csv": as_csv([HEADER, *ROWS], lineterminator="\r", quoting=csv.QUOTE_ALL),
    "no-final-newline.csv": CSV.rstrip(),
    "title.csv": "Posts, exported on Monday\n\n" + CSV,
    "separator-line.csv": "sep=;\n" + as_csv([HEADER, *ROWS], delimiter=";"),
    "empty-rows.csv": as_csv([HEADER, ROWS[0], [], ["", "", "", ""], ["  "], *ROWS[1:], []]),
    "trailing-separator.csv": as_csv([[*row, ""] for row in (HEADER, *ROWS)]),
    "padded.csv": "".join(", ".join(as_csv([[cell]])[:-1] for cell in row) + "\n" for row in (HEADER, *ROWS)),
    "joined.csv": as_csv([HEADER, ROWS[0], ["\ufeffid", *HEADER[1:]], *ROWS[1:]]),
    "usual-names.csv": as_csv([["Comment ID", "link_id", "createdAt", "Body"], *ROWS]),
    "bom.csv": CSV.encode("utf-8-sig"),
    "windows.csv": CSV.encode("cp1252"),
    "excel-unicode.txt": as_csv([HEADER, *ROWS], delimiter="\t").encode("utf-16"),
    "zipped.csv.gz": gzip.compress(CSV.encode()),
    "clean.jsonl": JSONL,
    "gaps.jsonl": "\n" + JSONL.replace("}\n", "}\r\n  \r\n"),
    "powershell.jsonl": JSONL.encode("utf-16"),
    "lines.json": JSONL,
    "array.json": json.dumps(RECORDS),
    "indented.json": json.dumps(RECORDS, indent=2),
    "array.jsonl": json.dumps(RECORDS),
    "jq.json": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "RC_2018-02.zst": long_window(JSONL.encode()),
    "two-members.jsonl.gz": b"".join(gzip.compress(as_lines([record]).encode()) for record in RECORDS),
    "posts [1].parquet": saved(pl.DataFrame(EXPECTED).write_parquet),
    "posts.xlsx": saved(lambda file: pl.DataFrame(EXPECTED).write_excel(file, position="B3")),
}


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return [
            post for frame in read_files([tmp_path / name], Reading(**options)) for post in frame.to_dicts()
        ]

    return read


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_posts(read, name):
    assert read(name, SAVED[name]) == EXPECTED


@pytest.mark.parametrize(
    "name", ["crlf.csv", "tabs.tsv", "gaps.jsonl", "indented.json", "array.json", "jq.json"]
)
@pytest.mark.parametrize("size", [37, 64, 101])
def test_where_blocks_end_changes_nothing(read, monkeypatch, name, size):
    monkeypatch.setattr(sources, "BLOCK_BYTES", size)
    monkeypatch.setattr("byname.formats.readers.BLOCK_BYTES", size)
    assert read(name, SAVED[name], encoding="utf-8") == EXPECTED


@given(
    st.lists(st.text(st.sampled_from('a ,;"\n\r\t\ufeffé\0x^') | st.characters(codec="utf-8")), min_size=1)
)
def test_any_text_survives_csv_and_json(tmp_path_factory, texts):
    folder = tmp_path_factory.mktemp("texts")
    (folder / "a.csv").write_bytes(
        as_csv([["id", "text"], *enumerate(texts)], lineterminator="\r\n").encode()
    )
    (folder / "b.jsonl").write_bytes(as_lines({"text": text} for text in texts).encode())
    (folder / "c.json").write_bytes(json.dumps([{"text": text} for text in texts]).encode())
    assert pl.concat(read_files([folder], Reading(encoding="utf-8")))["text"].to_list() == texts * 3


@given(
    st.lists(st.sampled_from(["a", ",", '"', '""', "\n", "\r\n", " ", "b,c\n", '"d\ne",f\n'])).map("".join)
)
def test_the_fast_csv_path_agrees_with_the_csv_module(tmp_path_factory, body):
    path = tmp_path_factory.mktemp("csv") / "posts.csv"
    path.write_bytes(f"id,text\n{body}\n".encode())
    reading = Reading(on_error="skip")
    fast = [frame.rows() for frame in read_files([path], reading)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_read_regular", lambda *_: None)
        slow = [frame.rows() for frame in read_files([path], reading)]
    assert [row for rows in fast for row in rows] == [row for rows in slow for row in rows]


def texts(found):
    return [post["text"] for post in found]


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.json", "a.txt"])
@pytest.mark.parametrize("content", ["", "\n\n", "\ufeff"])
def test_an_empty_file_has_no_posts(read, name, content):
    assert read(name, content) == []


def test_plain_text_is_one_post_a_line(read):
    found = read("a.txt", '[quote]hi[/quote], text\n\n"two"\u2028still two\r\n{braces}\n\n\n')
    assert texts(found) == ["[quote]hi[/quote], text", "", '"two"\u2028still two', "{braces}"]


@pytest.mark.parametrize(
    "lines", [["comment, please", "b"], ["hello", "body,time"], ['["so"] true'], ["text", "b"]]
)
def test_prose_is_not_taken_for_a_table_or_json(read, lines):
    assert texts(read("a.txt", "\n".join(lines))) == lines


def test_utf8_after_a_long_ascii_start(read):
    assert texts(read("a.txt", "plain\n" * 400_000 + "naïve 😀\n"))[-1] == "naïve 😀"


def test_half_an_emoji_keeps_offsets(read):
    assert texts(read("a.jsonl", '{"text": "\\ud83d sgs3"}\n{"text": "b"}')) == ["\ufffd sgs3", "b"]
    assert next(read_records(["\ud83d sgs3"]))["text"].to_list() == ["\ufffd sgs3"]


def test_a_key_that_appears_late(read, monkeypatch):
    monkeypatch.setattr(sources, "BLOCK_BYTES", 1000)
    found = read("a.jsonl", as_lines([{"text": "a"}] * 499 + [{"text": "b", "title": "late"}]))
    assert (len(found), found[-1]["title"]) == (500, "late")


@pytest.mark.parametrize("columns", [{}, {"text": "text"}])
def test_records_of_changing_shape(read, monkeypatch, columns):
    monkeypatch.setattr(sources, "BLOCK_BYTES", 64)
    shapes = [{"text": "a"}, {"text": "b", "n": {"x": 1}}, {"text": 3, "a\\b": 0}, "d", {}, {"text": "e"}]
    found = read("a.jsonl", as_lines(shape for shape in shapes for _ in range(40)), columns=columns)
    assert texts(found) == [text for text in ["a", "b", "3", "d", "", "e"] for _ in range(40)]


def test_json_numbers_become_ids_without_loss(read):
    found = read(
        "a.jsonl", '{"id": 1294030472427835393123, "text": 5}\n{"id": 2.0, "text": null}\n{"text": "c"}'
    )
    assert [(post["id"], post["text"]) for post in found] == [
        ("1294030472427835393123", "5"),
        ("2", ""),
        ("3", "c"),
    ]


def test_an_empty_post_keeps_its_place():
    assert next(read_records(["sgs3", None, "ip 5"])).rows() == [("1", "sgs3"), ("2", ""), ("3", "ip 5")]


def test_reddit_comments_join_their_submission(read):
    submission = {"id": "a1", "title": "Which?", "selftext": "", "created_utc": "1361634619"}
    comment = {"id": "c1", "link_id": "t3_a1", "body": "this", "created_utc": 1361634620, "subreddit": "x"}
    first, second = read("RC.jsonl", as_lines([submission, comment]))
    assert (first["thread"], second["thread"], second["text"], second["board"]) == ("a1", "a1", "this", "x")
    assert first["time"] == datetime(2013, 2, 23, 15, 50, 19)


def test_a_tweet_gives_its_full_text(read):
    tweet = {"id": 1, "text": "cut…", "full_text": "whole", "user": {"screen_name": "u"}}
    (post,) = read("a.jsonl", as_lines([tweet]), columns={"author": "user.screen_name"})
    assert (post["text"], post["author"]) == ("whole", "u")


def test_an_empty_thread_cell_is_no_thread(read):
    assert [post["thread"] for post in read("a.csv", "thread,text\n,a\n,b\n")] == [None, None]


def test_one_column_keeps_its_commas(read):
    assert texts(read("a.csv", 'text\nyes, no; maybe\n"two\nlines"\n')) == ["yes, no; maybe", "two\nlines"]


def test_tab_separated_without_quoting(read):
    assert texts(read("a.tsv", 'id\ttext\n1\t"open\n2\tplain\n3\tclose"\n')) == ['"open', "plain", 'close"']


def test_a_table_without_a_header(read):
    assert read("a.tsv", "7\tfirst post\n9\tmessage\n") == [
        {"id": "7", "text": "first post"},
        {"id": "9", "text": "message"},
    ]
    assert texts(read("a.csv", "u,first,x\nv,second,y\n", columns={"text": "2"})) == ["first", "second"]


THREADS = json.dumps(
    [
        {"title": "A", "thread": [{"id": "1", "text": "a", "replies": [{"id": "2", "text": "b"}]}]},
        {"title": "B", "thread": []},
        {"title": "C", "thread": [{"id": "3", "text": "c"}]},
    ]
)


def test_nested_posts_are_read_as_the_message_advises(read):
    with pytest.raises(BynameError, match=r"nested.*'thread'.*--column text=text"):
        read("a.json", THREADS)
    a, b, c = read("a.json", THREADS, columns={"text": "text"})
    assert [(post["id"], post["title"]) for post in (a, b, c)] == [("1", "A"), ("2", "A"), ("3", "C")]
    assert a["thread"] == b["thread"] != c["thread"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "key,words\nx,hello\n", r"found 'key', 'words'.*--column text=NAME"),
        ("a.csv", "key,words\nx,hello\ny,message\nz,bye\n", "no column holds the text"),
        ("a.csv", "body,content\na,b\n", r"'body', 'content'.*--column"),
        ("a.csv", "text,text\na,b\n", "could be in any of"),
        ("a.csv", 'id,text\n1,"a\nb"\n2,b,c\n', r"a.csv:4: this row has 3 cells, not 2"),
        ("a.csv", 'id,text\n1,a\n2,"never closed\n3,c\n', "a.csv:3: a quoted cell"),
        ("a.csv", 'text,time\n"a\nb",2020\nc,yesterday\n', "a.csv:4: cannot read the date 'yesterday'"),
        ("a.csv", "text,time\na,01/02/2024\n", "a.csv:2: .*--date-order"),
        ("a.jsonl", '{"text": "a"}\n\n{"text": "b\n', "a.jsonl:3: not valid JSON"),
        ("a.jsonl", '{"text": "a"}\n\n{"text": ["b"]}\n', "a.jsonl:3: 'text' holds a list"),
        ("a.jsonl", '{"text": "a"}\n5\n', "a.jsonl:2: expected an object"),
        ("a.jsonl", b'{"text": "\xc3\xa9"}\n{"text": "\xe2\x80"}\n', "a.jsonl:2: .*--encoding"),
        ("a.jsonl", '{"words": "a"}\n', "found 'words'"),
        ("a.jsonl", '{"text": "a", "x": ' + "[" * 100_000 + "\n", "a.jsonl:1: .*nested too deeply"),
        ("a.json", '[\n{"text": "a"},\n{"text": oops},\n{"text": "c"}]', "a.json:3: not valid JSON"),
        ("a.json", '[\n{"text": "a"},\n{"text": "b"}', "cut short"),
        ("a.json", '{"data": [{"body": "a"}]}', "--column text=body"),
        ("a.jsonl.gz", gzip.compress(JSONL.encode())[:-12], "cut short or damaged"),
        ("a.jsonl.zst", long_window(JSONL.encode())[:-12], "cut short or damaged"),
        ("a.parquet", SAVED["posts [1].parquet"][:-9], "not a readable Parquet file"),
        ("a.xlsx", SAVED["posts.xlsx"][:-90], "not a readable workbook"),
        ("a.csv", SAVED["posts.xlsx"], "is not text"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_a_problem_is_named_with_its_place(read, name, content, message):
    with pytest.raises(BynameError, match=message):
        read(name, content)


def test_mistaken_options_are_named(read):
    with pytest.raises(BynameError, match="no column named 'scor'"):
        read("a.jsonl", JSONL, keep=["scor"])
    with pytest.raises(BynameError, match="unknown encoding"):
        read("a.jsonl", JSONL, encoding="hex")
    with pytest.raises(BynameError, match="no field 'body'"):
        Reading(columns={"body": "text"})


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
@pytest.mark.parametrize("post", ["it’s fine", "Я купил новый телефон", "新しい電話を買った"])
@pytest.mark.parametrize("broken", [b"caf\xe9", b"cut \xe2\x80", b"\xff"])
def test_broken_bytes_do_not_turn_utf8_into_another_encoding(read, name, post, broken):
    content = b"text\n" + broken + b"\n" + post.encode() + b"\n"
    with pytest.raises(BynameError, match=f"{name}:2: some bytes here"):
        read(name, content)
    assert texts(read(name, content, on_error="skip"))[-1] == post


@pytest.mark.parametrize(
    ("post", "encoding"),
    [
        ("新しい電話を買いました。とても気に入っています", "shift_jis"),
        ("我昨天买了一部新手机，非常好用", "gbk"),
    ],
)
def test_legacy_text_is_not_taken_for_broken_utf8(read, post, encoding):
    assert texts(read("a.csv", f"id,text\n1,{post}\n".encode(encoding))) == [post]


def test_damaged_parquet_prints_nothing_beside_its_error(read, capfd):
    sound, rng = (
        saved(lambda file: pl.DataFrame(EXPECTED).write_parquet(file, compression="uncompressed")),
        random.Random(0),
    )
    for at in range(len(sound)):
        with suppress(BynameError):
            read("a.parquet", sound[:at] + rng.randbytes(1) + sound[at + 1 :])
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(("name", "pack"), [("a.xlsx", bytes), ("a.xlsx.gz", gzip.compress)])
def test_a_workbook_has_limits(read, monkeypatch, name, pack):
    content = pack(SAVED["posts.xlsx"])
    assert read(name, content) == EXPECTED
    monkeypatch.setattr(workbooks, "MAX_CELLS", 29)
    with pytest.raises(BynameError, match="limit of 29 cells"):
        read(name, content)
    monkeypatch.setattr(sources, "MAX_WHOLE_BYTES", len(SAVED["posts.xlsx"]))
    with pytest.raises(BynameError, match="unpacks to more than the limit"):
        read(name, content)


def test_limits(read, monkeypatch):
    monkeypatch.setattr(posts, "MAX_POST_BYTES", 10)
    with pytest.raises(BynameError, match=r"a.txt:2: this post is longer than the limit of 10"):
        read("a.txt", "0123456789\n0123456789!\n")
    with pytest.raises(BynameError, match=r"a.txt.gz:2: this line is longer than the limit"):
        read("a.txt.gz", gzip.compress(b"a\n") + gzip.compress(b"x" * 2**20) * 5000)


@pytest.mark.parametrize(
    ("name", "content", "lines"),
    [
        ("a.jsonl", b'{"text": "a"}\n{oops\n{"text": "\xff"}\n{"text": "x", "time": "?"}\n"b"\n', [2, 3, 4]),
        ("a.csv", b'id,text\n1,a\n2,x,y\n3,\xff\n4,"open\n5,b\n', [3, 4, 5]),
        ("a.txt", b"a\n\xff\nb\n", [2]),
    ],
)
def test_skipped_records_are_counted_and_saved(read, tmp_path, caplog, name, content, lines):
    rejects = tmp_path / "rejects.jsonl"
    assert texts(read(name, content, on_error="skip", rejects=rejects, encoding="utf-8")) == ["a", "b"]
    entries = [json.loads(line) for line in rejects.read_text().splitlines()]
    assert sorted(entry["line"] for entry in entries) == lines
    assert all(entry["record"] for entry in entries)
    assert f"Skipped {len(lines)} bad" in caplog.text


def test_a_folder_is_read_in_order_with_running_ids(tmp_path):
    (tmp_path / "more").mkdir()
    files = {"b.txt": "two", "a.csv": "text\none", "more/c.jsonl": '"three"', ".d.txt": "no", "e.png": "no"}
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    assert pl.concat(read_files([tmp_path])).rows() == [("1", "one"), ("2", "two"), ("3", "three")]


@given(st.lists(st.lists(st.tuples(st.sampled_from("abcdef"), st.sampled_from("xyz")))))
def test_distinct_keeps_the_first_of_each_id_and_text(batches):
    frames = [
        pl.DataFrame(rows, schema={"id": pl.String, "text": pl.String}, orient="row") for rows in batches
    ]
    kept = [row for frame in distinct(frames) for row in frame.rows()]
    assert kept == list(dict.fromkeys(row for rows in batches for row in rows))


@pytest.mark.parametrize("dtype", [object, "string[python]", "str", "category"])
def test_a_pandas_frame(dtype):
    frame = pd.DataFrame(
        {
            "ID": [7.0, None],
            "body": pd.Series(["a", None], dtype=dtype),
            "date": pd.to_datetime(["2020-01-01T02:00+02:00", None]),
            "unused": [object(), object()],
        }
    )
    assert canonical(frame).rows() == [("7", "a", datetime(2020, 1, 1)), ("2", "", None)]


def test_a_canonical_frame_is_left_as_it_is():
    frame = canonical(pl.DataFrame(RECORDS))
    assert frame.to_dicts() == EXPECTED
    assert canonical(frame).equals(frame)
    assert canonical(frame.clear()).schema == frame.schema


@pytest.mark.parametrize(
    ("name", "columns", "count", "filled"),
    [
        ("GalaxyS3.csv", {}, 250, {"thread", "title", "time"}),
        ("wnut17train.conll", {}, 3394, set()),
        ("tweebank-dev.bio", {}, 710, set()),
        ("msm2013-train.tsv", {}, 2815, set()),
        ("msm2013-unlabelled.tsv", {}, 1526, set()),
        ("r_iphone_posts_1.json", {"text": "post_text"}, '"post_text"', {"thread", "title", "time"}),
        ("r_iphone_posts_1.json", {"text": "comment_body"}, '"comment_body"', {"thread", "title", "time"}),
        ("androidcentral-moto-g5s-g5s-plus.json", {"text": "text"}, '"text"', {"thread", "title", "time"}),
    ],
)
def test_real_exports(data, name, columns, count, filled):
    path = data / "exports" / name
    frame = pl.concat(read_files([path], Reading(columns=columns)), how="diagonal")
    assert frame.height == (path.read_text().count(f"{count}:") if isinstance(count, str) else count)
    assert frame["id"].n_unique() == frame.select("id", "text").n_unique()
    assert all(not frame[field].has_nulls() for field in filled)


@pytest.mark.parametrize("early", [{"text": "a"}, "a"])
def test_a_kept_key_may_first_occur_late_in_a_large_file(read, monkeypatch, early):
    monkeypatch.setattr(sources, "BLOCK_BYTES", 100)
    monkeypatch.setattr("byname.formats.readers.BLOCK_BYTES", 100)
    monkeypatch.setattr("byname.formats.json_records._SMALL", 0)
    found = read("late.jsonl", as_lines([early] * 100 + [{"text": "b", "likes": 3}]), keep=["likes"])
    assert (len(found), found[-1]["likes"]) == (101, {"json": "3"})
