"""The gradient steps that fit a CRF: forward-backward, feature dropout and AdaGrad."""

import math
from typing import NamedTuple

import numpy as np

from byname.kernels import Array, kernel, rare_step, step, widened
from byname.sequence.lanes import LANES, above, add_row, clear, load, root, spread, store

# Every sequence moves the transitions, so AdaGrad would slow them long before the features.
TRANSITION_PACE = 4.0
CERTAIN = 255  # Soft labels are stored in a byte each.
# A position whose label probabilities are all this close to their targets teaches nothing. Most are.
SETTLED = 0.002
# Probabilities below this are left out of sums, which saves work and avoids slow denormal numbers.
VANISHING = 1e-12


class Learner(NamedTuple):
    weights: Array
    """A row for each feature, then one for the transitions out of each label."""
    squares: Array
    """AdaGrad's sums."""
    rate: float
    kept: Array
    """Each feature's chance of escaping dropout."""
    tied: Array
    """Pairs of a label and the column of a group that it belongs to."""


class Moves(NamedTuple):
    """A potential for each transition."""

    onward: Array
    back: Array


class Room(NamedTuple):
    """Scratch for one sequence. Row 0 is the outside label before it, so position p is row p + 1."""

    potentials: Array
    forward: Array
    backward: Array
    gradient: Array
    pairs: Array
    """This and the rest have a row for each label."""
    move_gradient: Array
    legal: Moves
    learned: Moves

    @staticmethod
    def of(legal: Array, longest: int) -> "Room":
        potentials, forward, backward, gradient = np.zeros((4, longest + 2, legal.shape[1]), np.float32)
        pairs, move_gradient, legal_back, *learned = np.zeros((5, *legal.shape), np.float32)
        legal_back[:, : len(legal)] = legal[:, : len(legal)].T
        moves = Moves(legal, legal_back), Moves(*learned)
        return Room(potentials, forward, backward, gradient, pairs, move_gradient, *moves)


@kernel
def visit(
    sequences: tuple[Array, ...], targets: Array, order: Array, salt: np.uint64, learner: Learner, room: Room
) -> None:
    """One gradient step for each sequence in `order`: the targets' expected counts less the model's."""
    bounds, tied, labels = sequences[0], learner.tied, len(room.pairs)
    potentials, gradient, first_move = room.potentials, room.gradient, len(learner.weights) - labels
    for turn in range(len(order)):
        first, length = bounds[order[turn]], bounds[order[turn] + 1] - bounds[order[turn]]
        for before in range(labels):
            clear(room.move_gradient, before)
            for label in range(labels):
                weight = learner.weights[first_move + before, label]
                move = math.exp(weight) if room.legal.onward[before, label] else 0.0
                room.learned.onward[before, label] = room.learned.back[label, before] = move

        for at in range(length):
            clear(gradient, at + 1)
            for label in range(labels):
                potentials[at + 1, label] = targets[first + at, label] / CERTAIN
            potentials[at + 1, 0] += 1e-5  # Leaves a legal path through any soft labels.
        _expect(length, room.legal, room, 1.0)

        for at in range(length):
            clear(potentials, at + 1)
            _sweep(sequences, first + at, _draw(salt, turn, at), learner, potentials, at + 1, False)
            for tie in range(len(tied)):
                potentials[at + 1, tied[tie, 0]] += potentials[at + 1, tied[tie, 1]]
            _exponentiate(potentials, at + 1, labels)
        _expect(length, room.learned, room, -1.0)

        for at in range(length):
            if not _is_settled(gradient, at + 1):
                for tie in range(len(tied)):
                    gradient[at + 1, tied[tie, 1]] += gradient[at + 1, tied[tie, 0]]
                _sweep(sequences, first + at, _draw(salt, turn, at), learner, gradient, at + 1, True)
        pace = learner.rate * TRANSITION_PACE
        for before in range(labels):
            _ascend(learner, first_move + before, room.move_gradient, before, 1.0, pace)


@step
def _draw(salt: np.uint64, turn: int, at: int) -> np.uint64:
    """The seed of a position's dropout, so that scoring and learning hide the same features."""
    return salt + np.uint64(turn * 0x10001 + at) * np.uint64(0x9E3779B97F4A7C15)


@step
def _sweep(
    sequences: tuple[Array, ...],
    position: int,
    draw: np.uint64,
    learner: Learner,
    rows: Array,
    row: int,
    learning: bool,
) -> None:
    """Add the weights of a position's shown features to `rows[row]`, or if `learning`, move them along it."""
    _, bundles, starts, features, values = sequences
    for slot in range(bundles.shape[1]):
        bundle = bundles[position, slot]
        for entry in range(starts[bundle], starts[bundle + 1]):
            draw = draw * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            feature = features[entry]
            kept = learner.kept[feature]
            shown = np.float32(widened(draw >> np.uint64(40))) < kept * np.float32(1 << 24)
            value = np.float32(shown) * values[entry] / kept
            if not learning:
                add_row(rows, row, learner.weights, feature, value)
            elif shown:
                _ascend(learner, feature, rows, row, value, learner.rate)


@rare_step
def _expect(length: int, moves: Moves, room: Room, sign: float) -> None:
    """Forward-backward: add `sign` times each label's and each transition's expected count."""
    potentials, forward, backward, counts, pairs, move_counts, _, _ = room
    labels, width = pairs.shape
    clear(forward, 0)
    clear(potentials, length + 1)
    forward[0, 0] = potentials[length + 1, 0] = 1
    for at in range(1, length + 2):
        _advance(forward, at, forward, at - 1, moves.onward)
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
            expected = spread(sign) * load(forward, at, column) * onward
            store(counts, at, column, load(counts, at, column) + expected)
            store(backward, at, column, onward * load(potentials, at, column))
        _advance(backward, at - 1, backward, at, moves.back)
        for before in range(labels):
            if forward[at - 1, before] > VANISHING:
                add_row(pairs, before, backward, at, sign * forward[at - 1, before])
            else:
                forward[at - 1, before] = backward[at - 1, before] = 0
    for before in range(labels):
        for column in range(0, width, LANES):
            expected = load(pairs, before, column) * load(moves.onward, before, column)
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
    learner: Learner, row: int, gradient: Array, gradient_row: int, value: float, rate: float
) -> None:
    """AdaGrad's step for one row of weights."""
    weights, squares = learner.weights, learner.squares
    for column in range(0, weights.shape[1], LANES):
        slope = spread(value) * load(gradient, gradient_row, column)
        square = load(squares, row, column) + slope * slope
        store(squares, row, column, square)
        store(weights, row, column, load(weights, row, column) + spread(rate) * slope / root(square))
