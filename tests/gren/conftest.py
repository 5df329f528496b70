"""A small made-up forum about the phones of the thesis's examples."""

import random

import pytest

from byname.formats.posts import read_records
from byname.products.catalog import Catalog
from byname.products.forum import Forum
from byname.products.gren.features import DEFAULT_FEATURES
from byname.products.gren.learning import fit, prepare

# Brand, model, model numbers, and what the forum calls it.
PHONES = [
    ("HTC", "Desire", "", ["desire"]),
    ("HTC", "HD2", "", ["hd2"]),
    ("HTC", "One X", "", ["one x", "onex"]),
    ("Sony Ericsson", "Xperia X10", "", ["x10", "xperia x10"]),
    ("Samsung", "Galaxy SIII", "I9300|I9305", ["s3", "sgs3", "galaxy s3", "i9300", "sgs iii"]),
    ("Samsung", "Galaxy SII", "I9100", ["s2", "galaxy s2", "sgs ii"]),
    ("Samsung", "Galaxy Note II", "N7100", ["note 2", "galaxy note 2"]),
    ("Apple", "iPhone 5", "", ["ip 5", "iphone 5"]),
    ("Apple", "iPhone 4", "", ["ip 4", "iphone 4"]),
    ("Nokia", "Lumia 920", "", ["920", "lumia 920"]),
    ("Nokia", "808 PureView", "", ["808", "808 pureview"]),
    ("Nokia", "Asha 311", "", []),
]
MISSPELT = {"Samsung": ["Samsung", "Samsung", "sammy", "sumsang"], "Nokia": ["Nokia", "Nokia", "nokie"]}
PARTS = ["battery", "screen", "firmware", "camera", "warranty", "charger", "update", "recording"]
SENTENCES = [
    "I am using {phone}, it is {good}.",
    "the {part} on {phone} is {good}.",
    "anyone got problems on the {phone}?",
    "is it {good} compared to {phone} or not?",
    "{phone} might be {good} for you.",
    "I prefer {phone} over {other}...",
    "sold my {phone} then bought {other} last week.",
    "look at {phone} before you buy.",
    "Well, {phone} has a {good} {part}.",
    "the {brand} {part} is {good}.",
    "I want to use {brand} again.",
    "no one said that the {part} will be {good}.",
    "of course I know what users face.",
]


def _posts():
    chance = random.Random(0)

    def brand_of(phone):
        return chance.choice(MISSPELT.get(phone[0], [phone[0]]))

    def name_of(phone):
        short = chance.choice(phone[3])
        return chance.choice([f"{brand_of(phone)} {phone[1]}", f"{brand_of(phone)} {short}", short, short])

    discussed = [phone for phone in PHONES if phone[3]]
    for thread in range(110):
        phone = discussed[thread % len(discussed)]
        for _ in range(20):
            text = chance.choice(SENTENCES).format(
                phone=name_of(phone),
                other=name_of(chance.choice(discussed)),
                brand=brand_of(chance.choice(discussed)),
                part=chance.choice(PARTS),
                good=chance.choice(["good", "better", "boring", "slow", "fine"]),
            )
            title, author = f"{phone[0]} {phone[1]} owners", f"user{chance.randrange(300)}"
            yield {"text": text, "thread": str(thread), "title": title, "author": author}


@pytest.fixture(scope="session")
def rows():
    return [{"brand": brand, "model": model, "model_numbers": numbers} for brand, model, numbers, _ in PHONES]


@pytest.fixture(scope="session")
def catalog(rows):
    return Catalog.read(rows)


@pytest.fixture(scope="session")
def posts():
    return list(_posts())


@pytest.fixture(scope="session")
def forum(posts):
    return Forum.read(read_records(posts))


@pytest.fixture(scope="session")
def work(forum, catalog):
    return prepare(forum, catalog)


@pytest.fixture(scope="session")
def model(forum, catalog, work):
    return fit(forum, catalog, work, DEFAULT_FEATURES)
