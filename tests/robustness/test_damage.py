"""Damaged models, outputs that would destroy something, and a short run of the fuzzer."""

import json
import random

import pytest
from typer.testing import CliRunner

import byname
from benchmarks import fuzz
from byname.cli import app
from byname.errors import BynameError


def flipped(data):
    middle = len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]


@pytest.mark.parametrize("pattern", ["manifest.json", "*.safetensors"])
@pytest.mark.parametrize("damage", [flipped, lambda data: data[:-7], lambda data: b"", lambda data: b"[]"])
def test_a_damaged_model_is_one_clear_error(folder, pattern, damage):
    (file,) = (folder / "model").glob(pattern)
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(BynameError, match="the model is damaged"):
        byname.load("model")


def test_a_newer_model_asks_for_an_upgrade(folder):
    (folder / "model/manifest.json").write_text(json.dumps({"byname_format": 999}))
    with pytest.raises(BynameError, match="upgrade byname"):
        byname.load("model")


@pytest.mark.parametrize(
    "command",
    [
        "tag -m model posts.jsonl -o posts.jsonl",
        "tag -m model posts.jsonl -o model/manifest.json",
        "tag --catalog catalog.csv posts.jsonl -o catalog.csv",
        "learn posts.jsonl --catalog catalog.csv -o posts.jsonl",
        "learn posts.jsonl --catalog catalog.csv -o .",
        "cluster posts.jsonl -o posts.jsonl",
    ],
)
def test_no_command_overwrites_its_input(folder, command):
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    assert isinstance(CliRunner().invoke(app, command).exception, BynameError)
    assert {path: path.read_bytes() for path in before} == before


def test_a_bad_record_stops_the_run_or_is_saved(folder):
    (folder / "bad.jsonl").write_text('{"text": "a"}\n{"text": \n{"text": "b"}\n')
    assert "bad.jsonl:2:" in str(CliRunner().invoke(app, "tag -m model bad.jsonl -o out.jsonl").exception)
    assert not (folder / "out.jsonl").exists()
    assert CliRunner().invoke(app, "tag -m model bad.jsonl -o out.jsonl --on-error skip").exit_code == 0
    assert len((folder / "out.jsonl").read_text().splitlines()) == 2
    assert json.loads((folder / "byname-skipped.jsonl").read_text())["record"] == '{"text":'


@pytest.mark.parametrize("target", fuzz.TARGETS)
def test_the_fuzzer_finds_nothing(tmp_path, target):
    for seed in range(200):
        fuzz.TARGETS[target](random.Random(seed), tmp_path)
