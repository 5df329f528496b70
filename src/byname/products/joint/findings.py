"""A forum as a first reading left it, for the search for new names."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from byname.kernels import Array
from byname.products.forum import Forum
from byname.products.joint.counts import Counts
from byname.products.joint.cues import CHOSEN, COVERED
from byname.products.joint.lexicon import Lexicon
from byname.products.joint.rounds import Study
from byname.text.posts import BODY
from byname.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class Findings:
    forum: Forum
    vocabulary: Vocabulary
    lexicon: Lexicon
    spans: Array
    """Those in the posts' own words that are not part of a longer name."""
    uses: Array
    """The mentions that each entry of the lexicon is credited with."""

    @staticmethod
    def of(forum: Forum, study: Study, counts: Counts) -> "Findings":
        estimator, lexicon = study.estimator, study.estimator.lexicon
        spans = np.compress((study.spans["zone"] == BODY) & (study.spans["state"] != COVERED), study.spans)
        credit = estimator.voucher.credit(counts.uses.at(lexicon.entry_keys), estimator.occurrences(counts))
        return Findings(forum, Vocabulary.of(forum.batch.text, forum.body.rows), lexicon, spans, credit.uses)

    @cached_property
    def chosen(self) -> Array:
        return np.compress(self.spans["state"] == CHOSEN, self.spans)

    @cached_property
    def mentions(self) -> Array:
        return self.lexicon.by_entity(self.uses)

    def mentioned(self, least: float = 1) -> list[int]:
        """The catalog rows that the forum mentions so often."""
        return list(np.flatnonzero((self.mentions >= least) & (self.lexicon.entities.labels >= 0)).tolist())

    @staticmethod
    def is_habit(count: int, chances: int) -> bool:
        """Whether something that happened so often in so many chances is more than an accident."""
        return count >= max(3, 0.1 * chances)

    @cached_property
    def counts(self) -> dict[str, int]:
        return dict(zip(self.vocabulary.words, self.vocabulary.counts.tolist(), strict=True))

    @cached_property
    def unexplained(self) -> dict[str, int]:
        """The words that are no form of any product that the forum mentions, with their counts."""
        lexicon, vocabulary = self.lexicon, self.vocabulary
        live = (self.uses >= 0.3) | (self.mentions[lexicon.entity] >= 0.5) & (lexicon.weight >= 0.1)
        others = np.flatnonzero(~np.isin(vocabulary.keys, lexicon.keys[lexicon.form[live]])).tolist()
        return {vocabulary.words[word]: int(vocabulary.counts[word]) for word in others}

    def words_at(self, tokens: Array) -> list[str]:
        ids = self.vocabulary.ids(self.forum.tokens.rows["key"][tokens])
        return [self.vocabulary.words[word] if word >= 0 else "" for word in ids.tolist()]
