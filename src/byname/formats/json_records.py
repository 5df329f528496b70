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
from byname.formats.flat_json import PLAIN_KEY, flat_schema, read_flat
from byname.formats.rows import Refuse, Rows
from byname.formats.sources import (
    MAX_LINE_BYTES,
    Block,
    Source,
    count_lines,
    name_of,
    split_lines,
    undecoded,
)

Values = tuple[list[Any], Callable[[], Sequence[int]]]
"""Decoded values (all structs, or none), and a way to work out their line numbers."""

_FAST = msgspec.json.Decoder()
# The standard parser is slower, but accepts what real dumps hold: half an emoji, NaN, a raw tab.
_LENIENT = json.JSONDecoder(strict=False)
_NOT_JSON = (msgspec.DecodeError, ValueError, RecursionError)
_BETWEEN_VALUES = re.compile(r"[\s,]*")
_OPENS_ARRAY = re.compile(rb"\s*\[")
_MOST_KEYS = 200
_SMALL = 1 << 18
_TOO_DEEP = "this record is nested too deeply"


class _Decoder:
    """Decodes objects into structs once their keys are known, which takes half the time that dicts do."""

    def __init__(self, *, lines: bool) -> None:
        self._lines = lines
        self._keys: list[str] = []
        self._known: Callable[[bytes], list[Any]] | None = None

    def decode(self, data: bytes) -> list[Any]:
        if self._known:
            with suppress(msgspec.ValidationError):  # A new key, or a value that is no object.
                return self._known(data)
        values: list[Any] = _FAST.decode_lines(data) if self._lines else _FAST.decode(data)
        if set(map(type, values)) == {dict}:
            self._learn(sorted(set(self._keys).union(*values)))
        return values

    def _learn(self, keys: list[str]) -> None:
        self._known = None
        if 0 < len(keys) <= _MOST_KEYS and all(map(PLAIN_KEY.fullmatch, keys)):
            names = {f"key{number}": key for number, key in enumerate(keys)}
            fields: Any = [(name, Any, None) for name in names]
            record: Any = msgspec.defstruct(
                "Record", fields, rename=names, forbid_unknown_fields=True, gc=False
            )
            decoder = msgspec.json.Decoder(record if self._lines else list[record])
            self._keys, self._known = keys, decoder.decode_lines if self._lines else decoder.decode


def read_json_lines(blocks: Iterable[Block], refuse: Refuse) -> Iterator[Values | Rows]:
    """One value a line."""
    decoder, schema = _Decoder(lines=True), None
    for block in blocks:
        worthwhile = schema and len(block.data) > _SMALL
        if worthwhile and (rows := read_flat(block, schema, partial(_numbered_values, block))):
            yield rows
            continue
        try:
            values = decoder.decode(block.data)
        except _NOT_JSON:
            yield _line_by_line(block, refuse)
        else:
            schema = flat_schema(values) or schema
            yield values, partial(_lines_of_values, block)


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


def _numbered_values(block: Block) -> tuple[list[Any], list[int]]:
    return _scan(block.line, block.text)[:2]


def _lines_of_values(block: Block) -> list[int]:
    return _numbered_values(block)[1]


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
            error.__traceback__ = error.__context__ = None  # They would keep each block alive in a cycle.
            return values, lines, position, error
        line += count_lines(text[counted:position])
        values.append(value)
        lines.append(line)
        counted, position = position, end
    return values, lines, position, None


def read_json_document(pieces: Iterable[bytes], path: Source) -> Iterator[Values]:
    """The items of an array, or objects that follow each other. Only one piece is in memory at a time."""
    held, in_array, patience = Block(1, b""), False, 0
    decoder = _Decoder(lines=False)
    for piece in chain(pieces, [None]):
        held = Block(held.line, held.data + (piece or b""))
        # A record longer than a piece is tried again only once the text has doubled, which keeps time linear.
        if piece is not None and len(held.data) < patience:
            continue
        while held.data:
            if not in_array and _OPENS_ARRAY.match(held.data):
                held, in_array = Block(held.line, held.data.replace(b"[", b" ", 1)), True
            batch, held, error = _whole_items(held, decoder) or _scanned_items(held)
            if batch[0]:
                yield batch
            if in_array and held.data.startswith(b"]"):
                held, in_array = Block(held.line, held.data[1:]), False
            elif error and (piece is None or not _cut_short(error)):
                past = (
                    count_lines(error.doc[error.pos :]) if isinstance(error, json.JSONDecodeError) else None
                )
                line = held.line if past is None else held.line + count_lines(held.data) - past
                raise BynameError(_problem(error), name_of(path), line)
            elif error:
                break
        if len(held.data) > MAX_LINE_BYTES:
            problem = f"this record is longer than the limit of {MAX_LINE_BYTES:,} bytes"
            raise BynameError(problem, name_of(path), held.line)
        patience = min(2 * len(held.data), MAX_LINE_BYTES) if len(held.data) > _SMALL else 0
    if in_array:
        raise BynameError("the file is cut short: its JSON array is never closed", name_of(path), held.line)


_Items = tuple[Values, Block, Exception | None]
"""The values at a block's start, the rest of it, and why that could not be decoded."""


def _whole_items(block: Block, decoder: _Decoder) -> _Items | None:
    """Decode up to the last `},` at once. That succeeds only if it ends an item, as it nearly always does."""
    if stop := block.data.rfind(b"},") + 1:
        items = Block(block.line, block.data[:stop])
        with suppress(*_NOT_JSON):
            values = decoder.decode(b"".join([b"[", items.data, b"]"]))
            rest = Block(block.line + count_lines(items.data), block.data[stop + 1 :])
            return (values, partial(_lines_of_values, items)), rest, None
    return None


def _scanned_items(block: Block) -> _Items:
    text = block.text
    values, lines, stop, error = _scan(block.line, text)
    rest = Block(block.line + count_lines(text[:stop]), text[stop:].encode(errors="surrogateescape"))
    return (values, lambda: lines), rest, error


def _cut_short(error: Exception) -> bool:
    """Whether more text could mend the error. A cut in a word such as `false` shows a little early."""
    if not isinstance(error, json.JSONDecodeError):
        return False
    return error.msg.startswith("Unterminated string") or error.pos >= len(error.doc) - 12
