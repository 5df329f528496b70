"""Whatever a span may name: a catalog row, a product that the catalog lacks, a series or a brand.

The last two are never reported. They are there to explain "an iPhone" better than any one product does.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from byname.kernels import Array
from byname.products.catalog import Catalog, Product
from byname.products.joint.tables import SILENT
from byname.products.joint.words import Name, Range, Words, ranges
from byname.products.numerals import TO_DIGITS
from byname.text.keys import chain_all
from byname.text.phrases import phrase_keys
from byname.text.posts import NO_LABEL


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
    ranges: dict[Words, Range]

    @staticmethod
    def of(catalog: Catalog, missing: Sequence[Product]) -> "Entities":
        names = [Name.of(product) for product in catalog.products]
        lineups = ranges(names)
        spelled = {name.brand: product.brand for name, product in zip(names, catalog.products, strict=True)}
        lacking = [
            product
            for product in (*missing, *_bases(names, lineups, spelled))
            if Name.of(product).brand in lineups
        ]
        known = set(_identities(names))
        identities = _identities([Name.of(product) for product in lacking])
        missing = list(
            {
                key: product for key, product in zip(identities, lacking, strict=True) if key not in known
            }.values()
        )
        series = [
            Name(brand, lead, ()) for brand, lineup in lineups.items() for lead in sorted(lineup.series)
        ]
        silent = series + [Name(brand, (), ()) for brand in lineups]
        products = [
            *catalog.products,
            *missing,
            *(unlisted(spelled[name.brand], name.model) for name in silent),
        ]
        names += [*map(Name.of, missing), *silent]
        labels = np.array(
            [*range(len(catalog)), *[NO_LABEL] * len(missing), *[SILENT] * len(silent)], np.int32
        )
        place = {brand: len(names) - len(lineups) + index for index, brand in enumerate(lineups)}
        brands = np.array([place[name.brand] for name in names], np.int32)
        # A missing product has the key that its catalog row would have, and so keeps its counts when that
        # comes.
        keys = chain_all(phrase_keys(product.name for product in products), labels == SILENT)
        years = np.array([product.year or 0 for product in products], np.int32)
        return Entities(products, names, labels, brands, keys, years, lineups)

    def __len__(self) -> int:
        return len(self.products)

    @cached_property
    def silent(self) -> Array:
        return np.asarray(self.labels == SILENT)

    @cached_property
    def families(self) -> Array:
        """A number that a model shares with its variants: those with the same name up to its first number."""
        numbers: dict[tuple[Words, str, Words, bool], int] = {}
        bases = (
            (name.brand, re.sub(r"(?<=\d)\D.*", "", "".join(name.model)), name.qualifier, silent)
            for name, silent in zip(self.names, self.silent.tolist(), strict=True)
        )
        return np.array([numbers.setdefault(base, len(numbers)) for base in bases], np.int32)

    @cached_property
    def members(self) -> tuple[Array, Array]:
        """Pairs of a series or a brand and a product of it."""
        groups = {self.names[entity][:2]: entity for entity in np.flatnonzero(self.silent).tolist()}
        pairs = [
            (groups[name.brand, name.model[:cut]], entity)
            for entity, name in enumerate(self.names[: len(self) - len(groups)])
            for cut in range(len(name.model) + 1)
            if (name.brand, name.model[:cut]) in groups
        ]
        group, member = np.array(pairs).T
        return group, member

    def with_members(self, values: Array) -> Array:
        """Each product's own value, and for each series and brand the sum over its products."""
        group, member = self.members
        return np.where(self.silent, np.bincount(group, values[member], len(self)), values)

    def by_brand(self, values: Array) -> Array:
        """For each entity, the sum over the products of its brand."""
        return np.bincount(self.brands, values * ~self.silent, len(self))[self.brands]


def unlisted(brand: str, model: Sequence[str]) -> Product:
    """A product that is not a catalog row."""
    return Product(" ".join((brand, *model)).strip(), brand, " ".join(model))


def _identities(names: Sequence[Name]) -> list[int]:
    """A key that is the same for "S III" and "S3"."""
    spelled = (" ".join(TO_DIGITS.get(word, word) for word in (*name.brand, *name.model)) for name in names)
    return list(phrase_keys(spelled).tolist())


def _bases(
    names: Sequence[Name], lineups: dict[Words, Range], spelled: dict[Words, str]
) -> Iterator[Product]:
    """Where there is an "S7 mini" there is an "S7", in the catalog or not."""
    for brand, model, _ in names:
        lineup = lineups[brand]
        if len(model) > 1 and lineup.marks_variant(model[-1]) and model[:-1] not in lineup.series:
            yield unlisted(spelled[brand], model[:-1])
