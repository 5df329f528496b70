"""What a first reading of the forum adds to the grammar: brand variants, missing products and coinages."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from rapidfuzz.distance import LCSseq

from byname.products.brands import is_brand_variation
from byname.products.catalog import Product
from byname.products.joint import tables
from byname.products.joint.coinages import find_coinages
from byname.products.joint.entities import unlisted
from byname.products.joint.findings import Findings
from byname.products.joint.grammar import Rule
from byname.products.joint.lore import Lore
from byname.products.joint.words import PLUS, split
from byname.products.numerals import has_digit

_FEW = 5
_LOYAL = 0.8  # Of the models that a brand's variant precedes, the share that are that brand's.
_PRECEDES = 0.05  # The share of a variant's uses that precede a model.
# The share of either brand's mentions in which a parent company precedes its daughter's models.
_PARENT = 0.015
_PLURALS = 0.15  # A product is not named in the plural this often.


def discover(findings: Findings) -> Lore:
    missing = (*_prolonged(findings), *_rebranded(findings), *_suffixed(findings))
    return Lore(tuple(_brand_variants(findings)), missing, tuple(find_coinages(findings)))


def _brand_variants(findings: Findings) -> Iterator[tuple[str, str]]:
    """Words that stand before one brand's models as its name would: "chevy", or a parent company."""
    entities, spans = findings.lexicon.entities, findings.spans
    spans = spans[(spans["mention"] > 0.2) & (spans["joined"] > 0) & (spans["leader"] < 0)]
    spans = spans[entities.labels[spans["entity"]] >= 0]
    uses = list(zip(findings.words_at(spans["first"] - 1), spans["entity"].tolist(), strict=True))
    pairs, models = (
        Counter((word, entities.brands[one]) for word, one in some) for some in (uses, set(uses))
    )
    before_any, talk = Counter(word for word, _ in uses), entities.by_brand(findings.mentions)
    for (word, entity), count in sorted(pairs.items()):
        brand, own = entities.products[entity].brand, entities.names[entity].brand
        if not own or not word.isalpha() or len(word) < 2 or word in own or count < 2:
            continue
        if (word,) in entities.ranges:
            if models[word, entity] > 2 and count >= max(_FEW, _PARENT * (before_any[word] + talk[entity])):
                yield brand, word
        elif count >= max(_LOYAL * before_any[word], _PRECEDES * findings.counts[word]):
            alike = any(is_brand_variation(word, part) or _is_clipping(word, part) for part in (*own, brand))
            if alike and not any(word in model for model in entities.ranges[own].models):
                yield brand, word


def _is_clipping(short: str, word: str) -> bool:
    return short[0] == word[0] and LCSseq.similarity(short, word) == len(short)


def _prolonged(findings: Findings) -> Iterator[Product]:
    """Names that are built like those of a brand under discussion, and come up in several posts."""
    lexicon, entities = findings.lexicon, findings.lexicon.entities
    spans = findings.chosen[findings.chosen["leader"] >= 0]
    uses = zip(
        spans["leader"].tolist(), findings.words_at(spans["last"] - 1), spans["post"].tolist(), strict=True
    )
    codes = (lexicon.kinds == tables.CODE)[lexicon.form] & ~lexicon.uses_rule(Rule.FRAGMENT)
    codes &= np.isin(lexicon.entity, findings.mentioned())
    # How much is said of the products that a code may already mean.
    owners: Counter[tuple[int, str]] = Counter()
    for entity, text in zip(
        lexicon.entity[codes].tolist(), lexicon.texts.gather(lexicon.form[codes]), strict=True
    ):
        owners[entities.brands[entity], text.replace(" ", "")] += findings.mentions[entity]
    talk = entities.by_brand(findings.mentions) + findings.mentions[entities.brands]
    for (leader, word), posts in sorted(Counter(use[:2] for use in set(uses)).items()):
        if (
            word
            and 1 < posts <= talk[leader]
            and owners[entities.brands[leader], word] < findings.counts[word]
        ):
            yield unlisted(entities.products[leader].brand, (*entities.names[leader].model, *split(word)))


def _rebranded(findings: Findings) -> Iterator[Product]:
    """One brand before another's one-word name, where that is how the word is often used."""
    lexicon, entities = findings.lexicon, findings.lexicon.entities
    before, after = findings.chosen[:-1], findings.chosen[1:]
    foreign = (before["last"] == after["first"]) & (after["joined"] > 0) & (lexicon.sizes[after["form"]] == 1)
    foreign &= (entities.brands[before["entity"]] == before["entity"]) & (
        entities.labels[after["entity"]] >= 0
    )
    foreign &= entities.brands[after["entity"]] != before["entity"]
    totals = np.bincount(findings.chosen["form"])
    pairs = Counter(zip(before["entity"][foreign].tolist(), after["form"][foreign].tolist(), strict=True))
    for (brand, form), count in sorted(pairs.items()):
        if findings.is_habit(count, totals[form]):
            yield unlisted(entities.products[brand].brand, (lexicon.texts[form],))


def _suffixed(findings: Findings) -> Iterator[Product]:
    """An "s" that is used too often for a plural, or a "+" that no row has, makes another model."""
    lexicon, entities = findings.lexicon, findings.lexicon.entities
    plurals = lexicon.by_entity(findings.uses * lexicon.uses_rule(Rule.PLURAL))
    for entity in findings.mentioned():
        brand, model, mentions = (
            entities.products[entity].brand,
            entities.names[entity].model,
            findings.mentions[entity],
        )
        if model and has_digit(model[-1]):
            if plurals[entity] > _FEW + _PLURALS * mentions:
                yield unlisted(brand, (*model[:-1], f"{model[-1]}s"))
            if (
                model[-1][0].isalpha()
                and findings.unexplained.get(f"{model[-1]}+", 0) > 1
                and mentions > _FEW
            ):
                yield unlisted(brand, (*model, PLUS))
