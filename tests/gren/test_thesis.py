"""The thesis's worked examples."""

from collections import Counter

import numpy as np
import pytest

from byname.formats.posts import read_records
from byname.products.catalog import Product
from byname.products.forum import Forum
from byname.products.gren.corpus import Corpus
from byname.products.gren.examples import select_sentences
from byname.products.gren.learning import prepare
from byname.products.gren.matchable import Matcher
from byname.products.gren.normaliser import focused_counts
from byname.products.gren.positives import formal_names, model_names
from byname.products.gren.recogniser import NO, OUT, UNKNOWN, YES
from byname.products.gren.rewriting import rewrite
from byname.text.phrases import Phrases
from byname.text.posts import Texts
from byname.text.tokenizer import tokenize

SIII = Product("Samsung Galaxy SIII", "Samsung", "Galaxy SIII", ("I9300", "I9305"))
SII = Product("Samsung Galaxy SII", "Samsung", "Galaxy SII")


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        (
            "True, Desire might be better if compared to X10 but since I am using HD2, it will be a little "
            "boring to use back HTC ...",
            [("Desire", "HTC Desire"), ("X10", "Sony Ericsson Xperia X10"), ("HD2", "HTC HD2")],
        ),
        (
            "I just wanna know what problems do users face on the OneX... of course I know that knowing the "
            "problems on one x doesn't mean knowing the problems on s3",
            [("OneX", "HTC One X"), ("one x", "HTC One X"), ("s3", "Samsung Galaxy SIII")],
        ),
        (
            "Still prefer ip 5 then note 2...",
            [("ip 5", "Apple iPhone 5"), ("note 2", "Samsung Galaxy Note II")],
        ),
        (
            "oh, the mono rich recording at 920 no better than stereo rich recording at 808.",
            [("920", "Nokia Lumia 920"), ("808", "Nokia 808 PureView")],
        ),
    ],
)
def test_table_1_2(model, sentence, expected):
    assert [(mention.text, mention.product) for mention in model.tag(sentence)] == expected


def rewritten(sentences, names):
    texts = Texts.of(sentences)
    result = rewrite(Phrases.of(names), tokenize(texts))
    spans = result.rows[["start", "end"]].tolist()
    return result, [texts.between(*span).replace(" ", "_") for span in spans]


def test_table_3_3_rewriting():
    result, words = rewritten(["Still prefer ip 5 then note 2"], ["note", "note 2", "ip 5"])
    assert words == ["Still", "prefer", "ip_5", "then", "note_2"]
    assert result.mentions[["first", "phrase"]].tolist() == [(2, 2), (4, 1)]


def test_a_formal_name_gives_four_positive_names():
    names = {"samsung galaxy siii", "samsung galaxy s3", "galaxy siii", "galaxy s3"}
    assert {*formal_names(SIII), *model_names(SIII)} == names


def test_a_model_name_of_one_word_is_not_positive():
    one = Product("HTC One", "HTC", "One")
    assert (formal_names(one), model_names(one)) == (["htc one", "htc 1"], [])


def test_training_sentences_have_known_names_only_and_are_balanced():
    sentences = ["my galaxy s3 died", "galaxy s3 or sgs3", "no name here", *["new firmware"] * 5]
    result, words = rewritten(sentences, ["galaxy s3", "firmware", "sgs3"])
    examples = select_sentences(result, np.array([YES, NO, UNKNOWN]))
    assert [words[at] for at in examples.positions] == ["my", "galaxy_s3", "died", "new", "firmware"]
    assert examples.labels.tolist() == [OUT, YES, OUT, OUT, NO]
    assert examples.bounds.tolist() == [0, 3, 5]


def test_figure_4_2_steps_1_and_2():
    contained = ["sgs iii", "galaxy s3", "galaxy s iii", "sgs ii", "g3", "sms", "sgs"]
    numbered, expanded = ["i9300", "s3 i9300"], ["s3 phone", "s3 3g", "s3 pebble blue"]
    names = [*contained, *numbered, *expanded, "samsung battery", "s pen", "lumia 920", "i93001"]
    matcher = Matcher(names, ["samsung"])
    step_1 = matcher.contained_in(SIII) | matcher.numbered_as(SIII)
    assert {names[name] for name in step_1} == {*contained, *numbered}
    assert {names[name] for name in matcher.sharing_a_word(step_1) - step_1} == set(expanded)
    assert names.index("sgs ii") in matcher.contained_in(SII)


def test_figure_4_2_step_3_gives_a_shared_name_to_one_product(work, catalog):
    ii, iii, battery = work.candidates.numbers(["sgs ii", "sgs iii", "samsung battery"])
    linked = [catalog.products[work.links.products[name]].name for name in (ii, iii)]
    assert linked == ["Samsung Galaxy SII", "Samsung Galaxy SIII"]
    assert 0 < work.links.confidences[ii] < 1
    assert battery < 0 or work.links.products[battery] < 0


def test_names_are_counted_in_the_threads_focused_on_one_product():
    posts = [
        {"thread": "focused", "title": "galaxy s3 tips", "text": "hello"},
        {"thread": "focused", "title": "galaxy s3 tips", "text": "my sgs and her sgs"},
        {"thread": "both", "title": "galaxy s3", "text": "or galaxy s2?"},
        {"thread": "both", "title": "galaxy s3", "text": "any sgs will do"},
    ]
    corpus = Corpus.of(Forum.read(read_records(posts)))
    mentions = Phrases.of(["galaxy s3", "galaxy s2", "sgs"]).match_longest(corpus.tokens)
    counts = focused_counts(corpus, mentions, np.array([7, 8, -1]))
    assert counts == {7: Counter({0: 2, 2: 2}), 8: Counter({1: 1})}


def test_misspelt_brands_are_found_in_the_brand_word_clusters(work):
    assert {"samsung", "sammy", "sumsang"} <= set(work.branding.variations["Samsung"])


def test_brand_entropy_parts_a_name_from_a_word_that_follows_every_brand(forum, catalog):
    candidates = prepare(forum, catalog, negatives=["battery"]).candidates
    many = candidates.follows_many_brands()[candidates.numbers(["s3", "samsung galaxy s3", "battery"])]
    assert many.tolist() == [False, False, True]
