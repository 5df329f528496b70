import csv
import io
import json
from collections import Counter, defaultdict

import pytest

import byname
from byname.products.exports import boolean_query, keywords
from byname.products.names import Name, name_key

S3 = "Velmora Corvane S3"


@pytest.mark.parametrize("method", ["model", "gren"])
def test_counts_are_those_of_tagging_the_forum(method, posts, request):
    model = request.getfixturevalue(method)
    mentions, users = Counter(), defaultdict(set)
    for post, found in zip(posts, model.tag_many(posts), strict=True):
        for mention in found:
            mentions[name_key(mention.text), mention.product] += 1
            users[name_key(mention.text), mention.product].add(post.get("author", post["id"]))
    names = {(name_key(name.text), name.product): (name.mentions, name.users) for name in model.names()}
    assert names == {key: (count, len(users[key])) for key, count in mentions.items()}
    assert len(names) > 20


def test_the_census_is_the_same_every_time(model, posts):
    again = byname.learn(posts, model.catalog).census.pack()
    assert all(array.tobytes() == again[name].tobytes() for name, array in model.census.pack().items())


def test_a_saved_model_holds_no_post_and_no_author(folder, posts):
    saved = b"".join(path.read_bytes() for path in folder.iterdir())
    assert b"Corvane S3" in saved
    assert posts[0]["text"][:30].encode() not in saved
    assert posts[0]["author"].encode() not in saved


@pytest.mark.parametrize("typed", [S3, "velmora corvane-s3", "Corvane S3", "VM-103", "cs3"])
def test_a_product_is_found_under_any_of_its_names(model, typed):
    assert {name.product for name in model.names(typed)} == {S3}


def test_an_unclear_product_is_refused_with_the_choices(model):
    with pytest.raises(byname.BynameError, match=r"could be .*Packmule X5"):
        model.names("x5")
    with pytest.raises(byname.BynameError, match=f"did you mean {S3}"):
        model.names("Velmoraa Corvane S3")


def test_the_command_lists_products_and_what_the_catalog_lacks(run, folder):
    known, unknown = run("names", "-m", folder).split("catalog lacks")
    assert "cs3" in known
    assert "Ridge Runner 4" in unknown
    assert "Zephra" not in run("names", "-m", folder, "cs3")


def test_csv_holds_every_name(run, folder, model):
    rows = list(csv.DictReader(io.StringIO(run("names", "-m", folder, "--export", "csv"))))
    learned = {(row["name"], row["product"] or None) for row in rows if row["status"] != "suggested"}
    assert learned == {(name.text, name.product) for name in model.names()}


def test_spacy_finds_the_exported_names_and_not_the_ambiguous_ones(run, folder):
    spacy = pytest.importorskip("spacy")
    nlp = spacy.blank("en")
    patterns = map(json.loads, run("names", "-m", folder, "--export", "spacy").splitlines())
    nlp.add_pipe("entity_ruler", config={"phrase_matcher_attr": "LOWER"}).add_patterns(list(patterns))
    found = [(span.text, span.id_) for span in nlp("My CS3, an X5 and a BX-T61").ents]
    assert found == [("CS3", S3), ("BX-T61", "Brennix Townsman 600")]


def test_a_name_that_is_mostly_a_word_is_no_keyword():
    names = [
        Name("Fit", "A Fit", 8, 5, 0.9, 500, ("fit",)),
        Name("af", "A Fit", 9, 5, 1.0, 10, ("af", "a-f")),
    ]
    assert keywords(names) == {"A Fit": ["a fit", "af", "a-f"]}


def test_queries_keep_names_from_being_read_as_syntax(run, folder):
    names = ["one (m8)", 'tab 10" or\\', "s*", "not"]
    assert boolean_query(names) == '("one (m8)" OR "tab 10 or" OR "s" OR "not")'
    assert boolean_query(names, "lucene") == r'("one (m8)" OR "tab 10\" or\\" OR "s*" OR "not")'
    assert ' OR "cs3"' in run("names", "-m", folder, S3, "--export", "query")


def test_tag_keeps_only_the_posts_about_a_product(run, folder, posts_file):
    everything = list(map(json.loads, run("tag", posts_file, "-m", folder).splitlines()))
    some = list(map(json.loads, run("tag", posts_file, "-m", folder, "--product", "cs3").splitlines()))
    own = [post | {"mentions": [m for m in post["mentions"] if m["product"] == S3]} for post in everything]
    assert some == [post for post in own if post["mentions"]]
    assert some


@pytest.mark.parametrize("method", ["model", "gren"])
def test_explanations_agree_with_tagging(method, posts, request):
    model = request.getfixturevalue(method)
    for post in posts:
        accounts = model.explain(post["text"], title=post.get("title"))
        told = [(a.start, a.end, a.product) for a in accounts if a.verdict in ("linked", "unlisted")]
        assert told == [(m.start, m.end, m.product) for m in model.tag(post["text"], title=post.get("title"))]
        assert all(one.reasons and post["text"][one.start : one.end] == one.text for one in accounts)


def test_explain_tells_of_rivals_corrections_quotations_and_signatures(run, folder):
    run("correct", "-m", folder, "reject", "cs4")
    text = "> Velmora Corvane S2\nmy X5 and my cs4\nSent from my Okkaro Pikkolo"
    printed = run("explain", "-m", folder, text)
    for expected in "quotation", "Zephra X5", "Packmule X5", '"cs4" is never a product', "signature":
        assert expected in printed


def test_explain_gives_each_filters_part(run, labelled, tmp_path):
    byname.train(labelled, method="filters").save(tmp_path / "m")
    assert "Filter T gives U-LOC" in run("explain", "-m", tmp_path / "m", "back in Tarsk")
