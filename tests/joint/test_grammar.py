import pytest

from byname.products.catalog import Catalog
from byname.products.joint.lexicon import Lexicon
from byname.products.joint.lore import Lore
from byname.text.phrases import phrase_keys

ROWS = [
    ("Samsung", "Galaxy S III", "GT-I9300", 2012), ("Samsung", "Galaxy S III mini", "", 2012),
    ("Samsung", "Galaxy S7 edge", "SM-G935F", 2016), ("Samsung", "Galaxy S6", "", 2015),
    ("Samsung", "Galaxy S6 edge", "", 2015), ("Samsung", "Galaxy Note8", "", 2017),
    ("OnePlus", "3", "", 2016), ("HTC", "One (M8)", "", 2014), ("Motorola", "Moto G (2nd gen)", "", 2014),
    ("Apple", "iPhone 6", "", 2014), ("Apple", "iPhone 6s", "", 2015), ("Nokia", "808 PureView", "", 2012),
    ("BMW", "3 Series", "330i|328xi", 1992), ("Canon", "EOS 5D Mark III", "", 2012),
    ("MAZDA", "MAZDA6", "", 2003),
]  # fmt: skip


@pytest.fixture(scope="module")
def lexicon():
    rows = [dict(zip(("brand", "model", "model_numbers", "year"), row, strict=True)) for row in ROWS]
    return Lexicon.build(Catalog.read(rows), Lore())


def products(lexicon, text):
    entities = lexicon.entity[lexicon.keys[lexicon.form] == phrase_keys([text])[0]]
    return {
        lexicon.entities.products[entity].name for entity in entities if lexicon.entities.labels[entity] >= 0
    }


@pytest.mark.parametrize(
    ("product", "forms"),
    [
        ("Samsung Galaxy S III", ["galaxy s3", "SIII", "sgs3", "gs3", "samsung s3", "i9300", "sgs3s"]),
        ("Samsung Galaxy S7 edge", ["s7 edge", "s7e", "G935F", "SM-G935"]),
        ("Samsung Galaxy Note8", ["Note 8", "note-8", "Galaxy Note8s"]),
        ("OnePlus 3", ["one plus 3", "OP3"]),
        ("HTC One (M8)", ["HTC One M8", "m8", "HTC M8"]),
        ("Motorola Moto G (2nd gen)", ["Moto G 2nd Gen", "Moto G 2014", "moto g2", "Moto G"]),
        ("Apple iPhone 6s", ["iphone 6s", "ip6s"]),
        ("Nokia 808 PureView", ["808", "Nokia 808"]),
        ("BMW 3 Series", ["3-series", "330i", "BMW 328"]),
        ("Canon EOS 5D Mark III", ["5D Mark 3", "5D III", "5d mark iii"]),
        ("MAZDA MAZDA6", ["Mazda 6", "mazda6"]),
    ],
)
def test_forms(lexicon, product, forms):
    assert {form: products(lexicon, form) for form in forms} == {form: {product} for form in forms}


def test_a_variant_does_not_claim_the_name_of_a_base_model_that_the_catalog_lacks(lexicon):
    assert products(lexicon, "Galaxy S7") == set()
    assert "Samsung galaxy s7" in [product.name for product in lexicon.entities.products]
