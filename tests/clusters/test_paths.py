import gzip

import pytest
from typer.testing import CliRunner

from byname.cli import app
from byname.clusters.paths import WordClusters, format_paths, read_paths
from byname.errors import BynameError

CLUSTERS = WordClusters({"café": "10", "the": "0", "a": "0"}, {"café": 3, "the": 9, "a": 4})
TEXT = "0\tthe\t9\n0\ta\t4\n10\tcafé\t3\n"


def test_the_format_is_wclusters():
    assert format_paths(CLUSTERS) == TEXT


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("paths", TEXT.encode()),
        ("paths.gz", gzip.compress(TEXT.encode())),
        ("windows.txt", (TEXT + "\n").replace("\n", "\r\n").encode("utf-8-sig")),
    ],
)
def test_reading(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read_paths(tmp_path / name) == CLUSTERS


@pytest.mark.parametrize(
    ("content", "message"), [("0\ta\t1\nthe\t01\t5\n", "paths:2: expected"), ("", "no clusters")]
)
def test_a_bad_file_is_named_with_its_line(tmp_path, content, message):
    (tmp_path / "paths").write_text(content)
    with pytest.raises(BynameError, match=message):
        read_paths(tmp_path / "paths")


def cluster(tmp_path, *options):
    lines = [
        f"{day} {pet} {does}" for day in ("The", "a") for pet in ("Cat", "dog") for does in ("runs", "sits")
    ]
    (tmp_path / "posts.txt").write_text("\n".join([*lines, "rare [quote]cat cat[/quote]"]))
    return CliRunner().invoke(app, ["cluster", str(tmp_path / "posts.txt"), *map(str, options)])


@pytest.mark.parametrize("name", ["paths", "paths.gz", "paths.zst"])
def test_the_command_clusters_folded_words_outside_quotations(tmp_path, name):
    assert cluster(tmp_path, "-o", tmp_path / name, "--clusters", 3, "--min-count", 2).exit_code == 0
    paths, counts = read_paths(tmp_path / name)
    assert counts == dict.fromkeys(["the", "a", "cat", "dog", "runs", "sits"], 4)
    assert paths["cat"] == paths["dog"] != paths["runs"]


def test_the_command_writes_nothing_when_no_word_is_frequent_enough(tmp_path):
    assert "lower --min-count" in str(cluster(tmp_path, "-o", tmp_path / "paths").exception)
    assert [path.name for path in tmp_path.iterdir()] == ["posts.txt"]
