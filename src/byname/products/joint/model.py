"""The joint linker as a model: tag, explain, refine, save."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Self

import numpy as np

from byname.kernels import Array
from byname.products.catalog import Catalog
from byname.products.explanation import Explanation, Suggestion
from byname.products.joint import tables
from byname.products.joint.context import NO_SUMMARIES, Memory, Settings, settings_of
from byname.products.joint.counts import Counts
from byname.products.joint.evidence import weigh
from byname.products.joint.frozen import Linker
from byname.products.joint.linking import NO_NOTES, link
from byname.products.joint.lore import Lore
from byname.products.joint.reporting import report
from byname.products.joint.spans import NO_SPANS, describe
from byname.products.model import ProductModel
from byname.tagging.folder import Stored
from byname.text.posts import FOUND, Batch, Texts
from byname.text.signatures import Signatures
from byname.text.tokenizer import tokenize
from byname.text.tokens import Tokens

if TYPE_CHECKING:
    from byname.products.forum import Forum

_NOTHING = np.zeros(0, FOUND)

Scanned = tuple[Array, Settings, Array]
"""A batch's spans, its posts' settings, and the linked spans of its headings."""


class JointModel(ProductModel):
    method = "joint"
    uses_context = True
    threshold = 0.4

    def __init__(
        self,
        catalog: Catalog,
        signatures: Signatures,
        linker: Linker,
        lore: Lore,
        counts: Counts,
        suggestions: Sequence[Suggestion],
    ) -> None:
        super().__init__(catalog, signatures)
        self.tables = linker
        self.lore = lore
        self.counts = counts
        self.suggestions = suggestions

    def _spans(self, texts: Texts, tokens: Tokens) -> Array:
        phrases, forms, reading, weighing, _ = self.tables
        matches = phrases.match(tokens)
        if not len(matches):
            return NO_SPANS
        spans = describe(texts.data, tokens.rows, matches, forms, reading)
        if len(spans):
            weigh(spans, forms, reading, weighing)
        return spans

    def recognise(self, batch: Batch, tokens: Tokens) -> Scanned:
        settings, headings = settings_of(batch), NO_SPANS
        if len(settings.of_headings):
            headings = self._spans(settings.headings, tokenize(settings.headings))
            link(
                headings,
                settings.of_headings,
                NO_SPANS,
                NO_SUMMARIES,
                self.tables.forms,
                self.tables.expecting,
                NO_NOTES,
            )
            settings.point_to(headings)
        return self._spans(batch.text, tokens), settings, headings

    def linker(self, alternatives: int) -> Callable[[Scanned], Array]:
        memory, forms, expecting = Memory(), self.tables.forms, self.tables.expecting

        def resolve(scanned: Scanned) -> Array:
            spans, settings, headings = scanned
            if settings.threaded:
                memory.admit(settings.posts)
            if not len(spans):
                return _NOTHING
            notes = NO_NOTES
            if alternatives:
                notes = notes._replace(ranked=np.zeros((len(spans), alternatives), tables.ENTRY))
            link(spans, settings.posts, headings, memory.summaries, forms, expecting, notes)
            return report(spans, forms, expecting.entities, notes.ranked)

        return resolve

    def explain_spans(self, batch: Batch) -> list[Explanation]:
        from byname.products.joint.explaining import explain

        return explain(self, batch)

    def refined(self, forum: "Forum | None", catalog: Catalog) -> Self:
        from byname.products.joint.learning import refine

        signatures = self.signatures.union(forum.signatures) if forum else self.signatures
        return type(self)(
            catalog, signatures, *refine(forum, catalog, self.lore, self.counts, self.suggestions)
        )

    def pack_method(self) -> Stored:
        settings = {"lore": self.lore, "suggestions": self.suggestions}
        return Stored(settings, self.tables.pack() | self.counts.pack())

    @classmethod
    def unpack_method(cls, stored: Stored, catalog: Catalog, signatures: Signatures) -> Self:
        lore, suggestions = stored.setting("lore", Lore), stored.setting("suggestions", list[Suggestion])
        return cls(
            catalog, signatures, Linker.unpack(stored, len(catalog)), lore, Counts.unpack(stored), suggestions
        )
