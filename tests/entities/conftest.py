"""Made-up messages in which a name's type can be told from its context and its spelling."""

import random

import pytest

import byname
from byname.formats.messages import Message, Span

PEOPLE = ["Anna Lindqvist", "Tom Berg", "José", "Mary", "Li Wei", "Olga Petrova", "Sam", "Ivan van Dyke"]
PLACES = ["Oslo", "New York", "Lisbon", "São Paulo", "Kyoto", "Port of Spain", "Nairobi"]
FRAMES = [
    "i met PER yesterday , lovely chat",
    "flying to LOC tomorrow !",
    "PER 's new flat in LOC is tiny",
    "RT @someone : rain again in LOC 😀 http://t.co/x",
    "thanks PER for the coffee",
    "Nothing much happened on Monday",
]


def make_messages(count, seed=0):
    chance, messages = random.Random(seed), []
    for _ in range(count):
        tokens, spans = [], []
        for word in chance.choice(FRAMES).split():
            name = chance.choice({"PER": PEOPLE, "LOC": PLACES}.get(word, [word])).split()
            if word in ("PER", "LOC"):
                spans.append(Span(len(tokens), len(tokens) + len(name), word))
            tokens += name
        messages.append(Message.of_tokens(tokens, spans))
    return messages


@pytest.fixture(scope="session")
def messages():
    return make_messages(240)


@pytest.fixture(scope="session")
def lists():
    return {"places": [*PLACES, "Quito", "Buenos Aires"], "people": [*PEOPLE, "Ada Lovelace"]}


@pytest.fixture(scope="session", params=["weighted", "filters"])
def model(request, messages, lists):
    return byname.train(messages, method=request.param, gazetteers=lists)
