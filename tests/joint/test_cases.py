"""Inputs that trip keyword matchers and other taggers."""

import tracemalloc
from itertools import count, islice

import pytest

import byname
from tests.made_up import CATALOG, NAMES, forum, linker, links

S3, S8, IP5 = "Samsung Galaxy S III", "Samsung Galaxy S8", "Apple iPhone 5"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("İzmir'de sgs3 aldım", [(9, 13, S3)]),
        ("😀 sgs3 rocks", [(2, 6, S3)]),
        ("ip\u00a05 and ip  5", [(0, 4, IP5), (9, 14, IP5)]),
        ("Galaxy <b>S3</b>", [(0, 12, S3)]),
        ('<a href="/sgs3" title="Galaxy S8">see</a> https://example.com/sgs3 example.com/s8', []),
        ("sgs3 vs my old sgs3", [(0, 4, S3), (15, 19, S3)]),
        ("S8+ or S8?", [(0, 3, S8 + "+"), (7, 9, S8)]),
        ("my iPhone6s died", [(3, 11, "Apple iPhone 6s")]),
        ("Noteübersicht", []),
        ("galaxy s3 minimal setup", [(0, 9, S3)]),
        ("sgs3's screen, two sgs3s", [(0, 4, S3), (19, 24, S3)]),
        ("iphone 6s", [(0, 9, "Apple iPhone 6s")]),
        ("#GalaxyS3 @sgs3_fan", [(0, 9, S3)]),
        ("galaxy s4", [(0, 9, None)]),
        ("bought the iphone 6 plus", [(11, 24, None)]),
        ("bought the iphone 6+", [(11, 20, None)]),
        ("no one said that, note the date", []),
        ("blah " * 2000 + "sgs3", [(10000, 10004, S3)]),
        ("half an emoji \ud83d sgs3", [(16, 20, S3)]),
        ("我的iPhone6s很好", [(2, 10, "Apple iPhone 6s")]),
    ],
    ids=lambda value: ascii(value[:30]) if isinstance(value, str) else "",
)
def test_mentions(text, expected):
    alone, [streamed] = linker().tag(text), linker().tag_many([text])
    assert [(mention.start, mention.end, mention.product) for mention in alone] == expected
    assert alone == streamed


@pytest.mark.parametrize(
    "text",
    [
        "[quote=a][quote]sgs3[/quote] ip 5?[/QUOTE] get the S8",
        "> sgs3\n> ip 5?\nget the S8",
        "&gt; sgs3 or ip 5?\n\nget the S8",
        "<blockquote><p>sgs3</p> ip 5?</blockquote>get the S8",
    ],
)
def test_quoted_mentions_come_only_on_request(text):
    assert links(linker().tag(text)) == [("S8", S8)]
    zoned = [(mention.product, mention.zone) for mention in linker().tag(text, zones=True)]
    assert zoned == [(S3, "quote"), (IP5, "quote"), (S8, None)]


def test_a_signature_comes_only_on_request():
    text = "Thanks!\nSent from my Galaxy S7 using Tapatalk"
    assert linker().tag(text) == []
    assert [(each.text, each.zone) for each in linker().tag(text, zones=True)] == [("Galaxy S7", "signature")]


def test_two_products_share_a_name_and_row_order_changes_nothing():
    catalog = [*CATALOG, {"brand": "Audi", "model": "S3"}]
    posts = forum({**NAMES, "Audi S3": ["Audi S3", "S3"]})
    one, other = (
        byname.learn(posts, catalog=rows).tag("my s3", alternatives=3) for rows in (catalog, catalog[::-1])
    )
    assert one == other
    first, second = one[0].alternatives[:2]
    assert {first.product, second.product} == {S3, "Audi S3"}
    assert (first.product, first.score) == (one[0].product, one[0].score)
    assert first.score >= second.score > 0.05


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_an_empty_post_keeps_its_place(threads):
    results = linker().tag_many(["sgs3", None, "ip 5"], threads=threads)
    assert list(map(links, results)) == [[("sgs3", S3)], [], [("ip 5", IP5)]]


def test_memory_stays_flat_over_endless_new_words():
    results, peaks = linker().tag_many((f"sgs3 #tag{number}" for number in count()), threads=1), []
    next(results)
    tracemalloc.start()
    for _ in range(3):
        assert sum(map(len, islice(results, 100_000))) == 100_000
        peaks.append(tracemalloc.get_traced_memory()[1])
    tracemalloc.stop()
    assert peaks[-1] < 1.2 * peaks[0]
