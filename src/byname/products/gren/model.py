"""What GREN learns, and how it tags."""

from collections.abc import Iterable
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from byname.kernels import Array
from byname.products.catalog import Catalog
from byname.products.gren.positives import formal_names, has_digit, model_names
from byname.products.gren.recogniser import LABELS, NO, UNKNOWN, WINDOW, YES, Lexicon, Recogniser
from byname.products.gren.rewriting import rewrite
from byname.products.model import ProductModel
from byname.tagging.folder import Stored
from byname.text.keys import find_all, key_table
from byname.text.phrases import Phrases, phrase_keys
from byname.text.posts import FOUND, NO_LABEL, Batch
from byname.text.signatures import Signatures
from byname.text.tokens import Tokens


class Names(NamedTuple):
    """The candidate names, a column a field."""

    spelled: list[str]
    phrases: Phrases
    products: Array
    """The position in the catalog of the product that each is normalised to, or NO_LABEL."""
    confidences: Array
    labels: Array
    """YES for a positive name, NO for a negative one, else UNKNOWN."""

    def numbers(self, names: Iterable[str]) -> Array:
        return find_all(self.phrases.table, phrase_keys(names))


class GrenModel(ProductModel):
    """Rewrites candidate names, asks the CRF which of them name a product, and looks that product up."""

    method = "gren"

    def __init__(
        self, catalog: Catalog, signatures: Signatures, names: Names, recogniser: Recogniser
    ) -> None:
        super().__init__(catalog, signatures)
        self.candidates = names
        self.recogniser = recogniser
        self._wanted = names.labels != NO

    def recognise(self, batch: Batch, tokens: Tokens) -> Array:
        rewritten = rewrite(self.candidates.phrases, tokens)
        mentions, scores = self.recogniser.recognise(batch.text, rewritten, self._wanted)
        spans = rewritten.rows.take(mentions["first"])
        found = np.zeros(len(mentions), FOUND)
        found["start"], found["end"], found["zone"] = spans["start"], spans["end"], spans["zone"]
        found["post"], found["score"] = mentions["post"], scores
        found["label"] = self.candidates.products[mentions["phrase"]]
        return found

    def with_catalog(self, catalog: Catalog) -> Self:
        """The model for a changed catalog. New products are found at once, by their positive names."""
        old = self.candidates
        moved = find_all(
            key_table(phrase_keys(product.name for product in catalog.products)), phrase_keys(self.labels)
        )
        added = self._new_positives(catalog, set(moved.tolist()))
        spelled = old.spelled + [name for name, at in zip(added, old.numbers(added), strict=True) if at < 0]
        growth = (0, len(spelled) - len(old.spelled))
        names = Names(
            spelled,
            Phrases.of(spelled),
            np.pad(np.append(moved, np.int32(NO_LABEL))[old.products], growth, constant_values=NO_LABEL),
            np.pad(old.confidences, growth),
            np.pad(old.labels, growth, constant_values=UNKNOWN),
        )
        places = names.numbers(added)
        names.products[places], names.labels[places] = list(added.values()), YES
        return type(self)(
            catalog, self.signatures, names, self.recogniser.accepting(names.phrases.keys[places])
        )

    def _new_positives(self, catalog: Catalog, kept: set[int]) -> dict[str, int]:
        """The formal names that are new to the catalog, and the model names of products not among `kept`.

        With no posts to vouch for a model name, it must be free, and hold a digit or start like a known one.
        """
        old = self.candidates
        series = {old.spelled[name].partition(" ")[0] for name in np.flatnonzero(old.labels == YES)}
        models = {
            name: number
            for number, product in enumerate(catalog.products)
            for name in model_names(product)
            if number not in kept and (has_digit(name) or name.partition(" ")[0] in series)
        }
        is_free = np.append(old.labels != YES, True)[old.numbers(models)]
        before = {name for product in self.catalog.products for name in formal_names(product)}
        return dict(compress(models.items(), is_free)) | {
            name: number
            for number, product in enumerate(catalog.products)
            for name in formal_names(product)
            if name not in before
        }

    def pack_method(self) -> Stored:
        names, recogniser = self.candidates, self.recogniser
        arrays = {
            "name_keys": names.phrases.keys,
            "name_prefixes": names.phrases.prefixes,
            "name_products": names.products,
            "name_confidences": names.confidences,
            "name_labels": names.labels,
            "words": recogniser.lexicon.words,
            "spellings": recogniser.lexicon.spellings,
            "rows": recogniser.rows,
            "transitions": recogniser.transitions,
        }
        return Stored({"names": names.spelled}, arrays)

    @classmethod
    def unpack_method(cls, stored: Stored, catalog: Catalog, signatures: Signatures) -> Self:
        spelled = stored.setting("names", list[str])
        each = (len(spelled),)
        names = Names(
            spelled,
            Phrases.restore(
                stored.array("name_keys", np.uint64, each), stored.array("name_prefixes", np.uint8)
            ),
            stored.array("name_products", np.int32, each, within=range(NO_LABEL, len(catalog))),
            stored.array("name_confidences", np.float32, each),
            stored.array("name_labels", np.int8, each),
        )
        lexicon = Lexicon(stored.array("words", np.uint64), stored.array("spellings", np.uint64))
        rows = stored.array("rows", np.float32, (lexicon.size * WINDOW, LABELS))
        transitions = stored.array("transitions", np.float32, (LABELS, LABELS))
        return cls(catalog, signatures, names, Recogniser(lexicon, rows, transitions))
