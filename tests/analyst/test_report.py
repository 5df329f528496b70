import json
import re
from collections import Counter
from itertools import combinations

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import byname
from byname.formats.posts import read_files, read_records
from byname.report import content, page
from byname.report.excerpts import pieces


def data_of(path):
    return json.loads(re.search(r'id="data">(.*?)</script>', path.read_text(encoding="utf-8"))[1])


def test_the_counts_equal_those_of_tag(run, folder, posts_file, model, tmp_path):
    run("correct", "-m", folder, "accept", "bluebird", "cs3")
    run("report", posts_file, "-m", folder, "-o", tmp_path / "r.html")
    data = data_of(tmp_path / "r.html")
    tagged = [json.loads(line)["mentions"] for line in run("tag", posts_file, "-m", folder).splitlines()]
    products = [[one["product"] for one in mentions if one["product"]] for mentions in tagged]
    known = [one for one in data["subjects"] if one["known"]]
    assert {one["name"]: one["mentions"] for one in known} == Counter(p for post in products for p in post)
    assert {one["name"]: one["posts"] for one in known} == Counter(p for post in products for p in set(post))
    assert data["totals"]["mentions"] == sum(map(len, tagged)) == sum(row[2] for row in data["names"])

    brand = {product.name: product.brand for product in model.catalog.products}
    brands = {one["name"]: one["posts"] for one in data["groups"] if one["by"] == "brand"}
    assert brands == Counter(name for post in products for name in {brand[product] for product in post})
    pairs = {
        frozenset(data["subjects"][at]["name"] for at in both): posts
        for *both, posts in data["pairs"]
        if all(data["subjects"][at]["known"] for at in both)
    }
    assert pairs == Counter(frozenset(pair) for post in products for pair in combinations(set(post), 2))
    assert sum(row[2] for row in data["trend"]) == data["totals"]["dated"] < data["totals"]["mentions"]


def test_batch_size_changes_nothing(model, posts_file, tmp_path):
    posts = pl.concat(read_files([posts_file]))
    page.write_report(model, [posts], tmp_path / "a.html")
    page.write_report(model, posts.iter_slices(7), tmp_path / "b.html")
    assert data_of(tmp_path / "a.html") == data_of(tmp_path / "b.html")


def test_overlapping_scrapes_count_once(model, posts_file, tmp_path):
    posts = pl.concat(read_files([posts_file]))
    page.write_report(model, [posts], tmp_path / "a.html")
    page.write_report(model, [posts, posts.tail(40)], tmp_path / "b.html")
    assert data_of(tmp_path / "a.html") == data_of(tmp_path / "b.html")


def test_totals_stay_whole_when_lists_are_cut(model, posts, tmp_path, monkeypatch):
    page.write_report(model, read_records(posts), tmp_path / "a.html")
    monkeypatch.setattr(content, "MOST_SUBJECTS", 3)
    monkeypatch.setattr(content, "EXAMPLE_BYTES", 2000)
    page.write_report(model, read_records(posts), tmp_path / "b.html")
    whole, cut = data_of(tmp_path / "a.html"), data_of(tmp_path / "b.html")
    assert (cut["totals"], cut["groups"], cut["subjects"]) == (
        whole["totals"],
        whole["groups"],
        whole["subjects"][:3],
    )
    assert 0 < sum(map(len, cut["examples"].values())) < 20


def test_an_example_marks_the_mentions_near_its_own(model, tmp_path):
    text = f"Okkaro Pikkolo {'blah ' * 100} Velmora Corvane S2 or Okkaro Zephra X7"
    page.write_report(model, read_records(["Tarnwick Breeze", text]), tmp_path / "r.html")
    data = data_of(tmp_path / "r.html")
    marked = {
        data["subjects"][int(at)]["name"]: [piece[0] for piece in example[3] if isinstance(piece, list)]
        for at, (example,) in data["examples"].items()
    }
    assert marked["Okkaro Pikkolo"] == ["Okkaro Pikkolo"]
    assert marked["Okkaro Zephra X7"] == ["Velmora Corvane S2", "Okkaro Zephra X7"]


def test_no_posts_is_an_error_and_writes_nothing(model, tmp_path):
    with pytest.raises(byname.BynameError, match="no posts"):
        page.write_report(model, [], tmp_path / "r.html")
    assert not list(tmp_path.iterdir())


@given(st.text("ab 😀", max_size=400), st.text("ab 😀", max_size=400))
def test_an_excerpt_is_a_stretch_of_the_post_with_its_mention_marked(before, after):
    text, span = f"{before}NAME{after}", (len(before), len(before) + 4)
    parts = pieces(text, [(*span, 7)], *span)
    assert ("NAME", 7) in parts
    joined = "".join(part if isinstance(part, str) else part[0] for part in parts)
    assert joined.removeprefix("… ").removesuffix("\xa0…") in text
