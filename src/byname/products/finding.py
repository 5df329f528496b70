"""Find the product that someone means by what they type."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from byname.errors import BynameError
from byname.products.catalog import Catalog
from byname.products.names import Census, name_key
from byname.text.folding import fold
from byname.text.phrases import phrase_keys

_OFFERED = 3
_CLEAR_MAJORITY = 0.9  # Of a learned name's mentions, for it to stand for one product.


class Finder:
    """Knows a product by its name, its id, its model or alias alone, or what the forum calls it."""

    def __init__(self, catalog: Catalog, census: Census) -> None:
        self._products, self._census = catalog.products, census
        self.positions = {product.name: position for position, product in enumerate(catalog.products)}

    def find(self, typed: str) -> str:
        """The product's name as the catalog spells it."""
        if typed in self.positions:
            return typed
        found = self._candidates(typed)
        if len(found) == 1:
            return found[0]
        if found:
            raise BynameError(f"{typed!r} could be {' or '.join(found[: 2 * _OFFERED])}; give the full name")
        nearest = self._nearest(typed, _OFFERED)
        hint = f"; did you mean {' or '.join(nearest)}?" if nearest else ""
        raise BynameError(f"the catalog has no product {typed[:80]!r}{hint}")

    def search(self, typed: str, limit: int) -> list[str]:
        """Products for someone still typing: exact ones, those that hold every word, or else the nearest."""
        words = fold(typed).split()
        holding = [name for name, folded in self._folded.items() if all(word in folded for word in words)]
        found = [*self._candidates(typed), *sorted(holding, key=len)[:limit]]
        return list(dict.fromkeys(found or self._nearest(typed, limit)))[:limit]

    def _nearest(self, typed: str, limit: int) -> list[str]:
        from rapidfuzz import fuzz, process, utils

        ranked = process.extract(
            typed[:200],
            list(self.positions),
            scorer=fuzz.token_sort_ratio,
            processor=utils.default_process,
            limit=limit,
            score_cutoff=50,
        )
        return [name for name, _, _ in ranked]

    def _candidates(self, typed: str) -> Sequence[str]:
        key = name_key(typed)
        by_id = [product.name for product in self._products if product.id == typed]
        if found := self._full.get(key) or by_id or self._short.get(key):
            return found
        meanings = [name for name in self._census.meanings(typed) if name.product in self.positions]
        total = sum(name.mentions for name in self._census.meanings(typed))
        if meanings and meanings[0].mentions >= _CLEAR_MAJORITY * total:
            return [str(meanings[0].product)]
        return [str(name.product) for name in meanings] if len(meanings) > 1 else ()

    @cached_property
    def _folded(self) -> dict[str, str]:
        return {name: fold(name) for name in self.positions}

    @cached_property
    def _full(self) -> dict[int, list[str]]:
        return _indexed([(product.name, product.name) for product in self._products])

    @cached_property
    def _short(self) -> dict[int, list[str]]:
        return _indexed([(text, one.name) for one in self._products for text in (one.model, *one.aliases)])


def _indexed(pairs: Sequence[tuple[str, str]]) -> dict[int, list[str]]:
    index = defaultdict[int, list[str]](list)
    for key, (_, product) in zip(phrase_keys(text for text, _ in pairs).tolist(), pairs, strict=True):
        if product not in index[key]:
            index[key].append(product)
    return dict(index)
