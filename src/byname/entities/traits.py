"""What the weighted tagger notices about a token, as numbers of rows in one table.

Training gives each row a bundle of features, and compiling sums each bundle's weights into its row.
So both see a token through the same code, and tagging only adds rows.
"""

from typing import NamedTuple

import numpy as np

from byname.entities.gazetteers import Gazetteers, lone_group, mark_long_names
from byname.kernels import Array, Row, kernel, step
from byname.text import tokens as tk
from byname.text.folding import BASE, MARK, NO_KEY, class_of, extend
from byname.text.keys import AHEAD, chain, find, find_all, key_table, prepare_find, with_values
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
_PREFIX, _INFIX, _SUFFIX = (kind << 14 for kind in (1, 2, 3))
_PLAIN_LETTERS = np.array([byte | 32 if chr(byte).isalnum() and byte < 128 else 0 for byte in range(256)])

GROUPS = ("term", *["context"] * 6, "noun", "noun", "noun", "dictionary", "dictionary")
"""The FS-NER filter whose evidence each of a token's rows carries. Affixes have rows of their own."""
SLOTS = len(GROUPS)
WORD_SLOTS = 1 + len(OFFSETS)  # These come first.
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
    return np.int64(SHAPE_OF[token["kind"], token["shape"]])  # type: ignore[return-value]


@step
def line_style(tokens: Array, first: int, stop: int) -> int:
    """How much a capital says in this line: little in a headline, nothing where there are none."""
    tally = 0
    for at in range(first, min(stop, first + 1000)):
        tally += _TALLY_OF[shape_at(tokens, at)]
    lower, title, upper = tally & 0xFFFFF, tally >> 20 & 0xFFFFF, tally >> 40
    if upper > lower + title:
        return 4
    return 0 if title == 0 else 1 if 3 * title <= lower else 2 if title <= 3 * lower // 2 else 3


@kernel
def look_up(lookups: Lookups, tokens: Array, bounds: Array) -> tuple[Array, Array, Array, Array]:
    """Each token's profile, the pair that it begins (0 for none), its gazetteer group, and its longer name.

    These reads miss the cache, and in loops of their own the processor overlaps them.
    """
    profiles, groups = np.empty(len(tokens), np.int32), np.empty(len(tokens), np.int32)
    pairs, unknown, count = np.zeros(len(tokens), np.int32), np.empty(len(tokens) + 1, np.int32), 0
    for at in range(len(tokens)):
        if at + AHEAD < len(tokens):
            prepare_find(lookups.words, tokens[at + AHEAD]["key"])
        known = max(find(lookups.words, tokens[at]["key"]), UNKNOWN)
        profiles[at], groups[at] = known & 0xFFFFFFFF, known >> 32
        unknown[count], count = at, count + (known == UNKNOWN)
    for index in range(count if len(lookups.gazetteers[2]) > 1 else 0):
        if index + AHEAD < count:
            prepare_find(lookups.gazetteers[1], tokens[unknown[index + AHEAD]]["key"])
        groups[unknown[index]] = lone_group(lookups.gazetteers, tokens, unknown[index])
    for at in range(len(tokens) - 1 if len(lookups.pairs) > 2 else 0):
        pairs[at] = find(lookups.pairs, chain(tokens[at]["key"], tokens[at + 1]["key"])) + 1
    return profiles, pairs, groups, mark_long_names(lookups.gazetteers, tokens, bounds)


@step
def line_rows(
    layout: Layout,
    habits: Array,
    tokens: Array,
    looked_up: tuple[Array, ...],
    first: int,
    stop: int,
    out: Array,
) -> None:
    """Write the SLOTS rows of each token from `first` to `stop`, which are one line, from `out[0]` on."""
    profiles, pairs, groups, long_names = looked_up
    style = line_style(tokens, first, stop)
    # The window slides along: two tokens before, this one, two after.
    far_before = before = shape = after = EDGE
    word_far_before = word_before = word = word_after = BEYOND
    pair = 0
    for at in range(first - 2, stop):
        inside = at + 2 < stop
        far_after = shape_at(tokens, at + 2) if inside else EDGE
        word_far_after = np.int64(profiles[np.uint64(at + 2)]) if inside else BEYOND
        if at >= first:
            here, row = np.uint64(at), np.uint64(at - first)
            token, case = tokens[here], CASE_OF[shape]
            out[row, 0] = layout.words + word * ROWS_A_PROFILE + len(OFFSETS) + case
            out[row, 1] = layout.words + word_far_after * ROWS_A_PROFILE
            out[row, 2] = layout.words + word_after * ROWS_A_PROFILE + 1
            out[row, 3] = layout.words + word_before * ROWS_A_PROFILE + 2
            out[row, 4] = layout.words + word_far_before * ROWS_A_PROFILE + 3
            out[row, 5] = layout.pairs + pair * 2 + 1
            pair = pairs[here] if at + 1 < stop else 0
            out[row, 6] = layout.pairs + pair * 2
            glued = at + 1 < stop and tokens[np.uint64(at + 1)]["gap"] == tk.GLUED
            out[row, 7] = layout.near_shapes + ((before * SHAPES + shape) * SHAPES + after) * 2 + glued
            out[row, 8] = layout.far_shapes + (far_before * SHAPES + shape) * SHAPES + far_after
            setting = ((shape * GAPS + token["gap"]) * STYLES + style) * LENGTHS + _LENGTH_OF[token["size"]]
            out[row, 9] = layout.settings + setting * HABITS + habits[np.uint64(word)]
            out[row, 10] = layout.lone_names + groups[here] * CASES + case
            out[row, 11] = layout.long_names + long_names[here] * CASES + case
        far_before, before, shape, after = before, shape, after, far_after
        word_far_before, word_before, word, word_after = word_before, word, word_after, int(word_far_after)


@kernel
def token_rows(lookups: Lookups, tokens: Array, bounds: Array, lines: Array) -> Array:
    """int32 (tokens, SLOTS). `bounds` cut the tokens into posts, and `lines` into lines."""
    looked_up = look_up(lookups, tokens, bounds)
    out = np.empty((len(tokens), SLOTS), np.int32)
    for line in range(len(lines) - 1):
        first, stop = lines[line], lines[line + 1]
        line_rows(lookups.layout, lookups.habits, tokens, looked_up, first, stop, out[first:])
    return out


@step
def _spelling_row(kind: int, letters: np.uint64) -> int:
    mixed = (letters + np.uint64(kind)) * BASE
    return np.int64((mixed ^ mixed >> np.uint64(29)) * BASE >> np.uint64(64 - SPELLING_BITS))  # type: ignore[return-value]


@step
def _spell(data: Array, token: Row, out: Array, count: int) -> int:
    """Write the rows of a word's folded prefixes, suffixes and runs of four letters from `out[count]` on."""
    if token["kind"] > tk.HASHTAG and token["kind"] != tk.HANDLE:
        return count
    byte, end = np.int64(token["start"]), np.int64(token["end"])
    recent, letters = NO_KEY, 0  # The last four letters, 16 bits each.
    while byte < end:
        point = np.int64(data[np.uint64(byte)])
        if _PLAIN_LETTERS[point]:
            letter, byte = np.uint64(_PLAIN_LETTERS[point]), byte + 1
        else:
            point, byte = character_at(data, byte, end)  # type: ignore[arg-type, assignment]
            letter, size = extend(NO_KEY, 0, point)  # type: ignore[arg-type]
            if size == 0 or (class_of(point) < MARK and letters + token["kind"] > 0):  # type: ignore[arg-type]
                continue
        recent, letters = recent << np.uint64(16) | letter & np.uint64(0xFFFF), letters + 1
        out[np.uint64(count)] = _spelling_row(_PREFIX if letters <= 4 else _INFIX, recent)
        count += letters <= LONGEST_SPELLING
        if letters == 4:
            out[np.uint64(count)], count = _spelling_row(_INFIX, recent), count + 1
    for size in range(1, 5):
        out[np.uint64(count)] = _spelling_row(_SUFFIX, recent & ~NO_KEY >> np.uint64(64 - 16 * size))
        count += size <= letters
    return count


def spell(data: Array, tokens: Array) -> tuple[Array, Array]:
    """The spelling rows of all these tokens, and where each token's start."""
    return spell_some(data, tokens, np.ones(len(tokens), bool))


@kernel
def spell_some(data: Array, tokens: Array, wanted: Array) -> tuple[Array, Array]:
    """`spell`, with no rows for the tokens that are not `wanted`."""
    chosen, starts = np.empty(len(tokens) + 1, np.int64), np.zeros(len(tokens) + 1, np.int64)
    count = size = 0
    for at in range(len(tokens)):
        chosen[np.uint64(count)], count = at, count + wanted[at]
    rows = np.empty(count * _MOST_SPELLING_ROWS, np.int32)  # Pages that stay unused cost nothing.
    for at in chosen[:count]:
        starts[at + 1] = size = _spell(data, tokens[at], rows, size)
    for at in range(len(tokens)):
        starts[at + 1] = max(starts[at], starts[at + 1])
    return rows[:size], starts
