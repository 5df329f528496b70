import sys
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import byname
from byname.errors import BynameError
from byname.evaluation.links import evaluate_links
from byname.products.catalog import Catalog
from byname.products.gren.candidates import Candidates
from byname.products.gren.features import FEATURES
from byname.products.gren.learning import fit, learn_gren
from byname.products.gren.model import GrenModel
from byname.products.gren.normaliser import normalise
from byname.products.gren.recogniser import YES
from byname.products.gren.rewriting import rewrite
from byname.sequence.viterbi import Transitions, decode
from byname.tagging.folder import Stored
from byname.text.phrases import Phrases
from byname.text.posts import Texts
from byname.text.tokenizer import tokenize

SIII = "Samsung Galaxy SIII"


def links(model, text, **options):
    return [(mention.text, mention.product) for mention in model.tag(text, **options)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("no one said that the samsung battery is slow", []),
        ("😀 I am using sgs3, it is fine", [("sgs3", SIII)]),
        ("the screen on I9300 is fine", [("I9300", SIII)]),
        ("look at Galaxy <b>S3</b> first", [("Galaxy <b>S3", SIII)]),
        ("a Nokia Asha 311, which nobody here discussed", [("Nokia Asha 311", "Nokia Asha 311")]),
        ("Thanks!\nSent from my Galaxy S3", []),
        ("[quote]my galaxy s3[/quote] get the iphone 5", [("iphone 5", "Apple iPhone 5")]),
    ],
)
def test_tagging(model, text, expected):
    assert links(model, text) == expected


def test_a_signature_is_marked_on_request(model):
    assert [mention.zone for mention in model.tag("Hi\nSent from my Galaxy S3", zones=True)] == ["signature"]


WORDS = st.sampled_from(
    ["s3", "galaxy", "note", "2", "920", "the", "on", "samsung", "battery", "one", "x", ".", "zz"]
)
POSTS = st.lists(st.lists(WORDS, max_size=8).map(" ".join), max_size=5)


@given(POSTS)
def test_a_post_is_tagged_alike_alone_and_among_others(model, posts):
    assert list(model.tag_many(posts, threads=1)) == [model.tag(post) for post in posts]


def test_decoding_runs_of_candidates_agrees_with_decoding_whole_sentences(model, posts):
    texts = Texts.of(post["text"] for post in posts[:300])
    recogniser, rewritten = model.recogniser, rewrite(model.candidates.phrases, tokenize(texts))
    rows = rewritten.rows
    scores = recogniser.rows[recogniser.lexicon.look_up(texts, rows, np.arange(len(rows)))].sum(axis=1)
    bounds = np.searchsorted(rows["start"], texts.offsets)
    whole = np.flatnonzero(decode(scores, bounds, Transitions.of(recogniser.transitions))[0] == YES)
    found, _ = recogniser.recognise(texts, rewritten, np.ones(len(model.candidates.spelled), np.bool_))
    assert len(whole) > 100
    assert found["first"].tolist() == whole.tolist()


def test_a_saved_model_tags_alike(model, posts, tmp_path):
    model.save(tmp_path / "model")
    texts = [post["text"] for post in posts[:100]]
    assert list(byname.load(tmp_path / "model").tag_many(texts)) == list(model.tag_many(texts))


@pytest.mark.parametrize(
    ("name", "damage"), [("name_products", lambda a: a + 99), ("rows", lambda a: a[:-1])]
)
def test_arrays_that_a_kernel_could_overrun_are_refused(model, name, damage):
    stored = model.pack()
    with pytest.raises(ValueError, match=name):
        GrenModel.unpack(Stored(stored.settings, {**stored.arrays, name: damage(stored.arrays[name])}))


def test_learning_is_deterministic(posts, rows):
    model, again = byname.learn(posts, rows, method="gren"), byname.learn(posts, rows, method="gren").pack()
    assert all(np.array_equal(array, again.arrays[name]) for name, array in model.pack().arrays.items())


def test_a_negative_name_is_never_reported(model, forum, catalog):
    text = "I prefer desire over HTC HD2 or sgs3..."
    assert len(model.tag(text)) == 3
    assert links(learn_gren(forum, catalog, negatives=["Desire", "htc-hd2"]), text) == [("sgs3", SIII)]


@pytest.mark.parametrize("feature", FEATURES)
def test_each_feature_can_be_switched(forum, catalog, work, model, feature):
    if feature == "G1":
        pytest.importorskip("textblob")
    others = set(FEATURES) - {"G1", feature}
    without, with_it = (fit(forum, catalog, work, chosen) for chosen in (others, others | {feature}))
    assert not np.array_equal(without.recogniser.rows, with_it.recogniser.rows)
    assert links(with_it, "I am using galaxy s3.") == [("galaxy s3", SIII)]


@pytest.mark.parametrize("features", [["L1", "L3"], []])
def test_unknown_features_are_refused(forum, catalog, features):
    with pytest.raises(BynameError, match="one or more of L1, L2, G1, G2, N1, N2"):
        learn_gren(forum, catalog, features=features)


def test_g1_names_its_extra(forum, catalog, monkeypatch):
    monkeypatch.setitem(sys.modules, "textblob.en", None)
    with pytest.raises(BynameError, match=r"byname\[pos\]"):
        learn_gren(forum, catalog, features="l1,g1")


@pytest.mark.parametrize("texts", [["nice weather today"] * 50, ["galaxy s3"], ["> Samsung Galaxy SIII"]])
def test_a_forum_with_nothing_to_learn_from(rows, texts):
    with pytest.raises(BynameError, match="nothing to learn from"):
        byname.learn(texts, rows, method="gren")


@pytest.mark.parametrize("texts", [["HTC Desire"], ["my HTC Desire died", "so did my HTC Desire"]])
def test_the_smallest_forum_still_gives_the_formal_names(rows, texts):
    model = byname.learn(texts, rows, method="gren")
    assert links(model, "an Apple iPhone 5 died") == [("Apple iPhone 5", "Apple iPhone 5")]


def test_a_catalog_without_brands():
    model = byname.learn(["I like Zork a lot"], ["Zork", "Myst"], method="gren")
    assert links(model, "Myst or zork?") == [("Myst", "Myst"), ("zork", "Zork")]


def test_a_larger_catalog_keeps_what_was_learned_and_finds_new_rows(model):
    new = [{"brand": "Acer", "model": "Liquid"}, {"brand": "Samsung", "model": "Galaxy S4"}]
    larger = model.with_catalog(model.catalog.updated(Catalog.read(new)))
    assert links(larger, "I prefer sgs3 over galaxy s4 or Acer Liquid...") == [
        ("sgs3", SIII),
        ("galaxy s4", "Samsung Galaxy S4"),
        ("Acer Liquid", "Acer Liquid"),
    ]
    assert links(model, "Acer Liquid") == []
    assert links(GrenModel.unpack(larger.pack()), "galaxy s4") == [("galaxy s4", "Samsung Galaxy S4")]


def test_accuracy_on_the_car_forum(data):
    cars = data / "cars"
    model = byname.learn(cars / "posts.jsonl.gz", cars / "catalog.csv", method="gren")
    assert evaluate_links(model, cars / "dev.gold.jsonl").link.f1 > 0.8


def test_a_name_in_digits_does_not_take_another_products_formal_name():
    model = byname.learn(["my Nokia 1 died"], ["Nokia 1", "Nokia One"], method="gren")
    assert links(model, "Nokia 1, Nokia One") == [("Nokia 1", "Nokia 1"), ("Nokia One", "Nokia One")]


def test_a_word_scattered_through_a_formal_name_is_not_linked(catalog, work):
    names = ["sgs", "amu"]
    candidates = Candidates(names, Phrases.of(names), [set(), set()], [Counter(), Counter()])
    siii = [product.name for product in catalog.products].index(SIII)
    found = normalise(catalog, candidates, work.branding, np.full(2, -1), {siii: Counter({0: 9, 1: 9})})
    assert found.products.tolist() == [siii, -1]
