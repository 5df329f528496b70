"""CoNLL: a token a line with its tag last, and a blank line between messages."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from byname.errors import BynameError
from byname.formats.messages import Message, Span, snap, token_offsets
from byname.formats.sources import Source, name_of, open_text

UNTYPED = "ENTITY"  # The type in a file whose tags are a bare B, I and O.

_MOST_COLUMNS = 16  # A line with more is a sentence.
_PREFIXED = re.compile(r"([BILUES])(?:[-_](\w\S*))?")
_BARE = re.compile(r"[^\W\d_]\w[\w./:-]*")
_COMMENT = re.compile(r"# ?(?:id \S{2}|[\w.]+(?: id)? = \S)")
_HEADER = re.compile(r"(?:token|word)s?\s(?:.*\s)?(?:ner|(?:ner_)?(?:tag|label)s?)\s*", re.IGNORECASE)


class Row(NamedTuple):
    line: int
    fields: list[str]


def read_conll(lines: Iterable[str], path: str) -> list[Message]:
    """Messages tagged in BIO, IOB1, BILOU, BIOES or IO."""
    blocks = list(_blocks(lines))
    rows = list(chain.from_iterable(blocks))
    for row in rows:
        if len(row.fields) < 2:
            raise BynameError(f"expected a token and its tag, not {row.fields[0][:40]!r}", path, row.line)
    check_tags([(row.line, row.fields[-1]) for row in rows], path)
    return [
        Message.of_tokens([row.fields[0] for row in block], spans_of([row.fields[-1] for row in block]))
        for block in blocks
    ]


def read_tokens(path: Source, encoding: str | None = None) -> Iterator[Message]:
    """A file's messages, to be tagged. Any tags that it has are ignored."""
    with open_text(path, encoding) as lines:
        for block in _blocks(lines):
            if wordy := next((row for row in block if len(row.fields) > _MOST_COLUMNS), None):
                raise BynameError("expected one token a line, as CoNLL has", name_of(path), wordy.line)
            yield Message.of_tokens([row.fields[0] for row in block])


def format_conll(tokens: Sequence[str], spans: Iterable[Span]) -> str:
    """One message as token, tab and BIO tag. The spans point into the tokens joined by spaces."""
    tags = ["O"] * len(tokens)
    for first, stop, kind in snap(spans, *token_offsets(tokens)):
        name = "_".join(kind.split())
        tags[first:stop] = [f"B-{name}"] + [f"I-{name}"] * (stop - first - 1)
    return "".join(f"{token}\t{tag}\n" for token, tag in zip(tokens, tags, strict=True)) + "\n"


def check_tags(tags: Sequence[tuple[int, str]], path: str) -> None:
    """Refuse the first tag that does not fit the scheme that most of a file's tags follow."""
    named = [(line, tag) for line, tag in tags if tag != "O"]
    prefixed = 2 * sum(bool(_PREFIXED.fullmatch(tag)) for _, tag in named) >= len(named)
    typed = 2 * sum(len(tag) > 1 for _, tag in named) >= len(named)
    for line, tag in named:
        if prefixed and not (_PREFIXED.fullmatch(tag) and (len(tag) > 1) == typed):
            raise BynameError(f"malformed label {tag[:40]!r}: expected O, or a tag such as B-PER", path, line)
        if not prefixed and (len(named) == len(tags) or not _BARE.fullmatch(tag)):
            problem = (
                f"malformed label {tag[:40]!r}: the last column must hold O or a tag such as B-PER or PER"
            )
            raise BynameError(problem, path, line)


def spans_of(tags: Sequence[str]) -> list[Span]:
    """The token spans that checked tags spell. As in CoNLL's scorer, an I with no B begins one."""
    spans: list[Span] = []
    open_type = None
    for at, tag in enumerate(tags):
        if tag == "O":
            open_type = None
            continue
        parts = _PREFIXED.fullmatch(tag)
        place, kind = (parts[1], parts[2] or UNTYPED) if parts else ("I", tag)
        first = spans.pop().start if place in "ILE" and kind == open_type else at
        spans.append(Span(first, at + 1, kind))
        open_type = kind if place in "BI" else None
    return spans


def _blocks(lines: Iterable[str]) -> Iterator[list[Row]]:
    """Each message's rows, with the token first."""
    numbered = None  # Whether a first column counts the tokens. The first message of several tokens decides.
    held: list[list[Row]] = []
    for block in chain(_rows(lines), [[]]):
        held += [block] if block else []
        if numbered is None and len(block) != 1:
            numbers = [row.fields[0] for row in block if len(row.fields) > 2]
            numbered = len(block) > 1 and numbers in (
                [str(n + first) for n in range(len(block))] for first in (0, 1)
            )
        if numbered is not None:
            yield from ([Row(row.line, row.fields[numbered:] or [""]) for row in rows] for rows in held)
            held = []


def _rows(lines: Iterable[str]) -> Iterator[list[Row]]:
    block: list[Row] = []
    for number, line in enumerate(chain(lines, [""]), 1):
        if not line.strip() or line.startswith("-DOCSTART-"):
            if block:
                yield block
            block = []
        elif block or not (_COMMENT.match(line) or (number == 1 and _HEADER.fullmatch(line))):
            # Where tabs part the columns, a token may be blank or hold a space.
            row = line.rstrip(" \t\n")
            fields = row.split("\t") if "\t" in row else re.split(" +", row.lstrip(" "))
            block.append(Row(number, [fields[0].strip(" "), *(field.strip() for field in fields[1:])]))
