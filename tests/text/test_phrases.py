import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from byname.text.keys import find_all, key_table, keys_of
from byname.text.phrases import Phrases
from byname.text.posts import Texts
from byname.text.tokenizer import tokenize

WORDS = st.lists(st.sampled_from(["abc", "def", "abcdef", "x", "7", "é"]), min_size=1, max_size=3)


def longest(phrases, text):
    texts = Texts.of([text])
    tokens = tokenize(texts)
    matches = Phrases.of(phrases).match_longest(tokens)
    return [
        texts.between(tokens.rows["start"][first], tokens.rows["end"][last - 1])
        for _, first, last, _ in matches
    ]


@pytest.mark.parametrize(
    "written", ["Note 8", "note8", "Note-8", "NÖTE  8", "Note <i>8", "Note (8)", "#note8"]
)
def test_spellings_share_a_key(written):
    assert longest(["note 8"], f"my {written} is") == [written]


@pytest.mark.parametrize(
    "text", ["note\n8", "note - 8", "note (8 days)", "note 80", "denote 8", "@note8", "iphone 6 4"]
)
def test_near_misses(text):
    assert longest(["note 8", "iphone 64"], text) == []


@given(st.lists(WORDS, max_size=6), st.lists(WORDS, max_size=8))
def test_matches_equal_a_search_over_every_span(phrases, posts):
    def spelled(words):
        return "".join(
            word + "-" * (word == after == "7") for word, after in zip(words, [*words[1:], ""], strict=True)
        )

    known, expected, offset = [spelled(words) for words in phrases], [], 0
    for post, words in enumerate(posts):
        spans = [(first, last) for first in range(len(words)) for last in range(first + 1, len(words) + 1)]
        expected += [
            (post, offset + a, offset + b, known.index(spelled(words[a:b])))
            for a, b in spans
            if spelled(words[a:b]) in known
        ]
        offset += len(words)
    matches = Phrases.of(map(" ".join, phrases)).match(tokenize(Texts.of(map(" ".join, posts))))
    assert matches.tolist() == expected


@given(st.lists(st.integers(0, 2**64 - 1), unique=True), st.lists(st.integers(0, 2**64 - 1)))
def test_a_key_table_is_a_dict(keys, others):
    table = key_table(np.array(keys, np.uint64))
    places = {key: place for place, key in enumerate(keys)}
    assert find_all(table, np.array(keys + others, np.uint64)).tolist() == [
        places.get(key, -1) for key in keys + others
    ]
    assert keys_of(table, len(keys)).tolist() == keys
