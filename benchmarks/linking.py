"""The default linker's accuracy: beside its peers, under harder conditions, and ablated."""

import hashlib
import random
import re
from functools import cache, cached_property
from unittest.mock import patch

import numpy as np
import polars as pl

import byname
from benchmarks.measure import DATA, table
from benchmarks.peers import Dictionary, formal_names, generated_aliases
from byname.evaluation.links import pair_up, predict, read_key, score_links
from byname.formats.posts import read_files
from byname.products.catalog import Catalog
from byname.products.joint import learning, lexicon, usage, vouching
from byname.products.joint.grammar import Rule
from byname.products.joint.lore import Lore


class Domain:
    """A forum with its catalog and answer key."""

    def __init__(self, name):
        self.name = name
        self.posts = pl.concat(read_files([DATA / name / "posts.jsonl.gz"]), how="diagonal_relaxed")
        self.catalog = Catalog.read(DATA / name / "catalog.csv")
        self.key = read_key(DATA / name / "dev.gold.jsonl")
        self.keyed = pl.col("id").is_in(list(self.key))
        self.in_keyed_thread = pl.col("thread").is_in(self.posts.filter(self.keyed)["thread"].to_list())
        # The car forum has three threads, so there a post is the unit that can be left out or set aside.
        self.unit = "thread" if name == "phones" else "id"

    @cached_property
    def aside(self):
        """The third of the key whose errors are never read."""
        units = self.posts.filter(self.keyed).select("id", unit=self.unit).rows()
        return {post for post, unit in units if int(hashlib.sha256(unit.encode()).hexdigest(), 16) % 3 == 0}

    def said(self, learned_from=None, *, tagged=None, catalog=None, method="joint"):
        """The mentions in each keyed post, from a model of these posts that tags the keyed threads."""
        model = byname.learn(
            self.posts if learned_from is None else learned_from, catalog or self.catalog, method=method
        )
        return predict(
            model, self.key, [(self.posts if tagged is None else tagged).filter(self.in_keyed_thread)]
        )

    @cached_property
    def by_default(self):
        return self.said()

    def looked_up(self, names):
        dictionary = Dictionary(names)
        return {post: dictionary.tag(keyed.text) for post, keyed in self.key.items()}

    def scores(self, said, posts=None):
        return score_links((self.key[post].mentions, said[post]) for post in posts or self.key)

    def pairs(self, said):
        return [pair for post, keyed in self.key.items() for pair in pair_up(keyed.mentions, said[post])]


@cache
def domains():
    return Domain("phones"), Domain("cars")


def methods(domain):
    return {
        "joint": domain.by_default,
        "GREN": domain.said(method="gren"),
        "generated aliases": domain.looked_up(generated_aliases(domain.catalog, domain.posts["text"])),
        "formal names": domain.looked_up(formal_names(domain.catalog)),
    }


def conditions(domain):
    posts, keyed = domain.posts, domain.posts.filter(domain.keyed)
    others = posts.filter(~(domain.in_keyed_thread if domain.unit == "thread" else domain.keyed))
    texts = posts.with_columns(pl.lit(None, pl.String).alias(name) for name in ("title", "board"))
    texts = texts.drop("time").with_columns(thread=pl.when(domain.keyed).then("id"))
    # Brands that are a part of their models' names, as in "Honor 8", stay.
    brands = {product.brand for product in domain.catalog.products if not product.model[0].isdigit()}
    pattern = (
        rf"(?i)\b({'|'.join(map(re.escape, sorted(brands, key=lambda brand: (-len(brand), brand))))})\b ?"
    )
    unbranded = others.drop("board", strict=False).with_columns(
        pl.col("text", "title").str.replace_all(pattern, "")
    )
    yield "learned without the key's posts (phones: their threads)", domain.said(others)
    yield "learned from the key's posts alone", domain.said(keyed, tagged=keyed)
    yield (
        "only a `text` column",
        predict(byname.learn(texts, domain.catalog), domain.key, [texts.filter(domain.keyed)]),
    )
    yield "learned from posts with brand names deleted", domain.said(unbranded)


def misled(domain, seed):
    """The share of mentions that go to another product when their own, one of a random fifth, has no row."""
    mentioned = sorted(
        {answer.product for answer, _ in domain.pairs(domain.by_default) if answer and answer.product}
    )
    removed = set(random.Random(seed).sample(mentioned, len(mentioned) // 5))
    catalog = Catalog(tuple(product for product in domain.catalog.products if product.name not in removed))
    pairs = domain.pairs(domain.said(catalog=catalog))
    return float(
        np.mean(
            [bool(said and said.product) for answer, said in pairs if answer and answer.product in removed]
        )
    )


def accuracy():
    for domain in domains():
        rows = []
        for method, said in methods(domain).items():
            whole = domain.scores(said)
            parts = [
                domain.scores(said, part).link.f1 for part in (set(domain.key) - domain.aside, domain.aside)
            ]
            rows.append(
                [method, whole.link.precision, whole.link.recall, whole.link.f1, *parts, whole.exact.f1]
            )
        table(
            domain.name,
            ["method", "link P", "link R", "link F1", "read part", "set aside", "exact-span F1"],
            rows,
        )

    found = [{name: domain.scores(said).link.f1 for name, said in conditions(domain)} for domain in domains()]
    table(
        "Harder conditions, link F1",
        ["", "phones", "cars"],
        [[name, *(each[name] for each in found)] for name in found[0]],
    )

    rows = [[domain.name, *(misled(domain, seed) for seed in range(3))] for domain in domains()]
    table("Mentions of removed products that are linked to another", ["", "draw 1", "draw 2", "draw 3"], rows)

    rows = []
    for low, high in (0.4, 0.7), (0.7, 0.9), (0.9, 1.1):
        rows.append([f"{low} to {min(high, 1)}"])
        for domain in domains():
            pairs = [
                pair for pair in domain.pairs(domain.by_default) if pair[1] and low <= pair[1].score < high
            ]
            right = [bool(answer and answer.product == said.product) for answer, said in pairs]
            rows[-1].append(f"{np.mean(right):.1%} of {len(right)}")
    table("Right, by score", ["score", "phones", "cars"], rows)


def without_rules(rules):
    entries = lexicon._entries
    return patch.object(
        lexicon, "_entries", lambda *given: (entry for entry in entries(*given) if not entry[2] & int(rules))
    )


def ablations():
    unlimited = patch.object(
        vouching.Voucher, "credit", lambda self, uses, *_: vouching.Credit(uses, np.full(len(uses), np.inf))
    )
    around = usage.Usage._around
    return {
        "model numbers and their variants": without_rules(Rule.MODEL_NUMBER),
        "initials and clippings": without_rules(Rule.INITIALS),
        "fragments": without_rules(Rule.FRAGMENT),
        "numerals and plurals": without_rules(Rule.NUMERAL | Rule.PLURAL),
        "nicknames": without_rules(Rule.NICKNAME),
        "all that the first reading discovers": patch.object(learning, "adopt", lambda *_: Lore()),
        "vouching": unlimited,
        "neighbouring words": patch.multiple(
            usage.Usage,
            _around=lambda self, counts: around(self, counts).mean(axis=2, keepdims=True).repeat(7, axis=2),
        ),
        "all rounds but one": patch.multiple(learning, FIRST_READING=(False,), SECOND_READING=(False,)),
    }


def ablation():
    full = [domain.scores(domain.by_default).link.f1 for domain in domains()]
    rows = []
    for name, change in ablations().items():
        with change:
            scores = [domain.scores(domain.said()).link.f1 for domain in domains()]
        rows.append([name, *(f"{score - whole:+.3f}" for score, whole in zip(scores, full, strict=True))])
    table("Change in link F1", ["without", "phones", "cars"], rows)
