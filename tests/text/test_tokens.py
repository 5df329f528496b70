import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from byname.text import tokens as t
from byname.text.folding import fold, key_of
from byname.text.posts import QUOTE, Texts
from byname.text.tokenizer import tokenize
from byname.text.vocabulary import Vocabulary


def scan(text):
    texts = Texts.of([text])
    return [(texts.between(row["start"], row["end"]), row) for row in tokenize(texts).rows]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("S8+ or S8?", "S8+ or S8 ?"),
        ("S8+@shop.com", "S8+ @shop . com"),
        ("a+b 4.4.2 1,000 5,6", "a + b 4.4.2 1,000 5 , 6"),
        ("sgs3's isn’t l'iPhone", "sgs3 's isn ’t l ' iPhone"),
        ("#tag @a_b r/board #1", "#tag @a_b r/board # 1"),
        ("see http://a.example/b?c=1, www.example.org.", "see http://a.example/b?c=1 , www.example.org ."),
        ("wow!!! 😀👨‍👩‍👧🇩🇪", "wow !!! 😀 👨‍👩‍👧 🇩🇪"),
        ("买了iPhone6吗", "买 了 iPhone6 吗"),
        ('<p class="x">one</p><!-- two --><script>three</script>four', "one four"),
        ("[b]one[/b] [url=x]two[/url] [img]three[/img] [US] <s7", "one two [ US ] < s7"),
        ("**one** _two_ [three](four)", "one two [ three"),
        ("caf&eacute; &amp; AT&T", "caf&eacute; &amp; AT & T"),
    ],
)
def test_tokens(text, expected):
    assert " ".join(token for token, _ in scan(text)) == expected


def test_sentences_and_lines():
    gaps = {token: row["gap"] for token, row in scan("One two. Three.four\nFive<br>Six")}
    assert [gaps[word] for word in ("One", "two", "Three", "four", "Five", "Six")] == [
        t.LINE,
        t.SPACED,
        t.SENTENCE,
        t.GLUED,
        t.LINE,
        t.LINE,
    ]


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        ("[quote]a[/quote] b", "a"),
        ("[quote]a b", ""),
        ("a[/quote] b", ""),
        ("> a\nb", "a"),
        (">5 a", ""),
        ("a > b", ""),
    ],
)
def test_quotations(text, quoted):
    assert " ".join(token for token, row in scan(text) if row["zone"] == QUOTE) == quoted


@given(st.text("abyzABYZ0189 \n/`{", max_size=60).filter(lambda text: not re.search(r"`|/\w", text)))
def test_ascii_words_match_a_regular_expression(text):
    def shape(word):
        tests = "[a-z]", "[A-Z]", r"\d", "^[A-Z]", ".[A-Z]", r"^\d", r"\d$"
        return sum(1 << bit for bit, test in enumerate(tests) if re.search(test, word))

    found = [(word, row["key"], row["shape"]) for word, row in scan(text) if row["kind"] == t.WORD]
    assert found == [(word, key_of(word.lower()), shape(word)) for word in re.findall(r"\w+", text)]


@given(st.text(st.characters(categories=["Lu", "Ll"], max_codepoint=0xFFFF), min_size=1, max_size=12))
def test_a_word_in_any_alphabet_has_the_key_of_its_folded_form(word):
    assert [row["key"] for _, row in scan(word)] == [key_of(fold(word))]


def test_vocabulary_counts_folded_words():
    texts = Texts.of(["Café cafe #CAFE tea", "Tea once"])
    vocabulary = Vocabulary.of(texts, tokenize(texts).rows, min_count=2)
    assert dict(zip(vocabulary.words, vocabulary.counts, strict=True)) == {"cafe": 3, "tea": 2}
