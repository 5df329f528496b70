"""The weighted tagger's features: which ones each row of the table stands for."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from byname.entities import traits
from byname.entities.gazetteers import Gazetteers
from byname.entities.lexicon import Lexicon
from byname.entities.traits import CASES, OFFSETS, ROWS_A_PROFILE, SHAPES, Layout
from byname.kernels import Array

CLUSTER_BITS = (4, 6, 8, 10, 12, 20)
# Hiding a word's own features half the time makes the others learn to cope with a word never seen.
WORD_DROPOUT = 0.5
DROPOUT = 0.3


class Template(NamedTuple):
    """One kind of feature: each of `rows` has the feature with the same place in `values`."""

    rows: Array
    values: Array
    dropout: float | None = None


def templates(layout: Layout, lexicon: Lexicon, gazetteers: Gazetteers) -> Iterator[Template]:
    spelling = np.arange(layout.near_shapes)
    yield Template(spelling, spelling, WORD_DROPOUT)
    yield from _shapes(layout)
    yield from _dictionaries(layout, gazetteers)
    pairs = np.arange(layout.pairs + 2, layout.words)
    yield Template(pairs, pairs - layout.pairs, WORD_DROPOUT)
    yield from _words(layout, lexicon)


def _grid(first: int, *sizes: int) -> tuple[Array, ...]:
    """The rows of a block of the table, then each row's coordinate along each of its dimensions."""
    return first + np.arange(np.prod(sizes)), *np.indices(sizes).reshape(len(sizes), -1)


def _joined(*columns: Array) -> Array:
    return np.asarray(np.ravel_multi_index(columns, [column.max(initial=0) + 1 for column in columns]))


def _shapes(layout: Layout) -> Iterator[Template]:
    rows, before, shape, after = _grid(layout.near_shapes, SHAPES, SHAPES, SHAPES)
    for parts in (before,), (after,), (before, shape), (shape, after), (before, shape, after):
        yield Template(rows, _joined(*parts))
    rows, before, shape, after = _grid(layout.far_shapes, SHAPES, SHAPES, SHAPES)
    for parts in (before,), (after,), (before, shape), (shape, after):
        yield Template(rows, _joined(*parts))
    sizes = SHAPES, traits.GAPS, traits.STYLES, traits.LENGTHS, traits.HABITS
    rows, shape, gap, style, length, habit = _grid(layout.settings, *sizes)
    yield Template(rows, np.zeros_like(rows), 0)
    case = traits.CASE_OF[shape]
    for more in (shape,), (shape, gap), (shape, style), (shape, length), (habit,), (case, habit):
        yield Template(rows, _joined(*more))
    yield Template(rows, _joined(case, habit, style))
    yield Template(rows, _joined(case, habit, gap))


def _dictionaries(layout: Layout, gazetteers: Gazetteers) -> Iterator[Template]:
    groups = len(gazetteers.members)
    rows, group, case = _grid(layout.lone_names, groups, CASES)
    row, listed = np.nonzero(gazetteers.members[group])
    yield Template(rows[row], listed)
    yield Template(rows[row], _joined(listed, case[row]))
    rows, group, place, long, case = _grid(layout.long_names, groups, 3, 2, CASES)
    row, listed = np.nonzero(gazetteers.members[group])
    yield Template(rows[row], _joined(listed, place[row]))
    yield Template(rows[row], _joined(listed, case[row] > 0))
    yield Template(rows[group > 0], _joined(place, long, case)[group > 0])


def _words(layout: Layout, lexicon: Lexicon) -> Iterator[Template]:
    rows, profile, part = _grid(layout.words, len(lexicon.habits), ROWS_A_PROFILE)
    offset = np.minimum(part, len(OFFSETS))  # The cases share the last: the word itself.
    itself, near = offset == len(OFFSETS), np.array([abs(at) < 2 for at in (*OFFSETS, 0)])[offset]

    def where(chosen: Array, *columns: Array, dropout: float | None = None) -> Template:
        return Template(rows[chosen], _joined(*(column[chosen] for column in columns)), dropout)

    own = (profile < lexicon.own) & (profile != traits.UNKNOWN)
    yield where(own, profile, offset, dropout=WORD_DROPOUT)
    yield where(own & itself, profile, part, dropout=WORD_DROPOUT)
    yield where(near & ~itself, lexicon.habits[profile], offset)
    if not lexicon.paths:
        return
    for bits in CLUSTER_BITS:
        _, prefixes = np.unique([path[:bits] for path in lexicon.paths], return_inverse=True)
        cluster = np.append(prefixes + 1, 0)[lexicon.clusters[profile]]
        yield where(itself if bits in (6, 10) else near if bits != 8 else profile >= 0, cluster, offset)
    yield where(itself, cluster, part)
