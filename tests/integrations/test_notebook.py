from itertools import repeat
from xml.etree import ElementTree

import byname
from byname.integrations.notebook import highlight


def parsed(shown):
    return ElementTree.fromstring(f"<body>{shown._repr_html_()}</body>")


def test_mentions_are_marked_with_their_products(linker):
    first, empty = parsed(highlight(["😀 my cs3 or a Tarnwick Ridge Runner 4?", None], linker))
    assert first.text == "😀 my "
    assert [list(mark.itertext()) for mark in first] == [
        ["cs3", "Velmora Corvane S3"],
        ["Tarnwick Ridge Runner 4", "not in the catalog"],
    ]
    assert not empty.text


def test_posts_and_product_names_stay_text():
    name, text = 'Acme "<u>&amp;{x} Z900', "<b>1 < 2</b> &lt; {0} $5 or $6 for my Acme <i>Z900</i>, Acme Z900"
    model = byname.learn(["I like my Acme Z900"] * 9, [{"name": name, "aliases": "Acme Z900"}])
    page = parsed(highlight([text], model))
    assert {element.tag for element in page.iter()} == {"body", "div", "mark", "small", "bdi"}
    assert {label.text for label in page.iter("bdi")} == {name}
    assert page[0].text + "".join(mark.text + (mark.tail or "") for mark in page[0]) == text


def test_an_endless_stream_is_cut_and_says_so(linker):
    page = parsed(highlight(repeat("my cs3"), linker, limit=3))
    assert [element.tag for element in page] == ["div", "div", "div", "p"]
