"""The decoder and the trainer against enumeration of every path."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from byname.kernels import kernel
from byname.sequence.descent import CERTAIN, TRANSITION_PACE
from byname.sequence.lanes import widen
from byname.sequence.training import Sequences, train
from byname.sequence.viterbi import FORBIDDEN, Transitions, decode, empty_trellis, span_probability


def all_paths(scores, transitions):
    """Every labelling with its score. Label 0 stands at both ends."""
    return {
        path: sum(float(scores[at, label]) for at, label in enumerate(path))
        + sum(float(transitions[pair]) for pair in itertools.pairwise((0, *path, 0)))
        for path in itertools.product(range(len(transitions)), repeat=len(scores))
    }


def random_chain(seed, labels, length):
    random = np.random.default_rng(seed)
    transitions = random.normal(size=(labels, labels))
    transitions[random.random((labels, labels)) < 0.2] = FORBIDDEN
    transitions[0, 0] = 0.5
    return random.normal(size=(length, labels)), transitions


shapes = st.sampled_from([(1, 3), (3, 1), (3, 6), (5, 4), (17, 2), (35, 2)])


@given(st.integers(0, 999), shapes, st.sampled_from([0, 2, 6]))
def test_decoder_finds_the_best_path(seed, shape, lead):
    scores, transitions = random_chain(seed, *shape)
    scores[::2, 0] += lead
    paths = all_paths(scores, transitions)
    twice = np.array([0, 0, len(scores), 2 * len(scores)])
    path, _ = decode(np.vstack([scores, scores]), twice, Transitions.of(transitions))
    assert tuple(path) == 2 * max(paths, key=paths.get)


def probability_in_kernel(scores, transitions, path, start, end):
    trellis = empty_trellis(len(path), scores.shape[1])
    trellis.path[: len(path)] = path
    return span_probability(scores, len(scores), transitions, trellis, start, end)


compiled_probability = kernel(probability_in_kernel)


@given(st.integers(0, 999), st.integers(0, 4), st.integers(1, 3))
def test_span_probability_is_conditional_on_the_other_labels(seed, start, size):
    scores, transitions = random_chain(seed, 4, 5)
    end = min(start + size, 5)
    path, _ = decode(scores, np.array([0, 5]), Transitions.of(transitions))
    paths, own = all_paths(scores, transitions), tuple(path)
    rivals = [
        score for other, score in paths.items() if other[:start] + other[end:] == own[:start] + own[end:]
    ]
    found = compiled_probability(
        widen(scores[:, 1:] - scores[:, :1]),
        Transitions.of(transitions),
        path,
        start,
        end,
    )
    assert found == pytest.approx(1 / np.exp(np.array(rivals) - paths[own]).sum(), abs=2e-3)


def test_a_long_span_among_endless_equals_is_not_taken_for_certain():
    transitions, path = Transitions.of(np.zeros((3, 3), np.float32)), np.ones(500, np.int32)
    assert compiled_probability(widen(np.zeros((500, 2))), transitions, path, 0, 500) == 0


def test_a_long_sequence_keeps_its_precision():
    scores = np.tile([50.0, 0.0], (400_000, 1))
    scores[-2, 1] = 50.01
    path, _ = decode(scores, np.array([0, len(scores)]), Transitions.of(np.zeros((2, 2))))
    assert np.flatnonzero(path).tolist() == [len(scores) - 2]


def test_training_takes_adagrad_steps_along_the_exact_gradient():
    gold, values, rate, damping = (1, 2, 0, 1), np.array([1, 0.5, 2, 1]), 0.3, 0.1
    allowed = np.ones((3, 3), bool)
    allowed[0, 2] = False
    weights, squares, history = np.zeros((7, 3)), np.full((7, 3), damping), []

    def counts(path):
        table = np.zeros((7, 3))
        table[range(4), path] = values
        for before, label in itertools.pairwise((0, *path, 0)):
            table[4 + before, label] += 1
        return table

    for _ in range(4):
        paths = all_paths(weights[:4] * values[:, None], np.where(allowed, weights[4:], FORBIDDEN))
        total = np.exp(list(paths.values())).sum()
        gradient = counts(gold) - sum(np.exp(score) / total * counts(path) for path, score in paths.items())
        squares += gradient**2
        weights = weights + rate * np.array([1] * 4 + [TRANSITION_PACE] * 3)[:, None] * gradient / np.sqrt(
            squares
        )
        history.append(weights)

    sequences = Sequences.flat(np.arange(4), np.arange(5), np.array([0, 4]), values)
    options = {"epochs": 4, "rate": rate, "damping": damping, "dropout": 0, "allowed": allowed}
    chain = train(sequences, np.array(gold), n_labels=3, n_features=4, **options)
    expected = np.mean(history[2:], axis=0)
    np.testing.assert_allclose(chain.weights, expected[:4], atol=1e-3)
    np.testing.assert_allclose(chain.transitions, np.where(allowed, expected[4:], FORBIDDEN), atol=1e-3)


def test_transitions_label_what_features_cannot_and_a_seed_repeats():
    words = np.random.default_rng(0).integers(0, 5, (300, 8))
    words[:, -1] = 1
    labels = np.where(words == 0, 1, 0)
    labels[:, 1:][(words[:, :-1] == 0) & (words[:, 1:] != 0)] = 2
    sequences = Sequences.flat(words.ravel(), np.arange(words.size + 1), np.arange(301) * 8)
    first, again, other = (
        train(sequences, labels.ravel(), n_labels=3, n_features=5, seed=s) for s in (1, 1, 2)
    )
    path, _ = decode(first.scores(sequences), sequences.bounds, Transitions.of(first.transitions))
    assert (path == labels.ravel()).all()
    assert (first.weights == again.weights).all()
    assert (first.weights != other.weights).any()


def test_soft_labels_are_learned_as_probabilities():
    sequences = Sequences.flat(np.zeros(200, int), np.arange(201), np.arange(201))
    soft = np.tile(np.array([0.2 * CERTAIN, 0.8 * CERTAIN], np.uint8), (200, 1))
    chain = train(sequences, soft, n_labels=2, n_features=1, dropout=0)
    path, probability = decode(chain.scores(sequences), sequences.bounds, Transitions.of(chain.transitions))
    assert (path[0], probability[0]) == (1, pytest.approx(0.8, abs=0.01))


def test_a_feature_out_of_range_is_refused():
    with pytest.raises(ValueError, match="feature"):
        train(
            Sequences.flat(np.array([3]), np.arange(2), np.arange(2)), np.array([0]), n_labels=2, n_features=3
        )


def test_tied_labels_share_what_one_of_them_learns():
    sequences = Sequences.flat(np.zeros(20, int), np.arange(21), np.arange(21))
    ties = np.array([[False], [True], [True], [False]])
    weights = train(sequences, np.ones(20, int), n_labels=4, n_features=1, ties=ties).weights[0]
    assert weights[1] > weights[2] > weights[3] + 0.1
