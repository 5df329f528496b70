"""Models that a released byname saved still open, and find what they found then.

The archive holds a model of each method, learned from the made-up demo forum or from made-up messages, and
beside each the posts, mentions, names and corrections that commit ce7f8e7 gave. It is never made again.
"""

import json
import tarfile
from pathlib import Path

import pytest

import byname


@pytest.fixture
def released(tmp_path):
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return lambda method: (tmp_path / method, json.loads((tmp_path / f"{method}.json").read_text()))


@pytest.mark.parametrize("method", ["joint", "gren", "weighted", "filters"])
def test_it_finds_the_same_mentions_before_and_after_being_saved_again(released, method):
    folder, then = released(method)
    expected = [[pytest.approx(mention, abs=0.002) for mention in post] for post in then["mentions"]]
    for _ in range(2):
        model = byname.load(folder)
        assert [[list(mention[:7]) for mention in post] for post in model.tag_many(then["posts"])] == expected
        model.save(folder)


@pytest.mark.parametrize("method", ["joint", "gren"])
def test_it_keeps_its_names_and_corrections_and_can_be_updated(released, method):
    folder, then = released(method)
    model = byname.load(folder)
    assert [[name.text, name.product] for name in model.names()] == then["names"]
    updated = byname.update(folder, ["Another week on the Velmora Corvane S3."])
    assert updated.posts == 1
    assert list(map(list, updated.model.corrections)) == then["corrections"]
