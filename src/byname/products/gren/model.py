"""What GREN learns, and how it tags."""

from collections.abc import Iterable, Iterator
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from byname.kernels import Array
from byname.products.catalog import Catalog
from byname.products.explanation import Explanation
from byname.products.gren.positives import formal_names, model_names
from byname.products.gren.recogniser import LABELS, NO, UNKNOWN, WINDOW, YES, Lexicon, Recogniser
from byname.products.gren.rewriting import rewrite
from byname.products.model import ProductModel
from byname.products.names import Census
from byname.products.numerals import has_digit
from byname.tagging.folder import Stored
from byname.text.folding import fold
from byname.text.keys import find_all, key_table
from byname.text.phrases import Phrases, phrase_keys
from byname.text.posts import FOUND, NO_LABEL, Batch
from byname.text.sequels import NO_SEQUELS
from byname.text.signatures import Signatures
from byname.text.tokenizer import tokenize
from byname.text.tokens import Tokens

if TYPE_CHECKING:
    from byname.products.forum import Forum

# A name that an update adds is accepted anywhere, so several people must use it, and only as a name.
_VOUCHING_USERS = 3
_ALWAYS = 0.9
_STANDING = {
    YES: '"{}" is a positive name: it is made from a catalog row.',
    NO: '"{}" is a negative name: it is known to name no product.',
    UNKNOWN: '"{}" is a candidate name: the forum uses it as it uses the names of products.',
}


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
        moved = find_all(
            key_table(phrase_keys(product.name for product in catalog.products)), phrase_keys(self.labels)
        )
        return self._with_positives(catalog, moved, self._new_positives(catalog, set(moved.tolist())))

    def _with_positives(self, catalog: Catalog, moved: Array, added: dict[str, int]) -> Self:
        """The model with each old product at its `moved` position, and names `added` for these products."""
        old = self.candidates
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
        names.confidences[places] = 1
        return type(self)(
            catalog, self.signatures, names, self.recogniser.accepting(names.phrases.keys[places])
        )

    def refined(self, forum: "Forum | None", catalog: Catalog) -> Self:
        """The CRF cannot be retrained without the old posts, so new ones only add names they vouch for."""
        model = self.with_catalog(catalog)
        if forum is None:
            return model
        from byname.products.counting import count_names
        from byname.products.gren.learning import learn_gren

        learned = count_names(learn_gren(forum, catalog), forum, Census()).names
        known = model.candidates.numbers(name.text for name in learned)
        is_open = np.append(model.candidates.products == NO_LABEL, True) & np.append(model._wanted, True)
        added = {
            fold(name.text): model.finder.positions[name.product]
            for name, number in zip(learned, known, strict=True)
            if name.product and is_open[number] and name.users >= _VOUCHING_USERS and name.share >= _ALWAYS
        }
        return model._with_positives(catalog, np.arange(len(catalog), dtype=np.int32), added)

    def explain_spans(self, batch: Batch) -> list[Explanation]:
        tokens = tokenize(batch.text)
        rewritten = rewrite(self.candidates.phrases, tokens)
        mentions, scores = self.recogniser.recognise(batch.text, rewritten, self._wanted)
        recognised = dict(zip(mentions["first"].tolist(), scores.tolist(), strict=True))
        explanations = []
        for _, first, _, name in rewritten.mentions.tolist():
            row, label = rewritten.rows[first], self.candidates.products[name]
            start, text = (
                len(batch.text.between(0, row["start"])),
                batch.text.between(row["start"], row["end"]),
            )
            product = self.labels[label] if label != NO_LABEL and first in recognised else None
            explanations.append(
                Explanation(
                    start,
                    start + len(text),
                    text,
                    "linked" if product else "unlisted" if first in recognised else "rejected",
                    product,
                    recognised.get(first, 0.0),
                    tuple(self._reasons(name, recognised.get(first))),
                )
            )
        return explanations

    def _reasons(self, name: int, score: float | None) -> Iterator[str]:
        names = self.candidates
        yield _STANDING.get(int(names.labels[name]), _STANDING[UNKNOWN]).format(names.spelled[name])
        if names.labels[name] == NO:
            return
        if score is None:
            yield "From the words around it, the CRF takes it for an ordinary word here."
            return
        yield f"The CRF takes it for a product's name here, with probability {score:.2f}."
        if names.products[name] == NO_LABEL:
            yield "Neither the rules nor the votes of threads tie it to a catalog row."
        else:
            yield (
                f"It is normalised to {self.labels[names.products[name]]}, with confidence "
                f"{names.confidences[name]:.2f}. GREN gives a name one product, so there is no runner-up."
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
            "name_sequels": names.phrases.sequels,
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
                stored.array("name_keys", np.uint64, each),
                stored.array("name_prefixes", np.uint8),
                stored.array("name_sequels", np.uint64, default=NO_SEQUELS),
            ),
            stored.array("name_products", np.int32, each, within=range(NO_LABEL, len(catalog))),
            stored.array("name_confidences", np.float32, each),
            stored.array("name_labels", np.int8, each),
        )
        lexicon = Lexicon(stored.array("words", np.uint64), stored.array("spellings", np.uint64))
        rows = stored.array("rows", np.float32, (lexicon.size * WINDOW, LABELS))
        transitions = stored.array("transitions", np.float32, (LABELS, LABELS))
        return cls(catalog, signatures, names, Recogniser(lexicon, rows, transitions))
