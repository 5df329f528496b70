"""Fit a linear-chain CRF by AdaGrad, one sequence at a time, with feature dropout and averaging."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from byname.kernels import Array, kernel, step
from byname.progress import stage
from byname.sequence.lanes import LANES, above, add_row, clear, load, padded, root, spread, store, widen
from byname.sequence.viterbi import FORBIDDEN

# Every sequence moves the transitions, so AdaGrad would slow them long before the features.
TRANSITION_PACE = 4.0
CERTAIN = 255  # Soft labels are stored in a byte each.
# A position whose label probabilities are all this close to their targets teaches nothing. Most are.
SETTLED = 0.002
# Probabilities below this are left out of sums, which saves work and avoids slow denormal numbers.
VANISHING = 1e-12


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
    squares = np.full_like(weights, damping)
    mean: Array = np.zeros_like(weights)
    random = np.random.default_rng(seed)
    with stage("Fitting weights", epochs) as advance:
        for epoch in range(epochs):
            order, salt = random.permutation(visits), random.integers(1 << 62, dtype=np.uint64)
            _epoch(arrays, targets, order, legal, tied, kept, weights, squares, rate, salt)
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


def _epoch(
    arrays: tuple[Array, ...],
    targets: Array,
    order: Array,
    legal: Array,
    tied: Array,
    kept: Array,
    weights: Array,
    squares: Array,
    rate: float,
    salt: np.uint64,
) -> None:
    bounds, bundles, starts, features, values = arrays
    labels, width = legal.shape
    rows = np.zeros((4, int(np.diff(bounds).max(initial=0)) + 2, width), np.float32)
    tables = np.zeros((4, labels, width), np.float32)
    backward = np.zeros_like(legal)
    backward[:, :labels] = legal[:, :labels].T
    data = bounds, bundles, starts, features, values, kept, salt
    _visit(
        data,
        targets,
        order,
        legal,
        backward,
        np.ascontiguousarray(tied),
        weights,
        squares,
        rate,
        tuple(rows),
        tuple(tables),
    )


@kernel
def _add_scores(
    bundles: Array, starts: Array, features: Array, values: Array, weights: Array, scores: Array
) -> None:
    for at in range(len(bundles)):
        for slot in range(bundles.shape[1]):
            for entry in range(starts[bundles[at, slot]], starts[bundles[at, slot] + 1]):
                add_row(scores, at, weights, features[entry], values[entry])


@kernel
def _visit(
    data: tuple[Array, Array, Array, Array, Array, Array, np.uint64],
    targets: Array,
    order: Array,
    legal: Array,
    legal_back: Array,
    tied: Array,
    weights: Array,
    squares: Array,
    rate: float,
    rows: tuple[Array, ...],
    tables: tuple[Array, ...],
) -> None:
    """One gradient step for each sequence in `order`: the targets' expected counts less the model's.

    Row 0 of the scratch `rows` is the outside label before the sequence, so position p is row p + 1.
    """
    bounds, bundles, starts, features, values, kept, salt = data
    potentials, forward, backward, gradient = rows
    moves, moves_back, pairs, move_gradient = tables
    labels = len(legal)
    first_move = len(weights) - labels
    for visit in range(len(order)):
        first, length = bounds[order[visit]], bounds[order[visit] + 1] - bounds[order[visit]]
        for before in range(labels):
            clear(move_gradient, before)
            for label in range(labels):
                move = math.exp(weights[first_move + before, label]) if legal[before, label] else 0.0
                moves[before, label] = moves_back[label, before] = move

        for at in range(length):
            clear(gradient, at + 1)
            for label in range(labels):
                potentials[at + 1, label] = targets[first + at, label] / CERTAIN
            potentials[at + 1, 0] += 1e-5  # Leaves a legal path through any soft labels.
        _expect(length, legal, legal_back, potentials, forward, backward, pairs, gradient, move_gradient, 1.0)

        for learning in (False, True):
            if learning:
                _expect(
                    length,
                    moves,
                    moves_back,
                    potentials,
                    forward,
                    backward,
                    pairs,
                    gradient,
                    move_gradient,
                    -1.0,
                )
            for at in range(length):
                if not learning:
                    clear(potentials, at + 1)
                elif _is_settled(gradient, at + 1):
                    continue
                for tie in range(len(tied) if learning else 0):
                    gradient[at + 1, tied[tie, 1]] += gradient[at + 1, tied[tie, 0]]
                draw = salt + np.uint64(visit * 0x10001 + at) * np.uint64(0x9E3779B97F4A7C15)
                for slot in range(bundles.shape[1]):
                    bundle = bundles[first + at, slot]
                    for entry in range(starts[bundle], starts[bundle + 1]):
                        draw = draw * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                        feature = features[entry]
                        shown = np.float32(np.int64(draw >> np.uint64(40))) < kept[feature] * np.float32(
                            1 << 24
                        )
                        value = np.float32(shown) * values[entry] / kept[feature]
                        if not learning:
                            add_row(potentials, at + 1, weights, feature, value)
                        elif shown:
                            _ascend(weights, squares, feature, gradient, at + 1, value, rate)
                if not learning:
                    for tie in range(len(tied)):
                        potentials[at + 1, tied[tie, 0]] += potentials[at + 1, tied[tie, 1]]
                    _exponentiate(potentials, at + 1, labels)
        for before in range(labels):
            _ascend(weights, squares, first_move + before, move_gradient, before, 1.0, rate * TRANSITION_PACE)


@kernel
def _expect(
    length: int,
    moves: Array,
    moves_back: Array,
    potentials: Array,
    forward: Array,
    backward: Array,
    pairs: Array,
    counts: Array,
    move_counts: Array,
    sign: float,
) -> None:
    """Forward-backward: add `sign` times each label's and each transition's expected count."""
    labels, width = moves.shape
    clear(forward, 0)
    clear(potentials, length + 1)
    forward[0, 0] = potentials[length + 1, 0] = 1
    for at in range(1, length + 2):
        _advance(forward, at, forward, at - 1, moves)
        total = np.float32(1e-30)
        for label in range(labels):
            total += forward[at, label] * potentials[at, label]
        for column in range(0, width, LANES):
            store(potentials, at, column, load(potentials, at, column) / spread(total))
            store(forward, at, column, load(forward, at, column) * load(potentials, at, column))

    for before in range(labels):
        clear(pairs, before)
    clear(backward, length + 1)
    backward[length + 1, 0] = 1
    for at in range(length + 1, 0, -1):
        for column in range(0, width, LANES):
            onward = load(backward, at, column)
            store(
                counts,
                at,
                column,
                load(counts, at, column) + spread(sign) * load(forward, at, column) * onward,
            )
            store(backward, at, column, onward * load(potentials, at, column))
        _advance(backward, at - 1, backward, at, moves_back)
        for before in range(labels):
            if forward[at - 1, before] > VANISHING:
                add_row(pairs, before, backward, at, sign * forward[at - 1, before])
            else:
                forward[at - 1, before] = backward[at - 1, before] = 0
    for before in range(labels):
        for column in range(0, width, LANES):
            expected = load(pairs, before, column) * load(moves, before, column)
            store(move_counts, before, column, load(move_counts, before, column) + expected)


@step
def _advance(target: Array, row: int, source: Array, source_row: int, moves: Array) -> None:
    """`target[row] = source[source_row] @ moves`."""
    for column in range(0, moves.shape[1], LANES):
        total = spread(0)
        for label in range(len(moves)):
            share = source[source_row, label]
            total = total + spread(share if share > VANISHING else 0) * load(moves, label, column)
        store(target, row, column, total)


@step
def _exponentiate(scores: Array, row: int, labels: int) -> None:
    """Scores to potentials, the largest being 1. The floor keeps every legal path possible."""
    top = scores[row, 0]
    for label in range(1, labels):
        top = max(top, scores[row, label])
    for label in range(labels):
        lead = scores[row, label] - top
        scores[row, label] = math.exp(lead) if lead > -18 else 1.5e-8


@step
def _is_settled(gradient: Array, row: int) -> bool:
    for column in range(0, gradient.shape[1], LANES):
        slope = load(gradient, row, column)
        if above(slope * slope, spread(SETTLED * SETTLED)):
            return False
    return True


@step
def _ascend(
    weights: Array, squares: Array, row: int, gradient: Array, gradient_row: int, value: float, rate: float
) -> None:
    """AdaGrad's step for one row of weights."""
    for column in range(0, weights.shape[1], LANES):
        slope = spread(value) * load(gradient, gradient_row, column)
        square = load(squares, row, column) + slope * slope
        store(squares, row, column, square)
        store(weights, row, column, load(weights, row, column) + spread(rate) * slope / root(square))
