"""Dates in their usual spellings, as times in UTC."""

import re
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Literal

import polars as pl

from byname.errors import BynameError
from byname.formats.rows import as_text, text_of
from byname.text.posts import DAYS_A_YEAR

DateOrder = Literal["dmy", "mdy"]

TIME = pl.Datetime("us")
_MISSING = ["", "-", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "unknown", "0"]
_ISO_TEMPLATE = "0000-01-01T00:00:00"
_CLOCK = (
    r"(?i)(?:T|\s|^)(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})(?::(?<second>[0-9]{2}(?:\.[0-9]+)?))?"
    r"\s*(?:(?<half>[ap])\.?m\b\.?)?\s*(?:Z|UTC|GMT)?(?:(?<zone>[+-][0-9]{2}):?(?<zone_minute>[0-9]{2})?)?"
)
_NUMERIC_DAY = re.compile(r"\b([0-9]{1,2})([/.-])([0-9]{1,2})\2([0-9]{4}|[0-9]{2})\b")
_LONGEST_DATE = 60
_UNIX_EPOCH = date(1970, 1, 1).toordinal()
_SPREADSHEET_EPOCH_DAYS = 25_569  # From a spreadsheet's day 0 to 1970.


class Dates:
    """Reads one source's dates, and remembers whether its day or its month comes first."""

    def __init__(self, order: DateOrder | None = None) -> None:
        self.order = order

    def read(self, column: pl.Series) -> tuple[pl.Series, dict[int, str]]:
        """A column as times, and the problem in each row that cannot be read."""
        if isinstance(column.dtype, pl.Datetime) and column.dtype.time_zone:
            column = column.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        if column.dtype in (pl.Datetime, pl.Date, pl.Null):
            return column.cast(TIME), {}
        if column.dtype.is_numeric():
            column = column.cast(pl.Float64).fill_nan(None).replace(0, None)
            times = _from_numbers(column)
        else:
            column = text_of(column)
            times = _from_iso(column)
        if times.null_count() == column.null_count():
            return times, {}

        rows = (times.is_null() & column.is_not_null()).arg_true()
        rest = text_of(column.gather(rows)).str.strip_chars()
        others = _from_numbers(rest.cast(pl.Float64, strict=False))
        if others.has_nulls():
            others = others.fill_null(self._from_words(rest))
        unread = others.is_null() & ~rest.str.to_lowercase().is_in(_MISSING)
        problems = {row: self._problem(text) for row, text in zip(*(s.filter(unread) for s in (rows, rest)))}  # noqa: B905
        return times.scatter(rows, others), problems

    def _from_words(self, texts: pl.Series) -> pl.Series:
        """Clock times are read all at once. That leaves few distinct days, which are read one by one."""
        days = texts.str.replace(_CLOCK, " ")
        spellings = days.unique(maintain_order=True).to_list()
        self.order = self.order or next(filter(None, map(_order_shown, spellings)), None)
        midnights = pl.Series([_day(spelling, self.order) for spelling in spellings], dtype=TIME)
        clock = texts.str.extract_groups(_CLOCK).struct.unnest()
        return days.replace_strict(spellings, midnights) + clock.select(_since_midnight()).to_series()

    def _problem(self, text: str) -> str:
        if self.order is None and _day(text, "dmy") and _day(text, "mdy") and _NUMERIC_DAY.search(text):
            return f"the date {text!r} may have the day or the month first; add --date-order dmy or mdy"
        return f"cannot read the date {text[:_LONGEST_DATE]!r}; write it as 2024-01-31, or add --column time="


def _from_iso(texts: pl.Series) -> pl.Series:
    """ISO dates of any precision from years to seconds, completed to one spelling and parsed together."""
    text = pl.first().str.strip_suffix("Z").str.replace(" ", "T", literal=True)
    length = pl.first().str.len_bytes()
    whole = pl.when(length.is_in([4, 7, 10, 16, 19])).then(
        pl.first() + pl.lit(_ISO_TEMPLATE).str.slice(length)
    )
    times = pl.first().str.to_datetime("%Y-%m-%dT%H:%M:%S", time_unit="us", strict=False, cache=False)
    return texts.to_frame().select(text).select(whole).select(times).to_series()


def _from_numbers(numbers: pl.Series) -> pl.Series:
    """Years, spreadsheet days, 20240131, and Unix time in any unit: their plausible ranges do not overlap."""
    number = pl.first()
    digits = number.cast(pl.Int64, strict=False).cast(pl.String)
    microseconds = (
        pl.when(number.is_between(1900, 2200))
        .then((digits + "0101").str.to_datetime("%Y%m%d", time_unit="us", strict=False).cast(pl.Int64))
        .when(number.is_between(10_000, 100_000))
        .then(((number - _SPREADSHEET_EPOCH_DAYS) * 86_400).round() * 1e6)
        .when(number.is_between(19_000_101, 22_000_101))
        .then(digits.str.to_datetime("%Y%m%d", time_unit="us", strict=False).cast(pl.Int64))
    )
    for per_second in (1, 1e3, 1e6, 1e9):
        plausible = number.is_between(1e8 * per_second, 1e10 * per_second)
        microseconds = microseconds.when(plausible).then(number * (1e6 / per_second))
    return numbers.to_frame().select(microseconds.round().cast(pl.Int64).cast(TIME)).to_series()


def _since_midnight() -> pl.Expr:
    hour, minute, second, zone, zone_minute = (
        pl.col(name).cast(pl.Float64).fill_null(0)
        for name in ("hour", "minute", "second", "zone", "zone_minute")
    )
    half = pl.col("half").str.to_lowercase()
    hours = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    offset = zone * 60 + pl.when(pl.col("zone").str.starts_with("-")).then(-zone_minute).otherwise(
        zone_minute
    )
    seconds = pl.when((hour <= 24) & (minute < 60) & (second < 61)).then(
        (hours * 60 + minute - offset) * 60 + second
    )
    return (seconds * 1e6).round().cast(pl.Int64).cast(pl.Duration("us"))


def _order_shown(text: str) -> DateOrder | None:
    """The order that a date such as 31/01/2024 proves. Only day-first countries write dots."""
    if not (match := _NUMERIC_DAY.search(text)):
        return None
    first, separator, second = int(match[1]), match[2], int(match[3])
    if first > 12 or second > 12:
        return None if min(first, second) > 12 else "dmy" if first > 12 else "mdy"
    return "dmy" if separator == "." else None


@lru_cache(maxsize=1 << 14)
def _day(text: str, order: DateOrder | None) -> datetime | None:
    from dateutil import parser

    if len(text) > _LONGEST_DATE:
        return None
    try:
        if match := _NUMERIC_DAY.search(text):
            first, second, year = int(match[1]), int(match[3]), match[4]
            day, month = (first, second) if order == "dmy" else (second, first)
            spelling = "%Y %m %d" if len(year) == 4 else "%y %m %d"
            return datetime.strptime(f"{year} {month} {day}", spelling) if order or day == month else None
        # The parser fills gaps from a default, so a date without a year comes back with the default's.
        text = re.sub(r"\b[A-Z]{1,3}[SD]?T\b(?<!OCT)(?<!SEPT)|[·@]", " ", text)
        found: datetime = parser.parse(text, default=datetime(4, 1, 1), ignoretz=True)
    except (ValueError, ArithmeticError):
        return None
    return found if found.year >= 1900 else None


def parse_year(value: object) -> float:
    """One date as a fractional year, such as 2018.5; NaN if it is missing."""
    if isinstance(value, str) and value[4:5] == "-":
        try:
            value = datetime.fromisoformat(value)
        except ValueError:
            return _year_of_text(value)
    if not isinstance(value, date) or value != value:
        return _year_of_text(as_text(value))
    if isinstance(value, datetime) and value.tzinfo:
        value = value.astimezone(UTC)
    return 1970 + (value.toordinal() - _UNIX_EPOCH) / DAYS_A_YEAR


@lru_cache(maxsize=1 << 12)
def _year_of_text(text: str | None) -> float:
    times, problems = Dates().read(pl.Series([text], dtype=pl.String))
    if problems:
        raise BynameError(problems[0])
    return float("nan") if times[0] is None else parse_year(times[0])
