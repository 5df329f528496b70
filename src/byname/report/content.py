"""The report's data, as the page's script reads it."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import Any

import msgspec
import polars as pl

from byname.products.model import ProductModel
from byname.report.excerpts import pieces
from byname.report.tally import EXAMPLES, MOST_COMPARED, Tally, family_of
from byname.tagging.model import Model

# These bound the file at a few megabytes, however large the forum. Totals always count everything.
MOST_SUBJECTS = 10_000
MOST_NAMES = 30_000
MOST_PAIRS = 30_000
EXAMPLE_BYTES = 4_000_000
MOST_PERIODS = 72

# A small forum is cut into longer periods, so that its trend is more than noise.
_MENTIONS_A_PERIOD = 20
_FEW_PERIODS = 14

# Each with how Polars cuts it and how it is written.
_PERIODS = (
    ("day", "1d", "%Y-%m-%d"),
    ("week", "1w", "%Y-%m-%d"),
    ("month", "1mo", "%Y-%m"),
    ("quarter", "1q", "%Y Q%q"),
    ("year", "1y", "%Y"),
)


def report_data(model: Model, tally: Tally) -> dict[str, Any]:
    """A subject is known by its position in `subjects`, commonest first."""
    names = _names(tally)
    subjects = (
        tally.subjects.join(names.unique("subject", keep="first").select("subject", "name"), on="subject")
        .sort("mentions", "label", "name", descending=[True, False, False], nulls_last=True)
        .with_row_index("at")
    )
    listed = subjects.head(MOST_SUBJECTS)
    places = listed.select("subject", "at")
    period, periods, trend = _trend(tally.days)
    groups = tally.groups.sort("mentions", "by", "group", descending=[True, False, False])
    members = subjects.select("subject", "label").join(tally.membership, on="label")
    is_known = pl.col("label").is_not_null()
    return {
        "kind": model.field,
        "totals": {
            "posts": tally.posts,
            "postsWithMentions": tally.posts_with_mentions,
            "mentions": subjects["mentions"].sum(),
            "known": subjects.filter(is_known)["mentions"].sum(),
            "knownSubjects": subjects.filter(is_known).height,
            "dated": tally.days["mentions"].sum(),
            "first": tally.days["day"].min(),
            "last": tally.days["day"].max(),
            "subjects": subjects.height,
            "names": names.height,
            "pairs": tally.pairs.height,
            "mostCompared": MOST_COMPARED,
        },
        "subjects": _subjects(model, listed),
        "groups": groups.rename({"group": "name"}).to_dicts(),
        "names": names.join(places, on="subject", maintain_order="left")
        .select("at", "name", "mentions", "confidence")
        .head(MOST_NAMES)
        .rows(),
        "pairs": _pairs(tally.pairs, places),
        "period": period,
        "periods": periods,
        "trend": _series(trend.join(places, on="subject")),
        "groupTrend": _series(
            trend.join(members, on="subject").join(
                groups.with_row_index("at").drop("mentions"), on=["by", "group"]
            )
        ),
        "trendTotals": _dense(trend.join(subjects.filter(is_known), on="subject", how="semi"), len(periods)),
        "examples": _examples(tally.examples.join(places, on="subject"), dict(places.rows())),
    }


def _names(tally: Tally) -> pl.DataFrame:
    """Each name of each subject under its commonest spelling, commonest first."""
    return (
        tally.names.sort("mentions", "name", descending=[True, False])
        .group_by("subject", "key", maintain_order=True)
        .agg(pl.first("name"), pl.sum("mentions", "thousandths"))
        .with_columns(confidence=(pl.col("thousandths") / pl.col("mentions") / 1000).round(3))
        .sort("mentions", "name", "subject", descending=[True, False, False])
    )


def _subjects(model: Model, listed: pl.DataFrame) -> list[dict[str, Any]]:
    products = {one.name: one for one in model.catalog.products} if isinstance(model, ProductModel) else {}
    subjects = []
    for row in listed.iter_rows(named=True):
        about: dict[str, Any] = {"name": row["name"], "type": row["label"]}
        if product := products.get(row["label"]):
            family = family_of(product.brand, product.family)
            about = {"name": product.name, "brand": product.brand, "family": family, "id": product.id}
        counts = {"mentions": row["mentions"], "posts": row["posts"], "known": row["label"] is not None}
        confidence = round(row["thousandths"] / row["mentions"] / 1000, 3)
        subjects.append(
            {**{key: cell for key, cell in about.items() if cell}, **counts, "confidence": confidence}
        )
    return subjects


def _pairs(pairs: pl.DataFrame, places: pl.DataFrame) -> list[tuple[Any, ...]]:
    placed = pairs.join(places, on="subject").join(places, left_on="other", right_on="subject")
    ends = "at", "at_right"
    ordered = placed.select(a=pl.min_horizontal(ends), b=pl.max_horizontal(ends), posts="posts")
    return ordered.sort("posts", "a", "b", descending=[True, False, False]).head(MOST_PAIRS).rows()


def _trend(days: pl.DataFrame) -> tuple[str, list[str], pl.DataFrame]:
    """The shortest kind of period that the dates fill few enough of, each period's name, and the counts."""
    first, last = days["day"].min(), days["day"].max()
    if not isinstance(first, date) or not isinstance(last, date):
        return "day", [], days.with_columns(period=pl.lit(0, pl.UInt32))
    most = min(max(int(days["mentions"].sum()) // _MENTIONS_A_PERIOD, _FEW_PERIODS), MOST_PERIODS)
    for period, every, written in _PERIODS:  # noqa: B007 - the last one tried is the one used
        starts = pl.date_range(pl.lit(first).dt.truncate(every), last, every, eager=True)
        if len(starts) <= most:
            break
    numbered = days.with_columns(period=starts.search_sorted(days["day"], "right") - 1)
    return (
        period,
        starts.dt.to_string(written).to_list(),
        numbered.group_by("subject", "period").agg(pl.sum("mentions")),
    )


def _series(trend: pl.DataFrame) -> list[tuple[Any, ...]]:
    return trend.group_by("at", "period").agg(pl.sum("mentions")).sort("at", "period").rows()


def _dense(trend: pl.DataFrame, periods: int) -> list[int]:
    totals = dict(trend.group_by("period").agg(pl.sum("mentions")).rows())
    return [totals.get(period, 0) for period in range(periods)]


def _examples(examples: pl.DataFrame, places: dict[int, int]) -> dict[int, list[Sequence[Any]]]:
    """Every subject's first example, then every subject's second, and so on while there is room."""
    turn = pl.col("lot").rank("ordinal").over("at")
    # The products that people came to read about take their turns sooner.
    ordered = examples.sort(turn * (pl.col("at") + EXAMPLES).sqrt(), "at")
    chosen, size = defaultdict[int, list[Sequence[Any]]](list), 0
    for row in ordered.iter_rows(named=True):
        offset = row["offset"]
        marks = ((m["start"] - offset, m["end"] - offset, places.get(m["subject"], -1)) for m in row["marks"])
        text = pieces(row["text"], marks, row["start"] - offset, row["end"] - offset)
        example = (row["id"][:80], row["title"], row["day"], text)
        size += len(script_json(example))
        if size > EXAMPLE_BYTES:
            break
        chosen[row["at"]].append(example)
    return chosen


def script_json(data: object) -> bytes:
    """JSON that cannot end the script element that holds it."""
    return msgspec.json.encode(data).replace(b"<", b"\\u003c")
