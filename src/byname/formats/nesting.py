"""JSON values as flat records: posts that lie inside other objects are found on request, never dropped."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from byname.errors import BynameError
from byname.formats.json_records import Values
from byname.formats.rows import (
    FrameRows,
    RecordRows,
    Refuse,
    Rows,
    Wanted,
    are_structs,
    find,
    listed,
    strings,
)

Record = dict[str, Any]

# Lists of hashtags or of labelled mentions have a `text` too, but are not posts.
_HOLDS_POSTS = re.compile("comment|repl|posts|messages|answers|children|thread", re.IGNORECASE)


class Flattener:
    """Turns one source's JSON values into rows."""

    def __init__(self, source: str, wanted: Wanted, keep: Sequence[str], refuse: Refuse) -> None:
        self._source, self._wanted, self._refuse = source, wanted, refuse
        self._paths = [name for name in (*wanted.chosen.values(), *keep) if "." in name]
        self._main_seen = False
        self._containers = 0

    def rows(self, batch: Values) -> Rows:
        values, lines = batch
        if self._wanted.needs_main and values and (texts := strings(values)) is not None:
            self._main_seen = True
            return FrameRows(texts.to_frame(self._wanted.main_name), lines, complete=False)
        if not are_structs(values) and set(map(type, values)) - {dict}:
            values, lines = self._as_records(values, lines())
        rows = RecordRows(values, lines)
        if self._paths:
            rows = RecordRows(
                [{**record, **_at_paths(record, self._paths)} for record in rows.records], lines
            )
        main = self._wanted.main
        if not self._wanted.needs_main:
            rows = self._unwrapped(rows)
        elif main not in self._wanted.chosen:
            self._explain_nesting(rows)
        elif not self._wanted.find(main, rows.names) or any(map(rows.nested, _post_lists(rows.names))):
            rows = self._inner_rows(rows)
        self._main_seen = self._main_seen or bool(self._wanted.fields_in(rows.names))
        if len(rows) and not self._main_seen:
            raise BynameError(self._wanted.missing(rows.names), self._source, rows.lines()[0])
        return rows

    def _as_records(self, values: list[Any], lines: Sequence[int]) -> Values:
        """A bare string is a post's text, and null an empty post."""
        main = self._wanted.main_name
        records, kept = [], []
        for value, line in zip(values, lines, strict=True):
            if value is None or isinstance(value, str) or value != value:
                value = {main: value}
            if isinstance(value, Mapping):
                records.append(dict(value))
                kept.append(line)
            else:
                self._refuse(line, f"expected an object or a string, not {type(value).__name__}", value)
        return records, lambda: kept

    def _unwrapped(self, rows: RecordRows) -> RecordRows:
        """A table saved as one object, such as `{"products": [...]}`, is the list inside it."""
        if len(rows) == 1 and not self._main_seen and not self._wanted.fields_in(rows.names):
            lists = [value for value in rows.records[0].values() if isinstance(value, list)]
            if len(lists) == 1:
                return RecordRows(*self._as_records(lists[0], [rows.lines()[0]] * len(lists[0])))
        return rows

    def _explain_nesting(self, rows: RecordRows) -> None:
        main = self._wanted.main
        outer = self._wanted.find(main, rows.names)
        for key in _post_lists(rows.names) if outer or self._main_seen else rows.names:
            for row in rows.nested(key):
                for inner, _ in _objects(rows.records[row][key], {}):
                    if found := self._wanted.find(main, [name for name in inner if isinstance(name, str)]):
                        problem = (
                            f"the JSON is nested: records with {listed(inner)} lie inside {key!r}. "
                            f"Add --column {main}={found[0]} to read every {found[0]!r}, at any depth"
                        )
                        if outer and outer != found:
                            problem += f", or --column {main}={outer[0]} for the outer records"
                        raise BynameError(problem, self._source, rows.lines()[row])

    def _inner_rows(self, rows: RecordRows) -> RecordRows:
        """Each object that has the chosen key, with the plain values of the objects around it."""
        name = self._wanted.chosen[self._wanted.main]
        records, owners = [], []
        for row, record in enumerate(rows.records):
            if any(record[key] is not None for key in find(name, list(record))):
                within = [record[key] for key in _post_lists(record)]
                found = [record, *_holders(name, within, record)]
            else:
                found = list(_holders(name, record, {}))
            if found and found[-1] is not record:
                found = self._as_thread(found, record)
            # A record with nothing in it stays, as an empty post, unless it is a thread without replies.
            if not found and not any(isinstance(value, list) for value in record.values()):
                found = [record]
            records += found
            owners += [row] * len(found)
        if not records and not self._main_seen:
            return rows

        def lines() -> list[int]:
            outer = rows.lines()
            return [outer[row] for row in owners]

        return RecordRows(records, lines)

    def _as_thread(self, posts: list[Record], container: Record) -> list[Record]:
        """Posts under one title are a thread, even where the file gives it no id."""
        if "thread" not in self._wanted.usual or not self._wanted.find("title", list(container)):
            return posts
        if self._wanted.find("thread", list(_plain_values(container))):
            return posts
        self._containers += 1
        return [{"thread": f"{self._source}#{self._containers}", **post} for post in posts]


def _post_lists(keys: Iterable[str]) -> list[str]:
    return list(filter(_HOLDS_POSTS.search, keys))


def _holders(name: str, value: object, around: Record) -> Iterator[Record]:
    for inner, context in _objects(value, _plain_values(around)):
        if find(name, list(inner)):
            yield {**context, **inner}


def _objects(value: object, around: Record) -> Iterator[tuple[Record, Record]]:
    """Every object within `value`, in the file's order, with the plain values of those that enclose it."""
    stack = [(value, around)]
    while stack:
        value, around = stack.pop()
        if isinstance(value, dict):
            yield value, around
            inside = [item for item in value.values() if isinstance(item, list | dict)]
            around = {**around, **_plain_values(value)} if inside else around
            stack += [(item, around) for item in reversed(inside)]
        elif isinstance(value, list):
            stack += [(item, around) for item in reversed(value)]


def _plain_values(record: Record) -> Record:
    return {key: value for key, value in record.items() if not isinstance(value, list | dict)}


def _at_paths(record: Record, paths: Sequence[str]) -> Record:
    """The values that names such as `user.screen_name` lead to."""
    found = {}
    for path in paths:
        value: Any = record
        for key in path.split("."):
            value = value.get(key) if isinstance(value, Mapping) else None
        if value is not None:
            found[path] = value
    return found
