"""What holds for any Unicode text. CI runs these with Numba's bounds checks on as well."""

import pickle
import random
from functools import cache
from itertools import pairwise

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import byname
from byname.tagging import sources, stream
from byname.text.posts import Texts
from byname.text.tokenizer import tokenize
from tests.made_up import CATALOG, forum, linker

PIECES = [
    "sgs3",
    "Galaxy",
    "S8",
    "+",
    "iPhone",
    "6",
    " ",
    " ",
    " ",
    "\n",
    "the",
    "my",
    "'s",
    "#",
    "@",
    "(",
    ")",
    "-",
    "😀",
]
PIECES += [
    "<b>",
    "</b>",
    "[quote]",
    "[/quote]",
    "> ",
    "&amp;",
    "&#",
    "<!--",
    "-->",
    "](",
    "http://",
    "Sent from my ",
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=25).map("".join)
POSTS = st.lists(
    st.fixed_dictionaries({"text": TEXTS, "title": TEXTS, "thread": st.sampled_from("abc")}), max_size=12
)


@cache
def learned(method):
    return linker() if method == "joint" else byname.learn(forum(), catalog=CATALOG, method=method)


@pytest.fixture(scope="module", params=["joint", "gren"])
def model(request):
    return learned(request.param)


@pytest.fixture(scope="module")
def copies(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "model"
    model.save(folder)
    return byname.load(folder), pickle.loads(pickle.dumps(model))


@given(st.lists(TEXTS, max_size=4))
def test_tokens_are_ordered_whole_characters_of_their_own_post(strings):
    texts = Texts.of(strings)
    rows, bounds = tokenize(texts)
    for post, string in enumerate(strings):
        own, start = rows[bounds[post] : bounds[post + 1]], texts.offsets[post]
        edges = [
            start,
            *(edge for row in own for edge in (row["start"], row["end"])),
            texts.offsets[post + 1],
        ]
        assert "".join(texts.between(a, b) for a, b in pairwise(edges)) == string
        assert (own["start"] < own["end"]).all()
        assert own["key"].tolist() == tokenize(Texts.one(string)).rows["key"].tolist()


@given(text=TEXTS)
def test_offsets_slice_back_and_mentions_do_not_overlap(model, text):
    mentions = model.tag(text, zones=True, threshold=0, alternatives=3)
    assert all(
        text[mention.start : mention.end] == mention.text and 0 <= mention.score <= 1 for mention in mentions
    )
    assert all(one.end <= other.start for one, other in pairwise(mentions))
    assert [mentions] == list(model.tag_many([text], zones=True, threshold=0, alternatives=3))


@settings(max_examples=30)
@given(posts=POSTS, part=st.integers(1, 200), rows=st.integers(1, 5), threads=st.integers(1, 3))
def test_batch_size_threads_and_saving_change_nothing(model, copies, posts, part, rows, threads):
    frame = pl.DataFrame(posts, dict.fromkeys(["text", "title", "thread"], pl.String))
    expected = model.tag_frame(frame, threads=1)
    assert all(copy.tag_frame(frame).equals(expected) for copy in copies)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stream, "_PART_BYTES", part)
        patch.setattr(sources, "_SLICE_BYTES", 100 * rows)
        assert model.tag_frame(frame, threads=threads).equals(expected)


def test_how_forum_threads_are_interleaved_changes_nothing():
    posts = forum(threads=30, seed=1)
    turns = [post["thread"] for post in posts]
    random.Random(0).shuffle(turns)
    queues = {thread: iter([post for post in posts if post["thread"] == thread]) for thread in turns}
    mixed = [next(queues[thread]) for thread in turns]
    results = [
        {post["id"]: said for post, said in zip(some, linker().tag_many(some), strict=True)}
        for some in (posts, mixed)
    ]
    assert results[0] == results[1]
