"""The weighted tagger's features: which ones each row of the table stands for."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from byname.entities import traits
from byname.entities.gazetteers import Gazetteers
from byname.entities.lexicon import Lexicon
from byname.entities.traits import CASES, OFFSETS, ROWS_A_PROFILE, SHAPES, Layout
from byname.kernels import Array

# Dropout. Hiding a rare word's own features often makes the others learn to cope with a word never seen.
DROPOUT = 0.3
SPELLING_DROPOUT = 0.35
COMMON_DROPOUT = 0.05
RARE_DROPOUT = 0.5
RARE = 5  # The uses at which a word gets half of RARE_DROPOUT.


class Template(NamedTuple):
    """One kind of feature: each of `rows` has the feature with the same place in `values`."""

    rows: Array
    values: Array
    dropout: float | Array = DROPOUT


def templates(layout: Layout, lexicon: Lexicon, gazetteers: Gazetteers, uses: Array) -> Iterator[Template]:
    """`uses` is how often training meets each of the lexicon's own words."""
    spelling = np.arange(layout.near_shapes)
    yield Template(spelling, spelling, SPELLING_DROPOUT)
    yield from _shapes(layout)
    yield from _dictionaries(layout, gazetteers)
    pairs = np.arange(layout.pairs + 2, layout.words)
    yield Template(pairs, pairs - layout.pairs)
    yield from _words(layout, lexicon, uses)


def _grid(first: int, *sizes: int) -> tuple[Array, ...]:
    """The rows of a block of the table, then each row's coordinate along each of its dimensions."""
    return first + np.arange(np.prod(sizes)), *np.indices(sizes).reshape(len(sizes), -1)


def _joined(*columns: Array) -> Array:
    return np.asarray(np.ravel_multi_index(columns, [column.max(initial=0) + 1 for column in columns]))


def _shapes(layout: Layout) -> Iterator[Template]:
    rows, before, shape, after, glued = _grid(layout.near_shapes, SHAPES, SHAPES, SHAPES, 2)
    yield Template(rows, _joined(shape, after, glued))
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
    yield Template(rows[group == 0], case[group == 0])
    yield Template(rows[row], listed)
    yield Template(rows[row], _joined(listed, case[row]))
    rows, group, place, long, case = _grid(layout.long_names, groups, 3, 2, CASES)
    row, listed = np.nonzero(gazetteers.members[group])
    yield Template(rows[row], _joined(listed, place[row]))
    yield Template(rows[row], _joined(listed, case[row] > 0))
    yield Template(rows[group > 0], _joined(place, long, case)[group > 0])


def _words(layout: Layout, lexicon: Lexicon, uses: Array) -> Iterator[Template]:
    rows, profile, part = _grid(layout.words, len(lexicon.habits), ROWS_A_PROFILE)
    offset = np.minimum(part, len(OFFSETS))  # The cases share the last: the word itself.
    itself, near = offset == len(OFFSETS), np.array([abs(at) < 2 for at in (*OFFSETS, 0)])[offset]

    def where(chosen: Array, *columns: Array) -> Template:
        return Template(rows[chosen], _joined(*(column[chosen] for column in columns)))

    own = (profile < lexicon.own) & (profile != traits.UNKNOWN)
    rarity = np.append([0, 0], RARE / (RARE + uses))
    for chosen, within in (own, offset), (own & itself, part):
        yield where(chosen, profile, within)._replace(
            dropout=COMMON_DROPOUT + RARE_DROPOUT * rarity[profile[chosen]]
        )
    yield where(near & ~itself, lexicon.habits[profile], offset)
    if not lexicon.paths:
        return
    everywhere = np.ones(len(rows), bool)
    for bits, reach in (4, near), (6, itself), (8, everywhere), (10, itself), (12, near), (20, near):
        _, prefixes = np.unique([path[:bits] for path in lexicon.paths], return_inverse=True)
        cluster = np.append(prefixes + 1, 0)[lexicon.clusters[profile]]
        yield where(reach, cluster, offset)
    yield where(itself, cluster, part)
