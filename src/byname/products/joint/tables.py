"""A frozen linker: the arrays that its kernels read."""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from byname.kernels import Array
from byname.text.keys import key_table, sieve_of

SILENT = -2
"""The label of a series or a brand."""

WORD, LETTERS, NUMBER, CODE, PHRASE = range(KINDS := 5)
"""Kinds of form: "comet", "cx", "930", "s3", "comet s3"."""

LOWER, CAPITAL, UPPER, OPENING, SHOUTED, MIXED = range(CASES := 6)
"""How a span is cased. OPENING is a capital that starts a sentence, SHOUTED is upper case among upper case,
and MIXED has capitals but ends in a word without."""

CAPITALISED, MENTION, ROLES = KINDS, KINDS + 1, KINDS + 2
"""A span's role is MENTION or else ordinary text of its form's kind, with capitalised words set apart."""

LEFT, RIGHT = range(SIDES := 2)

EDGE, HYPHEN, NEW_CODE, NEW_NAME, NEW_WORD, DIGITS = range(6)
CLASSES = DIGITS + 4
"""Neighbours that count by class, numbers by length from DIGITS on. Known words follow from CLASSES."""

TITLE, THREAD, POST, BOARD, FAMILY, BRAND, FORUM = range(SOURCES := 7)
"""The sources of an expectation that an entity will be named."""

ORDINARY, COUNT, NAMED, RATE = range(USAGE := 4)
"""A surface's ordinary rate and count, its mentions, and its rate in all."""

AGES = 32
UNRELEASED = 2
"""Ages in years are counted from this many before a product's release, and clipped to AGES places."""

FORM = np.dtype(
    [
        ("key", "u8"),
        ("first", "i4"),  # its entries, likeliest first
        ("minor", "i4"),  # from here on they count only where the context names them
        ("last", "i4"),
        ("likeliest", "i4"),  # the first entry's entity, and that one's brand
        ("brand", "i4"),
        ("most", "f4"),  # the greatest rate that any context could give it
        ("uses", "f4"),  # its mentions in the forum
        ("doubt", "f4"),  # the share of its occurrences that its products' anchors do not vouch for
        ("excess", "f4"),  # the share that is taken for ordinary text whatever its contexts say
        ("silent", "u1"),  # whether that entity is
        ("sure", "u1"),  # whether it is always a name
        ("plural", "u1"),
        ("kind", "u1"),
        ("size", "u1"),
        ("cases", "u1"),  # a bit for each case in which it could be a mention
        ("nickname", "u1"),
    ],
    align=True,
)
ENTRY = np.dtype([("entity", "i4"), ("family", "i4"), ("rate", "f4")])
"""`rate` is the chance of a mention at any one token, times the form's share of the entity's mentions."""
ENTITY = np.dtype(
    [
        ("key", "u8"),
        ("label", "i4"),
        ("brand", "i4"),
        ("family", "i4"),  # the same for a model and its variants
        ("year", "i4"),
        ("of_forum", "f4"),  # its share of all mentions, before its age counts
        ("of_brand", "f4"),
        ("of_family", "f4"),
        ("on_boards", "i4"),  # whether any board has a count for it
    ],
    align=True,
)


class Reading(NamedTuple):
    """What describes a span, whatever has been learned of its meaning."""

    words: Array
    """A key table. Word `i` is neighbour `CLASSES + i`."""
    word_keys: Array
    word_rates: Array
    """For each neighbour, its key and its rate in the forum. The rate of a class is that of all new words."""
    continuations: Array
    """A key table of a form with a code's pattern, and of a brand with a modifier."""
    leaders: Array
    """The entity that each pattern continues."""
    sieve: Array
    """Of the continuations."""

    @staticmethod
    def of(word_keys: Array, word_rates: Array, continuations: Array, leaders: Array) -> "Reading":
        words, sieve = key_table(word_keys[CLASSES:]), sieve_of(continuations)
        return Reading(words, word_keys, word_rates, key_table(continuations), leaders, sieve)


class Weighing(NamedTuple):
    """What sets the chance that a span is a mention against the chance that it is ordinary text."""

    cases: Array
    """float32[KINDS, CASES]: how mentions are cased."""
    around: Array
    """float32[neighbours, SIDES, ROLES]: how often each neighbour stands beside each role."""
    surfaces: Array
    """A key table."""
    usage: Array
    """float32[surfaces, USAGE]."""
    habits: Array
    """An amount table: the ordinary uses of a surface with one of its neighbours."""


class Expecting(NamedTuple):
    """What says which entity is likely to be named."""

    entries: Array
    entities: Array
    sources: Array
    """float32[SOURCES]: the weight of each."""
    ages: Array
    """float32[AGES]: how much more a product of each age is talked about."""
    boards: Array
    """An amount table: an entity's share of a board, and how far a board's shares are to be trusted."""


@register_jitable  # type: ignore[untyped-decorator]
def code_pattern(before: int, digits: int, after: int) -> int:
    """A number for the shape of a code, from its count of leading letters, digits and trailing letters."""
    return before * 256 + digits * 16 + after
