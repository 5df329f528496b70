"""Catalog-like tables. All example data is made up."""

import json

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from byname.errors import BynameError
from byname.formats.tables import read_table, table_of

NAMES = {"brand": ("brand", "make"), "model": ("model",), "name": ("name", "title"), "codes": ("codes",)}
ROWS = [("Acme", "Café 2", "A1|A2"), ("Bolt", "300", None)]
RECORDS = [{"make": "Acme", "model": "Café 2", "codes": ["A1", "A2"]}, {"make": "Bolt", "model": 300}]


@pytest.mark.parametrize(
    ("name", "content", "lines"),
    [
        ("a.csv", "brand,model,codes\nAcme,Café 2,A1|A2\nBolt,300,\n", [2, 3]),
        ("a.csv", "Title;Our range\n\nMake ; Model;Codes\r\n Acme;Café 2;A1|A2\r\n;;\r\nBolt;300", [4, 6]),
        ("a.txt", "brand\tmodel\tcodes\nAcme\tCafé 2\tA1|A2\nBolt\t300\n", [2, 3]),
        ("a.jsonl", "\n\n".join(map(json.dumps, RECORDS)), [1, 3]),
        ("a.json", json.dumps({"products": RECORDS}), [1, 1]),
    ],
)
def test_every_way_of_saving_gives_the_same_table(tmp_path, name, content, lines):
    (tmp_path / name).write_bytes(content.encode())
    table = read_table(tmp_path / name, NAMES)
    assert (table.drop("line").rows(), table["line"].to_list()) == (ROWS, lines)


@pytest.mark.parametrize(
    ("name", "header"),
    [("a.csv", "Name\n"), ("a.csv", "Our range\nName\n"), ("a.txt", "Name\n"), ("a.txt", "")],
)
def test_a_list_of_names_keeps_its_commas(tmp_path, name, header):
    (tmp_path / name).write_text(f"{header}Acme One, Black\n\nBolt 300\n")
    assert read_table(tmp_path / name, NAMES)["name"].to_list() == ["Acme One, Black", "Bolt 300"]


def test_one_column_with_a_trailing_separator(tmp_path):
    (tmp_path / "a.csv").write_text("name,\nBolt 300,\n")
    assert read_table(tmp_path / "a.csv", NAMES)["name"].to_list() == ["Bolt 300"]


def test_a_workbook_with_notes_a_title_and_numbers(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet("Notes").write_column("A1", ["Title", "See the next sheet"])
        sheet = book.add_worksheet("Range")
        sheet.write("A1", "Our range")
        for row, cells in enumerate([("Make", "Model", "Codes"), ROWS[0], (), ("Bolt", 300)], 2):
            sheet.write_row(row, 1, cells)
    assert read_table(tmp_path / "a.xlsx", NAMES).rows() == [(*ROWS[0], 4), (*ROWS[1], 6)]


def test_a_brand_merged_over_its_models(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "Brand")
        sheet.merge_range("A2:A3", "Acme")
        sheet.write_column("B1", ["Model", "One", "Two"])
    assert read_table(tmp_path / "a.xlsx", NAMES)["brand"].to_list() == ["Acme", "Acme"]


@pytest.mark.parametrize("make", [list, pd.DataFrame, lambda rows: pl.DataFrame(rows, strict=False)])
def test_tables_from_python(make):
    assert table_of(make(RECORDS), NAMES).drop("line").rows() == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n", "found 'a', 'b'.*'brand'"),
        ("brand,model\nAcme,One, Black\n", "a.csv:2: this row has 3"),
    ],
)
def test_a_problem_is_named(tmp_path, content, message):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(BynameError, match=message):
        read_table(tmp_path / "a.csv", NAMES)
