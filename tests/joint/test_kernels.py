"""The linking kernel against the plain formula that it computes, and what is spared it."""

import numpy as np
import pytest

from byname.products.joint import tables
from byname.products.joint.context import NO_SUMMARIES
from byname.products.joint.counts import Counts, Tally
from byname.products.joint.freezing import _idle_cases
from byname.products.joint.linking import NO_NOTES, link
from byname.products.joint.spans import NO_SPANS
from byname.tagging.model import one_post
from byname.text.keys import chain_all
from byname.text.tokenizer import tokenize
from tests.made_up import linker


def linked(text, title=None):
    batch, model = one_post(text, title, None, None), linker()
    spans, settings, headings = model.recognise(batch, tokenize(batch.text))
    link(spans, settings.posts, headings, NO_SUMMARIES, model.tables.forms, model.tables.expecting, NO_NOTES)
    return spans, headings if title else NO_SPANS


@pytest.mark.parametrize("text", ["the 6", "my 5 is", "Note"])
@pytest.mark.parametrize("title", [None, "Apple iPhone 6s"])
def test_a_lone_span_gets_the_posterior_of_the_mixture(text, title):
    [span], headings = linked(text, title)
    form, expecting = linker().tables.forms[span["form"]], linker().tables.expecting
    entries = expecting.entries[form["first"] : form["minor"]]
    entities, weights = expecting.entities[entries["entity"]], expecting.sources
    expected = entities["of_forum"]
    if title:
        cue = headings[np.argmax(headings["last"] - headings["first"])]["entity"]
        sources = {
            tables.TITLE: entries["entity"] == cue,
            tables.FAMILY: entities["of_family"] * (entities["family"] == expecting.entities[cue]["family"]),
            tables.BRAND: entities["of_brand"] * (entities["brand"] == expecting.entities[cue]["brand"]),
            tables.FORUM: entities["of_forum"],
        }
        expected = (
            sum(weights[source] * share for source, share in sources.items()) / weights[list(sources)].sum()
        )
    rates = entries["rate"] * expected
    odds = rates.sum() * span["evidence"]
    assert span["mention"] == pytest.approx(odds / (1 + odds), rel=0.01)
    assert span["score"] == pytest.approx(odds / (1 + odds) * rates.max() / rates.sum(), rel=0.01)


@pytest.mark.parametrize(
    ("kind", "written", "as_a_name", "idle"),
    [
        (tables.WORD, 1000, 5, True),
        (tables.WORD, 1000, 20, False),
        (tables.WORD, 20, 0, False),
        (tables.NUMBER, 1000, 0, False),
    ],
)
def test_only_a_common_word_that_is_almost_never_a_name_goes_unweighed(kind, written, as_a_name, idle):
    forms = np.zeros(1, tables.FORM)
    forms["key"], forms["kind"], forms["uses"] = 7, kind, as_a_name + 50
    surfaces = chain_all(np.array([tables.LOWER, tables.CAPITAL]), 7)
    counts = Counts(
        surfaces=Tally(surfaces, np.array([written, 100.0])),
        ordinary=Tally(surfaces, np.array([written - as_a_name, 50.0])),
    )
    assert _idle_cases(forms, counts).tolist() == [idle << tables.LOWER]
