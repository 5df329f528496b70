"""What is written is exact, inert in a spreadsheet, and never half there. All example data is made up."""

import csv
import json
import os
import zipfile

import polars as pl
import pytest
import python_calamine
from hypothesis import given
from hypothesis import strategies as st

from byname.errors import BynameError
from byname.formats.atomic import refuse_overwrite, replacing
from byname.formats.output import open_output, post_objects
from byname.formats.posts import Reading, read_files, read_records
from byname.formats.sources import open_text
from byname.formats.writers import write_table

RECORDS = [
    {"id": "007", "text": "😀 Galaxy <b>S3</b>, ok", "score": 5, "author": "=cmd()"},
    {"id": "x", "text": "nothing"},
    {"id": "1294030472427835393", "text": "> #sgs3", "score": {"up": [1.5]}, "author": "é\n"},
]
POSTS = next(read_records(RECORDS, Reading(keep=["score", "author"])))
FOUND = [
    {"start": 2, "end": 14, "text": "Galaxy <b>S3", "product": "Acme S3", "score": 0.97},
    {"start": 3, "end": 7, "text": "sgs3", "product": None, "score": 0.5, "zone": "quote"},
]
MENTIONS = pl.DataFrame(FOUND).with_columns(post=pl.Series([0, 2]))
HEADER = ["id", "start", "end", "text", "product", "score", "zone", "post_score", "author"]


def written(path, batches=1):
    with open_output(path) as out:
        for _ in range(batches):
            out.write(POSTS[1:2], MENTIONS.clear())
            out.write(POSTS, MENTIONS)
    return path


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz", "a.jsonl.zst", "a.json"])
def test_json_has_one_object_a_post(tmp_path, name):
    with open_text(written(tmp_path / name)) as lines:
        objects = json.loads("".join(lines)) if name == "a.json" else list(map(json.loads, lines))
    assert objects[1:] == [
        {"id": record["id"], "mentions": found, "score": record.get("score"), "author": record.get("author")}
        for record, found in zip(RECORDS, [FOUND[:1], [], FOUND[1:]], strict=True)
    ]


@given(st.text(min_size=1), st.text())
def test_any_value_survives_json(post_id, kept):
    posts = pl.DataFrame({"id": [post_id], "text": [""], 'k"^.*$': [kept]})
    (line,) = post_objects(posts, MENTIONS.clear())
    assert json.loads(line) == {"id": post_id, "mentions": [], 'k"^.*$': kept}


def test_csv_has_one_header_and_one_row_a_mention(tmp_path):
    with written(tmp_path / "a.csv", batches=2).open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    assert header == HEADER
    assert rows == 2 * [
        ["007", "2", "14", "Galaxy <b>S3", "Acme S3", "0.97", "", "5", "'=cmd()"],
        ["1294030472427835393", "3", "7", "sgs3", "", "0.5", "quote", '{"up":[1.5]}', "é\n"],
    ]


def test_parquet_is_exact(tmp_path):
    frame = pl.read_parquet(written(tmp_path / "a.parquet"))
    assert frame.columns == HEADER
    assert frame.select("id", "author").rows() == [("007", "=cmd()"), ("1294030472427835393", "é\n")]
    assert [path.name for path in tmp_path.iterdir()] == ["a.parquet"]


def cells(path):
    return python_calamine.load_workbook(path).get_sheet_by_index(0, load_merged_cells=False).to_python()


def test_ids_stay_text_in_a_workbook(tmp_path):
    assert [row[:2] for row in cells(written(tmp_path / "a.xlsx"))] == [
        ["id", "start"],
        ["007", 2],
        ["1294030472427835393", 3],
    ]


RISKY = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", " =1"]
HARMLESS = ["-5", "a=b", "{=1}", "http://example.com", "<r><t>x</t></r>", "<r>&</r>", "_x0041_"]


def test_formulas_stay_text(tmp_path):
    frame = pl.DataFrame({"=name": RISKY + HARMLESS})
    write_table(frame, tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(newline="") as file:
        assert [cell for (cell,) in csv.reader(file)] == [f"'{cell}" for cell in ["=name", *RISKY]] + HARMLESS
    write_table(frame, tmp_path / "a.xlsx")
    assert [cell for (cell,) in cells(tmp_path / "a.xlsx")] == ["=name", *RISKY, *HARMLESS]
    with zipfile.ZipFile(tmp_path / "a.xlsx") as book:
        assert b"<f>" not in book.read("xl/worksheets/sheet1.xml")


def test_a_cell_too_long_for_excel_is_refused_not_cut(tmp_path):
    with pytest.raises(BynameError, match="32,767"):
        write_table(pl.DataFrame({"text": ["x" * 40_000]}), tmp_path / "a.xlsx")
    assert not any(tmp_path.iterdir())


def test_raw_posts_as_conll(tmp_path):
    assert written(tmp_path / "a.conll").read_text(encoding="utf-8").split("\n\n")[1:] == [
        "😀\tO\nGalaxy\tB-product\nS3\tI-product\n,\tO\nok\tO",
        "nothing\tO",
        "#sgs3\tB-product",
        "",
    ]


@pytest.mark.parametrize("name", ["in.conll", "in.txt", "in.dev"])
def test_conll_keeps_its_tokens(tmp_path, name):
    (tmp_path / name).write_bytes(b"-DOCSTART- O\r\n\r\n#sgs3's\tO\r\nrocks!\tB-x\r\n\r\nok\tO")
    (posts,) = read_files([tmp_path / name])
    assert posts["text"].to_list() == ["#sgs3's rocks!", "ok"]
    with open_output(tmp_path / "out.conll") as out:
        out.write(posts, pl.DataFrame({"post": [0], "start": 1, "end": 5, "text": "sgs3", "type": "phone"}))
    assert (tmp_path / "out.conll").read_text() == "#sgs3's\tB-phone\nrocks!\tO\n\nok\tO\n\n"


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.csv", "a.parquet", "a.xlsx"])
def test_no_posts_still_give_a_file(tmp_path, name):
    assert written(tmp_path / name, batches=0).exists()


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz", "a.csv", "a.parquet", "a.xlsx"])
def test_a_failure_leaves_the_previous_output_and_nothing_else(tmp_path, name):
    (tmp_path / name).write_text("previous")
    with pytest.raises(KeyboardInterrupt), open_output(tmp_path / name) as out:
        out.write(POSTS, MENTIONS)
        raise KeyboardInterrupt
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "previous"}


def test_an_unknown_extension_is_refused(tmp_path):
    with pytest.raises(BynameError, match=r"use one of \.jsonl"):
        written(tmp_path / "a.xls")


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and links")
def test_replacing_keeps_permissions_and_links(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    with replacing(tmp_path / "link") as draft:
        draft.write_text("new")
    assert (tmp_path / "link").is_symlink()
    assert ((tmp_path / "real").read_text(), (tmp_path / "real").stat().st_mode & 0o777) == ("new", 0o600)


def test_an_input_is_never_the_output(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.csv").write_text("text")
    (tmp_path / "other.csv").write_text("text")
    os.link(tmp_path / "in/a.csv", tmp_path / "alias.csv")
    for output, source in ("in/../in/a.csv", "in/a.csv"), ("alias.csv", "in/a.csv"), ("in/a.csv", "in"):
        with pytest.raises(BynameError, match="is also an input"):
            refuse_overwrite(tmp_path / output, [None, tmp_path / source])
    refuse_overwrite(tmp_path / "other.csv", [tmp_path / "in"])
