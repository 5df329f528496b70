"""What the default linker does with context, unseen products and thin evidence."""

import random
from functools import cache

import numpy as np
import pytest

import byname
from byname.products.catalog import Catalog
from byname.products.joint.context import SETTING, Memory
from tests.made_up import ABOUT, CHATTER, forum, linker, links

# Made-up products: two brands share "G5", and some rows are never mentioned.
TALKED = {
    "Lumo G5": ["Lumo G5", "G5", "g5"],
    "Lumo G6": ["Lumo G6", "G6"],
    "Marat Comet G5": ["Marat Comet G5", "Comet G5", "G5"],
    "Marat Comet G5 Plus": ["Marat Comet G5 Plus", "Comet G5 Plus", "G5 Plus", "G5 Plus", "Plus"],
    "Norvik Arc 6": ["Norvik Arc 6", "Arc 6", "Arc 6", "Norvy Arc 6", "6"],
    "Norvik Arc 7": ["Norvik Arc 7", "Arc 7", "K46 Arc 7", "K46", "K46", "Norvy Arc 7"],
    "Norvik Tundra": ["Norvik Tundra", "Tundra", "Tundra", "Tundra", "Tundra", "Tundara"],
    "Norvik Fjord 930": ["930"],
}
CATALOG = [*TALKED, "Lumo Zephyr X200", "Lumo Reset", "Norvik Fjord 640", "Norvik Arc 8"]


@cache
def model():
    return byname.learn(forum(TALKED, threads=240), catalog=CATALOG)


@pytest.mark.parametrize("product", ["Lumo G5", "Marat Comet G5"])
def test_each_kind_of_context_settles_a_shared_name(product):
    text, expected = "My G5 keeps dropping calls.", ("G5", product)
    assert links(model().tag(text, title=f"{product} question")) == [expected]
    assert links(model().tag(text, board=product.lower().replace(" ", "-"))) == [expected]
    assert links(model().tag(f"{text} I regret the {product}."))[0] == expected
    posts = [
        {"thread": "a", "text": f"Got a {product}."},
        {"thread": "b", "text": "Hi."},
        {"thread": "a", "text": text},
    ]
    assert links(list(model().tag_many(posts))[2]) == [expected]


def test_a_variant_in_the_title_points_to_its_family():
    assert links(model().tag("My G5 keeps dropping calls.", title="Comet G5 Plus")) == [
        ("G5", "Marat Comet G5")
    ]


def test_the_date_tells_an_old_product_from_a_new_one_of_the_same_name():
    rows = [{"name": name, "year": 2012 + 6 * name.startswith("Marat")} for name in TALKED]
    posts = [
        {**post, "time": "2018-06-01" if "Marat" in post["title"] else "2012-06-01"} for post in forum(TALKED)
    ]
    dated = byname.learn(posts, catalog=rows)
    found = [
        dated.tag("My G5 keeps dropping calls.", time=time)[0].product
        for time in ("2012-07-01", "2018-07-01")
    ]
    assert found == ["Lumo G5", "Marat Comet G5"]


def test_bare_fragments_resolve_through_the_title():
    assert links(model().tag("I just got the 6 and love it.", title="Norvik Arc 6")) == [
        ("6", "Norvik Arc 6")
    ]
    assert links(model().tag("I just got the Plus.", title="Comet G5 Plus")) == [
        ("Plus", "Marat Comet G5 Plus")
    ]
    assert model().tag("Wait 6 weeks for a sale.", title="Norvik Arc 6") == []


@pytest.mark.parametrize(
    ("name", "product"),
    [
        ("Zephyr X200", "Lumo Zephyr X200"),  # never mentioned
        ("x200", "Lumo Zephyr X200"),
        ("Arc 8", "Norvik Arc 8"),
        ("930", "Norvik Fjord 930"),  # only ever a bare number
        ("K46", "Norvik Arc 7"),  # a nickname in apposition
        ("Norvy Arc 6", "Norvik Arc 6"),
        ("Tundara", "Norvik Tundra"),
        ("Arc 9", None),
        ("G6 Plus", None),
    ],
)
def test_names(name, product):
    assert links(model().tag(f"I just got the {name} and love it.")) == [(name, product)]


def test_an_obscure_product_does_not_swallow_an_ordinary_word():
    assert model().tag("Try a reset first, then the shop. My reset is done.") == []
    assert links(model().tag("Selling my Lumo Reset.")) == [("Lumo Reset", "Lumo Reset")]


def test_a_threshold_trades_recall_for_precision():
    text = "My G5 is fine, the Lumo Zephyr X200 is not. Is the 6 still worth buying?"
    scores = [[mention.score for mention in model().tag(text, threshold=least)] for least in (0.1, 0.99)]
    assert len(scores[0]) > len(scores[1]) > 0
    assert min(scores[1]) >= 0.99


def test_learning_is_deterministic():
    again = byname.learn(forum(TALKED, threads=240), catalog=CATALOG).pack()
    first = model().pack()
    assert again.settings == first.settings
    assert all(np.array_equal(again.arrays[name], array) for name, array in first.arrays.items())


def test_texts_alone_are_enough():
    texts = [post["text"] for post in forum(TALKED)]
    assert links(byname.learn(texts, catalog=CATALOG).tag("Selling my Tundra.")) == [
        ("Tundra", "Norvik Tundra")
    ]


@pytest.mark.parametrize("texts", [["hello"], ["my Lumo G5"], CHATTER, ["?"]])
def test_a_forum_that_teaches_nothing_still_leaves_the_grammar(texts):
    assert links(byname.learn(texts, catalog=CATALOG).tag("a Norvik Arc 6")) == [
        ("Norvik Arc 6", "Norvik Arc 6")
    ]


def test_aliases_and_ids_come_from_the_catalog():
    rows = [{"id": "007", "name": "Lumo G6", "aliases": "Hammerhead|Big Six"}, {"id": "8", "name": "Lumo G5"}]
    texts = [random.Random(seed).choice(ABOUT).format("Lumo G6") for seed in range(50)]
    [mention] = byname.learn(texts, catalog=rows).tag("Selling my hammerhead next week.")
    assert (mention.product, mention.product_id) == ("Lumo G6", "007")


def test_a_new_row_is_found_without_new_posts_and_leaves_a_common_word_alone():
    larger = model().refined(None, Catalog.read([*CATALOG, "Norvik Arc 9", "Lumo Cables"]))
    assert links(larger.tag("Got the Arc 9. One of the cables broke.")) == [("Arc 9", "Norvik Arc 9")]


def test_explanations_give_the_verdicts_of_tagging():
    accounts = linker().explain("No one wants my sgs3 or the galaxy s4.")
    assert [(each.text, each.verdict) for each in accounts] == [
        ("one", "rejected"),
        ("sgs3", "linked"),
        ("galaxy s4", "unlisted"),
    ]


def test_memory_keeps_the_threads_most_recently_seen():
    memory = Memory(limit=8)

    def slot(thread):
        posts = np.zeros(1, SETTING)
        posts["thread"] = thread
        memory.admit(posts)
        return posts["slot"][0]

    for thread in range(1, 1000):
        place = slot(thread)
        memory.summaries["mass"][place, 0] = thread
        for recent in range(max(thread - 7, 1), thread + 1):
            place = slot(recent)
            assert memory.summaries["mass"][place, 0] == recent
    assert len(memory.summaries) < 16


def test_a_forum_that_only_says_numbers():
    names = {f"Lumo {number}": [str(number)] for number in (911, 928, 944)}
    bare = byname.learn([post["text"] for post in forum(names)], catalog=list(names))
    assert links(bare.tag("My 944 keeps dropping calls.")) == [("944", "Lumo 944")]


def test_a_forum_without_capitals():
    lower = byname.learn([post["text"].lower() for post in forum(TALKED, threads=240)], catalog=CATALOG)
    assert links(lower.tag("selling my tundra next week.")) == [("tundra", "Norvik Tundra")]


def test_a_first_model_keeps_its_name_beside_its_sequels():
    names = {f"Lumo Ember {number}": [f"Ember {number}", f"Lumo Ember {number}"] for number in (2, 3)}
    sequels = byname.learn(forum(names), catalog=[*names, "Lumo Ember"])
    assert links(sequels.tag("I just got the Lumo Ember and love it.")) == [("Lumo Ember", "Lumo Ember")]


def test_a_name_with_punctuation_is_one_mention():
    names = ["Lumo EF 50mm f/1.8 STM", "Lumo EF 50mm f/1.4 USM"]
    lenses = byname.learn(forum({name: [name] for name in names}), catalog=names)
    assert links(lenses.tag(f"My {names[0]} broke.")) == [(names[0], names[0])]


def test_a_roman_numeral_makes_another_product():
    assert links(model().tag("I just got the Lumo G6 II and love it.")) == [("Lumo G6 II", None)]


def test_a_forum_of_nothing_but_quotations():
    assert links(byname.learn(["> Lumo G6"], catalog=CATALOG).tag("a Lumo G6")) == [("Lumo G6", "Lumo G6")]


def test_missing_values_from_a_data_frame_are_no_text():
    nan = float("nan")
    assert model().tag(nan) == []
    assert model().tag("a Lumo G6", title=nan, board=3, time=nan) == model().tag("a Lumo G6", board="3")
    with pytest.raises(byname.BynameError, match="expected text, not list"):
        model().tag(["a Lumo G6"])
