"""The first guess at how often each short name is a mention, made once the anchors have been counted."""

from typing import NamedTuple

import numpy as np

from byname.kernels import Array
from byname.products.joint import tables
from byname.products.joint.usage import CASELESS, CASES
from byname.products.joint.vouching import Voucher

_MOST, _MOST_OF_NUMBERS = 0.9, 0.5  # The share of a form's occurrences that may be guessed to be mentions.
_BARE = 0.1  # With fewer anchors than this to each model's number, numbers are how the forum names things.
_OF_MEMBERS = 0.3  # A series' claim to a form, as a share of its products' mentions.
_LEEWAY = 1.5  # For a name whose casing differs from the usual.


class Guess(NamedTuple):
    uses: Array
    """The mentions of each entry, beyond those already found."""
    shares: Array
    """float64[forms, CASES]: the share of the unread occurrences that they make."""


def first_guess(voucher: Voucher, unread: Array, found: Array, earlier: Array, *, capitals: bool) -> Guess:
    """Guess from the `unread` occurrences of each form in each case, and the entries' anchored uses.

    In a forum that has `capitals`, a word is a name no more often than its capitals suggest.
    """
    lexicon, entities = voucher.lexicon, voucher.lexicon.entities
    occurrences, usual = unread.sum(axis=1), CASES[lexicon.kinds]
    number, caseless = lexicon.kinds == tables.NUMBER, np.isin(lexicon.kinds, CASELESS) | (not capitals)
    model_number = number & ~lexicon.terse & (lexicon.by_form(lexicon.core) > 0)
    bare = found[~entities.silent[lexicon.entity]].sum() < _BARE * occurrences[model_number].sum()
    most = np.where(number & ~(model_number & bare), _MOST_OF_NUMBERS, _MOST)
    by_capitals = (unread[np.arange(len(unread)), usual.argmax(axis=1)] + 0.5) / usual.max(axis=1)
    names = np.minimum(occurrences * most, np.where(caseless, np.inf, by_capitals))

    fame = lexicon.by_entity(found + earlier)
    fame = entities.with_members(fame) * np.where(entities.silent, _OF_MEMBERS, 1) + 0.1
    claim = lexicon.prior * fame[lexicon.entity]
    claimed = claim / lexicon.by_form(claim)[lexicon.form] * names[lexicon.form]
    # Numbers start as if they vouched for themselves, so that their contexts can speak for them.
    uses = np.maximum(voucher.credit(found + claimed, np.where(number, names, occurrences)).uses - found, 0)

    usual = np.where(caseless[:, None], unread / np.maximum(occurrences, 1)[:, None], usual)
    shares = _LEEWAY * lexicon.by_form(uses)[:, None] * usual / np.maximum(unread, 1e-9)
    return Guess(uses, np.minimum(shares, most[:, None]))
