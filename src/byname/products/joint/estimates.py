"""From counts to the tables that say which entity to expect, and under which form."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from byname.kernels import Array
from byname.products.joint import tables
from byname.products.joint.counts import Counts
from byname.products.joint.grammar import Rule
from byname.products.joint.lexicon import Lexicon
from byname.products.joint.tables import Expecting
from byname.products.joint.vouching import Credit, Voucher, granted
from byname.text.keys import amount_table, chain_all

PRIOR = 20
"""The mentions after which what a forum shows counts as much as what was assumed of it."""

# Assumed weights, in the order of `tables.SOURCES`.
_SOURCES = np.array([0.2, 0.25, 0.1, 0.1, 0.1, 0.15, 0.1])
_DOUBT_OF_WORDS, _DOUBT_OF_CODES = 0.1, 0.01  # How much of its ordinary count a name keeps when vouched for.
_EXCESS = 0.5  # The share of a form's unvouched occurrences that is ordinary whatever their contexts.
_MAJOR = 6  # Beyond so many of a form's entities,
_MINOR_SHARE = 3e-3  # or below this share of the first, one needs a cue to be weighed.


@dataclass(frozen=True)
class Estimator:
    lexicon: Lexicon
    lexical: Counts
    """The counts that need no linking, and so stay the same from round to round: words, leads and tails."""

    @cached_property
    def voucher(self) -> Voucher:
        return Voucher(self.lexicon, self.lexical)

    def barred(self, counts: Counts) -> Array:
        """float64[forms, CASES]: the occurrences of each form in the cases where it is never a mention."""
        return counts.barred.at(self.cased_keys)

    @cached_property
    def cased_keys(self) -> Array:
        return chain_all(self.lexicon.keys[:, None], np.arange(tables.CASES))

    def occurrences(self, counts: Counts) -> Array:
        return np.asarray(counts.occurrences.at(self.lexicon.keys) + self.barred(counts).sum(axis=1))

    def expecting(self, counts: Counts) -> tuple[Array, Expecting, Array]:
        """The FORM table, the expectations, and which entry of the lexicon each ENTRY row is."""
        lexicon, entities = self.lexicon, self.lexicon.entities
        counted, occurrences = counts.uses.at(lexicon.entry_keys), self.occurrences(counts)
        ages, timeliness = _ages(counts, entities.years)
        credit = self.voucher.credit(counted, occurrences, timeliness)
        mentions = lexicon.by_entity(credit.uses)
        popularity = mentions + granted(entities, mentions, timeliness)
        total = popularity[~entities.silent].sum()

        # An occurrence is no evidence for itself: leave out one post's worth of each form.
        own = credit.uses / np.maximum(counts.posts.at(lexicon.keys), 1)[lexicon.form]
        others = np.maximum(mentions[lexicon.entity] - own, 0)
        naming = (credit.uses - own + PRIOR * lexicon.prior) / (others + PRIOR)
        # A cue to the entity would otherwise let a form claim all that vouching took from it.
        believed = np.minimum((credit.uses + 1) / (counted + 1), 1)
        weight = (popularity[lexicon.entity] - own) * naming * believed
        weight = self.voucher.share_with_series(weight, credit.uses)
        prominence = weight / np.minimum(timeliness, 1)[lexicon.entity]
        order = np.lexsort((-prominence, lexicon.form))
        entries = np.zeros(len(order), tables.ENTRY)
        entries["entity"], entries["family"] = lexicon.entity[order], entities.families[lexicon.entity[order]]
        entries["rate"] = (weight / popularity[lexicon.entity] * total / self.lexical.size)[order]

        rows = np.zeros(len(entities), tables.ENTITY)
        rows["key"], rows["label"], rows["brand"], rows["year"] = (
            entities.keys,
            entities.labels,
            entities.brands,
            entities.years,
        )
        rows["of_forum"] = popularity / total / timeliness
        rows["of_brand"] = popularity / entities.by_brand(popularity) / timeliness
        rows["family"] = entities.families
        rows["of_family"] = (
            np.sqrt(popularity) / np.bincount(entities.families, np.sqrt(popularity))[entities.families]
        )
        rows["on_boards"] = (mentions >= 2) & ~entities.silent
        expecting = Expecting(entries, rows, _sources(counts), ages.astype(np.float32), _boards(counts, rows))

        forms = self._forms(entries, prominence[order])
        possible = self.barred(counts) == 0
        # A common word that no catalog row held while the forum was read has never been counted as ordinary
        # text.
        unread = (
            (occurrences == 0)
            & ~lexicon.has_digit
            & (counts.words.at(lexicon.keys) > PRIOR)
            & bool(len(counts.surfaces.keys))
        )
        possible[np.ix_(unread, [tables.LOWER, tables.OPENING, tables.SHOUTED])] = False
        forms["cases"] = possible @ (1 << np.arange(tables.CASES))
        forms["uses"] = lexicon.by_form(counted)
        forms["doubt"], forms["excess"] = self._doubts(credit, occurrences)
        return forms, expecting, order

    def _forms(self, entries: Array, prominence: Array) -> Array:
        lexicon = self.lexicon
        forms = np.zeros(len(lexicon.keys), tables.FORM)
        forms["key"], forms["kind"], forms["size"] = lexicon.keys, lexicon.kinds, lexicon.sizes
        forms["last"] = np.cumsum(np.bincount(lexicon.form))
        forms["first"][1:] = forms["last"][:-1]
        major = lexicon.by_form(prominence >= _MINOR_SHARE * prominence[forms["first"]][lexicon.form])
        forms["minor"] = forms["first"] + np.clip(major, 1, _MAJOR)
        likeliest = forms["likeliest"] = entries["entity"][forms["first"]]
        forms["brand"], forms["silent"] = (
            lexicon.entities.brands[likeliest],
            lexicon.entities.silent[likeliest],
        )
        forms["most"] = np.maximum.reduceat(entries["rate"], forms["first"])
        forms["plural"] = lexicon.by_form(~lexicon.uses_rule(Rule.PLURAL)) == 0
        forms["nickname"] = lexicon.by_form(lexicon.rules == Rule.NICKNAME) > 0
        return forms

    def _doubts(self, credit: Credit, occurrences: Array) -> tuple[Array, Array]:
        """How much of each form's ordinary count to believe, and how much of it is ordinary regardless."""
        lexicon, limit, occurrences = self.lexicon, np.minimum(credit.limit, 1e9), np.maximum(occurrences, 1)
        distinctive = lexicon.core | (lexicon.kinds == tables.CODE)[lexicon.form] & ~lexicon.uses_rule(
            Rule.FRAGMENT
        )
        vouched = lexicon.by_form(limit * distinctive) * ((lexicon.kinds != tables.NUMBER) & ~lexicon.terse)
        doubt = np.maximum(
            1 - vouched / occurrences,
            np.where(lexicon.kinds <= tables.LETTERS, _DOUBT_OF_WORDS, _DOUBT_OF_CODES),
        )
        return doubt, _EXCESS * np.maximum(
            1 - lexicon.by_form(np.maximum(limit, credit.uses)) / occurrences, 0
        )


def _sources(counts: Counts) -> Array:
    explained, chances = counts.sources.at(np.arange(2 * tables.SOURCES)).reshape(2, -1)
    weights = (explained + PRIOR * _SOURCES) / (chances + PRIOR)
    return np.asarray(weights / weights.sum(), np.float32)


def _boards(counts: Counts, entities: Array) -> Array:
    boards = counts.board_totals.above(2)
    # The busiest boards only, where a column holds something else than boards and has endless values.
    busiest = np.argsort(-boards.values, kind="stable")[:2000]
    names, totals = boards.keys[busiest], boards.values[busiest]
    keys = chain_all(names[:, None], entities["key"][entities["on_boards"] > 0])
    shares = np.maximum(counts.boards.at(keys) - 1, 0) / totals[:, None]
    return amount_table(
        np.concatenate([names, keys[shares > 0]]),
        np.concatenate([totals / (totals + PRIOR), shares[shares > 0]]),
    )


def date_keys(posted: Array, released: Array) -> Array:
    return np.asarray(posted.astype(np.uint64) << 16 | released.astype(np.uint64))


def _ages(counts: Counts, released: Array) -> tuple[Array, Array]:
    """How much more a product of each age is talked about, and each entity's mean over the forum's dates."""
    posted = np.unique(counts.dates.keys >> 16).astype(np.int64)
    years, stock = np.unique(released[released > 0], return_counts=True)
    seen = counts.dates.at(date_keys(posted[:, None], years))
    if seen.sum() < 1:
        return np.ones(tables.AGES), np.ones(len(released))
    age = np.clip(posted[:, None] - years + tables.UNRELEASED, 0, tables.AGES - 1)
    observed, curve = np.bincount(age.ravel(), seen.ravel(), tables.AGES), np.ones(tables.AGES)
    # Each year's mentions are shared among the catalog's products in proportion to the curve.
    for _ in range(10):
        expected = seen.sum(axis=1, keepdims=True) * stock / (curve[age] @ stock)[:, None]
        curve = (observed + 2) / (np.bincount(age.ravel(), expected.ravel(), tables.AGES) + 2)
    mean = seen.sum(axis=1) / seen.sum() @ curve[age]
    return curve, np.where(released > 0, mean[np.searchsorted(years, released).clip(max=len(years) - 1)], 1.0)
