"""A folder with a made-up forum, its catalog and a model learned from them."""

import json
import random
import shutil

import pytest

import byname

PRODUCTS = [
    ("Acme", "Rocket 5"),
    ("Acme", "Rocket 6"),
    ("Bolt", "Z300"),
    ("Bolt", "Z400"),
    ("Cora", "Mini 2"),
]
SENTENCES = ["I bought the {} today.", "my {} is slow.", "is the {} any good?", "the battery is fine."]


@pytest.fixture(scope="session")
def learned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learned")
    chance = random.Random(0)
    names = [" ".join(product) for product in PRODUCTS] + [model for _, model in PRODUCTS]
    texts = [chance.choice(SENTENCES).format(chance.choice(names)) for _ in range(1500)]
    posts = [{"id": f"p{n}", "thread": str(n // 10), "text": text} for n, text in enumerate(texts)]
    (folder / "posts.jsonl").write_text("".join(json.dumps(post) + "\n" for post in posts))
    (folder / "catalog.csv").write_text("".join(f"{a},{b}\n" for a, b in [("brand", "model"), *PRODUCTS]))
    model = byname.learn(folder / "posts.jsonl", folder / "catalog.csv", method="gren")
    model.save(folder / "model")
    assert any(model.tag_many(texts))
    return folder


@pytest.fixture
def folder(learned, tmp_path, monkeypatch):
    """A copy to work in."""
    shutil.copytree(learned, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path
