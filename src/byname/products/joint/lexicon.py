"""Every form of every entity, as arrays."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from byname.kernels import Array
from byname.products.catalog import Catalog
from byname.products.joint import grammar
from byname.products.joint.entities import Entities
from byname.products.joint.grammar import WEIGHTS, Rule
from byname.products.joint.lore import Lore
from byname.products.joint.tables import CODE, LETTERS, NUMBER, PHRASE, SILENT, WORD
from byname.products.joint.words import PLUS
from byname.text.folding import fold
from byname.text.keys import chain_all, find_all, key_table
from byname.text.phrases import phrase_keys
from byname.text.posts import NO_LABEL, Texts
from byname.text.tokenizer import tokenize
from byname.text.tokens import HASHTAG

WEAK = Rule.FRAGMENT | Rule.INITIALS | Rule.PLURAL | Rule.MISSPELLING | Rule.NICKNAME | Rule.REORDERED
"""The rules after which a form is no evidence that its product is talked about at all."""

_DERIVED = Rule.PLURAL | Rule.INITIALS | Rule.AFFIX | Rule.MISSPELLING | Rule.NO_TAIL | Rule.MODEL_NUMBER
_NEVER_UNLISTED = int(Rule.NO_TAIL | Rule.AFFIX)  # Too loose for a product that is itself a guess.
_TERSE = 0.1  # How much rarer a form is for being one letter or a small number.


@dataclass(frozen=True)
class Lexicon:
    """An entry pairs a form with an entity that it may name. Entries are in order of form."""

    entities: Entities
    texts: pl.Series
    keys: Array
    form: Array
    entity: Array
    rules: Array
    weight: Array
    """The product of the weights of each entry's rules."""

    @staticmethod
    def build(catalog: Catalog, lore: Lore) -> "Lexicon":
        entities = Entities.of(catalog, lore.missing)
        written, owners, steps = zip(*_entries(entities, lore), strict=True)
        texts, entity, rules = pl.Series(written), np.array(owners, np.int32), np.array(steps, np.int32)
        keys, weight = phrase_keys(texts), np.ones(len(rules))
        for rule, cost in WEIGHTS.items():
            weight[rules & rule != 0] *= cost
        kept = _cheapest(keys, entity, weight, _unshadowed(keys, entity, rules, entities))
        distinct, first, form = np.unique(keys[kept], return_index=True, return_inverse=True)
        return Lexicon(
            entities, texts.gather(kept[first]), distinct, form, entity[kept], rules[kept], weight[kept]
        )

    def by_entity(self, values: Array) -> Array:
        return np.bincount(self.entity, values, len(self.entities))

    def by_form(self, values: Array) -> Array:
        return np.bincount(self.form, values, len(self.keys))

    def uses_rule(self, rules: Rule) -> Array:
        return np.asarray(self.rules & rules != 0)

    @cached_property
    def entry_keys(self) -> Array:
        return chain_all(self.keys[self.form], self.entities.keys[self.entity])

    @cached_property
    def sizes(self) -> Array:
        """The words of each form, as the grammar spaces it."""
        rows, bounds = tokenize(Texts.of(self.texts))
        return np.diff(np.append(0, np.cumsum(rows["kind"] <= HASHTAG))[bounds]).clip(max=255)

    @cached_property
    def lengths(self) -> Array:
        """The characters of each form, without spaces."""
        return self.texts.str.count_matches(r"\S").to_numpy()

    @cached_property
    def has_digit(self) -> Array:
        return self.texts.str.contains(r"\d").to_numpy()

    @cached_property
    def terse(self) -> Array:
        """Whether each form is one letter or a small number, and so nothing without context."""
        return self.texts.str.contains(rf"^(.|\d\d?( {PLUS})?)$").to_numpy()

    @cached_property
    def kinds(self) -> Array:
        names = " ".join(product.name for product in self.entities.products)
        acronyms = sorted(
            {fold(word) + s for word in re.findall(r"\w+", names) if word.isupper() for s in ("", "s")}
        )
        in_capitals = self.texts.str.split(" ").list.eval(pl.element().is_in(acronyms)).list.all().to_numpy()
        clipped = self.by_form(~self.uses_rule(Rule.INITIALS | Rule.BRAND_VARIANT)) == 0
        stems = self.texts.str.replace_all(rf"\b{PLUS}\b", "")
        choices = {
            LETTERS: ~self.has_digit & (self.lengths < 4) & (in_capitals | clipped),
            WORD: ~self.has_digit & (self.sizes == 1),
            PHRASE: ~self.has_digit | stems.str.contains(r"(^| )\pL{3,}( |$)").to_numpy(),
            CODE: stems.str.contains(r"\pL").to_numpy(),
        }
        return np.select(list(choices.values()), list(choices), NUMBER).astype(np.uint8)

    @cached_property
    def core(self) -> Array:
        """Whether each entry is its entity's name or number with at most a brand, series or tail left off."""
        return np.asarray(
            ~self.uses_rule(WEAK) & ~(self.uses_rule(Rule.AFFIX) & (self.kinds == NUMBER)[self.form])
        )

    @cached_property
    def prior(self) -> Array:
        """P(form | entity) by the grammar alone."""
        weight = self.weight * np.where(self.terse, _TERSE, 1.0)[self.form]
        return np.asarray(weight / self.by_entity(weight)[self.entity])


def _entries(entities: Entities, lore: Lore) -> Iterator[tuple[str, int, int]]:
    variants, coined = defaultdict(list), defaultdict(list)
    for spelled, variant in lore.brand_variants:
        variants[spelled].append(variant)
    for coinage in lore.coinages:
        coined[coinage.product].append(coinage)
    brands = {product.brand for product in entities.products}
    spellings = {spelled: grammar.brand_spellings(spelled, variants[spelled]) for spelled in brands}
    rows = zip(entities.products, entities.names, entities.labels.tolist(), strict=True)
    for entity, (product, name, label) in enumerate(rows):
        lineup, brand = entities.ranges[name.brand], spellings[product.brand]
        if label == SILENT:
            forms = list(grammar.series_forms(name, lineup, brand))
        elif label == NO_LABEL:
            forms = [
                form for form in grammar.forms(product, name, lineup, brand) if not form[1] & _NEVER_UNLISTED
            ]
        else:
            forms = list(grammar.forms(product, name, lineup, brand))
            for coinage in coined.get(product.name, ()):
                forms += grammar.with_brand(tuple(coinage.text.split()), coinage.rules, brand)
            forms += grammar.as_written(product)
        yield from [(" ".join(words), entity, rules) for words, rules in forms if words]


def _unshadowed(keys: Array, entity: Array, rules: Array, entities: Entities) -> Array:
    """The entries that nothing of their own brand explains better."""
    within_brand, product = chain_all(keys, entities.brands[entity]), ~entities.silent[entity]

    def by(steps: int) -> Array:
        return np.asarray(rules & steps != 0)

    def shared_with(better: Array) -> Array:
        return np.asarray(find_all(key_table(within_brand[better]), within_brand) >= 0)

    proper = product & ~by(_DERIVED | Rule.FRAGMENT)
    whole = proper & ~by(Rule.NO_SERIES | Rule.NO_QUALIFIER) & (entities.labels[entity] >= 0)
    shadowed = by(_DERIVED) & shared_with(proper)  # "6s" is a model, not several of the "6".
    shadowed |= by(Rule.PLURAL) & by(Rule.INITIALS) & shared_with(product & ~by(Rule.PLURAL))
    shadowed |= product & by(Rule.NO_SERIES) & shared_with(whole)  # A "Cherokee" is no "Grand Cherokee".
    shadowed |= product & by(Rule.NO_SERIES | Rule.FRAGMENT) & shared_with(~product & by(Rule.PLURAL))
    return np.flatnonzero(~shadowed & (keys != 0))


def _cheapest(keys: Array, entity: Array, weight: Array, among: Array) -> Array:
    """For each pair of form and entity, the entry with the likeliest rules."""
    order = among[np.lexsort((-weight[among], entity[among], keys[among]))]
    changes = (np.diff(keys[order]) != 0) | (np.diff(entity[order]) != 0)
    return np.asarray(order[np.append(True, changes)])
