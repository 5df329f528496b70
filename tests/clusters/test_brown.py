from collections import Counter
from itertools import combinations, pairwise
from math import log

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from byname.clusters.brown import BREAK, brown_paths, merges
from byname.errors import BynameError


def information(stream, clusters):
    """Mutual information between neighbouring clusters, times the stream's length, counted from scratch."""
    name = {word: min(cluster) for cluster in clusters for word in cluster}
    named = [name.get(word) for word in stream]
    sizes = Counter(named)
    bigrams = Counter(pair for pair in pairwise(named) if None not in pair)
    return sum(n * log(n * len(stream) / (sizes[a] * sizes[b])) for (a, b), n in bigrams.items())


def joined(clusters, a, b):
    return [cluster for cluster in clusters if cluster not in (a, b)] + [a | b]


def regrets(stream, words, size):
    """Replay the merges; for each, how much more information the best pair by brute force would have kept."""
    clusters, waiting = [], list(range(words))
    for first, second in merges(np.array(stream, np.int32), words, size):
        while waiting and len(clusters) <= size:
            clusters.append({waiting.pop(0)})
        kept = {
            tuple(sorted((min(a), min(b)))): information(stream, joined(clusters, a, b))
            for a, b in combinations(clusters, 2)
        }
        yield max(kept.values()) - kept[first, second]
        clusters = joined(clusters, *(cluster for cluster in clusters if min(cluster) in (first, second)))
    assert len(clusters) == 1
    assert not waiting


@pytest.mark.parametrize("seed", range(4))
def test_every_merge_is_the_one_that_brute_force_picks(seed):
    random = np.random.default_rng(seed)
    follows = random.dirichlet(np.full(40, 0.2), size=40)
    stream = list(range(40))
    for _ in range(1200):
        stream.append(int(random.choice(40, p=follows[stream[-1]])))
    assert max(regrets(stream, 40, 10)) < 1e-8


@given(st.lists(st.integers(BREAK, 7), max_size=60), st.integers(2, 9))
def test_merges_are_best_with_breaks_repeats_and_ties(stream, size):
    assert max(regrets([*range(8), *stream], 8, size)) < 1e-8


def test_counts_beyond_the_table_of_logarithms():
    stream = [0, 1] * 140_000 + [2, 1] * 140_000 + [3, 0, 3, 3, 2]
    assert max(regrets(stream, 4, 3)) < 1e-5


def test_words_that_keep_the_same_company_share_a_path():
    the, a, cat, dog, runs, sits, rare = range(7)
    stream = [w for d in (the, a) for n in (cat, dog) for v in (runs, sits) for w in (d, n, v, BREAK)]
    paths = brown_paths(np.array([*stream, rare]), clusters=3, min_count=2)
    assert (paths[the], paths[cat], paths[runs]) == (paths[a], paths[dog], paths[sits])
    assert sorted(map(len, set(paths.values()))) == [1, 2, 2]
    assert rare not in paths


@pytest.mark.parametrize(("stream", "paths"), [([], {}), ([BREAK], {}), ([4], {4: "0"})])
def test_streams_with_nothing_to_merge(stream, paths):
    assert brown_paths(np.array(stream, np.int32), min_count=1) == paths


@pytest.mark.parametrize("clusters", [1, 1_000_000])
def test_an_impossible_number_of_clusters_is_refused(clusters):
    with pytest.raises(BynameError, match="number of clusters"):
        brown_paths(np.array([0, 1]), clusters=clusters)
