"""Fit a linear-chain CRF by AdaGrad, one sequence at a time, with feature dropout and averaging."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from byname.kernels import Array, kernel
from byname.progress import stage
from byname.sequence.descent import CERTAIN, Learner, Room, visit
from byname.sequence.lanes import add_row, padded, widen
from byname.sequence.viterbi import FORBIDDEN


@dataclass(frozen=True)
class Sequences:
    """The features of every position, in flat arrays.

    Features come in bundles, so that what many positions share (all that is known of a word) is stored
    once. Bundle b holds `features[starts[b]:starts[b + 1]]`, with the same slice of `values`.
    """

    bounds: Array  # Sequence i is positions bounds[i] to bounds[i + 1].
    bundles: Array  # (positions, slots): the bundles that are active at each position.
    starts: Array
    features: Array
    values: Array

    @classmethod
    def flat(cls, features: Array, starts: Array, bounds: Array, values: Array | None = None) -> Self:
        """Position p has `features[starts[p]:starts[p + 1]]`, each worth 1 unless `values` says otherwise."""
        values = np.ones(len(features), np.float32) if values is None else values
        return cls(bounds, np.arange(len(starts) - 1)[:, None], starts, features, values)

    def arrays(self) -> tuple[Array, ...]:
        """The fields in the types that the kernels are compiled for."""
        fields = self.bounds, self.bundles, self.starts, self.features, self.values
        kinds = np.int64, np.int32, np.int64, np.int32, np.float32
        return tuple(np.require(field, kind, ["C", "W"]) for field, kind in zip(fields, kinds, strict=True))


@dataclass(frozen=True)
class Chain:
    """A trained CRF."""

    weights: Array  # float32 (features, labels)
    transitions: Array  # float32 (labels, labels), from the row's label to the column's

    def scores(self, sequences: Sequences) -> Array:
        """Each label's score at each position, ready for `viterbi.decode`."""
        _, bundles, starts, features, values = sequences.arrays()
        _check_range(features, len(self.weights), "feature")
        scores = np.zeros((len(bundles), padded(len(self.transitions))), np.float32)
        _add_scores(bundles, starts, features, values, widen(self.weights), scores)
        return scores[:, : len(self.transitions)]


def train(
    sequences: Sequences,
    labels: Array,
    *,
    n_labels: int,
    n_features: int,
    allowed: Array | None = None,
    ties: Array | None = None,
    repeats: Array | None = None,
    epochs: int = 12,
    rate: float = 0.1,
    damping: float = 0.1,
    dropout: float | Array = 0.2,
    seed: int = 0,
) -> Chain:
    """Maximise the likelihood of `labels`, and average the weights over the later half of the epochs.

    `labels` has one label a position, or is uint8 (positions, labels): soft labels, in parts of `CERTAIN`.
    `allowed[a, b]` says that label b may follow a. `repeats` is how often an epoch visits each sequence.
    `ties`, bool (labels, groups), gives each group of labels a shared weight besides each label's own.
    `dropout` is the chance of hiding a feature at a position, for all features or for each.
    `damping` starts AdaGrad's sums of squares, so that a small first gradient makes a small step.
    """
    arrays = sequences.arrays()
    _check_range(arrays[3], n_features, "feature")
    targets = labels if labels.ndim == 2 else soft_labels(labels, n_labels)
    if targets.shape != (len(sequences.bundles), n_labels):
        raise ValueError("there must be one label for each position")
    ties = np.zeros((n_labels, 0)) if ties is None else ties
    legal = np.zeros((n_labels, padded(n_labels + ties.shape[1])), np.float32)
    legal[:, :n_labels] = 1 if allowed is None else allowed
    tied = np.argwhere(ties) + np.array([0, n_labels])  # A group's weights lie in a column after the labels'.
    kept = np.broadcast_to(1 - np.asarray(dropout), n_features).astype(np.float32)
    visits = np.repeat(np.arange(len(sequences.bounds) - 1), 1 if repeats is None else repeats)

    # The last rows are the transitions', so that one update rule and one average serve both.
    weights = np.zeros((n_features + n_labels, legal.shape[1]), np.float32)
    learner = Learner(weights, np.full_like(weights, damping), float(rate), kept, np.ascontiguousarray(tied))
    room = Room.of(legal, int(np.diff(sequences.bounds).max(initial=0)))
    mean: Array = np.zeros_like(weights)
    random = np.random.default_rng(seed)
    with stage("Fitting weights", epochs) as advance:
        for epoch in range(epochs):
            order, salt = random.permutation(visits), random.integers(1 << 62, dtype=np.uint64)
            visit(arrays, targets, order, salt, learner, room)
            if epoch >= epochs // 2:
                mean += weights
            advance(1)
    for label, column in tied:
        mean[:, label] += mean[:, column]
    mean = np.divide(mean[:, :n_labels], np.float32(epochs - epochs // 2))
    return Chain(mean[:n_features], np.where(legal[:, :n_labels], mean[n_features:], np.float32(FORBIDDEN)))


def soft_labels(labels: Array, n_labels: int) -> Array:
    """Known labels in the form of soft ones."""
    _check_range(labels, n_labels, "label")
    return (np.eye(n_labels, dtype=np.uint8) * np.uint8(CERTAIN))[labels]


def _check_range(ids: Array, count: int, what: str) -> None:
    if len(ids) and not 0 <= ids.min() <= ids.max() < count:
        raise ValueError(f"a {what} is outside 0 to {count - 1}")


@kernel
def _add_scores(
    bundles: Array, starts: Array, features: Array, values: Array, weights: Array, scores: Array
) -> None:
    for at in range(len(bundles)):
        for slot in range(bundles.shape[1]):
            for entry in range(starts[bundles[at, slot]], starts[bundles[at, slot] + 1]):
                add_row(scores, at, weights, features[entry], values[entry])
