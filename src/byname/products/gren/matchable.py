"""Matchable candidate names: those that may stand for a given product (section 4.2)."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from rapidfuzz.distance import LCSseq
from rapidfuzz.process import cdist

from byname.products.catalog import Product
from byname.products.gren.positives import short_model
from byname.products.numerals import in_digits
from byname.text.folding import fold

_WORD = re.compile(r"[^\W_]+\+?")


class Matcher:
    """Steps 1 and 2 of the normaliser, over a fixed list of folded candidate names."""

    def __init__(self, names: Sequence[str], brand_variations: Iterable[str]) -> None:
        self._as_written = [letters(name) for name in names]
        self._in_digits = [letters(in_digits(name)) for name in names]
        self._sizes = np.array([len(name) for name in self._as_written + self._in_digits])
        ignored = {word for variation in brand_variations for word in variation.split()}
        self._words = [{word for word in _WORD.findall(name) if len(word) > 1} - ignored for name in names]
        self._with_word: dict[str, list[int]] = defaultdict(list)
        self._with_span: dict[str, list[int]] = defaultdict(list)
        for number, name in enumerate(names):
            for word in self._words[number]:
                self._with_word[word].append(number)
            words = _WORD.findall(name)
            for last in range(1, len(words) + 1):
                for first in range(last):
                    self._with_span[letters("".join(words[first:last]))].append(number)

    def contained_in(self, product: Product) -> set[int]:
        """Step 1: the names whose characters all occur, in order, in the product's brand and model name."""
        formal = [letters(fold(product.name)), letters(in_digits(fold(product.name)))]
        shared = cdist(formal, self._as_written + self._in_digits, scorer=LCSseq.similarity).max(axis=0)
        return set(np.flatnonzero((shared == self._sizes).reshape(2, -1).any(axis=0)).tolist())

    def ends_alike(self, name: int, product: Product) -> bool:
        """Whether a name ends in the model name's last character, as "s6" does not for Galaxy S6 edge."""
        return letters(in_digits(fold(short_model(product))))[-1:] == self._in_digits[name][-1:]

    def numbered_as(self, product: Product) -> set[int]:
        """Step 1: the names that contain one of the product's model numbers."""
        return {name for number in product.numbers for name in self._with_span.get(letters(fold(number)), ())}

    def sharing_a_word(self, names: Iterable[int]) -> set[int]:
        """Step 2: the names with a word of these, other than a brand variation or a single character."""
        words = {word for name in names for word in self._words[name]}
        return {name for word in words for name in self._with_word[word]}


def letters(name: str) -> str:
    """A folded name's letters and digits."""
    return "".join(filter(str.isalnum, name.replace("+", "plus")))
