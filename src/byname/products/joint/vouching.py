"""How many mentions a short name may claim.

Left alone, an obscure "Speed" swallows the ordinary word, since both stand where nouns stand. So a short
name is credited with no more mentions than its product's anchors, its unmistakable names, vouch for. How many
short names go with one anchor is the forum's own habit, and a name whose contexts nearly all look like
mentions vouches for itself, so a forum that only ever says "the 930" keeps them.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from byname.kernels import Array
from byname.products.joint import tables
from byname.products.joint.counts import Counts
from byname.products.joint.entities import Entities
from byname.products.joint.grammar import CROWDED, Rule
from byname.products.joint.lexicon import Lexicon
from byname.text.keys import chain_all, find_all, key_table
from byname.text.phrases import phrase_keys

_SLACK = 5  # A product may have this many times the forum's usual ratio of short names to anchors.
_LEAST_RATIO = 2
_WEAK_SLACK = 10  # A weak form may be this many times as common as the grammar expects.
_CLIPPED = 4  # Initials with a number may be this many times as common as the name itself.
_LEADS = 0.2  # A word is as good as a brand if this share of its uses start a numbered name.
_EVIDENT_NUMBERED, _EVIDENT_WORD = 0.6, 0.8  # The share of mentions at which a name vouches for itself,
_ENOUGH = 10  # and the mentions that a word needs for that.
_EVIDENT_SLACK = 20  # A word that vouches for itself may have this many times what its anchors allow.
_OF_MEMBERS = 0.2  # A series or a brand is granted this share of its products' mentions.
_SUCCESSORS = 2  # Years within which a series' later models leave its first one the bare name.
_FIRST_MODEL = 0.85  # The share of the bare name that the first model then has.
_IN_FULL = 0.7  # The least share that it has of its name in full.


class Credit(NamedTuple):
    uses: Array
    """Each entry's mentions, cut down to what can be vouched for."""
    limit: Array
    """The most that anchors vouch for."""


def granted(entities: Entities, mentions: Array, timeliness: Array | float) -> Array:
    """The mentions that each entity is granted beforehand: in all, one for each product that has any."""
    products = ~entities.silent
    share = np.sqrt((entities.by_brand(mentions) + 1) * timeliness)
    grant = share / share[products].sum() * (np.count_nonzero(mentions[products] > 0.5) + 5)
    return np.asarray(
        np.where(products, grant, np.maximum(grant, _OF_MEMBERS * entities.with_members(mentions + grant)))
    )


@dataclass(frozen=True)
class Voucher:
    lexicon: Lexicon
    lexical: Counts
    """Of which only the words and leads are read."""

    @cached_property
    def anchors(self) -> Array:
        """Whether each entry is too particular to be ordinary text: an alias, or a branded name."""
        lexicon = self.lexicon
        phrases = np.flatnonzero((lexicon.kinds == tables.PHRASE) & (lexicon.sizes > 1))
        first = phrase_keys(lexicon.texts.gather(phrases).str.extract(r"^(\S+)"))
        led = np.zeros(len(lexicon.keys), bool)
        led[phrases] = (self.lexical.leads.at(first) + 0.5) / (self.lexical.words.at(first) + 2) > _LEADS
        led &= lexicon.by_form(lexicon.core & ~lexicon.entities.silent[lexicon.entity]) <= 1
        named = lexicon.uses_rule(Rule.BRANDED | Rule.ALIAS) | led[lexicon.form]
        abbreviated = lexicon.uses_rule(Rule.BRAND_VARIANT) & (lexicon.kinds != tables.PHRASE)[lexicon.form]
        return np.asarray(lexicon.core & named & ~abbreviated)

    @cached_property
    def _short(self) -> Array:
        return np.asarray(
            self.lexicon.core & ~self.anchors & ~self.lexicon.entities.silent[self.lexicon.entity]
        )

    @cached_property
    def _numbered(self) -> Array:
        return np.asarray((self.lexicon.has_digit & (self.lexicon.lengths > 2))[self.lexicon.form])

    def credit(self, uses: Array, occurrences: Array, timeliness: Array | float = 1.0) -> Credit:
        """Credit each entry, given its `uses` and how often each form occurs at all."""
        lexicon, entities = self.lexicon, self.lexicon.entities
        share = (lexicon.by_form(uses) / np.maximum(occurrences, 1e-9))[lexicon.form]
        anchored, evident = lexicon.by_entity(uses * self.anchors), self._evident(uses, share)
        grant = granted(entities, anchored + lexicon.by_entity(uses * evident), timeliness)
        support = entities.with_members(anchored) + grant
        ratio = self._ratios(uses, share, anchored)[lexicon.kinds[lexicon.form]]
        limit = np.where(
            self.anchors, np.inf, _SLACK * ratio * support[lexicon.entity] * np.sqrt(lexicon.weight)
        )
        core = np.where(
            evident & self._numbered, uses, np.minimum(uses, limit * np.where(evident, _EVIDENT_SLACK, 1))
        )
        support = lexicon.by_entity(core * lexicon.core) + grant
        clipped = self._numbered & lexicon.uses_rule(Rule.INITIALS | Rule.NICKNAME)
        clipped &= (share > _EVIDENT_NUMBERED) | (occurrences < 2 * _ENOUGH)[lexicon.form]
        leeway = np.maximum(_WEAK_SLACK * lexicon.weight, _CLIPPED * clipped)
        limit = np.where(lexicon.core, limit, leeway * support[lexicon.entity])
        credited = np.where(lexicon.core, core, np.minimum(uses, limit))
        return Credit(self.share_with_series(credited, credited), limit)

    def _evident(self, uses: Array, share: Array) -> Array:
        """Whether each entry vouches for itself."""
        lexicon = self.lexicon
        eligible = lexicon.core & ~lexicon.terse[lexicon.form] & ~lexicon.uses_rule(Rule.NO_TAIL)
        numbered = self._numbered & (share > _EVIDENT_NUMBERED)
        listed = (lexicon.entities.labels >= 0)[lexicon.entity]
        return np.asarray(eligible & (numbered | listed & (share > _EVIDENT_WORD) & (uses > _ENOUGH)))

    def _ratios(self, uses: Array, share: Array, anchored: Array) -> Array:
        """Short names to an anchor, by kind of form: the median product's, or the evident names' if more."""
        lexicon, short = self.lexicon, np.flatnonzero(self._short & (uses >= 1))
        entity, form = lexicon.entity[short], lexicon.form[short]
        evident = (share[short] > _EVIDENT_NUMBERED) & ~lexicon.terse[form]
        plain = np.bincount(entity, uses[short] * evident, len(anchored))
        least = max(_LEAST_RATIO, _median(plain / (anchored + 1), plain + 1e-9))
        ratios = np.full(tables.KINDS, least, float)
        for kind in np.unique(lexicon.kinds[form]):
            shortened = np.bincount(entity, uses[short] * (lexicon.kinds[form] == kind), len(anchored))
            support = anchored[shortened > 0]
            ratios[kind] = max(
                least, _median(shortened[shortened > 0] / (support + 1), np.sqrt(support) + 0.01)
            )
        return ratios

    def share_with_series(self, amounts: Array, uses: Array) -> Array:
        """Divide the `amounts` of the forms that name both a series and its first model.

        The model keeps the bare name as far as the `uses` are of its near successors.
        """
        first, later, own, series = self._namesakes
        mentions, years = self.lexicon.by_entity(uses)[later], self.lexicon.entities.years
        near = np.bincount(first, mentions * (years[later] <= years[first] + _SUCCESSORS), len(years))
        recency = (near + 1) / (np.bincount(first, mentions, len(years)) + 1)
        share, rules = _FIRST_MODEL * recency[self.lexicon.entity[own]], self.lexicon.rules[own]
        models = np.bincount(first, minlength=len(years))[self.lexicon.entity[own]]
        in_full = (rules & Rule.NO_SERIES == 0) & ((rules & Rule.BRANDED != 0) | (models <= CROWDED))
        share = np.where(in_full, np.maximum(share, _IN_FULL), share) * (rules & Rule.PLURAL == 0)
        pooled, shared = amounts[own] + amounts[series], amounts.copy()
        shared[own], shared[series] = pooled * share, pooled * (1 - share)
        return shared

    @cached_property
    def _namesakes(self) -> tuple[Array, Array, Array, Array]:
        """Pairs of a product named like a series and a later model; pairs of its entry and the series'."""
        entities, lexicon = self.lexicon.entities, self.lexicon
        group, member = entities.members
        plain = [not name.qualifier and name.model for name in entities.names]
        same = np.array([plain[one] == plain[other] != () for one, other in zip(group, member, strict=True)])
        first_of = np.full(len(entities), -1)
        first_of[group[same]] = member[same]
        namesake = first_of[lexicon.entity]
        series = np.flatnonzero(namesake >= 0)
        wanted = chain_all(lexicon.keys[lexicon.form[series]], entities.keys[namesake[series]])
        own = find_all(key_table(lexicon.entry_keys), wanted)
        later = (first_of[group] >= 0) & ~same
        return first_of[group[later]], member[later], own[own >= 0], series[own >= 0]


def _median(values: Array, weights: Array) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
