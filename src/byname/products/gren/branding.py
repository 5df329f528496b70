"""Where a forum names brands, and which names follow them (sections 3.3.2 and 3.4.2)."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from byname.kernels import Array
from byname.products.brands import brand_variations
from byname.products.gren.corpus import Clustering, Corpus
from byname.text.phrases import Phrases
from byname.text.posts import Texts
from byname.text.tokenizer import tokenize
from byname.text.tokens import JOINER, SENTENCE


@dataclass(frozen=True)
class Branding:
    variations: dict[str, list[str]]
    """What the forum calls each brand."""
    owners: list[str]
    """The brand of each phrase in `phrases`."""
    phrases: Phrases
    mentions: Array
    """The MATCH rows of the variations in the corpus."""
    preceding: Array
    """For each token, the variation that stands directly before it, or -1."""

    @staticmethod
    def of(corpus: Corpus, clustering: Clustering, brands: Iterable[str]) -> "Branding":
        cluster_of = dict(zip(clustering.vocabulary.words, clustering.paths, strict=True))
        variations = {brand: sorted(words) for brand, words in brand_variations(brands, cluster_of).items()}
        pairs = [(word, brand) for brand, words in variations.items() for word in words]
        phrases = Phrases.of(word for word, _ in pairs)
        mentions = phrases.match_longest(corpus.tokens)
        rows = corpus.tokens.rows
        inside = mentions[mentions["last"] < len(rows)]
        after = inside["last"] + (rows["kind"][inside["last"]] == JOINER)
        preceding = np.full(len(rows) + 1, -1, np.int32)
        preceding[after] = inside["phrase"]
        preceding[:-1][rows["gap"] >= SENTENCE] = -1
        return Branding(variations, [brand for _, brand in pairs], phrases, mentions, preceding[:-1])

    def followed(self, matches: Array, names: int) -> list[Counter[str]]:
        """For each of `names` phrases, how often its MATCH rows stand directly after each brand."""
        counts: list[Counter[str]] = [Counter() for _ in range(names)]
        before = self.preceding[matches["first"]]
        for name, variation in zip(
            matches["phrase"][before >= 0].tolist(), before[before >= 0].tolist(), strict=True
        ):
            counts[name][self.owners[variation]] += 1
        return counts

    def contained(self, names: list[str]) -> list[set[str]]:
        """For each name, the brands of which it contains a variation."""
        brands: list[set[str]] = [set() for _ in names]
        for name, _, _, variation in self.phrases.match_longest(tokenize(Texts.of(names))).tolist():
            brands[name].add(self.owners[variation])
        return brands


def likely_brands(contained: set[str], followed: Counter[str]) -> set[str]:
    """The brands that a name contains, or else the one that it follows most."""
    return contained or {brand for brand, _ in followed.most_common(1)}
