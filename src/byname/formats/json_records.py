"""JSON Lines, and JSON arrays read a piece at a time."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any

import msgspec

from byname.errors import BynameError
from byname.formats.rows import Refuse
from byname.formats.sources import (
    MAX_LINE_CHARACTERS,
    Block,
    Source,
    count_lines,
    name_of,
    split_lines,
    undecoded,
)

Values = tuple[list[Any], Callable[[], Sequence[int]]]
"""Decoded values, and a way to work out their line numbers."""

_FAST = msgspec.json.Decoder()
# The standard parser is slower, but accepts what real dumps hold: half an emoji, NaN, a raw tab.
_LENIENT = json.JSONDecoder(strict=False)
_NOT_JSON = (msgspec.DecodeError, ValueError, RecursionError)
_BETWEEN_VALUES = re.compile(r"[\s,]*")
_TOO_DEEP = "this record is nested too deeply"


def read_json_lines(blocks: Iterable[Block], refuse: Refuse) -> Iterator[Values]:
    """One value a line."""
    for block in blocks:
        try:
            values = _FAST.decode_lines(block.text)
        except _NOT_JSON:
            yield _line_by_line(block, refuse)
        else:
            yield values, partial(_lines_of_values, block.line, block.text)


def _line_by_line(block: Block, refuse: Refuse) -> Values:
    values, numbers = [], []
    for number, line in enumerate(split_lines(block.text), block.line):
        # Files joined end to end keep their byte-order marks.
        if not (line := line.strip().lstrip("\ufeff")):
            continue
        try:
            values.append(_decode(line))
            numbers.append(number)
        except (ValueError, RecursionError) as error:
            refuse(number, _problem(error), line)
    return values, lambda: numbers


def _decode(text: str) -> Any:
    with suppress(*_NOT_JSON):
        return _FAST.decode(text)
    if problem := undecoded(text):
        raise UnicodeError(problem)
    return _LENIENT.decode(text)


def _problem(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        near = error.doc[max(error.pos - 20, 0) : error.pos + 20]
        return f"not valid JSON: {error.msg.removesuffix(' at').lower()} near {near!r}"
    return _TOO_DEEP if isinstance(error, RecursionError) else str(error)


def _lines_of_values(line: int, text: str) -> list[int]:
    return _scan(line, text)[1]


def _scan(line: int, text: str) -> tuple[list[Any], list[int], int, Exception | None]:
    """Values that follow each other, their lines, where they stop, and why if that is not the end."""
    values: list[Any] = []
    lines: list[int] = []
    counted = position = 0
    while (position := _BETWEEN_VALUES.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        try:
            value, end = _LENIENT.raw_decode(text, position)
            if problem := undecoded(text[position:end]):
                raise UnicodeError(problem)
        except (ValueError, RecursionError) as error:
            return values, lines, position, error
        line += count_lines(text[counted:position])
        values.append(value)
        lines.append(line)
        counted, position = position, end
    return values, lines, position, None


def read_json_document(pieces: Iterable[str], path: Source) -> Iterator[Values]:
    """The items of an array, or objects that follow each other. Only one piece is in memory at a time."""
    line, text, in_array, patience = 1, "", False, 0
    for piece in chain(pieces, [None]):
        text += piece or ""
        # A record longer than a piece is tried again only once the text has doubled, which keeps time linear.
        if piece is not None and len(text) < patience:
            continue
        while text:
            if not in_array and text.lstrip().startswith("["):
                text, in_array = text.replace("[", " ", 1), True
            values, lines, stop, error = _whole_items(line, text) or _scanned_items(line, text)
            if values:
                yield values, lines
            line, text = line + count_lines(text[:stop]), text[stop:]
            if in_array and text.startswith("]"):
                text, in_array = text[1:], False
            elif error and (piece is None or not _cut_short(error)):
                inside = (
                    count_lines(error.doc[stop : error.pos]) if isinstance(error, json.JSONDecodeError) else 0
                )
                raise BynameError(_problem(error), name_of(path), line + inside)
            elif piece is not None:
                break
        if len(text) > MAX_LINE_CHARACTERS:
            problem = f"this record is longer than the limit of {MAX_LINE_CHARACTERS:,} characters"
            raise BynameError(problem, name_of(path), line)
        patience = min(2 * len(text), MAX_LINE_CHARACTERS) if len(text) > 1 << 20 else 0
    if in_array:
        raise BynameError("the file is cut short: its JSON array is never closed", name_of(path), line)


_Items = tuple[list[Any], Callable[[], Sequence[int]], int, Exception | None]


def _whole_items(line: int, text: str) -> _Items | None:
    """Decode up to the last `},` at once. That succeeds only if it ends an item, as it nearly always does."""
    if stop := text.rfind("},") + 1:
        with suppress(*_NOT_JSON):
            values = _FAST.decode(f"[{text[:stop].lstrip().removeprefix(',')}]")
            if not text[stop:].rstrip().endswith("]"):
                return values, partial(_lines_of_values, line, text[:stop]), stop, None
    return None


def _scanned_items(line: int, text: str) -> _Items:
    values, lines, stop, error = _scan(line, text)
    return values, lambda: lines, stop, error


def _cut_short(error: Exception) -> bool:
    """Whether more text could mend the error. A cut in `-Infinity` or an escape shows a little before the end."""
    if not isinstance(error, json.JSONDecodeError):
        return False
    return error.msg.startswith("Unterminated string") or error.pos >= len(error.doc) - 12
