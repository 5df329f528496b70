"""Expectation-maximisation: link the forum with the present tables, count what was found, and estimate again."""

from dataclasses import replace

import numpy as np

from byname.kernels import Array, kernel
from byname.products.forum import Forum
from byname.products.joint import tables
from byname.products.joint.context import NO_SUMMARIES, Memory, Settings
from byname.products.joint.counts import Counts, Grouping, Tally
from byname.products.joint.estimates import CASES, Estimator, K
from byname.products.joint.lexicon import Lexicon
from byname.products.joint.linking import CHOSEN, COVERED, NO_NOTES, link
from byname.products.joint.spans import describe, neighbours, weigh
from byname.products.joint.tables import Expecting, Weighing
from byname.products.joint.words import has_digit
from byname.text.keys import chain_all, find
from byname.text.phrases import Phrases
from byname.text.posts import BODY
from byname.text.tokens import HAS_DIGIT, HAS_LOWER, HAS_UPPER, SENTENCE, WORD, tokenize

_TYPICAL = 200  # Occurrences beyond which a surface weighs no more in the picture of its role.


class Study:
    """A forum's spans under one lexicon. They keep the outcome of the latest round."""

    def __init__(self, forum: Forum, settings: Settings, lexicon: Lexicon, words: Tally, earlier: Counts, counts: Counts) -> None:
        self.settings = settings
        self.phrases = Phrases.of(lexicon.texts)
        heading_tokens = tokenize(settings.headings)
        matches = self.phrases.match(forum.tokens)
        long = matches[(matches["last"] - matches["first"] > 1) & ((lexicon.kinds == tables.PHRASE) & np.array([has_digit(text) for text in lexicon.texts]))[matches["phrase"]]]
        leading = forum.tokens.rows.take(np.unique(long["first"]))
        self.leads = Tally.of(leading["key"][leading["zone"] == BODY])
        self.estimator = estimator = Estimator(lexicon, earlier.words + words, earlier.leads + self.leads)
        self.reading = estimator.reading(counts)
        forms, expecting, _ = estimator.expecting(counts)
        headings, posts = (
            describe(texts.data, tokens.rows, found, forms, expecting.entries, expecting.entities, self.reading)
            for texts, tokens, found in ((settings.headings, heading_tokens, self.phrases.match(heading_tokens)), (forum.batch.text, forum.tokens, matches))
        )
        self.spans = np.concatenate([headings, posts], dtype=posts.dtype)
        self.headings, self.posts = self.spans[: len(headings)], self.spans[len(headings) :]
        self._memory = Memory(limit=len(settings.posts))
        self._memory.admit(settings.posts)
        places = np.concatenate([settings.of_headings[headings["post"]], settings.posts[posts["post"]]])
        self._board, self._year = places["board"], places["year"].astype(np.uint64)
        self._own = (self.spans["zone"] == BODY) & (self.spans["leader"] < 0)
        self._surfaces = Grouping(self.spans["surface"])
        self._beside = [self.spans["beside"][:, side].copy() for side in range(tables.SIDES)]
        self._form = self.spans["form"].copy()
        named = np.zeros(len(forum.tokens.rows), bool)
        named[posts["first"][forms["kind"][posts["form"]] != tables.NUMBER]] = True
        self._background = _background(forum.tokens.rows, named, self.reading.words, estimator.word_rates * estimator.size)
        self._habits = [
            Grouping(chain_all(chain_all(self.spans["surface"], side), estimator.word_keys[beside]))
            for side, beside in enumerate(self._beside)
        ]
        order = np.lexsort((self.spans["post"], self._form))
        self._repeat = np.zeros(len(order), bool)
        self._repeat[order[1:]] = (np.diff(self._form[order]) == 0) & (np.diff(self.spans["post"][order]) == 0)

    def begin(self, words: Tally, earlier: Counts, known: Counts) -> Counts:
        """First counts: anchors are mentions, and every other form is one half the time, as far as is credible."""
        estimator, lexicon = self.estimator, self.estimator.lexicon
        forms, expecting, order = estimator.expecting(replace(earlier, dates=earlier.dates + known.dates))
        expecting.entries["rate"] = np.where(estimator.anchors[order], estimator.prior[order], 0)
        forms["most"] = 1
        anchored = (estimator.by_form(estimator.anchors) > 0)[self._form]
        self.spans["evidence"] = 1e15 * (self._own & anchored)
        counts = self._count(words, *self._link(forms, expecting, order), habits=False)
        uses = counts.uses.at(estimator.entry_keys)
        unread = self._free() * (1 - self.spans["mention"])
        cased = np.bincount(self._form * tables.CASES + self.spans["case"], unread, len(forms) * tables.CASES)
        cased, usual = cased.reshape(-1, tables.CASES), CASES[lexicon.kinds]
        # A word is a name no more often than its capitals suggest.
        proper = (cased[np.arange(len(forms)), usual.argmax(axis=1)] + 0.5) / usual.max(axis=1)
        share = np.array([0.9, 0.9, 0.5, 0.9, 0.9])[lexicon.kinds]
        most = np.where(np.isin(lexicon.kinds, [tables.NUMBER, tables.CODE]), np.inf, proper)
        most = np.minimum(most, cased.sum(axis=1) * share)
        known = estimator.by_entity(uses + earlier.uses.at(estimator.entry_keys))
        known = np.where(lexicon.entities.labels == tables.SILENT, estimator.by_brand(known) * 0.3, known)
        claim = estimator.prior * (known + 0.1)[lexicon.entity]
        guessed = claim / estimator.by_form(claim)[lexicon.form] * most[lexicon.form]
        guessed = np.maximum(estimator.credible(uses + guessed, cased.sum(axis=1) * 0.5)[0] - uses, 0)
        usual = np.where(np.isin(lexicon.kinds, [tables.NUMBER, tables.CODE])[:, None], cased / np.maximum(cased.sum(axis=1, keepdims=True), 1), usual)
        taken = np.minimum(estimator.by_form(guessed)[:, None] * usual * 1.5 / np.maximum(cased, 1e-9), share[:, None])
        self.spans["mention"] += unread * taken[self._form, self.spans["case"]]
        return self._count(words, (uses + guessed)[:], np.zeros((2, tables.SOURCES)), habits=False)

    def round(self, words: Tally, counts: Counts, *, habits: bool) -> Counts:
        """Link the forum by `counts`, and return its own new counts."""
        forms, expecting, order = self.estimator.expecting(counts)
        self.weighing: Weighing = self.estimator.weighing(counts, habits=habits)
        weigh(self.spans, forms, self.reading, self.weighing)
        return self._count(words, *self._link(forms, expecting, order), habits=True)

    def _link(self, forms: Array, expecting: Expecting, order: Array) -> tuple[Array, Array]:
        notes = NO_NOTES._replace(uses=np.zeros(len(order)), sources=np.zeros((2, tables.SOURCES)))
        unused = notes._replace(sources=notes.sources.copy())
        link(self.headings, self.settings.of_headings, self.headings[:0], NO_SUMMARIES, forms, expecting, unused)
        link(self.posts, self.settings.posts, self.headings, np.zeros_like(self._memory.summaries), forms, expecting, notes)
        uses = np.empty(len(order))
        uses[order] = notes.uses
        return uses, notes.sources

    def _free(self) -> Array:
        return np.asarray(self._own & (self.spans["state"] != COVERED))

    def _count(self, words: Tally, uses: Array, sources: Array, *, habits: bool) -> Counts:
        estimator, entities = self.estimator, self.estimator.lexicon.entities
        free = self._free()
        ordinary = free * (1 - self.spans["mention"])
        surfaces, plain = self._surfaces.sum(free), self._surfaces.sum(ordinary)
        groups = self._surfaces.groups
        # Only surfaces that are nearly always names show how names are used; a doubtful one would teach its doubt.
        chosen = np.flatnonzero(free & (self.spans["state"] == CHOSEN))
        chosen = chosen[entities.labels[self.spans["entity"][chosen]] != tables.SILENT]
        named = self.spans.take(chosen)
        purity = 1 - plain.values / np.maximum(surfaces.values, 1)
        model = named["mention"] * (purity > 0.8)[groups[chosen]] * np.minimum(1, 10 * _TYPICAL / np.maximum(surfaces.values, 1))[groups[chosen]]
        around = self._background.copy()
        for side, beside in enumerate(self._beside):
            around[:, side, tables.MENTION] = np.bincount(beside[chosen], model, len(around))
        kinds = estimator.lexicon.kinds[named["form"]]
        pure_form = np.bincount(self._form, ordinary, len(estimator.lexicon.keys)) < 0.2 * np.bincount(self._form, free, len(estimator.lexicon.keys))
        boarded, dated = self._board[chosen] != 0, (self._year[chosen] > 0) & (entities.years[named["entity"]] > 0)
        left, right = (grouping.sum(ordinary).above(0.5) if habits else Tally() for grouping in self._habits)
        return Counts(
            words=words,
            leads=self.leads,
            occurrences=Tally(estimator.lexicon.keys, np.bincount(self._form, free, len(estimator.lexicon.keys))).above(0),
            posts=Tally(estimator.lexicon.keys, np.bincount(self._form, free & ~self._repeat, len(estimator.lexicon.keys))).above(0),
            uses=Tally(estimator.entry_keys, uses).above(0),
            surfaces=surfaces,
            ordinary=plain,
            habits=Tally(np.concatenate([left.keys, right.keys]), np.concatenate([left.values, right.values])),
            neighbours=Tally(estimator.neighbour_keys.ravel(), around.ravel()).above(0),
            cases=Tally.of(kinds * tables.CASES + named["case"], named["mention"] * pure_form[named["form"]]),
            boards=Tally.of(chain_all(self._board[chosen], entities.keys[named["entity"]])[boarded], named["score"][boarded]),
            board_totals=Tally.of(self._board[chosen][boarded], named["score"][boarded]),
            dates=Tally.of((self._year[chosen] << 16 | entities.years[named["entity"]].astype(np.uint64))[dated], named["score"][dated]),
            sources=Tally(np.arange(2 * tables.SOURCES, dtype=np.uint64), sources.ravel()),
        )


@kernel
def _background(rows: Array, named: Array, words: Array, counts: Array) -> Array:
    """The neighbours of ordinary text in each role, from the words that begin no form, and from all numbers."""
    around = np.zeros((len(counts), tables.SIDES, tables.ROLES))
    for index in range(len(rows)):
        row = rows[index]
        if named[index] or row["kind"] != WORD or row["zone"] != BODY:
            continue
        word = find(words, row["key"])
        weight = min(1.0, _TYPICAL / counts[tables.CLASSES + word]) if word >= 0 else 1.0
        role = tables.WORD
        if row["shape"] & HAS_DIGIT:
            role = tables.CODE if row["shape"] & (HAS_LOWER | HAS_UPPER) else tables.NUMBER
        elif row["shape"] & HAS_UPPER and row["gap"] < SENTENCE:
            role = tables.CAPITALISED
        left, right = neighbours(rows, index, index + 1, words)
        around[left, tables.LEFT, role] += weight
        around[right, tables.RIGHT, role] += weight
    around[:, :, tables.LETTERS] = around[:, :, tables.PHRASE] = around[:, :, tables.WORD]
    return around
