"""What a forum adds to the naming grammar."""

from dataclasses import dataclass
from typing import NamedTuple

from byname.products.catalog import Product


class Coinage(NamedTuple):
    """A form that no rule gives from the catalog alone."""

    product: str
    text: str
    rules: int


@dataclass(frozen=True)
class Lore:
    brand_variants: tuple[tuple[str, str], ...] = ()
    """Pairs of a brand and something that it is called."""
    missing: tuple[Product, ...] = ()
    """Products that the catalog lacks."""
    coinages: tuple[Coinage, ...] = ()

    def __or__(self, other: "Lore") -> "Lore":
        return Lore(*(tuple(dict.fromkeys((*mine, *vars(other)[name]))) for name, mine in vars(self).items()))
