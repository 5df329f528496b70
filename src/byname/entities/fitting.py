"""Train the weighted tagger, and compile it to its table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from byname.clusters.paths import WordClusters
from byname.entities import traits
from byname.entities.features import Template, templates
from byname.entities.gazetteers import Gazetteers
from byname.entities.labelling import STEP
from byname.entities.labels import OUTSIDE, PLACES, Examples, allowed_transitions, label_ties, line_bounds
from byname.entities.lexicon import Lexicon
from byname.entities.traits import Lookups
from byname.entities.weighted import WeightedModel
from byname.kernels import Array
from byname.sequence import training
from byname.sequence.descent import CERTAIN
from byname.sequence.lanes import widen
from byname.sequence.training import Chain, Sequences
from byname.text.keys import chain_all
from byname.text.posts import Texts
from byname.text.tokenizer import tokenize
from byname.text.tokens import Tokens

EPOCHS = 12
RATE = 0.05
# Likelihood favours precision, most of all on names never seen; F1 is best when "outside" is marked down.
RECALL_BIAS = 0.7
TAUGHT_EPOCHS = 3
GOLD_REPEATS = 5  # Visits to a labelled message for each visit to one that the teacher tagged.
LEAST_TAUGHT_USES = 2  # A word that only the teacher tagged gets weights of its own from this many uses.
LEAST_PAIR_USES = 3  # A two-word sequence likewise.
TAUGHT_DROPOUT = 0.5  # Times the usual dropout: so much text needs less of it.


class Lessons(NamedTuple):
    """Tokenised text with soft labels. The first `gold` tokens have the user's, the rest a teacher's."""

    texts: Texts
    tokens: Tokens
    targets: Array
    gold: int

    @staticmethod
    def of(examples: Examples, types: int) -> "Lessons":
        targets = training.soft_labels(examples.labels, 1 + PLACES * types)
        return Lessons(examples.texts, examples.tokens, targets, len(targets))


@dataclass(frozen=True)
class Uncompiled:
    """The tagger as it is trained: a weight for each feature, and the features of each row of the table."""

    types: Sequence[str]
    gazetteers: Gazetteers
    lexicon: Lexicon
    pairs: Array
    lookups: Lookups
    starts: Array
    features: Array
    chain: Chain
    spellings: tuple[Array, Array]
    """The spelling rows of the lexicon's own words, as `traits.spell` gives them."""

    def scores(self, texts: Texts) -> Array:
        """Each label's score at each token, from the weights themselves."""
        tokens, posts = tokenize(texts)
        rows = traits.token_rows(self.lookups, tokens, posts).T
        lines, each = line_bounds(tokens), np.arange(len(tokens))
        spellings = each, *traits.spell(texts.data, tokens, each)
        return self.chain.scores(_sequences(lines, rows, self.starts, self.features, *spellings))

    def compile(self) -> WeightedModel:
        """Sum each row's weights ahead of time, and add each own word's spelling to its rows."""
        layout, lexicon = self.lookups.layout, self.lexicon
        relative = Chain(
            self.chain.weights[:, 1:] - self.chain.weights[:, :1], self.chain.transitions[1:, 1:]
        )
        sums = relative.scores(Sequences.flat(self.features, self.starts, np.array([0, layout.end])))
        table = np.rint(sums / STEP)
        spelled = Chain(table[: layout.near_shapes], relative.transitions).scores(
            Sequences.flat(*self.spellings, np.array([0, lexicon.own]))
        )
        by_profile = table[layout.words :].reshape(len(lexicon.habits), traits.ROWS_A_PROFILE, -1)
        by_profile[traits.BEYOND + 1 : lexicon.own, len(traits.OFFSETS) :] += spelled[:, None]
        return WeightedModel(
            self.types,
            self.gazetteers,
            words=lexicon.keys,
            profiles=lexicon.profiles,
            own=lexicon.own,
            habits=lexicon.habits,
            pairs=self.pairs,
            table=widen(table).clip(-32767, 32767).astype(np.int16),
            transitions=self.chain.transitions,
        )


def fit(
    lessons: Lessons,
    types: Sequence[str],
    *,
    gazetteers: Gazetteers,
    clusters: WordClusters | None = None,
    more_tokens: Array | None = None,
    seed: int = 0,
) -> Uncompiled:
    """Learn the weights. `more_tokens`, from unlabelled text, show how words are usually capitalised."""
    data, (tokens, posts), taught = lessons.texts.data, lessons.tokens, lessons.gold < len(lessons.targets)
    keys, firsts, word, uses = np.unique(
        tokens["key"], return_index=True, return_inverse=True, return_counts=True
    )
    own = (firsts < lessons.gold) | (uses >= LEAST_TAUGHT_USES)
    seen = tokens if more_tokens is None else np.concatenate([tokens[: lessons.gold], more_tokens])
    lexicon = Lexicon.of(keys[own], seen, clusters)
    # In a few thousand posts, pairs are too sparse to help.
    pairs = _telling_pairs(tokens, lessons.targets) if taught else keys[:0]
    lookups = Lookups.of(lexicon.keys, lexicon.profiles, lexicon.habits, pairs, gazetteers)
    layout = lookups.layout

    lines = line_bounds(tokens)
    rows = traits.token_rows(lookups, tokens, posts).T
    spelling, spelling_starts = traits.spell(data, tokens, firsts)
    used = np.zeros(layout.end, bool)
    used[rows], used[spelling] = True, True
    starts, features, dropout = _bundles(templates(layout, lexicon, gazetteers, uses[own]), used)

    trained = training.train(
        _sequences(lines, rows, starts, features, word, spelling, spelling_starts),
        lessons.targets,
        n_labels=1 + PLACES * len(types),
        n_features=len(dropout),
        allowed=allowed_transitions(len(types)),
        ties=label_ties(len(types)),
        repeats=np.where(lines[:-1] < lessons.gold, GOLD_REPEATS if taught else 1, 1),
        epochs=TAUGHT_EPOCHS if taught else EPOCHS,
        rate=RATE,
        dropout=dropout * (TAUGHT_DROPOUT if taught else 1),
        seed=seed,
    )
    if not taught:  # A teacher's labels lean toward recall already.
        trained.transitions[:, OUTSIDE] -= RECALL_BIAS
    spellings = traits.spell(data, tokens, firsts[own])
    return Uncompiled(types, gazetteers, lexicon, pairs, lookups, starts, features, trained, spellings)


def _sequences(
    lines: Array,
    rows: Array,
    starts: Array,
    features: Array,
    word: Array,
    spelling: Array,
    spelling_starts: Array,
) -> Sequences:
    """Each token's rows as bundles, and one more after the table's for the spelling of its `word`."""
    # A spelling row has one feature, or none if training never met it.
    learned = np.diff(starts)[spelling] > 0
    word_starts = np.append(0, np.cumsum(learned))[spelling_starts[1:]]
    everything = np.concatenate([features, features[starts[spelling[learned]]]])
    bundles = np.column_stack([rows, (len(starts) - 1 + word).astype(np.int32)])
    all_starts = np.concatenate([starts, starts[-1] + word_starts])
    return Sequences(lines, bundles, all_starts, everything, np.ones(len(everything), np.float32))


def _bundles(kinds: Iterable[Template], used: Array) -> tuple[Array, Array, Array]:
    """Number the features that some used row has. Returns where each row's start, them, and their dropout."""
    all_rows, all_features, dropouts = [], [], []
    count = 0
    for rows, values, dropout in kinds:
        alive = np.zeros(values.max(initial=0) + 1, bool)
        alive[values[used[rows]]] = True
        kept = alive[values]
        all_rows.append(rows[kept].astype(np.int32))
        all_features.append((count + np.cumsum(alive) - 1)[values[kept]].astype(np.int32))
        chances = np.zeros(len(alive), np.float32)
        chances[values] = dropout
        dropouts.append(chances[alive])
        count += len(dropouts[-1])
    rows = np.concatenate(all_rows)
    starts = np.append(0, np.cumsum(np.bincount(rows, minlength=len(used))))
    return starts, np.concatenate(all_features)[np.argsort(rows, kind="stable")], np.concatenate(dropouts)


def _telling_pairs(tokens: Array, targets: Array) -> Array:
    """The keys of two-word sequences that recur, and sometimes touch an entity."""
    keys, pair, uses = np.unique(
        chain_all(tokens["key"][:-1], tokens["key"][1:]), return_inverse=True, return_counts=True
    )
    named = targets[:, OUTSIDE] < CERTAIN / 2
    return np.asarray(
        keys[(uses >= LEAST_PAIR_USES) & (np.bincount(pair, named[1:] | named[:-1], len(keys)) > 0)]
    )
