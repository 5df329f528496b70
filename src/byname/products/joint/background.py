"""What stands beside words that are surely no names, to set against what stands beside mentions."""

import numpy as np

from byname.kernels import Array, Row, kernel, step
from byname.products.joint import tables
from byname.products.joint.spans import neighbours
from byname.text.keys import find
from byname.text.posts import BODY
from byname.text.tokens import HAS_DIGIT, HAS_LOWER, HAS_UPPER, SENTENCE, WORD

TYPICAL = 200
"""Occurrences beyond which a word weighs no more, so that "the" does not stand for all ordinary words."""


@step
def _role(row: Row) -> int:
    if row["shape"] & HAS_DIGIT:
        return tables.CODE if row["shape"] & (HAS_LOWER | HAS_UPPER) else tables.NUMBER
    return tables.CAPITALISED if row["shape"] & HAS_UPPER and row["gap"] < SENTENCE else tables.WORD


@kernel
def ordinary_neighbours(rows: Array, skipped: Array, words: Array, counts: Array) -> Array:
    """float64[neighbours, SIDES, ROLES]: counts over the words that are not `skipped`."""
    around = np.zeros((len(counts), tables.SIDES, tables.ROLES))
    for index in range(len(rows)):
        row = rows[index]
        if skipped[index] or row["kind"] != WORD or row["zone"] != BODY:
            continue
        word, role = find(words, row["key"]), _role(row)
        weight = min(1.0, TYPICAL / counts[tables.CLASSES + word]) if word >= 0 else 1.0
        left, right = neighbours(rows, index, index + 1, words)
        around[left, tables.LEFT, role] += weight
        around[right, tables.RIGHT, role] += weight
    for word in range(len(counts)):
        for side in range(tables.SIDES):
            around[word, side, tables.LETTERS] = around[word, side, tables.PHRASE] = around[
                word, side, tables.WORD
            ]
    return around


@kernel
def name_fits(rows: Array, places: Array, words: Array, around: Array) -> Array:
    """How much likelier the neighbours of some tokens are beside a mention than beside a code or a name."""
    fits = np.empty(len(places))
    for index, place in enumerate(places):
        role = tables.CODE if rows[place]["shape"] & HAS_DIGIT else tables.CAPITALISED
        left, right = neighbours(rows, place, place + 1, words)
        fits[index] = around[left, tables.LEFT, tables.MENTION] / around[left, tables.LEFT, role]
        fits[index] *= around[right, tables.RIGHT, tables.MENTION] / around[right, tables.RIGHT, role]
    return fits
