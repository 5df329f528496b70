"""Labelled messages, and their spans as one tag a token."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple


class Span(NamedTuple):
    """An entity. Offsets count code points in a message, or tokens where a function says so."""

    start: int
    end: int
    type: str


class Message(NamedTuple):
    """A text with its entities, in order and not overlapping."""

    text: str
    spans: tuple[Span, ...] = ()
    tokens: tuple[str, ...] | None = None
    """If the message came as tokens: `text` is these, joined by spaces."""

    @staticmethod
    def of_tokens(tokens: Sequence[str], token_spans: Iterable[Span] = ()) -> "Message":
        starts, ends = token_offsets(tokens)
        spans = tuple(Span(starts[first], ends[stop - 1], kind) for first, stop, kind in token_spans)
        return Message(" ".join(tokens), spans, tuple(tokens))


def token_offsets(tokens: Sequence[str]) -> tuple[list[int], list[int]]:
    """Where each token starts and ends once they are joined by spaces."""
    starts = list(accumulate((len(token) + 1 for token in tokens), initial=0))
    return starts[:-1], [start - 1 for start in starts[1:]]


def snap(spans: Iterable[Span], starts: Sequence[int], ends: Sequence[int]) -> list[Span]:
    """Spans in tokens: each takes the tokens that it touches and that no earlier span took."""
    snapped: list[Span] = []
    for start, end, kind in spans:
        first = max(bisect_right(ends, start), snapped[-1].end if snapped else 0)
        stop = bisect_left(starts, end)
        if first < stop:
            snapped.append(Span(first, stop, kind))
    return snapped
