"""The disambiguator: which one product each matchable name stands for (section 4.3)."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain

import numpy as np
import polars as pl

from byname.kernels import Array
from byname.products.catalog import Catalog, Product
from byname.products.gren.branding import Branding
from byname.products.gren.candidates import Candidates
from byname.products.gren.corpus import Corpus
from byname.products.gren.matchable import Matcher
from byname.products.gren.positives import short_model
from byname.products.numerals import in_digits
from byname.text.folding import fold
from byname.text.posts import NO_LABEL

# Added to the count that confidence is relative to, so that one short thread cannot make a name certain.
DOUBT = 20
# The evidence for a link, weakest first. Confidence decides only between links of the same kind.
SHARED_WORD, CONTAINED, ENDING, NUMBERED, SETTLED = range(5)


@dataclass(frozen=True)
class Links:
    """For each candidate name, its product's position in the catalog or NO_LABEL, and the confidence."""

    products: Array
    confidences: Array


def normalise(
    catalog: Catalog,
    candidates: Candidates,
    branding: Branding,
    owners: Array,
    counts: Mapping[int, Counter[int]],
) -> Links:
    """Give each name to the product that it matches best.

    `owners` holds the product of each positive name, and `counts` the names in each product's threads.
    """
    settled = np.where(owners == NO_LABEL, _catalog_spellings(catalog, candidates, branding), owners)
    used = sorted({name for seen in counts.values() for name in seen})
    matcher = Matcher([candidates.names[name] for name in used], chain(*branding.variations.values()))
    links = Links(settled.astype(np.int32), np.zeros(len(settled), np.float32))
    strongest: dict[int, tuple[int, float]] = {}
    for number, seen in sorted(counts.items()):
        product = catalog.products[number]
        evidence = {
            used[name]: kind
            for name, kind in _matchable(matcher, product)
            if used[name] in seen and _agrees(candidates, used[name], product, kind)
        }
        evidence |= {name: SETTLED for name in seen if settled[name] == number}
        most = max((seen[name] for name, kind in evidence.items() if kind > SHARED_WORD), default=0)
        for name, kind in evidence.items():
            claim = kind, min(seen[name] / (most + DOUBT), 1)
            if settled[name] in (NO_LABEL, number) and claim > strongest.get(name, (SHARED_WORD, 0)):
                strongest[name], links.products[name], links.confidences[name] = claim, number, claim[1]
    return links


def _catalog_spellings(catalog: Catalog, candidates: Candidates, branding: Branding) -> Array:
    """For each name that spells just one product's model name or number, that product; else NO_LABEL.

    A model name must come with a variation of its brand, or follow that brand more than any other.
    """
    spellings = [
        (f"{brand} {name}", number, bool(brand) or name in product.numbers)
        for number, product in enumerate(catalog.products)
        for name in (product.model, short_model(product), *product.numbers)
        for brand in ("", *branding.variations.get(product.brand, ()))
    ]
    claims: dict[int, set[int]] = defaultdict(set)
    for name, (_, number, sure) in zip(
        candidates.numbers(text for text, _, _ in spellings).tolist(), spellings, strict=True
    ):
        if name >= 0 and (sure or catalog.products[number].brand in candidates.brands(name)):
            claims[name].add(number)
    products = np.full(len(candidates.names), NO_LABEL)
    for name, numbers in claims.items():
        if len(numbers) == 1:
            products[name] = numbers.pop()
    return products


def _matchable(matcher: Matcher, product: Product) -> Iterator[tuple[int, int]]:
    """Each name of steps 1 and 2 with its kind of evidence, the strongest last."""
    contained, numbered = matcher.contained_in(product), matcher.numbered_as(product)
    yield from ((name, SHARED_WORD) for name in matcher.sharing_a_word(contained | numbered))
    yield from ((name, CONTAINED) for name in contained)
    yield from ((name, ENDING) for name in contained if matcher.ends_alike(name, product))
    yield from ((name, NUMBERED) for name in numbered)


def _agrees(candidates: Candidates, name: int, product: Product, kind: int) -> bool:
    """Whether a name has the product's brand and number: "galaxy s4" is no way to write Galaxy S III."""
    if kind == NUMBERED:
        return True
    own = re.findall(r"\d+", in_digits(candidates.names[name]))
    formal = re.findall(r"\d+", in_digits(fold(product.name)))
    if kind in (CONTAINED, ENDING):
        # Many ordinary words lie scattered in a long name, but an abbreviation starts where a word does.
        initials = {word[0] for word in re.findall(r"[^\W\d_]+", fold(product.name))}
        return set(own) <= set(formal) if own else candidates.names[name][0] in initials
    brands = candidates.brands(name)
    return (not brands or product.brand in brands) and bool(formal) and formal[0] in own


def focused_counts(corpus: Corpus, mentions: Array, owners: Array) -> dict[int, Counter[int]]:
    """For each product, how often each name of the MATCH rows occurs in the text that is focused on it.

    A thread is focused on a product if its title and first post hold positive names of that product and of
    no other. Elsewhere a single post can be, which is all that a forum of a few long threads offers.
    """
    opens = np.zeros(corpus.texts.size, np.bool_)
    opens[: corpus.titles] = True
    opens[corpus.titles + np.unique(corpus.threads[corpus.titles :], return_index=True)[1]] = True
    posts, names = mentions["post"], mentions["phrase"]
    table = pl.DataFrame(
        {
            "post": posts,
            "thread": corpus.threads[posts],
            "opens": opens[posts],
            "name": names,
            "owner": owners[names],
        }
    )

    def sole(among: pl.Expr, unit: str) -> pl.Expr:
        named = pl.when(among & (pl.col("owner") != NO_LABEL)).then("owner")
        return pl.when(named.min().over(unit) == named.max().over(unit)).then(named.min().over(unit))

    focus = pl.coalesce(sole(pl.col("opens"), "thread"), sole(pl.lit(True), "post")).alias("focus")
    counts: dict[int, Counter[int]] = defaultdict(Counter)
    for product, name, count in (
        table.select(focus, "name").drop_nulls().group_by("focus", "name").len().rows()
    ):
        counts[product][name] = count
    return dict(counts)
