"""Noun-phrase-like spans of brand and model words (sections 3.3.1 and 3.3.3).

General chunkers cut "lumia 920" to "lumia", so the grammar here comes from the forum: a word continues a
phrase if its cluster follows the last word's cluster in some catalog name, as the forum writes it.
"""

import numpy as np

from byname.kernels import Array
from byname.products.gren.branding import Branding
from byname.products.gren.corpus import Clustering, Corpus
from byname.text.tokens import HASHTAG, JOINER, SENTENCE

LONGEST = 6  # Words in a phrase.


def noun_phrases(
    corpus: Corpus, clustering: Clustering, branding: Branding, known: Array
) -> tuple[Array, Array]:
    """The first and last (exclusive) token of each phrase. `known` holds the MATCH rows of catalog names.

    A phrase is all of model word clusters, after any words of a brand word cluster.
    """
    rows = corpus.tokens.rows
    places = np.flatnonzero(rows["kind"] != JOINER)
    is_word = rows["kind"][places] <= HASHTAG
    clusters = np.where(is_word, clustering.numbers(rows["key"])[places], -1)
    in_brand = _covered(branding.mentions["first"], branding.mentions["last"], len(rows))[places]
    in_name = _covered(known["first"], known["last"], len(rows))[places]
    continues_name = _covered(known["first"] + 1, known["last"], len(rows))[places]

    size = len(set(clustering.paths)) + 1  # The last place stands for "no cluster", and stays false.
    is_model, may_follow = np.zeros(size, np.bool_), np.zeros((size, size), np.bool_)
    is_model[clusters[in_name & ~in_brand]] = True
    may_follow[np.roll(clusters, 1)[continues_name], clusters[continues_name]] = True
    is_model[-1] = may_follow[-1, :] = may_follow[:, -1] = False

    member = is_model[clusters] | in_brand
    after_brand = branding.preceding[places] >= 0
    joined = may_follow[np.roll(clusters, 1), clusters] | (after_brand & ~in_brand)
    joined &= member & np.roll(member, 1) & (rows["gap"][places] < SENTENCE)
    starts, ends = np.flatnonzero(member & ~joined), np.flatnonzero(member & ~np.roll(joined, -1))
    # What follows the brand is a phrase too: "samsung galaxy s3" is a use of "galaxy s3".
    inner = np.flatnonzero(joined & after_brand)
    starts, ends = np.append(starts, inner), np.append(ends, ends[np.searchsorted(ends, inner)])
    fit = (ends - starts < LONGEST) & ~in_brand[ends]
    return places[starts[fit]], places[ends[fit]] + 1


def _covered(firsts: Array, lasts: Array, size: int) -> Array:
    """Whether each position lies in one of the spans, which may overlap."""
    return np.asarray(
        np.cumsum(np.bincount(firsts, minlength=size + 1) - np.bincount(lasts, minlength=size + 1))[:-1] > 0
    )
