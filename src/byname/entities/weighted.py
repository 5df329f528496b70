"""The weighted tagger as it runs: look words up, add rows of a table, decode."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from byname.entities import traits
from byname.entities.gazetteers import Gazetteers
from byname.entities.labelling import STEP, find_entities
from byname.entities.labels import OUTSIDE, PLACES, allowed_transitions, label_names, line_bounds
from byname.entities.model import EntityModel, Part, TokenEvidence, character_spans
from byname.entities.traits import Layout, Lookups
from byname.kernels import Array
from byname.sequence.lanes import aligned, padded
from byname.sequence.viterbi import FORBIDDEN, Transitions, decode
from byname.tagging.folder import Stored
from byname.text.posts import Batch, Texts
from byname.text.signatures import Signatures
from byname.text.tokenizer import tokenize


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
        moves, signatures = tuple(Transitions.of(self.transitions)), Signatures.usual().table
        self._tables = tuple(self.lookups.layout), *self.lookups[1:], own, table, moves, signatures

    def scan(self, batch: Batch) -> Array:
        rows, bounds = tokenize(batch.text)
        return find_entities(batch.text.data, rows, bounds, *self._tables)

    def group_scores(self, texts: Texts) -> dict[str, Array]:
        """What each group of features adds to each label at each token: float (tokens, labels)."""
        tokens, table = tokenize(texts), self.arrays["table"][:, : PLACES * len(self.labels)]
        rows = traits.token_rows(self.lookups, *tokens).T
        groups = np.array(traits.GROUPS)
        sums = {name: table[rows[:, groups == name]].sum(1) for name in dict.fromkeys(traits.GROUPS)}
        spelling, starts = traits.spell(texts.data, tokens.rows, np.arange(len(rows)))
        sums["affix"] = np.diff(np.insert(table[spelling].cumsum(0), 0, 0, axis=0)[starts], axis=0)
        profile = (rows[:, 0] - self.lookups.layout.words) // traits.ROWS_A_PROFILE
        sums["term"] -= sums["affix"] * ((profile > traits.BEYOND) & (profile < self.own))[:, None]
        return {name: np.insert(total * STEP, OUTSIDE, 0, axis=1) for name, total in sums.items()}

    def explain(self, text: str) -> tuple[TokenEvidence, ...]:
        texts = Texts.one(text)
        rows, parts, names = tokenize(texts).rows, self.group_scores(texts), label_names(self.labels)
        scores = np.sum(list(parts.values()), axis=0)
        path, _ = decode(scores, line_bounds(rows), Transitions.of(self.transitions))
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
