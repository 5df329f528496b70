"""What a first reading of the forum adds to the grammar: brand variants, missing products and coinages."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator

import numpy as np
from jellyfish import metaphone
from rapidfuzz import process
from rapidfuzz.distance import OSA, LCSseq

from byname.products.brands import is_brand_variation
from byname.products.catalog import Product
from byname.products.joint import tables
from byname.products.joint.entities import unlisted
from byname.products.joint.findings import Findings
from byname.products.joint.grammar import CODE, Rule
from byname.products.joint.lore import Coinage, Lore
from byname.products.joint.words import PLUS, Words, has_digit, split
from byname.text.tokens import FIRST_UPPER


def discover(findings: Findings) -> Lore:
    coinages = (
        *_misspellings(findings),
        *_code_variants(findings),
        *_clippings(findings),
        *_branded_names(findings),
    )
    missing = (*_prolonged(findings), *_rebranded(findings), *_suffixed(findings))
    return Lore(tuple(_brand_variants(findings)), missing, coinages)


def _brand_variants(findings: Findings) -> Iterator[tuple[str, str]]:
    """Words that stand before one brand's models as its name would: "chevy", or a parent company."""
    entities, spans = findings.lexicon.entities, findings.spans
    spans = spans[(spans["mention"] > 0.2) & (spans["joined"] > 0) & (spans["leader"] < 0)]
    spans = spans[entities.labels[spans["entity"]] >= 0]
    uses = list(zip(findings.words_at(spans["first"] - 1), spans["entity"].tolist(), strict=True))
    pairs, models = (
        Counter((word, int(entities.brands[entity])) for word, entity in some) for some in (uses, set(uses))
    )
    before_any: Counter[str] = Counter()
    for (word, _), count in pairs.items():
        before_any[word] += count
    brands = {name.brand for name in entities.names}
    for (word, entity), count in sorted(pairs.items()):
        brand, own = entities.products[entity].brand, entities.names[entity].brand
        if not word.isalpha() or len(word) < 2 or word in own or count < 2:
            continue
        if (word,) in brands:
            if models[word, entity] > 2 and count >= max(
                5, 0.02 * before_any[word] + 0.01 * findings.mentions[entities.brands == entity].sum()
            ):
                yield brand, word
        elif count >= 0.8 * before_any[word] and count >= 0.05 * findings.counts[word] and own:
            in_models = any(word in model for model in entities.ranges[own].models)
            if not in_models and any(
                is_brand_variation(word, part) or _is_clipping(word, part) for part in (*own, brand)
            ):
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
    codes &= np.isin(lexicon.entity, findings.discussed)
    owners: Counter[tuple[int, str]] = (
        Counter()
    )  # How much is said of the products that a code may already mean.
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
        if count >= max(3, 0.1 * totals[form]):
            yield unlisted(entities.products[brand].brand, (lexicon.texts[form],))


def _suffixed(findings: Findings) -> Iterator[Product]:
    """An "s" that is used too often for a plural, or a "+" that no row has, makes another model."""
    lexicon, entities = findings.lexicon, findings.lexicon.entities
    plurals = lexicon.by_entity(findings.uses * lexicon.uses_rule(Rule.PLURAL))
    for entity in findings.discussed:
        brand, model, mentions = (
            entities.products[entity].brand,
            entities.names[entity].model,
            findings.mentions[entity],
        )
        if model and has_digit(model[-1]):
            if plurals[entity] > 5 + 0.15 * mentions:
                yield unlisted(brand, (*model[:-1], f"{model[-1]}s"))
            if model[-1][0].isalpha() and findings.unexplained.get(f"{model[-1]}+", 0) > 1 and mentions > 5:
                yield unlisted(brand, (*model, PLUS))


def _misspellings(findings: Findings) -> Iterator[Coinage]:
    """A rarer word one slip away from a word of a name; within a longer name, one that sounds the same too."""
    entities = findings.lexicon.entities
    words = sorted(word for word in findings.unexplained if len(word) > 3 and word.isalpha())
    by_letter, by_sound = defaultdict(list), defaultdict(list)
    for word in words:
        by_letter[word[0]].append(word)
        by_sound[word[:2], metaphone(word)].append(word)
    slips: dict[str, list[str]] = {}
    for entity in findings.discussed:
        model = entities.names[entity].model
        for place, word in enumerate(model):
            if len(word) < 4 or not word.isalpha() or findings.mentions[entity] < 3:
                continue
            if word not in slips:
                near = process.extract(
                    word, by_letter[word[0]], scorer=OSA.distance, score_cutoff=1, limit=None
                )
                slips[word] = [
                    other
                    for other, _, _ in near
                    if len(word) > 4 and findings.counts[other] < findings.counts.get(word, 0)
                ]
            alike = [
                other
                for other in by_sound[word[:2], metaphone(word)]
                if word != PLUS
                and abs(len(other) - len(word)) < 2
                and place == len(model) - 1
                and has_digit("".join(model))
            ]
            for other in sorted({*slips[word], *alike} - {word, f"{word}s"}):
                for start in _starts(model, place, entities.ranges[entities.names[entity].brand].series):
                    yield Coinage(
                        entities.products[entity].name,
                        " ".join((*model[start:place], other, *model[place + 1 :])),
                        Rule.MISSPELLING,
                    )


def _starts(model: Words, place: int, series: Container[Words]) -> list[int]:
    """Where a name may begin and still hold the word at `place` and another."""
    return [
        start
        for start in range(place + 1)
        if start == 0 or (start < place and model[:start] in series and not model[start].isdigit())
    ]


def _code_variants(findings: Findings) -> Iterator[Coinage]:
    """Codes that differ from a product's by a suffix, or that continue the pattern of its model numbers."""
    entities = findings.lexicon.entities
    stems: defaultdict[str, set[int]] = defaultdict(set)
    families: defaultdict[tuple[str, int], defaultdict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
    suffixes: defaultdict[int, set[str]] = defaultdict(set)
    for entity in np.flatnonzero(entities.labels >= 0).tolist():
        product, name = entities.products[entity], entities.names[entity]
        for number in product.numbers:
            words = split(number)
            for code in filter(None, map(CODE.fullmatch, {"".join(words), *words[-1:]})):
                stems[code[1] + code[2]].add(entity)
                if code[0] == "".join(words):
                    families[code[1] or code[2][0], len(code[2])][entity].add(code[2])
                suffixes[entities.brands[entity]].add(code[3])
        code = CODE.fullmatch(name.model[-1]) if name.model else None
        if code and code[1] and not code[3] and not entities.ranges[name.brand].lettered:
            stems[name.model[-1]].add(entity)
    discussed = set(findings.discussed)
    for word in findings.unexplained:
        code = CODE.fullmatch(word)
        if not code or len(code[3]) > 2 or len(word) < 3:
            continue
        owners = {
            entity
            for entity in stems.get(code[1] + code[2], ())
            if code[1] or code[3] in suffixes[entities.brands[entity]]
        }
        family = families.get((code[1] or code[2][0], len(code[2])), {})
        if not owners and len(family) == 1:
            owners = {
                entity
                for entity, numbers in family.items()
                if len(numbers) > 1
                and (code[1] or code[3])
                and code[3] in suffixes[entities.brands[entity]] | {""}
            }
        for entity in sorted(owners & discussed):
            yield Coinage(entities.products[entity].name, word, Rule.MODEL_NUMBER | Rule.AFFIX)


def _clippings(findings: Findings) -> Iterator[Coinage]:
    """Short forms that initials do not give: two letters of a word before its number, or a last word cut short."""
    entities = findings.lexicon.entities
    for entity in findings.discussed:
        model, name = entities.names[entity].model, entities.products[entity].name
        if findings.mentions[entity] < 10 or len(model) < 2:
            continue
        if model[0].isalpha() and len(model[0]) > 4 and has_digit(model[1]):
            for letter in sorted(set(model[0][1:])):
                if model[0][0] + letter + "".join(model[1:]) in findings.unexplained:
                    yield Coinage(name, model[0][0] + letter + " ".join(model[1:]), Rule.INITIALS)
        for length in range(3, len(model[-1]) - 1 if model[-1].isalpha() else 0):
            if model[-1][:length] in findings.unexplained:
                yield Coinage(name, " ".join((*model[:-1], model[-1][:length])), Rule.NO_TAIL)


def _branded_names(findings: Findings) -> Iterator[Coinage]:
    """Names that only the brand ties to a product: a word glued between brand and number, or after a brand of one."""
    entities, spans = findings.lexicon.entities, findings.spans
    numbers = {
        ("".join(name.brand), name.model[0]): entity
        for entity in findings.discussed
        if len((name := entities.names[entity]).model) == 1
    }
    brands = tuple(sorted({brand for brand, _ in numbers if len(brand) > 2}))
    for word in findings.unexplained:
        if word.startswith(brands) and (code := CODE.fullmatch(word)) and len(code[3]) < 2:
            for brand in brands:
                infix = code[1].removeprefix(brand)
                if (brand, code[2]) in numbers and infix != code[1] and (len(infix) > 2 or not infix):
                    name = entities.products[numbers[brand, code[2]]].name
                    yield Coinage(name, f"{infix} {code[2]}{code[3]}".strip(), Rule.AFFIX)
                    if infix:
                        yield Coinage(name, f"{brand[0]}{infix[0]}{code[2]}", Rule.INITIALS)
    rows = np.bincount(entities.brands[entities.labels >= 0], minlength=len(entities))
    for entity in findings.discussed:
        brand = entities.brands[entity]
        if rows[brand] == 1:
            alone = spans[
                (spans["entity"] == brand)
                & (spans["case"] == tables.CAPITAL)
                & (spans["last"] < len(findings.forum.tokens.rows))
            ]
            capital = findings.forum.tokens.rows["shape"][alone["last"]] & FIRST_UPPER != 0
            for word, count in Counter(findings.words_at(alone["last"][capital])).most_common(1):
                if count >= max(3, 0.1 * len(alone)):
                    yield Coinage(
                        entities.products[entity].name,
                        " ".join((*entities.names[entity].brand, word)),
                        Rule.ALIAS,
                    )
