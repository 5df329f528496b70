"""Names that the grammar cannot make, such as chassis codes, codenames and blends.

A nickname is used as names are. It is linked if it stands in apposition to one product ("E39 528i"), or if it
keeps company with a product from whose name it is clipped ("gnex"). Company alone only earns a suggestion.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from byname.kernels import Array
from byname.products.explanation import Suggestion
from byname.products.joint import tables
from byname.products.joint.background import name_fits
from byname.products.joint.entities import Entities
from byname.products.joint.findings import Findings
from byname.products.joint.grammar import Rule
from byname.products.joint.lore import Coinage, Lore
from byname.products.joint.words import Name
from byname.products.numerals import TO_DIGITS, has_digit, is_numbered
from byname.text.folding import key_of
from byname.text.posts import BODY
from byname.text.tokens import HAS_DIGIT, HAS_UPPER, SENTENCE

_LEAST_USES = 5
_NAMELIKE = 0.5  # The share of a nickname's uses that must look like mentions.
_APPOSITIONS = 3  # How often it must stand beside one product.
_LOYALTY, _BRAND_LOYALTY = 0.45, 0.8  # The shares of its appositions that product and its brand must have.
_COMPANY = 0.2  # The share of nearby mentions that a product needs to claim a clipping of its name.
_PLAUSIBLE = 0.3  # The confidence at which a nickname is worth a person's look.
_BRACKET = np.uint64(key_of("("))
_NOTHING = -1


class Nickname(NamedTuple):
    text: str
    product: str
    uses: int
    confidence: float
    rule: Rule | None
    """How it is linked, if the evidence is strong."""


def find_nicknames(findings: Findings, words: Array, around: Array) -> list[Nickname]:
    """Unexplained words that behave like names, each with the product that it keeps closest to."""
    rows, entities, vocabulary = findings.forum.tokens.rows, findings.lexicon.entities, findings.vocabulary
    named = findings.chosen[~entities.silent[findings.chosen["entity"]] & (findings.chosen["leader"] < 0)]
    places, word = _candidates(findings)
    if not len(named) or not len(places):
        return []
    beside, nearest, alone = _company(findings, named, places)
    likeness = _likeness(word[alone], name_fits(rows, places[alone], words, around), len(vocabulary))
    marked = (rows["shape"][places] & HAS_DIGIT != 0) | (rows["shape"][places] & HAS_UPPER != 0) & (
        rows["gap"][places] < SENTENCE
    )
    is_marked = np.bincount(word, marked, len(vocabulary)) > 0.5 * vocabulary.counts
    appositions: defaultdict[int, Counter[int]] = defaultdict(Counter)
    company: defaultdict[int, Counter[int]] = defaultdict(Counter)
    likely = (likeness[word] > _NAMELIKE) & (nearest != _NOTHING)
    for number, next_to, near in zip(
        word[likely].tolist(), beside[likely].tolist(), nearest[likely].tolist(), strict=True
    ):
        appositions[number][next_to] += next_to != _NOTHING
        company[number][near] += 1
    nicknames = []
    for number, near in company.items():
        text, uses = vocabulary.words[number], int(vocabulary.counts[number])
        entity, rule = _owner(text, +appositions[number], near, entities)
        if entities.labels[entity] >= 0 and (rule or is_marked[number]):
            confidence = likeness[number] * near[entity] / (near.total() + _LEAST_USES)
            nicknames.append(
                Nickname(text, entities.products[entity].name, uses, round(float(confidence), 3), rule)
            )
    return sorted(nicknames)


def _candidates(findings: Findings) -> tuple[Array, Array]:
    """The tokens of unexplained words that stand outside any mention, and their words."""
    rows, vocabulary, chosen = findings.forum.tokens.rows, findings.vocabulary, findings.chosen
    edges = np.zeros(len(rows) + 1, np.int8)
    edges[chosen["first"]] += 1
    edges[chosen["last"]] -= 1
    eligible = [
        findings.unexplained.get(word, 0) >= _LEAST_USES and word.isalnum() and word[0].isalpha()
        for word in vocabulary.words
    ]
    ids = vocabulary.ids(rows["key"])
    outside = np.cumsum(edges[:-1], dtype=np.int8) == 0
    # Everyday words are most of the tokens, and are never nicknames.
    rare = np.append(np.array(eligible, bool) & (vocabulary.counts < max(500, len(rows) // 2000)), False)
    places = np.flatnonzero(rare[ids] & outside & (rows["zone"] == BODY))
    return places, ids[places]


def _company(findings: Findings, named: Array, places: Array) -> tuple[Array, Array, Array]:
    """For each token: the entity in apposition, the nearest in its post, and whether it touches none."""
    rows, bounds = findings.forum.tokens
    post = np.searchsorted(bounds, places, "right") - 1
    following = np.searchsorted(named["first"], places)
    after, before = np.minimum(following, len(named) - 1), np.maximum(following - 1, 0)
    has_after = (following < len(named)) & (named["post"][after] == post)
    has_before = (following > 0) & (named["post"][before] == post)
    opens = rows["key"][np.minimum(places + 1, len(rows) - 1)] == _BRACKET
    # A word after a name is a trim or a variant, unless brackets make it another name for the same.
    leads = has_after & (findings.lexicon.kinds[named["form"][after]] != tables.WORD)
    leads &= (named["first"][after] == places + 1 + opens) & (named["joined"][after] > 0)
    trails = has_before & (named["last"][before] == places - 1) & (rows["key"][places - 1] == _BRACKET)
    beside = np.select([leads, trails], [named["entity"][after], named["entity"][before]], _NOTHING)
    nearest = np.select([has_before, has_after], [named["entity"][before], named["entity"][after]], _NOTHING)
    return beside, nearest, (beside == _NOTHING) & (named["last"][before] != places)


def _likeness(word: Array, fits: Array, size: int) -> Array:
    """The share of each word's uses that are mentions, if its contexts mix a name's and a word's."""
    likeness, uses = np.full(size, 0.5), np.bincount(word, minlength=size)
    for _ in range(10):
        odds = fits * (likeness / (1 - likeness))[word]
        likeness = (np.bincount(word, odds / (1 + odds), size) + 0.1) / (uses + 1)
    return likeness


def _owner(
    text: str, beside: Counter[int], near: Counter[int], entities: Entities
) -> tuple[int, Rule | None]:
    for entity, count in near.most_common():
        if count >= max(2, _COMPANY * near.total()) and _is_clipped_from(text, entities.names[entity]):
            return entity, Rule.INITIALS
    if has_digit(text) and beside:
        entity = max(beside, key=lambda one: beside[one] / beside.total() + 0.5 * near[one] / near.total())
        kin = sum(
            count for other, count in beside.items() if entities.brands[other] == entities.brands[entity]
        )
        if (
            beside[entity] >= max(_APPOSITIONS, _LOYALTY * beside.total())
            and kin >= _BRAND_LOYALTY * beside.total()
        ):
            return entity, Rule.NICKNAME
    return near.most_common(1)[0][0], None


def _is_clipped_from(text: str, name: Name) -> bool:
    """Whether the text joins the starts of several of the name's words, with its numbers and last word."""
    words = (*name.brand, *name.model)

    def pieces() -> Iterator[str]:
        for word in words:
            starts = (
                [word, TO_DIGITS.get(word, word)]
                if is_numbered(word)
                else [word[:end] for end in range(1, len(word) + 1)]
            )
            yield f"({'|'.join(map(re.escape, starts))})" + "?" * (
                not is_numbered(word) and word != words[-1]
            )

    clipped = re.fullmatch("".join(pieces()), text) if len(text) > 2 and len(words) < 8 else None
    return clipped is not None and sum(map(bool, clipped.groups())) > 1


def adopt(nicknames: Sequence[Nickname], lore: Lore) -> Lore:
    """Link the sure nicknames, in place of whatever their spelling alone made of them."""
    sure = {each.text: Coinage(each.product, each.text, each.rule) for each in nicknames if each.rule}
    coinages = (*(coinage for coinage in lore.coinages if coinage.text not in sure), *sure.values())
    return Lore(
        lore.brand_variants, tuple(product for product in lore.missing if product.model not in sure), coinages
    )


def suggest(nicknames: Sequence[Nickname], lore: Lore, earlier: Sequence[Suggestion]) -> list[Suggestion]:
    """The nicknames that are plausible but not linked, most used first."""
    linked = {coinage.text for coinage in lore.coinages} | {variant for _, variant in lore.brand_variants}
    found = {suggestion.text: suggestion for suggestion in earlier}
    for text, product, uses, confidence, _ in nicknames:
        if confidence >= _PLAUSIBLE:
            found[text] = Suggestion(
                text, product, uses + (found[text].count if text in found else 0), confidence
            )
    return sorted(
        (each for each in found.values() if each.text not in linked),
        key=lambda each: (-each.count, each.text),
    )
