"""Positive names: those that the catalog itself vouches for (section 3.4.1)."""

from typing import NamedTuple

import numpy as np

from byname.errors import BynameError
from byname.products.catalog import Catalog, Product
from byname.products.gren.branding import Branding, likely_brands
from byname.products.gren.corpus import Corpus
from byname.products.numerals import has_digit, in_digits
from byname.text.folding import fold
from byname.text.keys import find_all
from byname.text.phrases import Phrases


def discussed_brands(corpus: Corpus, catalog: Catalog) -> list[str]:
    """The brands of which the forum spells out a product. The others only bring in look-alike words."""
    names = [(name, product.brand) for product in catalog.products for name in formal_names(product)]
    matches = Phrases.of(name for name, _ in names).match(corpus.tokens)
    if not len(matches):
        raise BynameError(
            "GREN has nothing to learn from: no post names a catalog product by brand and model"
        )
    return sorted({names[name][1] for name in np.unique(matches["phrase"])} - {""})


def positive_names(corpus: Corpus, catalog: Catalog, branding: Branding) -> dict[str, int]:
    """Each positive name with its product's position in the catalog.

    A model name counts only if the forum ties it to its brand, or failing any such sign ties its first word.
    So one brand's "Note 5" does not claim another's, and a model called "My Phone" claims nothing.
    """
    products = list(enumerate(catalog.products))
    models = [(name, number) for number, product in products for name in model_names(product)]
    usages = _usages(corpus, branding, [name for name, _ in models])
    series = _usages(corpus, branding, [name.partition(" ")[0] for name, _ in models])
    vouched = {
        name: number
        for (name, number), usage, first_word in zip(models, usages, series, strict=True)
        if catalog.products[number].brand in (usage.brands or first_word.brands)
        and (has_digit(name) or not usage.is_one_word)  # "Ones" is not the model One S.
    }
    derived = vouched | {name: number for number, product in products for name in formal_names(product)}
    # Of two that share a key the later wins, and "Nokia 1" must not go to a "Nokia One".
    exact = {fold(product.name): number for number, product in products}
    return {name: number for name, number in derived.items() if name not in exact} | exact


class _Usage(NamedTuple):
    brands: set[str]
    is_one_word: bool
    """Whether the forum mostly writes the name without spaces."""


def _usages(corpus: Corpus, branding: Branding, names: list[str]) -> list[_Usage]:
    phrases = Phrases.of(names)
    matches = phrases.match(corpus.tokens)
    followed = branding.followed(matches, len(names))
    votes = np.bincount(
        matches["phrase"], np.where(matches["last"] - matches["first"] == 1, 1, -1), len(names)
    )
    # Matches are counted under the first of the names that share a key.
    return [
        _Usage(likely_brands(contained, followed[first]), votes[first] > 0)
        for contained, first in zip(
            branding.contained(names), find_all(phrases.table, phrases.keys), strict=True
        )
    ]


def formal_names(product: Product) -> list[str]:
    """Brand and model name, as written and in digits, and the aliases that the catalog gives."""
    return _with_digits(product.name) + [fold(alias) for alias in product.aliases]


def model_names(product: Product) -> list[str]:
    """The model name without its brand, if it has several words: one word alone is too often ordinary."""
    return _with_digits(product.model) if " " in product.model else []


def short_model(product: Product) -> str:
    """The model name without a remark in brackets, as in "Mi A1 (Mi 5X)"."""
    return product.model.partition(" (")[0]


def _with_digits(name: str) -> list[str]:
    return list(dict.fromkeys([fold(name), in_digits(fold(name))]))
