"""The weighted tagger as it runs: look words up, add rows of a table, decode."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from byname.entities import traits
from byname.entities.gazetteers import Gazetteers
from byname.entities.labels import LAST, OUTSIDE, PLACES, allowed_transitions, label_names, line_bounds
from byname.entities.model import EntityModel, Part, TokenEvidence, character_spans, put_entity
from byname.entities.traits import SLOTS, Layout, Lookups, line_rows, look_up, spelling_rows
from byname.kernels import Array, kernel, step
from byname.sequence.lanes import LANES, aligned, aligned_empty, load, padded, prefetch, spread, store
from byname.sequence.viterbi import FORBIDDEN, best_path, decode, span_probability, widen
from byname.tagging.folder import Stored
from byname.text.posts import FOUND, Batch, Texts
from byname.text.signatures import Signatures, mark_signatures
from byname.text.tokenizer import scan_tokens, tokenize
from byname.text.tokens import LINE

STEP = 1 / 512
"""The table holds int16 multiples of this many nats, each label's score less the outside label's."""


class WeightedModel(EntityModel):
    """A linear-chain CRF over the filters' features, compiled to one table."""

    method = "weighted"

    def __init__(
        self,
        types: Sequence[str],
        gazetteers: Gazetteers,
        *,
        words: Array,
        profiles: Array,
        own: int,
        habits: Array,
        pairs: Array,
        table: Array,
        transitions: Array,
    ):
        """The rows of a profile below `own` include its word's spelling; others are spelled as they come."""
        self.labels, self.gazetteers, self.own = tuple(types), gazetteers, own
        table = aligned(table)
        self.arrays = {"words": words, "profiles": profiles, "habits": habits, "pairs": pairs, "table": table}
        self.transitions = np.where(allowed_transitions(len(types)), transitions, FORBIDDEN).astype(
            np.float32
        )
        self.lookups = Lookups.of(words, profiles, habits, pairs, gazetteers)
        self._tables = table, aligned(widen(self.transitions)), Signatures.usual().table

    def scan(self, batch: Batch) -> Array:
        layout, words, habits, pairs, gazetteers = self.lookups
        text = batch.text
        # Numba checks plain tuples' types far faster than named ones', which matters for a single post.
        return _scan(
            text.data, text.offsets, tuple(layout), words, habits, pairs, gazetteers, self.own, *self._tables
        )

    def group_scores(self, texts: Texts) -> dict[str, Array]:
        """What each group of features adds to each label at each token: float (tokens, labels)."""
        tokens, table = tokenize(texts), self.arrays["table"][:, : PLACES * len(self.labels)]
        rows = traits.token_rows(self.lookups, *tokens, line_bounds(tokens.rows))
        groups = np.array(traits.GROUPS)
        sums = {name: table[rows[:, groups == name]].sum(1) for name in dict.fromkeys(traits.GROUPS)}
        spelling, starts = traits.spell(texts.data, tokens.rows)
        sums["affix"] = np.diff(np.insert(table[spelling].cumsum(0), 0, 0, axis=0)[starts], axis=0)
        profile = (rows[:, 0] - self.lookups.layout.words) // traits.ROWS_A_PROFILE
        sums["term"] -= sums["affix"] * ((profile > traits.BEYOND) & (profile < self.own))[:, None]
        return {name: np.insert(total * STEP, OUTSIDE, 0, axis=1) for name, total in sums.items()}

    def explain(self, text: str) -> tuple[TokenEvidence, ...]:
        texts = Texts.one(text)
        rows, parts, names = tokenize(texts).rows, self.group_scores(texts), label_names(self.labels)
        scores = np.sum(list(parts.values()), axis=0)
        path, _ = decode(scores, line_bounds(rows), self.transitions)
        evidence = []
        for at, (start, end) in enumerate(character_spans(texts, rows)):
            candidate = path[at] or 1 + scores[at, 1:].argmax()
            shares = tuple(Part(name, round(float(part[at, candidate]), 3)) for name, part in parts.items())
            evidence.append(
                TokenEvidence(start, end, text[start:end], names[path[at]], names[candidate], shares)
            )
        return tuple(evidence)

    def pack(self) -> Stored:
        names = self.gazetteers.pack()
        settings = {"types": list(self.labels), "own": self.own, **names.settings}
        return Stored(settings, {**self.arrays, "transitions": self.transitions, **names.arrays})

    @classmethod
    def unpack(cls, stored: Stored) -> Self:
        types, gazetteers = stored.setting("types", list[str]), Gazetteers.unpack(stored)
        words, pairs = stored.array("words", np.uint64), stored.array("pairs", np.uint64)
        habits = stored.array("habits", np.uint8, within=range(traits.HABITS))
        if not types or len(habits) <= traits.BEYOND:
            raise ValueError("it has no types or no words")
        rows, labels = (
            Layout.of(len(gazetteers.members), len(pairs), len(habits)).end,
            1 + PLACES * len(types),
        )
        return cls(
            types,
            gazetteers,
            words=words,
            profiles=stored.array("profiles", np.int32, (len(words),), within=range(len(habits))),
            own=min(stored.setting("own", int), len(habits)),
            habits=habits,
            pairs=pairs,
            table=stored.array("table", np.int16, (rows, padded(labels - 1))),
            transitions=stored.array("transitions", np.float32, (labels, labels)).clip(-100, 100),
        )


@kernel
def _scan(
    data: Array,
    offsets: Array,
    firsts: tuple[int, ...],
    words: Array,
    habits: Array,
    pairs: Array,
    gazetteers: tuple[Array, Array, Array],
    own: int,
    table: Array,
    transitions: Array,
    signatures: Array,
) -> Array:
    """From text to FOUND rows, a line at a time so that its scores stay in the nearest cache."""
    layout = Layout(*firsts)
    tokens, bounds = scan_tokens(data, offsets)
    looked_up = look_up(Lookups(layout, words, habits, pairs, gazetteers), tokens, bounds)
    longest = 2
    for post in range(len(bounds) - 1):
        longest = max(longest, bounds[post + 1] - bounds[post])
    rows = np.empty((longest, SLOTS), np.int32)
    spelling = np.empty((longest, traits.MOST_SPELLING_ROWS), np.int32)
    spelled = np.empty((longest + 1, 2), np.int64)  # Each unknown word's place, and its count of rows.
    scores = np.zeros((longest, table.shape[1] + LANES), np.float32)
    best, path = aligned_empty(longest, transitions.shape[1], np.float32), np.empty(longest, np.int32)
    found, count = np.empty(len(tokens), FOUND), 0

    first, post, signed = 0, 0, -1
    for stop in range(1, len(tokens) + 1):
        if stop < len(tokens) and tokens[stop]["gap"] != LINE:
            continue
        while bounds[post + 1] <= first:
            post += 1
        length = stop - first
        line_rows(layout, habits, tokens, looked_up, first, stop, rows)
        # Unknown words are spelled while the table's rows are on their way from memory.
        unknown = 0
        for at in range(length):
            for slot in range(traits.WORD_SLOTS):
                prefetch(table, rows[np.uint64(at), slot], 0)
            spelled[unknown, 0] = at
            unknown += not traits.BEYOND < looked_up[0][np.uint64(first + at)] < own
        for word in range(unknown):
            spelled[word, 1] = spelling_rows(data, tokens, first + spelled[word, 0], spelling[word])
            for index in range(spelled[word, 1]):
                prefetch(table, spelling[word, index], 0)
        _add_rows(table, rows, length, scores)
        for word in range(unknown):
            _add_spelling(table, spelling[word], spelled[word, 1], scores, spelled[word, 0])

        best_path(scores, 0, length, transitions, best, path)
        start = 0
        for at in range(length):
            if path[at] == OUTSIDE:
                start = at + 1
            elif (path[at] - 1) % PLACES >= LAST:
                if signed < post:  # Only a post with an entity needs its signature found.
                    signed = post
                    mark_signatures(signatures, tokens, bounds[post : post + 2])
                score = span_probability(scores, 0, length, transitions, best, path, start, at + 1)
                put_entity(
                    found, count, tokens, post, first + start, first + at + 1, (path[at] - 1) // PLACES, score
                )
                start, count = at + 1, count + 1
        first = stop
    return found[:count].copy()


@step
def _add_rows(table: Array, rows: Array, length: int, scores: Array) -> None:
    """Score a line's tokens. Column 0 of `scores`, the outside label, stays zero."""
    for column in range(0, table.shape[1], LANES):
        for at in range(length):
            total = spread(0)
            for slot in range(SLOTS):
                total = total + load(table, rows[np.uint64(at), slot], column)
            store(scores, at, column + 1, total * spread(STEP))


@step
def _add_spelling(table: Array, spelling: Array, count: int, scores: Array, at: int) -> None:
    for column in range(0, table.shape[1], LANES):
        total = spread(0)
        for index in range(count):
            total = total + load(table, spelling[np.uint64(index)], column)
        store(scores, at, column + 1, load(scores, at, column + 1) + total * spread(STEP))
