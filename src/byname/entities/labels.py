"""BILOU labels for byname's own tokens, from messages labelled by offsets or on someone else's tokens."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from byname.errors import BynameError
from byname.formats.messages import Message, Span, snap, token_offsets
from byname.kernels import Array
from byname.text.posts import Texts, utf8
from byname.text.tokenizer import tokenize
from byname.text.tokens import LINE, Tokens

OUTSIDE = 0
BEGIN, INSIDE, LAST, UNIT = range(4)
PLACES = 4
"""Label `1 + PLACES * type + place` is that place in an entity of that type."""

# The decoder's work grows with the square of this, and far more types usually means a wrong column.
MOST_TYPES = 100

_CLINGS_LEFT = re.compile(r"[.,!?:;%)\]…]+|n['’]t|['’]\w{1,2}", re.IGNORECASE)
_CLINGS_RIGHT = re.compile(r"[(\[$¿¡]|\w+['’]")


def types_of(messages: Iterable[Message]) -> list[str]:
    return with_types((), (span.type for message in messages for span in message.spans))


def with_types(known: Sequence[str], more: Iterable[str]) -> list[str]:
    """The known types, keeping their numbers, and then the new ones."""
    types = [*known, *sorted(set(more) - set(known))]
    if len(types) > MOST_TYPES:
        raise BynameError(
            f"there are {len(types)} entity types, such as {types[-1]!r}; the limit is {MOST_TYPES}"
        )
    return types


def label_names(types: Sequence[str]) -> list[str]:
    return ["O", *(f"{place}-{kind}" for kind in types for place in "BILU")]


def allowed_transitions(types: int) -> Array:
    """Whether the column's label may follow the row's."""
    kind, place = np.divmod(np.arange(-1, PLACES * types), PLACES)  # Outside acts like a unit.
    closes, opens = place >= LAST, (place == BEGIN) | (place == UNIT)
    return np.asarray(np.outer(closes, opens) | np.outer(~closes, ~opens) & np.equal.outer(kind, kind))


def label_ties(types: int) -> Array:
    """bool (labels, groups). Labels share weights by type, by place, and as openers or closers."""
    kind, place = np.divmod(np.arange(-1, PLACES * types), PLACES)
    groups = [kind == one for one in range(types)] + [place == one for one in range(PLACES)]
    groups += [(place == BEGIN) | (place == UNIT), place >= LAST]
    return np.asarray(np.column_stack(groups) & (kind >= 0)[:, None])


def line_bounds(rows: Array) -> Array:
    """Where each line's tokens start, then their count. A line is a sequence: no entity crosses two."""
    return np.append(np.flatnonzero(rows["gap"] == LINE), len(rows))


class Examples(NamedTuple):
    """Tokenised messages, and the label of each token."""

    texts: Texts
    tokens: Tokens
    labels: Array

    @staticmethod
    def of(messages: Sequence[Message], types: Sequence[str]) -> "Examples":
        texts = Texts.of(message.text for message in messages)
        tokens = tokenize(texts)
        return Examples(texts, tokens, bilou(messages, types, texts, tokens.rows))


def bilou(messages: Sequence[Message], types: Sequence[str], texts: Texts, rows: Array) -> Array:
    """The label of each TOKEN row. A token that two entities touch goes to the first."""
    numbers = {kind: number for number, kind in enumerate(types)}
    spans = [
        (offset + start, offset + end, numbers[kind])
        for message, offset in zip(messages, texts.offsets.tolist(), strict=False)
        for start, end, kind in _in_bytes(message)
    ]
    starts, ends, kinds = np.array([*spans, (texts.offsets[-1], texts.offsets[-1] + 1, 0)]).T
    span = np.searchsorted(ends, rows["start"], "right")
    inside = starts[span] < rows["end"]
    goes_on = inside[1:] & inside[:-1] & (span[1:] == span[:-1]) & (rows["gap"][1:] != LINE)
    place = np.array([[UNIT, BEGIN], [LAST, INSIDE]])[np.append(0, goes_on), np.append(goes_on, 0)]
    return np.where(inside, 1 + PLACES * kinds[span] + place[: len(rows)], OUTSIDE).astype(np.int32)


def _in_bytes(message: Message) -> Sequence[Span]:
    if message.text.isascii():
        return message.spans
    spans, point, byte = [], 0, 0
    for start, end, kind in message.spans:
        first = byte + len(utf8(message.text[point:start]))
        point, byte = end, first + len(utf8(message.text[start:end]))
        spans.append(Span(first, byte, kind))
    return spans


def half_rejoined(messages: Sequence[Message]) -> list[Message]:
    """Every second tokenised message as it was probably typed, so that a model also suits raw text."""
    tokens = [token for message in messages for token in message.tokens or ()]
    # Only a corpus that cuts "@" from its handle has hardly any whole handles to learn from.
    marks = [mark for mark in "@#" if tokens.count(mark) > 0.95 * sum(token[:1] == mark for token in tokens)]
    mixed = [rejoined(message) if number % 2 else message for number, message in enumerate(messages)]
    # Joining a mark makes another token altogether, so these messages teach both ways.
    return mixed + [rejoined(one, marks) for one in messages[::2] if set(marks) & set(one.tokens or ())]


def rejoined(message: Message, marks: Sequence[str] = ()) -> Message:
    """A tokenised message without the spaces before punctuation and clitics, and after `marks`."""
    if not message.tokens:
        return message
    text, starts, previous = "", [], "("
    for token in message.tokens:
        clings = _CLINGS_LEFT.fullmatch(token) or _CLINGS_RIGHT.fullmatch(previous) or previous in marks
        text += token if clings else " " + token
        starts.append(len(text) - len(token))
        previous = token
    spans = snap(message.spans, *token_offsets(message.tokens))
    ends = [start + len(token) for start, token in zip(starts, message.tokens, strict=True)]
    return Message(text, tuple(Span(starts[first], ends[stop - 1], kind) for first, stop, kind in spans))
