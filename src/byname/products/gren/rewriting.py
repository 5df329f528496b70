"""Rewriting: each mention of a candidate name becomes a single token (section 3.4.2)."""

from typing import NamedTuple

import numpy as np

from byname.kernels import Array, kernel
from byname.text.phrases import Phrases
from byname.text.tokens import FIRST_DIGIT, FIRST_UPPER, TOKEN, Tokens

_OF_FIRST_WORD = np.uint8(FIRST_UPPER | FIRST_DIGIT)


class Rewritten(NamedTuple):
    rows: Array
    """TOKEN rows, in which a name has the key of its phrase and spans all of its words."""
    mentions: Array
    """The MATCH rows of the names, by their positions in `rows`."""


def rewrite(names: Phrases, tokens: Tokens) -> Rewritten:
    mentions = names.match_longest(tokens)
    return Rewritten(_join(tokens.rows, mentions, names.keys), mentions)


@kernel
def _join(rows: Array, mentions: Array, keys: Array) -> Array:
    """Join each mention's tokens, and renumber the mentions in place."""
    joined = np.empty(len(rows), TOKEN)
    count = at = 0
    for number in range(len(mentions) + 1):
        until = mentions[number]["first"] + 1 if number < len(mentions) else len(rows)
        for index in range(at, until):
            joined[np.uint64(count)] = rows[np.uint64(index)]
            count += 1
        if number < len(mentions):
            mention, name = mentions[number], joined[count - 1]
            at = mention["last"]
            for index in range(until, at):
                name["shape"] |= rows[index]["shape"] & ~_OF_FIRST_WORD
            name["key"], name["end"] = keys[mention["phrase"]], rows[at - 1]["end"]
            mention["first"], mention["last"] = count - 1, count
    return joined[:count]
