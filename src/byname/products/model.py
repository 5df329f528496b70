"""What every product model has: a catalog and the forum's signatures."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, Self, cast

import numpy as np

from byname.kernels import Array
from byname.products.catalog import Catalog, Product
from byname.tagging.folder import Stored
from byname.tagging.model import Model
from byname.text.posts import Batch
from byname.text.signatures import Signatures
from byname.text.tokens import Tokens, tokenize


class ProductModel(Model):
    """Links mentions to catalog rows. A FOUND row's label is a position in `catalog.products`."""

    field = "product"

    def __init__(self, catalog: Catalog, signatures: Signatures) -> None:
        self.catalog = catalog
        self.signatures = signatures
        self.labels = [product.name for product in catalog.products]
        if any(product.id for product in catalog.products):
            self.label_ids = [product.id for product in catalog.products]

    @abstractmethod
    def recognise(self, batch: Batch, tokens: Tokens) -> Any:
        """The method's own `scan`, given the batch's tokens with their zones marked."""

    def linker(self, alternatives: int) -> Callable[[Any], Array]:
        """The method's own `resolver`, over what `recognise` returns."""
        return lambda found: cast(Array, found)

    @abstractmethod
    def pack_method(self) -> Stored:
        """What the method learned, apart from the catalog and the signatures."""

    @classmethod
    @abstractmethod
    def unpack_method(cls, stored: Stored, catalog: Catalog, signatures: Signatures) -> Self: ...

    def scan(self, batch: Batch) -> Any:
        tokens = tokenize(batch.text)
        self.signatures.mark(tokens)
        return self.recognise(batch, tokens)

    def resolver(self, alternatives: int = 0) -> Callable[[Any], Array]:
        return self.linker(alternatives)

    def pack(self) -> Stored:
        method = self.pack_method()
        signatures = {
            "signature_lines": self.signatures.lines,
            "signature_openings": self.signatures.openings,
        }
        return Stored({**method.settings, "catalog": self.catalog.products}, {**method.arrays, **signatures})

    @classmethod
    def unpack(cls, stored: Stored) -> Self:
        catalog = Catalog(stored.setting("catalog", tuple[Product, ...]))
        signatures = Signatures(
            stored.array("signature_lines", np.uint64), stored.array("signature_openings", np.uint64)
        )
        return cls.unpack_method(stored, catalog, signatures)
