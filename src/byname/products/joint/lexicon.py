"""Every form of every entity, as arrays.

An entity is whatever a span may name: a catalog row, a product that the catalog lacks, a series or a brand.
The last two are never reported. They are there to explain "an iPhone" better than any one product does.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from byname.kernels import Array
from byname.products.catalog import Catalog, Product
from byname.products.joint import grammar
from byname.products.joint.grammar import WEIGHTS, Form, Rule
from byname.products.joint.tables import CODE, LETTERS, NUMBER, PHRASE, SILENT, WORD, code_pattern
from byname.products.joint.words import PLUS, TO_DIGITS, Name, Range, Words, has_digit, ranges
from byname.text.folding import fold
from byname.text.keys import chain_all
from byname.text.phrases import phrase_keys
from byname.text.posts import NO_LABEL

WEAK = Rule.FRAGMENT | Rule.INITIALS | Rule.PLURAL | Rule.MISSPELLING | Rule.NICKNAME
"""The rules after which a form is no evidence that its product is talked about at all."""


_NEVER_UNLISTED = int(Rule.NO_TAIL | Rule.AFFIX)


class Coinage(NamedTuple):
    """A form that no rule gives from the catalog alone."""

    product: str
    text: str
    rules: int


@dataclass(frozen=True)
class Lore:
    """What a forum adds to the grammar."""

    brand_variants: tuple[tuple[str, str], ...] = ()
    """Pairs of a brand and something that it is called."""
    missing: tuple[Product, ...] = ()
    """Products that the catalog lacks."""
    coinages: tuple[Coinage, ...] = ()

    def __or__(self, other: "Lore") -> "Lore":
        return Lore(*(tuple(dict.fromkeys((*mine, *vars(other)[name]))) for name, mine in vars(self).items()))


@dataclass(frozen=True)
class Entities:
    """The catalog's rows first, then missing products, series and brands."""

    products: list[Product]
    names: list[Name]
    labels: Array
    brands: Array
    """The entity that is each one's brand."""
    keys: Array
    years: Array
    ranges: dict[Words, Range] = field(repr=False)

    def __len__(self) -> int:
        return len(self.products)


@dataclass(frozen=True)
class Lexicon:
    """An entry pairs a form with an entity that it may name. Entries are in order of form."""

    entities: Entities
    texts: list[str]
    keys: Array
    kinds: Array
    sizes: Array
    """The words of each form, as the grammar spaces it."""
    form: Array
    entity: Array
    rules: Array
    weight: Array
    """The product of the weights of each entry's rules."""

    @staticmethod
    def build(catalog: Catalog, lore: Lore) -> "Lexicon":
        entities = _entities(catalog, lore)
        texts, owners, steps = zip(*_entries(entities, lore), strict=True)
        entity, rules, keys = np.array(owners, np.int32), np.array(steps, np.int32), phrase_keys(texts)
        weight = np.ones(len(rules))
        for rule, cost in WEIGHTS.items():
            weight[rules & rule != 0] *= cost
        kept = _cheapest(keys, entity, weight, _unshadowed(keys, entity, rules, entities))
        distinct, first, form = np.unique(keys[kept], return_index=True, return_inverse=True)
        spelled = [texts[entry] for entry in kept[first].tolist()]
        acronyms = {fold(word) for product in catalog.products for word in re.findall(r"\w+", product.name) if word.isupper()}
        clipped = np.bincount(form, rules[kept] & (Rule.INITIALS | Rule.BRAND_VARIANT) == 0) == 0
        kinds = np.array([_kind(text, short, acronyms) for text, short in zip(spelled, clipped.tolist(), strict=True)], np.uint8)
        sizes = np.array([min(text.count(" ") + 1, 255) for text in spelled], np.uint8)
        return Lexicon(entities, spelled, distinct, kinds, sizes, form, entity[kept], rules[kept], weight[kept])

    def continuations(self) -> tuple[Array, Array]:
        """A key for each form that leads numbered models with the pattern of such a number, and its entity."""
        entities = self.entities
        patterns: defaultdict[tuple[Words, Words], set[int]] = defaultdict(set)
        for name, label in zip(entities.names, entities.labels.tolist(), strict=True):
            for cut, word in enumerate(name.model if label >= 0 else ()):
                if code := grammar.CODE.fullmatch(word):
                    before, digits, after = map(len, code.groups())
                    longer = digits + (digits == 1)  # The ninth is followed by a tenth.
                    patterns[name.brand, name.model[:cut]] |= {code_pattern(before, n, after) for n in (digits, longer)}
                if has_digit(word):
                    break
        following = [patterns.get((name.brand, name.model)) for name in entities.names]
        leads = np.array([bool(some) for some in following])[self.entity]
        leads &= self.rules & (WEAK | Rule.NO_TAIL | Rule.MODEL_NUMBER | Rule.NUMERAL) == 0
        leads &= (self.kinds != LETTERS)[self.form] | (entities.labels == SILENT)[self.entity]
        triples = [
            (form, pattern, entity)
            for form, entity in zip(self.form[leads].tolist(), self.entity[leads].tolist(), strict=True)
            for pattern in sorted(following[entity] or ())
        ]
        form, pattern, entity = np.array(triples, np.int32).reshape(-1, 3).T
        return chain_all(self.keys[form], pattern), np.ascontiguousarray(entity)


def _entities(catalog: Catalog, lore: Lore) -> Entities:
    names = [Name.of(product) for product in catalog.products]
    lineups = ranges(names)
    spelled = {name.brand: product.brand for name, product in zip(names, catalog.products, strict=True)}
    known = set(_identities(names))
    lacking = [product for product in (*lore.missing, *_bases(names, lineups, spelled)) if Name.of(product).brand in lineups]
    lacking_keys = _identities([Name.of(product) for product in lacking])
    missing = list({key: product for key, product in zip(lacking_keys, lacking, strict=True) if key not in known}.values())
    series = [Name(brand, lead, ()) for brand, lineup in lineups.items() for lead in sorted(lineup.series)]
    silent = series + [Name(brand, (), ()) for brand in lineups]
    products = [*catalog.products, *missing, *(unlisted(spelled[name.brand], name.model) for name in silent)]
    names += [*map(Name.of, missing), *silent]
    labels = np.array([*range(len(catalog)), *[NO_LABEL] * len(missing), *[SILENT] * len(silent)], np.int32)
    place = {brand: len(names) - len(lineups) + index for index, brand in enumerate(lineups)}
    brands = np.array([place[name.brand] for name in names], np.int32)
    # A missing product has the key that its catalog row would have, and so keeps its counts when that comes.
    keys = chain_all(phrase_keys(product.name for product in products), labels == SILENT)
    years = np.array([product.year or 0 for product in products], np.int32)
    return Entities(products, names, labels, brands, keys, years, lineups)


def _identities(names: Sequence[Name]) -> list[int]:
    """A key that is the same for "S III" and "S3"."""
    spelled = (" ".join(TO_DIGITS.get(word, word) for word in (*name.brand, *name.model)) for name in names)
    return list(phrase_keys(spelled).tolist())


def unlisted(brand: str, model: Sequence[str]) -> Product:
    """A product that is not a catalog row."""
    return Product(" ".join((brand, *model)).strip(), brand, " ".join(model))


def _bases(names: Sequence[Name], lineups: dict[Words, Range], spelled: dict[Words, str]) -> Iterator[Product]:
    """Where there is an "S7 mini" there is an "S7", in the catalog or not."""
    for brand, model, _ in names:
        lineup = lineups[brand]
        if len(model) > 1 and lineup.marks_variant(model[-1]) and model[:-1] not in lineup.series:
            yield unlisted(spelled[brand], model[:-1])


def _entries(entities: Entities, lore: Lore) -> Iterator[tuple[str, int, int]]:
    variants, coined = defaultdict(list), defaultdict(list)
    for brand, variant in lore.brand_variants:
        variants[brand].append(variant)
    for coinage in lore.coinages:
        coined[coinage.product].append((tuple(coinage.text.split()), coinage.rules))
    brands = {product.brand for product in entities.products}
    spellings = {brand: grammar.brand_spellings(brand, variants[brand]) for brand in brands}
    for entity, (product, name) in enumerate(zip(entities.products, entities.names, strict=True)):
        lineup, brand = entities.ranges[name.brand], spellings[product.brand]
        forms: list[Form]
        if entities.labels[entity] == SILENT:
            forms = list(grammar.series_forms(name, lineup, brand))
        else:
            forms = list(grammar.forms(product, name, lineup, brand))
            if entities.labels[entity] == NO_LABEL:
                forms = [(words, rules) for words, rules in forms if not rules & _NEVER_UNLISTED]
            forms += [form for words, rules in coined.get(product.name, ()) for form in grammar.with_brand(words, rules, brand)]
        written = [(" ".join(words), entity, rules) for words, rules in forms if words]
        if entities.labels[entity] >= 0:  # As the catalog has it, with any punctuation that splitting dropped.
            written += [(fold(product.name), entity, int(Rule.BRANDED)), (fold(product.model), entity, 0)]
            written += [(fold(alias), entity, int(Rule.ALIAS)) for alias in product.aliases]
        yield from written


def _unshadowed(keys: Array, entity: Array, rules: Array, entities: Entities) -> Array:
    """Leave out a derived form that is the name of a sibling: "6s" is a model, not several of the "6"."""
    within_brand = chain_all(keys, entities.brands[entity])
    derived = rules & (Rule.PLURAL | Rule.INITIALS | Rule.AFFIX | Rule.MISSPELLING | Rule.NO_TAIL | Rule.MODEL_NUMBER) != 0
    proper = ~derived & (rules & Rule.FRAGMENT == 0) & (entities.labels[entity] != SILENT)
    shadowed = derived & np.isin(within_brand, within_brand[proper])
    whole = proper & (rules & (Rule.NO_SERIES | Rule.NO_QUALIFIER) == 0) & (entities.labels[entity] >= 0)
    shadowed |= (rules & Rule.NO_SERIES != 0) & (entities.labels[entity] != SILENT) & np.isin(within_brand, within_brand[whole])
    return np.flatnonzero(~shadowed & (keys != 0))


def _cheapest(keys: Array, entity: Array, weight: Array, among: Array) -> Array:
    """For each pair of form and entity, the entry with the likeliest rules."""
    order = among[np.lexsort((-weight[among], entity[among], keys[among]))]
    changes = (np.diff(keys[order]) != 0) | (np.diff(entity[order]) != 0)
    return np.asarray(order[np.append(True, changes)])


def _kind(text: str, clipped: bool, acronyms: set[str]) -> int:
    words = text.split()
    if not has_digit(text):
        if len(text) - len(words) < 4 and (clipped or all(word in acronyms or word[:-1] in acronyms for word in words)):
            return LETTERS
        return WORD if len(words) == 1 else PHRASE
    if any(len(word) > 2 and word.isalpha() and word != PLUS for word in words):
        return PHRASE
    return CODE if any(map(str.isalpha, text.removesuffix(PLUS))) else NUMBER
