"""Training sentences that need no labelling by hand (sections 3.4.1 and 3.4.3)."""

from dataclasses import dataclass

import numpy as np

from byname.errors import BynameError
from byname.kernels import Array
from byname.products.gren.candidates import Candidates
from byname.products.gren.normaliser import Links
from byname.products.gren.recogniser import NO, OUT, UNKNOWN, YES
from byname.products.gren.rewriting import Rewritten
from byname.products.numerals import has_digit, in_digits
from byname.text.posts import NO_LABEL
from byname.text.tokens import SENTENCE


@dataclass(frozen=True)
class Examples:
    """Sentence `i` is the rewritten tokens at `positions[bounds[i]:bounds[i + 1]]`."""

    positions: Array
    bounds: Array
    labels: Array


def label_names(candidates: Candidates, owners: Array, links: Links, negatives: list[str]) -> Array:
    """YES for each positive name, NO for each negative one, else UNKNOWN.

    The user's `negatives` overrule everything. They add to the picked ones, because a short list on its own
    leaves the CRF accepting most ordinary words.
    """
    labels = np.where(pick_negatives(candidates, links), NO, UNKNOWN).astype(np.int8)
    labels[owners != NO_LABEL] = YES
    labels[candidates.numbers(negatives)] = NO
    return labels


def pick_negatives(candidates: Candidates, links: Links) -> Array:
    """Whether each name is clearly no product's: it stands for none, follows many brands, or is too short.

    A code, of letters and digits, may be a product that the catalog lacks, so it has to fail twice.
    """
    names = [in_digits(name) for name in candidates.names]
    is_code = [has_digit(name) and any(map(str.isalpha, name)) for name in names]
    is_short = np.array([len(name) <= (2 if name.isdigit() else 1) for name in names])
    unlinked, many = links.products == NO_LABEL, candidates.follows_many_brands()
    return np.asarray(np.where(is_code, unlinked & many, unlinked | many | is_short))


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
    if not chosen.any():
        raise BynameError("GREN has nothing to learn from: too few sentences name a product in full")
    spare = np.random.default_rng(0).permutation(np.flatnonzero((yes == 0) & (no > 0) & (unknown == 0)))
    lacking = yes[chosen].sum() - no[chosen].sum()
    chosen[spare[np.cumsum(no[spare]) - no[spare] < lacking]] = True
    positions = np.flatnonzero(chosen[sentences])
    bounds = np.append(np.unique(sentences[positions], return_index=True)[1], len(positions))
    return Examples(positions, bounds, labels[positions])
