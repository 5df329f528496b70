"""The compiled YNO recogniser: a CRF whose features are summed ahead of time into rows (section 3.4)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from byname.kernels import Array, kernel
from byname.products.gren.rewriting import Rewritten
from byname.sequence.viterbi import Transitions, decode
from byname.text.keys import bytes_key, find, find_all, key_table
from byname.text.posts import Texts
from byname.text.tokens import SENTENCE

OUT, YES, NO = range(3)
LABELS = 3
UNKNOWN = -1  # The label of a candidate name that is neither positive nor negative.
CERTAINTY = 50.0  # Nats for YES that no context outweighs.
REACH = 2  # Words on either side that the features see.
WINDOW = 2 * REACH + 1

# Entries, in order: beyond the sentence, an unknown word, an unknown spelling, shapes, words, spellings.
EDGE, UNKNOWN_WORD, UNKNOWN_SPELLING, FIRST_SHAPE = range(4)
FIRST_WORD = FIRST_SHAPE + 256


@dataclass(frozen=True)
class Lexicon:
    """What the recogniser knows a token by: its folded word or name, its exact spelling, and its shape."""

    words: Array
    spellings: Array

    @property
    def size(self) -> int:
        return FIRST_WORD + len(self.words) + len(self.spellings)

    @cached_property
    def _tables(self) -> tuple[Array, Array]:
        return key_table(self.words), key_table(self.spellings)

    def entries(self, words: Array) -> Array:
        """The entry of each of these keys, which must be among `words`."""
        return FIRST_WORD + find_all(self._tables[0], words)

    def look_up(self, texts: Texts, rows: Array, positions: Array) -> Array:
        """For each position, the rows that its window adds up: `entry * WINDOW + place in the window`."""
        return _look_up(*self._tables, len(self.words), texts.data, rows, positions.astype(np.int64))


@dataclass(frozen=True)
class Recogniser:
    lexicon: Lexicon
    rows: Array
    """float32 (entries * WINDOW, LABELS): what an entry adds to each label's score from each place."""
    transitions: Array

    def accepting(self, names: Array) -> "Recogniser":
        """A recogniser that says YES to the names with these keys, as training does wherever they stand."""
        words, spellings = self.lexicon.words, self.lexicon.spellings
        new = np.setdiff1d(names, words)
        lexicon = Lexicon(np.concatenate([words, new]), spellings)
        rows = np.insert(self.rows, np.full(len(new) * WINDOW, (FIRST_WORD + len(words)) * WINDOW), 0, axis=0)
        rows[lexicon.entries(names) * WINDOW + REACH, YES] = CERTAINTY
        return Recogniser(lexicon, rows, self.transitions)

    @cached_property
    def _moves(self) -> Transitions:
        return Transitions.of(self.transitions)

    def recognise(self, texts: Texts, rewritten: Rewritten, wanted: Array) -> tuple[Array, Array]:
        """The MATCH rows labelled YES among those of the `wanted` names, and their probabilities.

        Only a candidate can be YES or NO, so each run of adjacent candidates is a chain of its own.
        """
        mentions, bounds = _runs(rewritten.rows, rewritten.mentions, wanted)
        scores = _add_rows(self.rows, self.lexicon.look_up(texts, rewritten.rows, mentions["first"]))
        labels, probabilities = decode(scores, bounds, self._moves)
        found = np.flatnonzero((labels == YES) & wanted[mentions["phrase"]])
        return mentions.take(found), probabilities[found]


@kernel
def spelling_keys(data: Array, rows: Array) -> Array:
    keys = np.empty(len(rows), np.uint64)
    for index in range(len(rows)):
        keys[index] = bytes_key(data, rows[index]["start"], rows[index]["end"])
    return keys


@kernel
def _look_up(words: Array, spellings: Array, known: int, data: Array, rows: Array, positions: Array) -> Array:
    found = np.empty((len(positions), 2 * WINDOW + 1), np.int32)
    for number, position in enumerate(positions):
        first = last = position
        while first > max(position - REACH, 0) and rows[first]["gap"] < SENTENCE:
            first -= 1
        while last < min(position + REACH, len(rows) - 1) and rows[last + 1]["gap"] < SENTENCE:
            last += 1
        for place in range(WINDOW):
            word, spelling = EDGE, UNKNOWN_SPELLING
            if first <= position + place - REACH <= last:
                row = rows[position + place - REACH]
                word = find(words, row["key"])
                word = FIRST_WORD + word if word >= 0 else UNKNOWN_WORD
                spelling = find(spellings, bytes_key(data, row["start"], row["end"]))
                spelling = FIRST_WORD + known + spelling if spelling >= 0 else UNKNOWN_SPELLING
            found[number, place] = word * WINDOW + place
            found[number, WINDOW + place] = spelling * WINDOW + place
        found[number, 2 * WINDOW] = (FIRST_SHAPE + rows[position]["shape"]) * WINDOW + REACH
    return found


@kernel
def _add_rows(table: Array, chosen: Array) -> Array:
    scores = np.zeros((len(chosen), LABELS), np.float32)
    for position in range(len(chosen)):
        for row in chosen[position]:
            for label in range(LABELS):
                scores[position, label] += table[row, label]
    return scores


@kernel
def _runs(rows: Array, mentions: Array, wanted: Array) -> tuple[Array, Array]:
    """The runs of adjacent mentions that hold a wanted name: their mentions, and their bounds."""
    kept, bounds = np.empty_like(mentions), np.zeros(len(mentions) + 1, np.int64)
    runs, count, worthwhile = 0, 0, False
    for number, mention in enumerate(mentions):
        kept[count] = mention
        count, worthwhile = count + 1, worthwhile or wanted[mention["phrase"]]
        after = mention["last"]
        if (
            number + 1 == len(mentions)
            or mentions[number + 1]["first"] > after
            or rows[after]["gap"] >= SENTENCE
        ):
            if worthwhile:
                runs += 1
                bounds[runs] = count
            count, worthwhile = bounds[runs], False
    return kept[:count], bounds[: runs + 1]
