"""What both entity models do alike."""

import pickle

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import byname
from byname.entities.labels import Examples, label_names
from byname.evaluation.entities import cross_validate, folds_of, micro, score_entities
from byname.formats.messages import Message, Span
from byname.tagging.folder import Stored


def found(model, text, **options):
    return [(one.text, one.type) for one in model.tag(text, **options)]


def test_trained_on_tokens_it_tags_raw_text(model):
    text = "😀 Tom Berg's new flat in São Paulo is tiny"
    assert found(model, text) == [("Tom Berg", "PER"), ("São Paulo", "LOC")]
    assert [(one.start, one.end) for one in model.tag(text)] == [(2, 10), (25, 34)]
    assert found(model, "Nothing much happened on Monday") == []


def test_quotations_and_signatures_are_left_out_unless_asked_for(model):
    text = "> flying to Oslo tomorrow\nthanks Mary for the coffee\nSent from my flat in Kyoto"
    assert found(model, text) == [("Mary", "PER")]
    assert {("Oslo", "quote"), ("Kyoto", "signature")} < {
        (one.text, one.zone) for one in model.tag(text, zones=True)
    }


def test_no_entity_crosses_a_line(model):
    assert all("\n" not in text for text, _ in found(model, "i met Tom\nBerg yesterday"))


pieces = st.sampled_from(
    ["Tom", "Berg", "Oslo", "New", "York", " ", " ", "\n", "é", "😀", "<b>", "&amp;", "@", "-"]
)


@given(st.lists(st.lists(pieces | st.text(max_size=4), max_size=12).map("".join), min_size=1, max_size=4))
def test_one_post_a_batch_and_the_explanation_agree(model, texts):
    singly = [model.tag(text, zones=True) for text in texts]
    assert list(model.tag_many(texts, zones=True)) == singly
    for text, mentions in zip(texts, singly, strict=True):
        assert all(text[one.start : one.end] == one.text and 0 <= one.score <= 1 for one in mentions)
        opened = [(one.start, one.label[2:]) for one in model.explain(text) if one.label[0] in "BU"]
        assert opened == [(one.start, one.type) for one in mentions]


def test_a_long_post_is_not_cut(model):
    assert model.tag("blah ok " * 20_000 + "flying to Oslo")[-1].start == 160_010


def test_saved_and_pickled_models_tag_alike(model, messages, tmp_path):
    model.save(tmp_path / "model")
    frame = pl.DataFrame({"text": [one.text for one in messages]})
    for copy in byname.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert copy.tag_frame(frame).equals(model.tag_frame(frame))


def test_a_damaged_array_is_refused_or_harmless(model):
    stored, refused = model.pack(), 0
    for name, array in stored.arrays.items():
        extremes = [np.iinfo(array.dtype).max] if array.dtype.kind in "iu" else []
        for damaged in array[:0], array[1:], *(np.full_like(array, value) for value in extremes):
            try:
                copy = type(model).unpack(Stored(stored.settings, {**stored.arrays, name: damaged}))
            except ValueError:
                refused += 1
            else:
                assert all(one.type in model.labels for one in copy.tag("Tom Berg in New York"))
    assert refused > len(stored.arrays)


def test_labels_follow_offsets_onto_our_tokens():
    message = Message(
        "é Jean-Luc's\nNew\nYork #Oslo", (Span(2, 10, "P"), Span(13, 21, "L"), Span(23, 27, "L"))
    )
    labels = [label_names("LP")[label] for label in Examples.of([message], "LP").labels]
    assert labels == ["O", "B-P", "I-P", "L-P", "O", "U-L", "U-L", "U-L"]


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"method": "crf"}, "unknown method"),
        ({"filters": "TRM"}, "option of the filters method"),
        ({"method": "filters", "unlabelled": ["a"]}, "option of the weighted method"),
        ({"teacher": "any"}, "needs text to tag"),
        ({"unlabelled": [""]}, "no text"),
        ({"method": "filters", "precedence": ["ORG"]}, "precedence names 'ORG'"),
    ],
)
def test_options_that_do_not_fit_are_refused(messages, options, problem):
    with pytest.raises(byname.BynameError, match=problem):
        byname.train(messages, **options)


def test_messages_without_entities_are_refused():
    with pytest.raises(byname.BynameError, match="no entity"):
        byname.train([{"text": "nothing here", "mentions": []}])


def test_spans_and_tokens_are_scored_apart():
    message = Message.of_tokens(["Tom", "Berg", "in", "Oslo"], [Span(0, 2, "PER"), Span(3, 4, "LOC")])
    scores = score_entities([(message, [Span(0, 3, "PER"), Span(12, 16, "LOC")])])
    assert scores.spans == {"LOC": (1, 1, 1), "PER": (0, 1, 1)}
    assert scores.tokens == {"LOC": (1, 1, 1), "PER": (1, 1, 2)}


def test_folds_hold_each_message_out_once_and_keep_copies_together(messages):
    folds = list(folds_of(messages, 4))
    assert sorted(one for _, held_out in folds for one in held_out) == sorted(messages)
    assert all(set(training).isdisjoint(held_out) for training, held_out in folds)
    scores = cross_validate(lambda some: byname.train(some, method="filters"), messages, 4)
    assert micro(scores.spans).gold == sum(len(one.spans) for one in messages)
