"""What every product model has: a catalog, the forum's signatures and names, and its user's corrections."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from byname.errors import BynameError
from byname.kernels import Array
from byname.products.catalog import Catalog, Product
from byname.products.corrections import Correction, Decision, latest, read_corrections, record
from byname.products.explanation import Explanation, Suggestion
from byname.products.finding import Finder
from byname.products.names import Census, Name, name_key
from byname.products.overruling import Overrules, corrected_names, weighs
from byname.tagging.folder import Stored
from byname.tagging.model import Model, one_post
from byname.text.posts import Batch
from byname.text.signatures import Signatures
from byname.text.tokenizer import tokenize
from byname.text.tokens import Tokens

if TYPE_CHECKING:
    from byname.products.explaining import Account
    from byname.products.forum import Forum


class ProductModel(Model):
    """Links mentions to catalog rows. A FOUND row's label is a position in `catalog.products`."""

    field = "product"

    suggestions: Sequence[Suggestion] = ()
    """Names that the method does not link until someone accepts them."""
    census: Census = Census()
    corrections: tuple[Correction, ...] = ()

    _overrules: Overrules | None = None
    _home: Path | None = None
    _unsaved: tuple[Correction, ...] = ()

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

    def explain_spans(self, batch: Batch) -> list[Explanation]:
        """Every span of one post that the method considered, with its reasons."""
        return []

    def refined(self, forum: "Forum | None", catalog: Catalog) -> Self:
        """A new model for this full catalog, with the forum's posts added to what was learned."""
        raise BynameError(f"a {self.method} model cannot be updated; learn it again")

    def scan(self, batch: Batch) -> Any:
        tokens = tokenize(batch.text)
        self.signatures.mark(tokens)
        if self._overrules is None:
            return self.recognise(batch, tokens)
        return self._overrules.spot(tokens), batch.text.data, self.recognise(batch, tokens)

    def resolver(self, alternatives: int = 0) -> Callable[[Any], Array]:
        link, overrules = self.linker(alternatives), self._overrules
        if overrules is None:
            return link
        return lambda scanned: overrules.apply(link(scanned[2]), scanned[0], scanned[1])

    def names(self, product: str | None = None) -> list[Name]:
        """What the forum calls a product, or every product, commonest name first."""
        if product is None:
            return list(self._names)
        wanted = self.finder.find(product)
        return [name for name in self._names if name.product == wanted]

    def undecided(self) -> list[Suggestion]:
        """The suggestions that no correction has settled."""
        decided = {name_key(one.name) for one in self.corrections}
        return [one for one in self.suggestions if name_key(one.text) not in decided]

    def explain(
        self,
        text: str,
        *,
        title: str | None = None,
        board: str | None = None,
        time: str | date | float | None = None,
    ) -> "list[Account]":
        """Why each span of a post is or is not a mention, and why of this product."""
        from byname.products.explaining import accounts

        mentions = self.tag(text, title=title, board=board, time=time, zones=True)
        batch = one_post(text, title, board, time)
        return accounts(text, batch, self.explain_spans(batch), mentions, self._overrules)

    def corrected(
        self, name: str, decision: Decision, product: str | None = None, *, everywhere: bool | None = None
    ) -> Self:
        """This model with one more correction, which `save` writes to the folder's `corrections.csv`."""
        correction = self.settle(Correction(name, decision, product, everywhere))
        model = self.with_corrections([*self.corrections, correction])
        model._unsaved = (*self._unsaved, correction)
        return model

    def with_corrections(self, corrections: Iterable[Correction]) -> Self:
        """A model that shares what this one learned, with these settled corrections in place of its own."""
        model = object.__new__(type(self))
        vars(model).update(vars(self), corrections=latest(corrections), _overrules=None, _unsaved=())
        vars(model).pop("_names", None)
        if model.corrections:
            model._overrules = Overrules.of(model.corrections, self.catalog, self.census, self.threshold)
        return model

    def reopened(self, path: Path) -> Self:
        """This model with the corrections that a folder holds now."""
        model = self.with_corrections(read_corrections(path, self.settle))
        model._home = path.absolute()
        return model

    def settle(self, correction: Correction) -> Correction:
        """Check a correction, spell its product as the catalog does, and fill in what it leaves open."""
        name, decision, typed, everywhere = correction.checked()
        product = self.finder.find(typed) if typed else None
        if decision == "reject":
            return Correction(name, decision, product)
        meanings = self.census.meanings(name)
        if decision == "accept" and product is None:
            suggested = [one.product for one in self.suggestions if name_key(one.text) == name_key(name)]
            proposed = [*suggested, *(meaning.product for meaning in meanings)]
            if not proposed and everywhere is None:
                raise BynameError(f"{name!r} is not a learned name, so say which product it means")
            product = proposed[0] if proposed else None
        if everywhere is not None:
            return Correction(name, decision, product, everywhere)
        if weighs(self.census, name, product) and (product or decision == "accept"):
            return Correction(name, decision, product, False)
        if any(meaning.product for meaning in meanings):
            # Context cannot choose a product that the model never considers for this name.
            return Correction(name, "reassign", product, False)
        return Correction(name, decision, product, True)

    @cached_property
    def finder(self) -> Finder:
        return Finder(self.catalog, self.census)

    @cached_property
    def _names(self) -> list[Name]:
        return corrected_names(self.census, self.corrections)

    def pack(self) -> Stored:
        method = self.pack_method()
        shared = {
            "signature_lines": self.signatures.lines,
            "signature_openings": self.signatures.openings,
            **self.census.pack(),
        }
        return Stored({**method.settings, "catalog": self.catalog.products}, {**method.arrays, **shared})

    @classmethod
    def unpack(cls, stored: Stored) -> Self:
        catalog = Catalog(stored.setting("catalog", tuple[Product, ...]))
        signatures = Signatures(
            stored.array("signature_lines", np.uint64), stored.array("signature_openings", np.uint64)
        )
        model = cls.unpack_method(stored, catalog, signatures)
        model.census = Census.unpack(stored)
        return model

    @classmethod
    def open(cls, stored: Stored, path: Path) -> Self:
        return cls.unpack(stored).reopened(path)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to a folder. Corrections that are there stay, and this model's join them."""
        super().save(path)
        # The folder that they were read from may have lost some since, on purpose.
        at_home = self._home is not None and self._home.resolve() == Path(path).resolve()
        if self._unsaved or (self.corrections and not at_home):
            record(Path(path), self._unsaved, defaults=() if at_home else self.corrections)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (type(self), self.pack(), self.corrections)


def _unpickled(kind: type[ProductModel], stored: Stored, corrections: Sequence[Correction]) -> ProductModel:
    return kind.unpack(stored).with_corrections(corrections)
