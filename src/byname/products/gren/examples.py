"""Training sentences that need no labelling by hand (sections 3.4.1 and 3.4.3)."""

from dataclasses import dataclass

import numpy as np

from byname.kernels import Array
from byname.products.gren.candidates import Candidates
from byname.products.gren.normaliser import Links
from byname.products.gren.recogniser import NO, OUT, YES
from byname.products.gren.rewriting import Rewritten
from byname.text.posts import NO_LABEL
from byname.text.tokens import SENTENCE

UNKNOWN = -1  # The label of a candidate name that is neither positive nor negative.


@dataclass(frozen=True)
class Examples:
    """Sentence `i` is the rewritten tokens at `positions[bounds[i]:bounds[i + 1]]`."""

    positions: Array
    bounds: Array
    labels: Array


def pick_negatives(candidates: Candidates, links: Links) -> Array:
    """Whether each name is clearly not a product's: the thesis has a person pick these."""
    has_digit = np.array([any(map(str.isdigit, name)) for name in candidates.names])
    has_letter = np.array([any(map(str.isalpha, name)) for name in candidates.names])
    unlinked = links.products == NO_LABEL
    many = candidates.follows_many_brands()
    return np.asarray(np.where(has_digit & has_letter, unlinked & many, unlinked | many))


def select_sentences(rewritten: Rewritten, name_labels: Array) -> Examples:
    """The sentences with a positive name, and enough with only negative ones to balance the two.

    A sentence that has a name of UNKNOWN label is left out.
    """
    rows, mentions = rewritten
    sentences = np.cumsum(rows["gap"] >= SENTENCE)
    labels = np.full(len(rows), OUT, np.int8)
    labels[mentions["first"]] = name_labels[mentions["phrase"]]
    yes, no, unknown = (
        np.bincount(sentences[labels == label], minlength=sentences[-1] + 1) for label in (YES, NO, UNKNOWN)
    )
    chosen = (yes > 0) & (unknown == 0)
    spare = np.random.default_rng(0).permutation(np.flatnonzero((yes == 0) & (no > 0) & (unknown == 0)))
    lacking = yes[chosen].sum() - no[chosen].sum()
    chosen[spare[np.cumsum(no[spare]) - no[spare] < lacking]] = True
    positions = np.flatnonzero(chosen[sentences])
    bounds = np.append(np.unique(sentences[positions], return_index=True)[1], len(positions))
    return Examples(positions, bounds, labels[positions])
