"""The frozen linker."""

from typing import NamedTuple

import numpy as np

from byname.kernels import Array
from byname.products.joint import tables
from byname.products.joint.context import NO_SUMMARIES, Memory, settings_of
from byname.products.joint.linking import NO_NOTES, link
from byname.products.joint.reporting import report
from byname.products.joint.spans import describe, weigh
from byname.products.joint.tables import Expecting, Reading, Weighing
from byname.products.model import ProductModel
from byname.text.phrases import Phrases
from byname.text.tokens import tokenize


class Linker(NamedTuple):
    phrases: Phrases
    forms: Array
    reading: Reading
    weighing: Weighing
    expecting: Expecting


def freeze(study, counts):
    forms, expecting, _ = study.estimator.expecting(counts)
    return Linker(study.phrases, forms, study.estimator.reading(counts), study.estimator.weighing(counts, habits=True), expecting)


class JointModel(ProductModel):
    method = "joint"
    uses_context = True
    threshold = 0.4

    def __init__(self, catalog, signatures, linker, lore, counts):
        super().__init__(catalog, signatures)
        self.t, self.lore, self.counts = linker, lore, counts

    def _spans(self, texts, tokens):
        t = self.t
        spans = describe(texts.data, tokens.rows, t.phrases.match(tokens), t.forms, t.expecting.entries, t.expecting.entities, t.reading)
        weigh(spans, t.forms, t.reading, t.weighing)
        return spans

    def recognise(self, batch, tokens):
        settings = settings_of(batch)
        headings = self._spans(settings.headings, tokenize(settings.headings))
        link(headings, settings.of_headings, headings[:0], NO_SUMMARIES, self.t.forms, self.t.expecting, NO_NOTES)
        return self._spans(batch.text, tokens), settings.posts, headings

    def linker(self, alternatives):
        memory = Memory()

        def resolve(scanned):
            spans, posts, headings = scanned
            memory.admit(posts)
            notes = NO_NOTES._replace(ranked=np.zeros((len(spans), alternatives), tables.ENTRY)) if alternatives else NO_NOTES
            link(spans, posts, headings, memory.summaries, self.t.forms, self.t.expecting, notes)
            return report(spans, self.t.forms, self.t.expecting.entities, notes.ranked)

        return resolve

    def pack_method(self): ...
    @classmethod
    def unpack_method(cls, *a): ...
