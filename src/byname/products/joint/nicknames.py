"""Names with no lexical tie to their product, such as chassis codes and codenames.

A nickname is used as names are, and stands in apposition to one product's names: "E39 528i", "One (M7)".
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from byname.kernels import Array
from byname.products.joint import tables
from byname.products.joint.findings import Findings
from byname.products.joint.lore import Coinage, Lore
from byname.products.joint.grammar import Rule
from byname.products.explanation import Suggestion
from byname.products.joint.background import name_fits
from byname.products.joint.words import has_digit
from byname.text.folding import key_of
from byname.text.posts import BODY
from byname.text.tokens import HAS_DIGIT, HAS_UPPER, SENTENCE

_BETWEEN = np.array([key_of("(")], np.uint64)


_PLAUSIBLE = 0.25  # The confidence at which a nickname is worth a person's look.


class Nickname(NamedTuple):
    text: str
    product: str
    uses: int
    likeness: float
    """The share of its uses, away from other names, that look like a mention."""
    beside: int
    """How often it stands in apposition to the product."""
    loyalty: float
    """The product's share of its appositions."""
    brand_loyalty: float
    nearby: float
    """The product's share of the mentions in the same posts."""

    @property
    def confidence(self) -> float:
        return self.likeness * self.nearby * self.uses / (self.uses + 5)

    @property
    def is_sure(self) -> bool:
        return (
            has_digit(self.text)
            and self.likeness > 0.5
            and self.beside >= 3
            and self.loyalty >= 0.45
            and self.brand_loyalty >= 0.8
        )


def find_nicknames(findings: Findings, words: Array, around: Array) -> list[Nickname]:
    """Unexplained words that behave like names, each with the product that it keeps closest to."""
    rows, entities, vocabulary = findings.forum.tokens.rows, findings.lexicon.entities, findings.vocabulary
    chosen = findings.chosen
    covered = np.zeros(len(rows) + 1, np.int32)
    np.add.at(covered, chosen["first"], 1)
    np.add.at(covered, chosen["last"], -1)
    eligible = np.array(
        [
            findings.unexplained.get(word, 0) >= 5 and word.isalnum() and word[0].isalpha()
            for word in vocabulary.words
        ]
        + [False]
    )
    ids = vocabulary.ids(rows["key"])
    capitals = np.bincount(ids + 1, rows["shape"] & (HAS_UPPER | HAS_DIGIT) != 0, len(eligible))[1:]
    eligible[:-1] &= capitals > 0.5 * vocabulary.counts
    places = np.flatnonzero(eligible[ids] & (np.cumsum(covered)[:-1] == 0) & (rows["zone"] == BODY))
    named = chosen[(entities.labels[chosen["entity"]] != tables.SILENT) & (chosen["leader"] < 0)]
    if not len(named) or not len(places):
        return []
    post = np.searchsorted(findings.forum.tokens.bounds, places, "right") - 1
    following = np.searchsorted(named["first"], places).clip(max=len(named) - 1)
    after, before = named[following], named[np.maximum(following - 1, 0)]
    bridge = (
        np.isin(rows["key"][np.minimum(places + 1, len(rows) - 1)], _BETWEEN),
        np.isin(rows["key"][places - 1], _BETWEEN),
    )
    leads = (after["post"] == post) & (after["first"] == places + 1 + bridge[0]) & (after["joined"] > 0)
    trails = (before["post"] == post) & (before["last"] == places - 1) & bridge[1]
    beside = np.where(leads, after["entity"], np.where(trails, before["entity"], -1))
    nearest = np.where(
        (before["post"] == post) & (before["first"] < places),
        before["entity"],
        np.where(after["post"] == post, after["entity"], -1),
    )
    word, alone = ids[places], (beside < 0) & (before["last"] != places)
    fits, likeness = name_fits(rows, places, words, around)[alone], np.full(len(vocabulary), 0.5)
    for _ in range(10):
        odds = fits * (likeness / (1 - likeness))[word[alone]]
        likeness = (np.bincount(word[alone], odds / (1 + odds), len(likeness)) + 0.1) / (
            np.bincount(word[alone], minlength=len(likeness)) + 1
        )
    appositions: defaultdict[int, Counter[int]] = defaultdict(Counter)
    company: defaultdict[int, Counter[int]] = defaultdict(Counter)
    likely = likeness[word] > 0.4
    for number, next_to, near in zip(
        word[likely].tolist(), beside[likely].tolist(), nearest[likely].tolist(), strict=True
    ):
        appositions[number][next_to] += next_to >= 0
        company[number][near] += near >= 0
    nicknames = []
    for number, near in company.items():
        next_to = +appositions[number]
        votes = next_to if next_to.total() >= 3 else +near
        entity = max(
            votes,
            key=lambda one: (votes[one] + 0.5 * near[one] * next_to.total() / max(near.total(), 1), one),
            default=-1,
        )
        if entity >= 0 and entities.labels[entity] >= 0:
            kin = sum(
                count for other, count in next_to.items() if entities.brands[other] == entities.brands[entity]
            )
            total = max(next_to.total(), 1)
            nicknames.append(
                Nickname(
                    vocabulary.words[number],
                    entities.products[entity].name,
                    int(vocabulary.counts[number]),
                    float(likeness[number]),
                    next_to[entity],
                    next_to[entity] / total,
                    kin / total,
                    near[entity] / max(near.total(), 1),
                )
            )
    return sorted(nicknames, key=lambda nickname: (-nickname.uses, nickname.text))


def adopt(nicknames: list[Nickname], lore: Lore) -> Lore:
    """Link the sure nicknames, in place of whatever their spelling alone made of them."""
    sure = {nickname.text: nickname.product for nickname in nicknames if nickname.is_sure}
    coinages = [coinage for coinage in lore.coinages if coinage.text not in sure]
    coinages += [Coinage(product, text, Rule.NICKNAME) for text, product in sure.items()]
    missing = tuple(product for product in lore.missing if product.model not in sure)
    return Lore(lore.brand_variants, missing, tuple(coinages))


def suggest(nicknames: list[Nickname], lore: Lore, earlier: Sequence[Suggestion]) -> list[Suggestion]:
    """The nicknames that are plausible but not linked, most used first."""
    linked = {coinage.text for coinage in lore.coinages} | {variant for _, variant in lore.brand_variants}
    found = {suggestion.text: suggestion for suggestion in earlier}
    for nickname in nicknames:
        if nickname.confidence >= _PLAUSIBLE:
            count = nickname.uses + (found[nickname.text].count if nickname.text in found else 0)
            found[nickname.text] = Suggestion(
                nickname.text, nickname.product, count, round(nickname.confidence, 3)
            )
    return sorted(
        (each for each in found.values() if each.text not in linked),
        key=lambda each: (-each.count, each.text),
    )
