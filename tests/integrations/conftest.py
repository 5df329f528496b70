import polars as pl
import pytest

import byname
from byname import demo
from byname.formats.posts import read_files


@pytest.fixture(scope="session")
def posts():
    """The demo's forum, whose threads interleave."""
    return pl.concat(read_files([demo.FORUM]))


@pytest.fixture(scope="session")
def linker(posts):
    return byname.learn(posts, demo.CATALOG)


@pytest.fixture(scope="session")
def labelled():
    """Made-up messages, each of them twice."""
    people, places = ("Ada Quill", "Bo", "Cyra Voss", "Dov"), ("Oslo", "New Harbour", "Lima")
    messages = [
        {
            "text": f"met {person} in {place} today",
            "mentions": [
                {"start": 4, "end": 4 + len(person), "type": "person"},
                {"start": 8 + len(person), "end": 8 + len(person) + len(place), "type": "place"},
            ],
        }
        for person in people
        for place in places
    ]
    return 2 * [*messages, {"text": "met nobody in town today", "mentions": []}]


@pytest.fixture(scope="session")
def entity_model(labelled):
    return byname.train(labelled, method="filters")
