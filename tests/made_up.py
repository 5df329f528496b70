"""A made-up phone forum, generated from templates, for the catalog that the tests of tricky inputs assume."""

import random
from functools import cache

import byname

NAMES = {
    "Samsung Galaxy S III": ["Samsung Galaxy S III", "Galaxy S3", "galaxy s3", "sgs3", "S3", "s3"],
    "Samsung Galaxy S III mini": ["Samsung Galaxy S III mini", "Galaxy S3 mini", "S3 mini"],
    "Samsung Galaxy S7": ["Samsung Galaxy S7", "Galaxy S7", "S7", "s7"],
    "Samsung Galaxy S8": ["Samsung Galaxy S8", "Galaxy S8", "S8", "s8"],
    "Samsung Galaxy S8+": ["Samsung Galaxy S8+", "Galaxy S8 Plus", "S8+"],
    "Samsung Galaxy Note": ["Samsung Galaxy Note", "Galaxy Note", "Note"],
    "Apple iPhone 5": ["Apple iPhone 5", "iPhone 5", "iphone 5", "ip 5"],
    "Apple iPhone 6": ["Apple iPhone 6", "iPhone 6", "iphone 6"],
    "Apple iPhone 6s": ["Apple iPhone 6s", "iPhone 6s", "6s"],
    "HTC One": ["HTC One", "htc one", "One"],
}
CATALOG = [{"brand": name.split()[0], "model": name.partition(" ")[2]} for name in NAMES]

ABOUT = [
    "I just got the {} and love it.", "My {} keeps dropping calls.", "Is the {} still worth buying?",
    "Battery life on the {} is great.", "Coming from a {}, this feels slow.", "Selling my {} next week.",
    "The camera of the {} beats anything.", "{} or something cheaper?", "Had the {} for two years now.",
    "Anyone else with a {} seeing this?", "Would you swap a {} for that?", "Update arrived on my {} today.",
]  # fmt: skip
CHATTER = [
    "No one has answered yet.", "Please note that prices change.", "That is the one I meant.",
    "It took 5 days and 3 calls.", "One of the cables broke.", "Try a reset first, then the shop.",
    "I left a note for the courier.", "The battery is fine, plus it charges fast.", "Thanks, that worked.",
    "Wait 6 weeks for a sale.", "The screen said nothing about the date.", "My case is blue.",
]  # fmt: skip


def forum(names=NAMES, threads=120, seed=0):
    """Threads of six posts, each thread mostly about one product."""
    rng, posts = random.Random(seed), []
    for thread in range(threads):
        subject = list(names)[thread % len(names)]
        for _ in range(6):
            product = subject if rng.random() < 0.8 else rng.choice(list(names))
            sentences = [rng.choice(ABOUT).format(rng.choice(names[product])), *rng.sample(CHATTER, 2)]
            rng.shuffle(sentences)
            title = f"{names[subject][0]} question"
            posts.append(
                {"id": f"p{len(posts)}", "thread": f"t{thread}", "title": title, "text": " ".join(sentences)}
            )
    return posts


@cache
def linker():
    return byname.learn(forum(), catalog=CATALOG)


def links(mentions):
    return [(mention.text, mention.product) for mention in mentions]
