"""Positive names: those that the catalog itself vouches for (section 3.4.1)."""

import re

import numpy as np

from byname.products.catalog import Catalog, Product
from byname.products.gren.branding import Branding
from byname.products.gren.corpus import Corpus
from byname.text.folding import fold
from byname.text.keys import find_all
from byname.text.phrases import Phrases

# A lone I, V or X is far more often a letter, as in "One X".
_ROMAN = {"ii": "2", "iii": "3", "iv": "4", "vi": "6", "vii": "7", "viii": "8", "ix": "9"}
_ENGLISH = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_DIGITS = _ROMAN | {word: str(number) for number, word in enumerate(_ENGLISH, 1)}
_NUMERAL = re.compile(rf"\b(?:{'|'.join(_DIGITS)})\b|(?<=[a-hj-z])iii?\b")


def discussed_brands(corpus: Corpus, catalog: Catalog) -> list[str]:
    """The brands of which the forum spells out a product. The others only bring in look-alike words."""
    names = [(name, product.brand) for product in catalog.products for name in formal_names(product)]
    matches = Phrases.of(name for name, _ in names).match(corpus.tokens)
    return sorted({names[name][1] for name in np.unique(matches["phrase"])} - {""})


def positive_names(corpus: Corpus, catalog: Catalog, branding: Branding) -> dict[str, int]:
    """Each positive name with its product's position in the catalog.

    A model name counts only if it carries its brand or follows it more than any other, so that one brand's
    "Note 5" does not claim another's, and a model called "My Phone" claims nothing.
    """
    products = list(enumerate(catalog.products))
    models = [(name, number) for number, product in products for name in model_names(product)]
    phrases = Phrases.of(name for name, _ in models)
    followed = branding.followed(phrases.match(corpus.tokens), len(models))
    contained = branding.contained([name for name, _ in models])
    positives = {}
    for (name, number), first, brands in zip(
        models, find_all(phrases.table, phrases.keys), contained, strict=True
    ):
        brands |= {brand for brand, _ in followed[first].most_common(1)}
        if catalog.products[number].brand in brands:
            positives[name] = number
    return positives | {name: number for number, product in products for name in formal_names(product)}


def in_digits(name: str) -> str:
    """A folded name with its Roman and English numbers as digits: "galaxy siii" is "galaxy s3"."""
    return _NUMERAL.sub(lambda numeral: _DIGITS[numeral[0]], name)


def formal_names(product: Product) -> list[str]:
    """Brand and model name, as written and in digits, and the aliases that the catalog gives."""
    return _with_digits(product.name) + [fold(alias) for alias in product.aliases]


def model_names(product: Product) -> list[str]:
    """The model name without its brand, if it has several words: one word alone is too often ordinary."""
    return _with_digits(product.model) if " " in product.model else []


def _with_digits(name: str) -> list[str]:
    return list(dict.fromkeys([fold(name), in_digits(fold(name))]))
