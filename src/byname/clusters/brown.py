"""Brown clustering of a stream of word ids, by the windowed algorithm of Liang (2005)."""

from collections.abc import Iterator

import numpy as np

from byname.clusters.window import admit, cheapest, empty_window, merge
from byname.errors import BynameError
from byname.kernels import Array, kernel
from byname.progress import stage

BREAK = -1  # In a stream: no bigram reaches across this position.
MOST_CLUSTERS = 5000  # Time and memory grow with the square: this many take 400 MB.


def brown_paths(stream: Array, *, clusters: int = 1000, min_count: int = 10) -> dict[int, str]:
    """Map each word id that occurs `min_count` times or more to the bit path of its cluster."""
    if not 2 <= clusters <= MOST_CLUSTERS:
        raise BynameError(f"the number of clusters must be from 2 to {MOST_CLUSTERS}, not {clusters}")
    words, ranked = _rank_by_frequency(stream, min_count)
    merged = list(merges(ranked, len(words), clusters))
    paths = _bit_paths(merged, len(words), clusters)
    return dict(zip(words.tolist(), paths, strict=True))


def merges(stream: Array, words: int, clusters: int) -> Iterator[tuple[int, int]]:
    """Every merge in order, each cluster named by its first word. Ids are ranks: 0 is the commonest word.

    Words enter the window one by one, and whenever it holds more than `clusters` the cheapest pair merges.
    After the last word, merging goes on until one cluster is left.
    """
    slots = min(clusters + 1, words)
    window = empty_window(slots)
    sizes, bounds, neighbours = _earlier_neighbours(stream, words)
    slot_of = np.zeros(words, np.int32)
    members: list[list[int]] = [[] for _ in range(slots)]
    names = [0] * slots
    free = list(range(slots))[::-1]

    def merge_cheapest() -> tuple[int, int]:
        gone, kept = sorted(cheapest(window), key=lambda slot: window.degrees[slot])
        first, second = sorted((names[kept], names[gone]))
        merge(window, kept, gone)
        slot_of[members[gone]] = kept
        members[kept] += members[gone]
        names[kept] = first
        free.append(gone)
        return first, second

    with stage("Clustering words", words + slots) as advance:
        for word in range(words):
            slot_of[word] = slot = free.pop()
            members[slot], names[slot] = [word], word
            admit(window, slot, sizes[word], _count_by_slot(word, bounds, neighbours, slot_of, slots))
            if word >= clusters:
                yield merge_cheapest()
            advance(1)
        for _ in range(min(clusters, words) - 1):
            yield merge_cheapest()
            advance(1)


def _rank_by_frequency(stream: Array, min_count: int) -> tuple[Array, Array]:
    """The ids that are frequent enough, commonest first, and the stream in ranks with the rest as breaks."""
    counts = np.bincount(stream[stream != BREAK])
    words = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= max(min_count, 1))]
    ranks = np.full(len(counts) + 1, BREAK, np.int32)
    ranks[words] = np.arange(len(words))
    return words, ranks[stream]


def _bit_paths(merged: list[tuple[int, int]], words: int, clusters: int) -> list[str]:
    """Undo the merges from the root. The last `clusters` - 1 are the tree; the others fill its leaves."""
    paths = [""] * words if words > 1 else ["0"] * words
    for undone, (first, second) in enumerate(reversed(merged)):
        path = paths[first]
        paths[first], paths[second] = (path + "0", path + "1") if undone < clusters - 1 else (path, path)
    return paths


@kernel
def _earlier_neighbours(stream: Array, words: int) -> tuple[Array, Array, Array]:
    """File each bigram under the rarer of its words, which is when it enters the window.

    Returns each word's count, and lists: number 2w holds the words before w, and 2w + 1 those after it.
    """
    sizes = np.zeros(words, np.int64)
    bounds = np.zeros(2 * words + 2, np.int64)
    neighbours = np.empty(len(stream), np.int32)
    for filling in range(2):
        left = BREAK
        for right in stream:
            if right != BREAK:
                sizes[right] += filling
                if left != BREAK:
                    at, other = (2 * right, left) if right >= left else (2 * left + 1, right)
                    if filling:
                        neighbours[bounds[at + 1]] = other
                    bounds[at + 2 - filling] += 1
            left = right
        if not filling:
            for at in range(1, len(bounds)):
                bounds[at] += bounds[at - 1]
    return sizes, bounds, neighbours


@kernel
def _count_by_slot(word: int, bounds: Array, neighbours: Array, slot_of: Array, slots: int) -> Array:
    counts = np.zeros((2, slots), np.int64)
    for side in range(2):
        for other in neighbours[bounds[2 * word + side] : bounds[2 * word + side + 1]]:
            counts[side, slot_of[other]] += 1
    counts[1, slot_of[word]] = counts[0, slot_of[word]]  # A word said twice is on both sides of itself.
    return counts
