"""The product catalog."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from byname.errors import BynameError
from byname.text.phrases import phrase_keys

COLUMNS = {
    "brand": ("brand", "make", "manufacturer", "maker", "brand_name", "oem", "vendor"),
    "model": ("model", "model_name"),
    "name": ("name", "product", "product_name", "full_name", "title"),
    "numbers": ("model_numbers", "model_number", "model_no", "mpn"),
    "aliases": ("aliases", "alias", "nicknames", "synonyms", "aka"),
    "year": ("year", "release_year", "released", "release_date", "launch_year"),
    "id": ("id", "product_id", "sku"),
    "family": ("family", "series", "line"),
}
"""What each field's column may be called."""

MAX_NAME = 200
"""Characters in a product's name; a longer cell is a description."""


class Product(NamedTuple):
    name: str
    """Brand, space, model, as the catalog spells them."""
    brand: str
    model: str
    numbers: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    year: int | None = None
    id: str | None = None
    family: str | None = None


@dataclass(frozen=True)
class Catalog:
    """Distinct products in order of name, so that the order of a file's rows changes nothing."""

    products: tuple[Product, ...]
    notes: tuple[str, ...] = ()
    """A line for each row that was merged with another or left out."""

    @staticmethod
    def read(source: "CatalogSource", *, encoding: str | None = None) -> "Catalog":
        """Read a file, a data frame, or rows given as dicts or as names."""
        from byname.formats.tables import read_table, table_of

        if isinstance(source, Catalog):
            return source
        if isinstance(source, str | PathLike):
            place, table = str(source), read_table(Path(source), COLUMNS, encoding=encoding)
        else:
            place, table = "catalog", table_of(source, COLUMNS)
        if table.height and not {"model", "name"} & set(table.columns):
            raise BynameError("a catalog needs a name column, or brand and model columns", place)
        products, lines, notes = [], [], []
        for row in table.iter_rows(named=True):
            product = _product(row)
            if len(product.name) > MAX_NAME:
                notes.append(f"{place}:{row['line']}: left out: the name has over {MAX_NAME} characters")
            elif not any(map(str.isalnum, product.model)):
                notes.append(f"{place}:{row['line']}: left out: no model name")
            else:
                products.append(product)
                lines.append(row["line"])
        if not products:
            raise BynameError("the catalog has no products", place)
        groups = _duplicates(products)
        notes += [
            f"{place}:{lines[row]}: {products[row].name!r} repeats line {lines[first]}; merged"
            for first, *others in groups
            for row in others
        ]
        return Catalog(
            tuple(sorted(_merged([products[row] for row in rows]) for rows in groups)), tuple(notes)
        )

    def __len__(self) -> int:
        return len(self.products)

    def updated(self, newer: "Catalog") -> "Catalog":
        """This catalog with the rows of `newer` added. In a shared row, `newer`'s filled cells win."""
        products = [*newer.products, *self.products]
        rows = (zip(products[same[0]], products[same[-1]], strict=True) for same in _duplicates(products))
        return Catalog(
            tuple(sorted(Product._make(new or old for new, old in cells) for cells in rows)), newer.notes
        )


CatalogSource = str | PathLike[str] | Catalog | Iterable[str | Mapping[str, Any]]


def _product(row: Mapping[str, Any]) -> Product:
    cell = {field: " ".join(str(row.get(field) or "").split()) for field in COLUMNS}
    brand, model, name = cell["brand"], cell["model"], cell["name"]
    if not model and brand:
        model = name[len(brand) + 1 :] if name.casefold().startswith(f"{brand} ".casefold()) else name
    elif not brand:
        # The first word stands for the brand. A brand's second word then behaves as a series word would.
        brand, _, model = (name if name.endswith(model) and name else model).partition(" ")
        brand, model = (brand, model) if model else ("", brand)
    year = re.search(r"(?<!\d)(1[89]|2[01])\d\d(?!\d)", cell["year"])
    return Product(
        f"{brand} {model}".strip(),
        brand,
        model,
        _listed(cell["numbers"]),
        _listed(cell["aliases"]),
        int(year[0]) if year else None,
        cell["id"] or None,
        cell["family"] or None,
    )


def _listed(cell: str) -> tuple[str, ...]:
    """The items of a cell. A comma between two digits is part of its item."""
    items = (item.strip() for item in re.split(r"[|;]|(?<!\d),|,(?!\d)", cell))
    return tuple(item for item in items if any(map(str.isalnum, item)) and len(item) <= MAX_NAME)


def _duplicates(products: Sequence[Product]) -> list[list[int]]:
    """The positions of the rows that share a name, however it is spaced or cased."""
    groups: dict[int, list[int]] = {}
    for position, key in enumerate(phrase_keys(product.name for product in products).tolist()):
        groups.setdefault(key, []).append(position)
    return list(groups.values())


def _merged(rows: Sequence[Product]) -> Product:
    return min(rows, key=lambda row: (row.name, row.brand))._replace(
        numbers=tuple(sorted({number for row in rows for number in row.numbers})),
        aliases=tuple(sorted({alias for row in rows for alias in row.aliases})),
        year=min((row.year for row in rows if row.year), default=None),
        id=min((row.id for row in rows if row.id), default=None),
        family=min((row.family for row in rows if row.family), default=None),
    )
