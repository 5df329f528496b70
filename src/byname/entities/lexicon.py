"""What is known of words before any weight is learned: their clusters, and how they are capitalised."""

from dataclasses import dataclass

import numpy as np

from byname.clusters.paths import WordClusters
from byname.entities.labels import line_bounds
from byname.entities.traits import BEYOND, CASE_OF, SHAPE_OF, line_style
from byname.kernels import Array, kernel
from byname.text.keys import find_all, key_table
from byname.text.posts import Texts
from byname.text.tokenizer import tokenize
from byname.text.tokens import SPACED, WORD

# Fewer uses than this would tell a training word its own case, which a new word cannot know.
LEAST_USES = 3


@dataclass(frozen=True)
class Lexicon:
    """Words, each with a profile. The model's own words have one each; others share by cluster and habit."""

    keys: Array
    profiles: Array
    """Of each word. The own words' run from 2 to `own`."""
    own: int
    clusters: Array
    """Of each profile: an index into `paths`, or -1."""
    habits: Array
    paths: list[str]

    @staticmethod
    def of(own_keys: Array, rows: Array, clusters: WordClusters | None) -> "Lexicon":
        """`rows` are the tokens of all the text at hand."""
        paths, clustered, cluster_of = _cluster_keys(clusters)
        seen, habit_of = capital_habits(rows)
        keys = np.concatenate([own_keys, np.setdiff1d(np.concatenate([clustered, seen]), own_keys)])
        cluster = np.append(cluster_of, -1)[find_all(key_table(clustered), keys)]
        habit = np.append(habit_of, 0)[find_all(key_table(seen), keys)]

        first, own = BEYOND + 1, len(own_keys)
        _, examples, shared = np.unique((cluster * 256 + habit)[own:], return_index=True, return_inverse=True)
        profiles = first + np.concatenate([np.arange(own), own + shared])
        described = np.concatenate([np.arange(own), own + examples])
        return Lexicon(
            keys,
            profiles.astype(np.int32),
            first + own,
            np.concatenate([np.full(first, -1), cluster[described]]),
            np.concatenate([np.zeros(first), habit[described]]).astype(np.uint8),
            paths,
        )


def capital_habits(rows: Array) -> tuple[Array, Array]:
    """The words that recur inside ordinary sentences, and how often each is capitalised there, 1 to 7."""
    telling = rows[(rows["kind"] == WORD) & (rows["gap"] == SPACED) & _in_prose(rows, line_bounds(rows))]
    keys, word, uses = np.unique(telling["key"], return_inverse=True, return_counts=True)
    capitals = np.bincount(word, CASE_OF[SHAPE_OF[WORD, telling["shape"]]] > 0, len(keys))
    habits = 1 + np.searchsorted([0.02, 0.1, 0.3, 0.55, 0.8, 0.93], (capitals + 0.3) / (uses + 0.6))
    return keys[uses >= LEAST_USES], habits[uses >= LEAST_USES]


@kernel
def _in_prose(rows: Array, lines: Array) -> Array:
    """Whether each token's line is neither a headline nor shouted."""
    prose = np.zeros(len(rows), np.bool_)
    for line in range(len(lines) - 1):
        style = line_style(rows, lines[line], lines[line + 1])
        for at in range(lines[line], lines[line + 1]):
            prose[at] = style <= 2
    return prose


def _cluster_keys(clusters: WordClusters | None) -> tuple[list[str], Array, Array]:
    """The distinct paths; then the key and path of each word that is one token, commonest first."""
    path_of, counts = clusters or ({}, {})
    words = sorted(path_of, key=counts.__getitem__, reverse=True)
    numbers = {path: number for number, path in enumerate(sorted(set(path_of.values())))}
    tokens = tokenize(Texts.of(words))
    single = np.diff(tokens.bounds) == 1
    cluster = np.array([numbers[path_of[word]] for word in words], np.int64)
    return list(numbers), tokens.rows["key"][tokens.bounds[:-1][single]], cluster[single]
