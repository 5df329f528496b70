"""What the weighted tagger notices about a token, as numbers of rows in one table.

Training gives each row a bundle of features, and compiling sums each bundle's weights into its row.
So both see a token through the same code, and tagging only adds rows.
"""

from typing import NamedTuple

import numpy as np

from byname.entities.gazetteers import Gazetteers, lone_group, mark_long_names
from byname.kernels import Array, Row, kernel, step, widened
from byname.text import tokens as tk
from byname.text.folding import BASE, MARK, NO_KEY, class_of, extend
from byname.text.keys import AHEAD, FAR_AHEAD, chain, find, find_all, key_table, prepare_find, with_values
from byname.text.markup import character_at

EDGE, LOWER, TITLE, INITIAL, UPPER, CAMEL, LOWER_CAMEL, NUMBER, LOWER_CODE, UPPER_CODE, CASELESS = range(11)
LOWER_TAG, TITLE_TAG, MIXED_TAG, LOWER_HANDLE, MIXED_HANDLE = range(11, 16)
SHAPES = 21  # Those above, then the five other kinds of token.
CASES = 4  # Lower, capitalised, upper, hashtag.
STYLES = 5  # How a line uses capitals: never, sparingly, often, as a headline, shouting.
GAPS = 4
LENGTHS = 5
HABITS = 8  # How a word is usually capitalised; see `lexicon.capital_habits`.

OFFSETS = (-2, -1, 1, 2)
ROWS_A_PROFILE = len(OFFSETS) + CASES
"""A word's rows: what it says of the token at each offset from it, and of itself in each case."""
UNKNOWN, BEYOND = 0, 1
"""The profiles of a word that the model lacks, and of the places before and after a line."""

SPELLING_BITS = 17
LONGEST_SPELLING = 24  # Characters of a word that are read.
_MOST_SPELLING_ROWS = LONGEST_SPELLING + 8
_PREFIX, _INFIX, _SUFFIX = (np.uint64(kind << 14) for kind in (1, 2, 3))
_PLAIN_LETTERS = np.array([byte | 32 if chr(byte).isalnum() and byte < 128 else 0 for byte in range(256)])

GROUPS = ("term", *["context"] * 6, "noun", "noun", "noun", "dictionary", "dictionary")
"""The FS-NER filter whose evidence each of a token's rows carries. Affixes have rows of their own."""
SLOTS = len(GROUPS)
_SETTING = 9
_STYLE_REACH = 1000  # Tokens of a line that show its style.
_LEAST_ROOM = 30_000  # A small table is kept sparse, which makes its look-ups predictable.


class Layout(NamedTuple):
    """The first row of each part of the table, which starts with the spelling rows."""

    near_shapes: int
    far_shapes: int
    settings: int
    lone_names: int
    long_names: int
    pairs: int
    words: int
    end: int

    @staticmethod
    def of(groups: int, pairs: int, profiles: int) -> "Layout":
        sizes = (
            1 << SPELLING_BITS,
            SHAPES**3 * 2,
            SHAPES**3,
            SHAPES * GAPS * STYLES * LENGTHS * HABITS,
            groups * CASES,
            groups * 3 * 2 * CASES,
            (pairs + 1) * 2,
            profiles * ROWS_A_PROFILE,
        )
        return Layout(*np.cumsum(sizes).tolist())


class Lookups(NamedTuple):
    """Everything that kernels need to turn tokens into rows."""

    layout: Layout
    words: Array  # A key table from a word to its gazetteer group, shifted by 32 bits, and its profile.
    habits: Array  # Of each profile.
    pairs: Array  # A key table of two-word sequences.
    gazetteers: tuple[Array, Array, Array]

    @staticmethod
    def of(words: Array, profiles: Array, habits: Array, pairs: Array, gazetteers: Gazetteers) -> "Lookups":
        layout = Layout.of(len(gazetteers.members), len(pairs), len(habits))
        groups = find_all(gazetteers.arrays[1], np.array(words)).clip(0).astype(np.int64)
        table = with_values(key_table(words, room=_LEAST_ROOM), groups << 32 | profiles)
        return Lookups(layout, table, habits, key_table(pairs), gazetteers.arrays)


def _shape(kind: int, bits: int) -> int:
    upper, lower, first = bits & tk.HAS_UPPER, bits & tk.HAS_LOWER, bits & tk.FIRST_UPPER
    if kind == tk.HASHTAG:
        return MIXED_TAG if bits & tk.INNER_UPPER else TITLE_TAG if first else LOWER_TAG
    if kind == tk.HANDLE:
        return MIXED_HANDLE if upper else LOWER_HANDLE
    if kind != tk.WORD:
        return MIXED_HANDLE + 1 + (tk.PUNCTUATION, tk.JOINER, tk.CLITIC, tk.URL, tk.EMOJI).index(kind)
    if bits & tk.HAS_DIGIT:
        return UPPER_CODE if upper else LOWER_CODE if lower else NUMBER
    if bits & tk.INNER_UPPER:
        return UPPER if not lower else CAMEL if first else LOWER_CAMEL
    return (TITLE if lower else INITIAL) if first else LOWER if lower else CASELESS


SHAPE_OF = np.array([[_shape(kind, bits) for bits in range(128)] for kind in range(8)], np.uint8)
CASE_OF = np.zeros(SHAPES, np.uint8)
CASE_OF[[TITLE, CAMEL, LOWER_CAMEL, UPPER_CODE, MIXED_HANDLE]] = 1
CASE_OF[[INITIAL, UPPER]] = 2
CASE_OF[[LOWER_TAG, TITLE_TAG, MIXED_TAG]] = 3
_LENGTH_OF = np.searchsorted([2, 3, 5, 9], np.arange(256)).astype(np.uint8)
# Counts of lower-case, capitalised and upper-case words, 20 bits each, so that one sum gives all three.
_TALLY_OF = np.zeros(SHAPES, np.int64)
_TALLY_OF[[LOWER, TITLE, CAMEL, UPPER]] = 1, 1 << 20, 1 << 20, 1 << 40


@step
def shape_at(tokens: Array, at: int) -> int:
    token = tokens[np.uint64(at)]
    return widened(SHAPE_OF[token["kind"], token["shape"]])


@step
def line_style(tokens: Array, first: int, stop: int) -> int:
    """How much a capital says in this line: little in a headline, nothing where there are none."""
    tally = 0
    for at in range(first, min(stop, first + _STYLE_REACH)):
        tally += _TALLY_OF[shape_at(tokens, at)]
    return _style(tally)


@step
def _style(tally: int) -> int:
    lower, title, upper = tally & 0xFFFFF, tally >> 20 & 0xFFFFF, tally >> 40
    if upper > lower + title:
        return 4
    return 0 if title == 0 else 1 if 3 * title <= lower else 2 if title <= 3 * lower // 2 else 3


@kernel
def _look_up(lookups: Lookups, tokens: Array, bounds: Array) -> tuple[Array, Array, Array, Array]:
    """Each token's profile, the pair that it ends (0 for none), its gazetteer group, and its longer name.

    The profiles have two spare places at each end, and the pairs one at the end.
    These reads miss the cache, and in loops of their own the processor overlaps them.
    """
    profiles, groups = np.zeros(len(tokens) + 4, np.int32), np.empty(len(tokens), np.int32)
    pairs, unknown, count = np.zeros(len(tokens) + 1, np.int32), np.empty(len(tokens) + 1, np.int32), 0
    for at in range(len(tokens)):
        prepare_find(lookups.words, tokens[np.uint64(min(at + FAR_AHEAD, len(tokens) - 1))]["key"])
        known = max(find(lookups.words, tokens[at]["key"]), UNKNOWN)
        profiles[at + 2], groups[at] = known & 0xFFFFFFFF, known >> 32
        unknown[np.uint64(count)], count = at, count + (known == UNKNOWN)
    for index in range(count if len(lookups.gazetteers[2]) > 1 else 0):
        if index + AHEAD < count:
            prepare_find(lookups.gazetteers[1], tokens[unknown[index + AHEAD]]["key"])
        groups[unknown[index]] = lone_group(lookups.gazetteers, tokens, unknown[index])
    for at in range(len(tokens) - 1 if len(lookups.pairs) > 2 else 0):
        pairs[at + 1] = find(lookups.pairs, chain(tokens[at]["key"], tokens[at + 1]["key"])) + 1
    return profiles, pairs, groups, mark_long_names(lookups.gazetteers, tokens, bounds)


@kernel
def token_rows(lookups: Lookups, tokens: Array, bounds: Array) -> Array:
    """int32 (SLOTS, tokens). The loops have one slot or two each, so that they become vector instructions."""
    layout, count = lookups.layout, len(tokens)
    words, pairs, groups, long_names = _look_up(lookups, tokens, bounds)
    # Two places are spare at each end. `reach` is how many tokens before each are on its line, up to 2.
    shapes, reach = np.zeros(count + 4, np.int32), np.zeros(count + 4, np.int32)
    rows, cases = np.empty((SLOTS, count), np.int32), np.empty(count, np.int32)
    _describe(tokens, words, lookups.habits, shapes, reach, cases, rows[_SETTING])
    for at in range(count):
        rows[0, at] = layout.words + words[at + 2] * ROWS_A_PROFILE + len(OFFSETS) + cases[at]
    for slot, offset in enumerate(OFFSETS):  # The token is at this offset from the word.
        others, later = words[2 - offset :], reach[2 - min(offset, 0) :]
        _beside(others, later, abs(offset), layout.words + slot, rows[1 + slot])
    for at in range(count):
        ending, beginning = pairs[at], pairs[at + 1]
        rows[5, at] = layout.pairs + (ending if reach[at + 2] else 0) * 2 + 1
        rows[6, at] = layout.pairs + (beginning if reach[at + 3] else 0) * 2
    for at in range(count):
        before, after = shapes[at + 1] >> 1, shapes[at + 3]
        near = ((before if reach[at + 2] else EDGE) * SHAPES + (shapes[at + 2] >> 1)) * 2 * SHAPES
        rows[7, at] = layout.near_shapes + near + (after if reach[at + 3] else EDGE)
    for at in range(count):
        before, after = shapes[at] >> 1, shapes[at + 4] >> 1
        far = ((before if reach[at + 2] == 2 else EDGE) * SHAPES + (shapes[at + 2] >> 1)) * SHAPES
        rows[8, at] = layout.far_shapes + far + (after if reach[at + 4] == 2 else EDGE)
    for at in range(count):
        rows[_SETTING, at] += layout.settings
    for at in range(count):
        rows[10, at] = layout.lone_names + groups[at] * CASES + cases[at]
    for at in range(count):
        rows[11, at] = layout.long_names + long_names[at] * CASES + cases[at]
    return rows


@step
def _beside(words: Array, reach: Array, distance: int, first: int, rows: Array) -> None:
    for at in range(len(rows)):
        word = words[at]
        rows[at] = first + (word if reach[at] >= distance else BEYOND) * ROWS_A_PROFILE


@step
def _describe(
    tokens: Array, words: Array, habits: Array, shapes: Array, reach: Array, cases: Array, settings: Array
) -> None:
    """Fill the last four. `shapes` gets twice each token's shape, plus 1 if it is glued to the one before."""
    first = tally = behind = 0
    for at in range(len(tokens)):
        token = tokens[at]
        if token["gap"] == tk.LINE:
            _add_style(settings, first, at, tally)
            first, tally, behind = at, 0, 0
        shape = shape_at(tokens, at)
        shapes[at + 2], cases[at] = 2 * shape + (token["gap"] == tk.GLUED), CASE_OF[np.uint64(shape)]
        reach[at + 2], behind = behind, min(behind + 1, 2)
        setting = (shape * GAPS + token["gap"]) * STYLES * LENGTHS + _LENGTH_OF[token["size"]]
        settings[at] = setting * HABITS + habits[np.uint32(words[at + 2])]
        tally += _TALLY_OF[np.uint64(shape)] if at - first < _STYLE_REACH else 0
    _add_style(settings, first, len(tokens), tally)


@step
def _add_style(settings: Array, first: int, stop: int, tally: int) -> None:
    style = _style(tally) * LENGTHS * HABITS
    for at in range(first, stop):
        settings[np.uint64(at)] += style


@step
def _spelling_row(feature: np.uint64) -> int:
    mixed = feature * BASE
    return widened((mixed ^ mixed >> np.uint64(29)) * BASE >> np.uint64(64 - SPELLING_BITS))


@step
def is_spelled(token: Row) -> bool:
    return bool((token["kind"] <= tk.HASHTAG) | (token["kind"] == tk.HANDLE))


@step
def _spell(data: Array, token: Row, out: Array, count: int) -> int:
    """Write a word's folded prefixes, suffixes and runs of four letters from `out[count]` on."""
    if not is_spelled(token):
        return count
    byte, end = widened(token["start"]), widened(token["end"])
    recent, letters = NO_KEY, 0  # The last four letters, 16 bits each.
    while byte < end:
        point = widened(data[np.uint64(byte)])
        if _PLAIN_LETTERS[point]:
            letter, byte = np.uint64(_PLAIN_LETTERS[point]), byte + 1
        else:
            point, byte = character_at(data, byte, end)
            letter, size = extend(NO_KEY, 0, point)
            if size == 0 or (class_of(point) < MARK and letters + token["kind"] > 0):
                continue
        recent, letters = recent << np.uint64(16) | letter & np.uint64(0xFFFF), letters + 1
        out[np.uint64(count)] = recent + (_PREFIX if letters <= 4 else _INFIX)
        count += letters <= LONGEST_SPELLING
        out[np.uint64(count)], count = recent + _INFIX, count + (letters == 4)
    for size in range(1, 5):
        out[np.uint64(count)] = _SUFFIX + (recent & ~NO_KEY >> np.uint64(64 - 16 * size))
        count += size <= letters
    return count


@kernel
def spell(data: Array, tokens: Array, chosen: Array) -> tuple[Array, Array]:
    """The spelling rows of the `chosen` tokens, and where each one's start."""
    features = np.empty(len(chosen) * _MOST_SPELLING_ROWS, np.uint64)
    starts = np.zeros(len(chosen) + 1, np.int64)
    for index in range(len(chosen)):
        starts[index + 1] = _spell(data, tokens[np.uint64(chosen[index])], features, starts[index])
    rows = np.empty(starts[-1], np.int32)
    for index in range(len(rows)):
        rows[index] = _spelling_row(features[index])
    return rows, starts
