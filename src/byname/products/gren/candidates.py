"""Candidate names: whatever the forum might mean a product by (section 3.3.3)."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from html import unescape

import numpy as np
import polars as pl

from byname.kernels import Array
from byname.products.brands import brand_entropy
from byname.products.gren.branding import Branding, likely_brands
from byname.products.gren.chunks import noun_phrases
from byname.products.gren.corpus import Clustering, Corpus
from byname.text.folding import fold
from byname.text.keys import find_all
from byname.text.phrases import Phrases, phrase_keys, span_keys
from byname.text.posts import NO_LABEL
from byname.text.tokens import HASHTAG

FEW_USERS = 50  # In a whole forum: too few for a name's users to say how widely it is known.


@dataclass(frozen=True)
class Candidates:
    names: list[str]
    phrases: Phrases
    contained: list[set[str]]
    """The brands of which each name contains a variation."""
    followed: list[Counter[str]]
    """How often each name stands directly after each brand."""

    def numbers(self, names: Iterable[str]) -> Array:
        """The position of each name, however it is spaced or cased, or -1."""
        return find_all(self.phrases.table, phrase_keys(names))

    def owners(self, positives: Mapping[str, int]) -> Array:
        """For each name, the product that it is a positive name of, or NO_LABEL."""
        owners = np.full(len(self.names), NO_LABEL, np.int32)
        owners[self.numbers(positives)] = list(positives.values())
        return owners

    def brands(self, name: int) -> set[str]:
        return likely_brands(self.contained[name], self.followed[name])

    def follows_many_brands(self) -> Array:
        """Whether each name's brand entropy is over 1. A name that contains a brand has none."""
        entropies = [
            0 if own else brand_entropy(counts)
            for own, counts in zip(self.contained, self.followed, strict=True)
        ]
        return np.array(entropies) > 1


def generate_candidates(
    corpus: Corpus, clustering: Clustering, branding: Branding, known: list[str], negatives: list[str]
) -> Candidates:
    """The noun phrases that enough users write and that pass the brand filter, and the names given.

    The catalog's own `known` names and the user's `negatives` need no such evidence.
    """
    firsts, lasts = noun_phrases(corpus, clustering, branding, Phrases.of(known).match_longest(corpus.tokens))
    popular = _describe(corpus, branding, _widely_used(corpus, firsts, lasts))
    branded = [
        name
        for name, contained, followed in zip(popular.names, popular.contained, popular.followed, strict=True)
        if contained or followed
    ]
    return _describe(corpus, branding, [*known, *branded, *negatives])


def _describe(corpus: Corpus, branding: Branding, names: list[str]) -> Candidates:
    names = [names[first] for first in np.sort(np.unique(phrase_keys(names), return_index=True)[1])]
    phrases = Phrases.of(names)
    return Candidates(
        names, phrases, branding.contained(names), branding.followed(phrases.match(corpus.tokens), len(names))
    )


def _widely_used(corpus: Corpus, firsts: Array, lasts: Array) -> list[str]:
    """The commonest spelling of each span that enough users write."""
    rows, bounds = corpus.tokens
    uses = pl.DataFrame(
        {
            "key": span_keys(rows, firsts, lasts),
            "user": corpus.users[np.searchsorted(bounds, firsts, "right") - 1],
            "first": firsts,
            "size": lasts - firsts,
        }
    )
    if len(np.unique(corpus.users)) < FEW_USERS:
        uses = uses.with_columns(user="first")  # Each use counts.
    spellings = (
        uses.filter(pl.col("user").n_unique().over("key") >= corpus.threshold)
        .group_by("key", "size")
        .agg(pl.len(), pl.min("first"))
        .sort("len", "first", descending=[True, False])
        .unique("key", keep="first", maintain_order=True)
    )
    return [
        _spell(corpus, rows[first : first + size]) for first, size in spellings.select("first", "size").rows()
    ]


def _spell(corpus: Corpus, rows: Array) -> str:
    words = rows[rows["kind"] <= HASHTAG][["start", "end"]].tolist()
    return " ".join(fold(unescape(corpus.texts.between(start, end))).lstrip("#") for start, end in words)
