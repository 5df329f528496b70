"""What GREN learns, and how it tags."""

from typing import NamedTuple, Self

import numpy as np

from byname.kernels import Array
from byname.products.catalog import Catalog
from byname.products.gren.recogniser import LABELS, WINDOW, Lexicon, Recogniser
from byname.products.gren.rewriting import rewrite
from byname.products.model import ProductModel
from byname.tagging.folder import Stored
from byname.text.phrases import Phrases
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
    negative: Array


class GrenModel(ProductModel):
    """Rewrites candidate names, asks the CRF which of them name a product, and looks that product up."""

    method = "gren"

    def __init__(
        self, catalog: Catalog, signatures: Signatures, names: Names, recogniser: Recogniser
    ) -> None:
        super().__init__(catalog, signatures)
        self.candidates = names
        self.recogniser = recogniser
        self._wanted = ~names.negative

    def recognise(self, batch: Batch, tokens: Tokens) -> Array:
        rewritten = rewrite(self.candidates.phrases, tokens)
        mentions, scores = self.recogniser.recognise(batch.text, rewritten, self._wanted)
        spans = rewritten.rows.take(mentions["first"])
        found = np.zeros(len(mentions), FOUND)
        found["start"], found["end"], found["zone"] = spans["start"], spans["end"], spans["zone"]
        found["post"], found["score"] = mentions["post"], scores
        found["label"] = self.candidates.products[mentions["phrase"]]
        return found

    def pack_method(self) -> Stored:
        names, recogniser = self.candidates, self.recogniser
        arrays = {
            "name_keys": names.phrases.keys,
            "name_prefixes": names.phrases.prefixes,
            "name_products": names.products,
            "name_confidences": names.confidences,
            "name_is_negative": names.negative,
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
            stored.array("name_is_negative", np.bool_, each),
        )
        lexicon = Lexicon(stored.array("words", np.uint64), stored.array("spellings", np.uint64))
        rows = stored.array("rows", np.float32, (lexicon.size * WINDOW, LABELS))
        transitions = stored.array("transitions", np.float32, (LABELS, LABELS))
        return cls(catalog, signatures, names, Recogniser(lexicon, rows, transitions))
