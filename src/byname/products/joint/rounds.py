"""Expectation-maximisation: link the forum, count what was found, and estimate the tables again."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from byname.kernels import Array
from byname.products.forum import Forum
from byname.products.joint import tables
from byname.products.joint.background import TYPICAL, ordinary_neighbours
from byname.products.joint.context import NO_SUMMARIES, Memory, settings_of
from byname.products.joint.counts import Counts, Grouping, Tally
from byname.products.joint.cues import CHOSEN, COVERED
from byname.products.joint.estimates import Estimator, date_keys
from byname.products.joint.evidence import weigh
from byname.products.joint.guessing import first_guess
from byname.products.joint.lexicon import Lexicon
from byname.products.joint.linking import NO_NOTES, Notes, link
from byname.products.joint.spans import describe
from byname.products.joint.tables import Expecting
from byname.products.joint.usage import Usage
from byname.text.keys import chain_all
from byname.text.phrases import Phrases
from byname.text.posts import BODY
from byname.text.tokenizer import tokenize
from byname.text.tokens import Tokens

# Surfaces that are names this often show how names are used; a doubtful one would teach its doubt.
_PURE = 0.8
_CASED = 0.1  # With capitals in a smaller share of its full names, a forum is taken to have none.
_TRACE = 0.001  # What an occurrence inside a longer name counts, to show that its form was looked for.
_BARRED_USES = 200  # A form that is this common in one case,
_BARRED_SHARE = 0.006  # and this seldom a name, is never one.


class Study:
    """A forum's spans under one lexicon. They hold the outcome of the latest round.

    `earlier` are the counts of other posts, which stay as they are.
    """

    def __init__(self, forum: Forum, words: Tally, lexicon: Lexicon, earlier: Counts) -> None:
        self._earlier, self._settings = earlier, settings_of(forum.batch)
        phrases = Phrases.of(lexicon.texts)
        matches = phrases.match(forum.tokens)
        self._fixed = replace(_name_edges(forum.tokens, matches, lexicon), words=words)
        lexical = earlier + self._fixed
        self.estimator, self.usage = Estimator(lexicon, lexical), Usage(lexical)
        self.reading = self.usage.reading(lexicon)

        forms, _, _ = self.estimator.expecting(replace(lexical, barred=Tally(), surfaces=Tally()))
        described = forms, self.reading
        of_headings = tokenize(self._settings.headings)
        self._headings = describe(
            self._settings.headings.data, of_headings.rows, phrases.match(of_headings), *described
        )
        self._settings.point_to(self._headings)
        self.spans = describe(forum.batch.text.data, forum.tokens.rows, matches, *described)
        self._memory = Memory(limit=forum.batch.size)
        self._memory.admit(self._settings.posts)

        begins_name = np.zeros(len(forum.tokens.rows), bool)
        namelike = (lexicon.kinds != tables.NUMBER) | (lexicon.by_form(lexicon.core) > 0) & ~lexicon.terse
        begins_name[matches["first"][namelike[matches["phrase"]]]] = True
        counts = self.usage.word_rates * lexical.size
        self._background = ordinary_neighbours(forum.tokens.rows, begins_name, self.reading.words, counts)

    def begin(self, known: Counts) -> Counts:
        """First counts: anchors are mentions, and other forms as often as capitals and anchors allow."""
        lexicon, voucher = self.estimator.lexicon, self.estimator.voucher
        forms, expecting, order = self.estimator.expecting(replace(self.estimator.lexical, dates=known.dates))
        expecting.entries["rate"], forms["most"] = (lexicon.prior * voucher.anchors)[order], 1
        anchored = lexicon.by_form(voucher.anchors) > 0
        for spans in self._headings, self.spans:
            spans["evidence"] = 1e15 * (anchored[spans["form"]] & (spans["leader"] < 0))
        uses, _ = self._link(forms, expecting, order)

        unread = self._free() * (1 - self.spans["mention"])
        spelled_out = (self.spans["mention"] > 0.5) & (lexicon.kinds == tables.PHRASE)[self.spans["form"]]
        capitals = (self.spans["case"][spelled_out] != tables.LOWER).sum() >= _CASED * spelled_out.sum()
        earlier = self._earlier.uses.at(lexicon.entry_keys)
        guess = first_guess(voucher, self._by_case(unread), uses, earlier, capitals=capitals)
        self.spans["mention"] += unread * guess.shares[self.spans["form"], self.spans["case"]]
        return self._count(uses + guess.uses, NO_NOTES, habits=False)

    def round(self, counts: Counts, *, habits: bool) -> Counts:
        """Link the forum by `counts` and count again; with `habits`, each surface's own neighbours too."""
        forms, expecting, order = self.estimator.expecting(counts)
        weighing = self.usage.weighing(counts)
        for spans in self._headings, self.spans:
            weigh(spans, forms, self.reading, weighing)
        return self._count(*self._link(forms, expecting, order), habits=habits)

    def _link(self, forms: Array, expecting: Expecting, order: Array) -> tuple[Array, Notes]:
        notes = NO_NOTES._replace(uses=np.zeros(len(order)), sources=np.zeros((2, tables.SOURCES)))
        # Headings have no context to learn the worth of.
        alone = notes._replace(sources=notes.sources.copy())
        link(
            self._headings, self._settings.of_headings, self._headings, NO_SUMMARIES, forms, expecting, alone
        )
        link(
            self.spans,
            self._settings.posts,
            self._headings,
            np.zeros_like(self._memory.summaries),
            forms,
            expecting,
            notes,
        )
        uses = np.empty(len(order))
        uses[order] = notes.uses
        return uses, notes

    def _free(self) -> Array:
        """Whether each span is the post's own words, and not part of a longer name."""
        return np.asarray(
            (self.spans["zone"] == BODY) & (self.spans["leader"] < 0) & (self.spans["state"] != COVERED)
        )

    def _by_case(self, values: Array) -> Array:
        cells = self.spans["form"] * tables.CASES + self.spans["case"]
        return np.bincount(cells, values, self.estimator.cased_keys.size).reshape(-1, tables.CASES)

    def _bar(self) -> None:
        """Set aside for good the spans of common words that are never names. They are most of all spans."""
        free = self._free()
        occurrences, names = self._by_case(free), self._by_case(free * self.spans["mention"])
        hopeless = (occurrences >= _BARRED_USES) & (names < _BARRED_SHARE * occurrences)
        hopeless |= (self.estimator.barred(self._earlier) > 0) & (occurrences > 0)
        if hopeless.any():
            barred = Tally(self.estimator.cased_keys[hopeless], occurrences[hopeless])
            self._fixed = replace(self._fixed, barred=self._fixed.barred + barred)
            self.spans = np.compress(~hopeless[self.spans["form"], self.spans["case"]], self.spans)
            for grouping in "_surfaces", "_habits", "_repeats":
                vars(self).pop(grouping, None)

    @cached_property
    def _surfaces(self) -> Grouping:
        return Grouping(self.spans["surface"])

    @cached_property
    def _habits(self) -> Grouping:
        sides = chain_all(self.spans["surface"][:, None], np.arange(tables.SIDES))
        return Grouping(chain_all(sides, self.usage.word_keys[self.spans["beside"]]).ravel())

    @cached_property
    def _repeats(self) -> Array:
        """Whether each span's form has stood before in the same post."""
        grouping = Grouping(chain_all(self.spans["post"], self.spans["form"]))
        return np.asarray(grouping.firsts()[grouping.groups] != np.arange(len(self.spans)))

    def _count(self, uses: Array, notes: Notes, *, habits: bool) -> Counts:
        self._bar()
        lexicon, entities, spans = self.estimator.lexicon, self.estimator.lexicon.entities, self.spans
        free, form = self._free(), spans["form"].astype(np.intp)
        ordinary = free * (1 - spans["mention"])
        surfaces, plain = self._surfaces.sum(free), self._surfaces.sum(ordinary)
        occurrences = np.bincount(form, free, len(lexicon.keys))

        chosen = np.flatnonzero(free & (spans["state"] == CHOSEN) & ~entities.silent[spans["entity"]])
        named = spans.take(chosen)
        exemplary = (plain.values < (1 - _PURE) * surfaces.values) * np.minimum(
            1, 10 * TYPICAL / np.maximum(surfaces.values, 1)
        )
        around = self._background.copy()
        for side in range(tables.SIDES):
            weights = named["mention"] * exemplary[self._surfaces.groups[chosen]]
            around[:, side, tables.MENTION] = np.bincount(named["beside"][:, side], weights, len(around))
        pure = np.bincount(form, ordinary, len(lexicon.keys)) < (1 - _PURE) * occurrences
        pure &= ~self.estimator.barred(self._fixed).any(axis=1)
        place, released = self._settings.posts.take(named["post"]), entities.years[named["entity"]]
        on_board, dated = (
            named["score"] * (place["board"] != 0),
            named["score"] * (place["year"] > 0) * (released > 0),
        )
        return self._earlier + replace(
            self._fixed,
            occurrences=Tally(
                lexicon.keys, occurrences + _TRACE * np.bincount(form, minlength=len(lexicon.keys))
            ).above(0),
            posts=Tally(lexicon.keys, np.bincount(form, free & ~self._repeats, len(lexicon.keys))).above(0),
            uses=Tally(lexicon.entry_keys, uses).above(0),
            surfaces=surfaces,
            ordinary=plain,
            habits=self._habits.sum(ordinary.repeat(tables.SIDES)).above(0.5) if habits else Tally(),
            neighbours=Tally(self.usage.neighbour_keys.ravel(), around.ravel()).above(0),
            cases=Tally.of(
                lexicon.kinds[named["form"]] * tables.CASES + named["case"],
                named["mention"] * pure[named["form"]],
            ),
            boards=Tally.of(chain_all(place["board"], entities.keys[named["entity"]]), on_board).above(0),
            board_totals=Tally.of(place["board"], on_board).above(0),
            dates=Tally.of(date_keys(place["year"], released), dated).above(0),
            sources=Tally(np.arange(notes.sources.size, dtype=np.uint64), notes.sources.ravel()),
        )


def _name_edges(tokens: Tokens, matches: Array, lexicon: Lexicon) -> Counts:
    """How often each word starts a numbered name of several words, and how often it ends any."""
    long = matches[
        (matches["last"] - matches["first"] > 1) & (lexicon.kinds == tables.PHRASE)[matches["phrase"]]
    ]
    long = long[tokens.rows["zone"][long["first"]] == BODY]
    starts, ends = np.unique(long["first"][lexicon.has_digit[long["phrase"]]]), np.unique(long["last"]) - 1
    return Counts(leads=Tally.of(tokens.rows["key"][starts]), tails=Tally.of(tokens.rows["key"][ends]))
