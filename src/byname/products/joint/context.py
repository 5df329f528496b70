"""What is known of a post before its text is read: its heading, board, date and thread."""

from operator import is_
from typing import NamedTuple

import numpy as np

from byname.kernels import Array, char, kernel, step, widened
from byname.text.keys import bytes_key, chain, key_table, slot_of
from byname.text.octets import octet_within
from byname.text.posts import NO_CONTEXT, Batch, Texts

SETTING = np.dtype(
    [
        ("board", "u8"),  # keys and year are 0 where unknown
        ("thread", "u8"),
        ("year", "i4"),
        ("heading", "i4"),  # or -1
        ("first", "i4"),  # the heading's spans
        ("last", "i4"),
        ("slot", "i4"),  # of the thread's summary, or -1
    ],
    align=True,
)

RECALLED = np.dtype([("entity", "i4"), ("mass", "f4")])
SUMMARY = 8
"""Entities that are remembered of a thread."""

THREADS = 1_000_000
"""The threads most recently seen that are sure to be remembered."""

_LONGEST_HEADING = 1000  # Bytes of a title or a board's name that are read.


class Settings(NamedTuple):
    posts: Array
    headings: Texts
    """Each distinct board name and title, as a post of two lines."""
    of_headings: Array
    threaded: bool

    def point_to(self, spans: Array) -> None:
        """Tell each post which of the headings' `spans` are its own heading's."""
        _point_to(self.posts, spans, len(self.of_headings))


_ALONE = Settings(np.array([(0, 0, 0, -1, 0, 0, -1)], SETTING), Texts.blank(0), np.zeros(0, SETTING), False)


def settings_of(batch: Batch) -> Settings:
    if all(map(is_, batch[1:], NO_CONTEXT)):
        return _ALONE
    posts, data, offsets, of_headings = _settings(batch.title, batch.board, batch.thread, batch.year)
    data.flags.writeable = False
    return Settings(posts, Texts(data, offsets), of_headings, len(batch.thread.data) > 0)


@step
def _passing_key(texts: Texts, index: int) -> np.uint64:
    """A key that is quicker than `bytes_key`, for what no model stores. It is 0 for an empty string."""
    start, end = texts.offsets[index], texts.offsets[index + 1]
    key = np.uint64(end - start)
    for at in range(start, end, 8):
        key = chain(key, octet_within(texts.data, at, end))
    return key


@step
def _copy(texts: Texts, index: int, data: Array, size: int, slug: bool) -> int:
    start = texts.offsets[index]
    for at in range(start, min(texts.offsets[index + 1], start + _LONGEST_HEADING)):
        byte = texts.data[at]
        data[size] = char(" ") if slug and (byte == char("-") or byte == char("_")) else byte
        size += 1
    return size


@kernel
def _settings(
    titles: Texts, boards: Texts, threads: Texts, years: Array
) -> tuple[Array, Array, Array, Array]:
    posts, of_headings = np.empty(len(years), SETTING), np.empty(len(years), SETTING)
    room = titles.offsets[-1] - titles.offsets[0] + boards.offsets[-1] - boards.offsets[0] + len(years)
    data, offsets = np.empty(room, np.uint8), np.zeros(len(years) + 1, np.int64)
    slots = 2
    while slots <= 2 * len(years):
        slots *= 2
    seen, count = np.zeros((slots, 2), np.uint64), 0
    for index in range(len(years)):
        post, title = posts[index], _passing_key(titles, index)
        post["board"] = bytes_key(boards.data, boards.offsets[index], boards.offsets[index + 1])
        post["thread"] = _passing_key(threads, index)
        post["year"], post["heading"], post["slot"] = years[index] if 0 < years[index] < 9999 else 0, -1, -1
        post["first"] = post["last"] = 0
        if title or post["board"]:
            key = chain(chain(title, post["board"]), np.uint64(post["year"]))
            slot = slot_of(seen, key)
            if not seen[slot, 1]:
                size = _copy(boards, index, data, offsets[count], True)
                data[size] = char("\n")
                offsets[count + 1] = _copy(titles, index, data, size + 1, False)
                of_headings[count] = post
                count += 1
                seen[slot, 0], seen[slot, 1] = key, count
            post["heading"] = widened(seen[slot, 1]) - 1
    return posts, data[: offsets[count]], offsets[: count + 1], of_headings[:count]


@kernel
def _point_to(posts: Array, spans: Array, headings: int) -> None:
    bounds = np.zeros(headings + 2, np.int32)
    for span in spans:
        bounds[span["post"] + 2] += 1
    for heading in range(headings):
        bounds[heading + 2] += bounds[heading + 1]
    for post in posts:
        post["first"], post["last"] = bounds[post["heading"] + 1], bounds[post["heading"] + 2]


NO_SUMMARIES = np.zeros((0, SUMMARY), RECALLED)
_THREAD = np.dtype([("key", "u8"), ("seen", "i8")])


class Memory:
    """A small summary of each thread seen lately."""

    summaries = NO_SUMMARIES
    _threads = np.zeros(0, _THREAD)
    _table = np.zeros((1, 2), np.uint64)
    _count = _clock = 0

    def __init__(self, limit: int = THREADS) -> None:
        self._limit = limit

    def admit(self, posts: Array) -> None:
        """Give each SETTING row that has a thread the `slot` of its summary."""
        if self._count + len(posts) > len(self._threads):
            self._make_room(len(posts))
        self._count = _admit(self._table, self._threads, self._count, self._clock, posts)
        self._clock += len(posts)

    def _make_room(self, more: int) -> None:
        kept = np.argsort(self._threads["seen"][: self._count])[-self._limit :]
        room = len(kept) + more + min(len(kept), self._limit // 4)
        threads, summaries = np.zeros(room, _THREAD), np.zeros((room, SUMMARY), RECALLED)
        threads[: len(kept)], summaries[: len(kept)] = self._threads[kept], self.summaries[kept]
        self._threads, self.summaries, self._count = threads, summaries, len(kept)
        self._table = key_table(threads["key"][: len(kept)], room)


@kernel
def _admit(table: Array, threads: Array, count: int, clock: int, posts: Array) -> int:
    for index in range(len(posts)):
        post = posts[index]
        if post["thread"]:
            slot = slot_of(table, post["thread"])
            if not table[slot, 1]:
                threads[count]["key"] = post["thread"]
                count += 1
                table[slot, 0], table[slot, 1] = post["thread"], count
            post["slot"] = widened(table[slot, 1]) - 1
            threads[post["slot"]]["seen"] = clock + index
    return count
