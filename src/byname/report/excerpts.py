"""Example posts: a stretch of text around a mention, with every mention in it marked."""

from collections.abc import Iterable
from typing import Any

from byname.text.posts import Mention

REACH = 160
"""Characters shown on each side of the mention."""

Piece = str | tuple[str, Any]
"""Plain text, or a mention's text with its mark. A page then needs no offsets."""


def caption(mention: Mention) -> str:
    """What to write beside a marked mention."""
    label = mention.type or mention.product or "not in the catalog"
    return f"{label}, {mention.zone}" if mention.zone else label


def pieces(text: str, marks: Iterable[tuple[int, int, Any]], start: int, end: int) -> list[Piece]:
    """The text around `text[start:end]`, cut at spaces, with those of the ordered marks that fit."""
    first, last = max(start - REACH, 0), min(end + REACH, len(text))
    if first > 0:
        first = max(first, text.find(" ", first, start) + 1)
    if last < len(text) and (space := text.rfind(" ", end, last)) >= 0:
        last = space
    parts: list[Piece] = []
    at, lead = first, "… " if first else ""
    for mark_start, mark_end, mark in marks:
        if at <= mark_start and mark_end <= last:
            parts += [lead + text[at:mark_start], (text[mark_start:mark_end], mark)]
            at, lead = mark_end, ""
    return [part for part in (*parts, lead + text[at:last] + ("\u00a0…" if last < len(text) else "")) if part]
