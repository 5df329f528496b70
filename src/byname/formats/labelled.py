"""Labelled messages from CoNLL, JSON Lines with offsets, MSM2013's TSV, or Python values."""

import json
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from itertools import islice, pairwise
from os import PathLike
from typing import Any

from byname.errors import BynameError
from byname.formats.conll import check_tags, read_conll, spans_of
from byname.formats.messages import Message, Span
from byname.formats.sources import Source, expand, name_of, open_text
from byname.text.folding import fold
from byname.text.posts import mend

Labelled = Source | Iterable[Source | Message | Mapping[str, Any]]
"""A path, or an iterable of paths, of `Message`s, or of dicts shaped like the JSON lines."""

# What byname's own output, Prodigy, spaCy, doccano and Hugging Face call these fields.
_SPANS = ("mentions", "spans", "entities", "labels", "label")
_TAGS = ("tags", "ner_tags", "labels")
_SPAN_FIELDS = (("start", "start_offset"), ("end", "end_offset"), ("type", "label"))

_MSM_TYPES = ("PER", "LOC", "ORG", "MISC")
_MSM_ROW = re.compile(r'[^\t]*\t[\s"]*\w+/[^\t]+\t[^\t]* ')
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_OPENS_JSON = re.compile(r'\s*\[?\s*\{\s*"[^"]*"\s*:')


class LabelWarning(UserWarning):
    """Some labels of a file could not be used."""


def read_labelled(labelled: Labelled, *, encoding: str | None = None) -> list[Message]:
    """All the messages. A file's format is told from its content, since these files go by many extensions."""
    messages: list[Message] = []
    if hasattr(labelled, "columns"):
        raise BynameError("give a data frame's rows as dicts: frame.to_dicts() or frame.to_dict('records')")
    for number, item in enumerate([labelled] if isinstance(labelled, str | PathLike) else labelled, 1):
        if isinstance(item, Message):
            spans = item.spans if _in_order(item) else _checked(item.text, item.spans, "messages", number)
            messages.append(item if spans is item.spans else item._replace(spans=spans))
        elif isinstance(item, str | PathLike):
            for path in expand([item]):
                messages += _read_file(path, encoding)
        else:
            messages.append(_from_record(item, "messages", number))
    return _with_one_spelling(messages)


def _with_one_spelling(messages: list[Message]) -> list[Message]:
    """Give types that differ only in case, or by a stray full stop, their commonest spelling."""
    counts = Counter(span.type for message in messages for span in message.spans)
    usual: dict[str, str] = {}
    spelled = {kind: usual.setdefault(fold(kind).strip(".,;"), kind) for kind, _ in counts.most_common()}
    if len(usual) == len(spelled):
        return messages
    return [
        message._replace(spans=tuple(span._replace(type=spelled[span.type]) for span in message.spans))
        for message in messages
    ]


def _in_order(message: Message) -> bool:
    """A quick pass for messages that were read before."""
    at = 0
    for span in message.spans:
        if type(span) is not Span or not at <= span.start < span.end:
            return False
        at = span.end
    return at <= len(message.text)


def _read_file(path: Source, encoding: str | None) -> list[Message]:
    with open_text(path, encoding) as opened:
        lines = list(opened)
    head = list(islice(filter(str.strip, lines), 100))
    if not head:
        raise BynameError("there are no labelled messages in this file", name_of(path))
    if _OPENS_JSON.match("".join(head[:3])):
        messages = list(_read_json_lines(lines, name_of(path)))
    elif any(map(_MSM_ROW.match, head)):
        messages = _read_msm(lines, name_of(path))
    else:
        messages = read_conll(lines, name_of(path))
    return messages


def _read_json_lines(lines: Iterable[str], path: str) -> Iterator[Message]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                record = json.loads(line)  # Unlike the fast parsers, it accepts half an emoji.
            except (ValueError, RecursionError) as error:
                problem = f"expected one JSON object a line ({getattr(error, 'msg', 'too large')})"
                raise BynameError(problem, path, number) from None
            # Prodigy's exports keep the examples that were turned down.
            if not isinstance(record, dict) or record.get("answer") not in ("reject", "ignore"):
                yield _from_record(record, path, number)


def _first(record: Mapping[str, Any], names: Sequence[str]) -> Any:
    return next((record[name] for name in names if record.get(name) is not None), None)


def _strings(values: Any) -> bool:
    return isinstance(values, list | tuple) and all(isinstance(value, str) for value in values)


def _from_record(record: Any, path: str, line: int) -> Message:
    if not isinstance(record, Mapping):
        raise BynameError('expected an object with "text" and "mentions"', path, line)
    tokens, tags = record.get("tokens"), _first(record, _TAGS)
    if tokens and tags and _strings(tokens) and _first(record, _SPANS[:3]) is None:
        if not _strings(tags) or len(tags) != len(tokens):
            raise BynameError("expected one tag, such as B-PER, for each token", path, line)
        check_tags([(line, "O"), *((line, tag) for tag in tags)], path)
        return Message.of_tokens([mend(token) for token in tokens], spans_of(tags))
    text, given = record.get("text"), _first(record, _SPANS)
    if not isinstance(text, str):
        raise BynameError('expected "text" with "mentions", or "tokens" with "tags"', path, line)
    if given is not None and not isinstance(given, list | tuple):
        raise BynameError("expected a list of mentions", path, line)
    return Message(mend(text), _checked(text, given or (), path, line))


def _checked(text: str, given: Iterable[Any], path: str, line: int) -> tuple[Span, ...]:
    """Spans from objects or from [start, end, type] lists, in order and without the spaces at their ends."""
    spans = set()
    for one in given:
        fields = [_first(one, names) for names in _SPAN_FIELDS] if isinstance(one, Mapping) else one
        match fields:
            case [int() | float() as a, int() | float() as b, str(kind)] if (
                a % 1 == b % 1 == 0 and kind.strip()
            ):
                start, end = int(a), int(b)
                covered = text[start:end]
            case _:
                problem = f"malformed label {one!r:.60}: expected a start, an end and a type"
                raise BynameError(problem, path, line)
        if not 0 <= start <= end <= len(text):
            raise BynameError(
                f"offsets {start}-{end} do not fit a text of {len(text)} characters", path, line
            )
        if isinstance(one, Mapping) and one.get("text") not in (None, covered):
            problem = (
                f"offsets {start}-{end} hold {covered!r}, not {one['text']!r}; they must count code points"
            )
            raise BynameError(problem, path, line)
        if name := covered.strip():
            start += covered.index(name)
            spans.add(Span(start, start + len(name), mend(kind.strip())))
        else:
            raise BynameError(f"offsets {start}-{end} hold no text", path, line)
    ordered = tuple(sorted(spans))
    for one, other in pairwise(ordered):
        if other.start < one.end:
            raise BynameError(
                f"mentions {one.start}-{one.end} and {other.start}-{other.end} overlap", path, line
            )
    return ordered


def _read_msm(lines: Iterable[str], path: str) -> list[Message]:
    """Rows of id, `TYPE/name;` pairs and text. The names have no offsets, so they are looked for."""
    messages, lost = list[Message](), list[int]()
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        fields = [_unquoted(field.strip()) for field in line.split("\t", 2)]
        if not messages and not _MSM_ROW.match(line) and not (fields[2:] and fields[2] and not fields[1]):
            continue  # A title or a header.
        if len(fields) < 3:
            raise BynameError("expected an id, labels and a text, parted by tabs", path, number)
        message = Message.of_tokens(fields[2].split())
        spans: list[Span] = []
        for label in filter(str.strip, fields[1].split(";")):
            kind, _, name = (part.strip() for part in label.partition("/"))
            if not name or not kind.isidentifier():
                raise BynameError(f"malformed label {label[:40]!r}: expected TYPE/name", path, number)
            if place := _locate(name, message.text, spans):
                spans.append(Span(*place, _msm_type(kind)))
            else:
                lost.append(number)
        messages.append(message._replace(spans=tuple(sorted(spans))))
    if lost:
        places = ", ".join(map(str, lost[:10])) + ", ..." * (len(lost) > 10)
        note = f"{path}: left out {len(lost)} labelled names that are not in their text (lines {places})"
        warnings.warn(note, LabelWarning, stacklevel=2)
    return messages


def _unquoted(field: str) -> str:
    quoted = _QUOTED.fullmatch(field)
    return quoted[1].replace('""', '"') if quoted else field


def _msm_type(written: str) -> str:
    """The challenge's files hold slips such as "Org" and "MISRC"."""
    return next(iter(get_close_matches(written.upper(), _MSM_TYPES, 1, 0.87)), written.upper())


def _locate(name: str, text: str, taken: Sequence[Span]) -> tuple[int, int] | None:
    """A free place that spells the name: best as whole words, in the same case, and after the last name."""
    pattern = " ?".join(map(re.escape, re.findall(r"\w+|\S", name)))
    places = [
        found
        for found in re.finditer(rf"(?<!\w){pattern}(?=s?(?!\w))", text, re.IGNORECASE)
        if not any(span.start < found.end() and found.start() < span.end for span in taken)
    ]
    after = taken[-1].end if taken else 0
    return min(places, key=lambda found: (found[0] != name, found.start() < after)).span() if places else None
