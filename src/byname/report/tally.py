"""Add up a stream of tagged posts. Memory follows the number of distinct things counted, not of posts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from byname.products.counting import name_keys, spelling
from byname.products.model import ProductModel
from byname.progress import stage
from byname.report.excerpts import REACH
from byname.tagging.model import Model
from byname.tagging.tables import Tagged

EXAMPLES = 20
"""The most posts kept for one subject."""
MOST_COMPARED = 8
"""A post that names more subjects than this is a list, not a comparison."""

_POST_APART = 1 << 32  # More than any offset, so that a post and an offset make one number.
_PARTS = 16  # Partial sums held before they are added up.
_WITH_EXAMPLES = 3000  # Subjects, commonest first, whose examples are kept once there are more.


class Sums:
    """Columns summed by key, a batch at a time."""

    def __init__(self, *keys: str) -> None:
        self._keys, self._parts = keys, list[pl.DataFrame]()

    def add(self, rows: pl.DataFrame, *sums: pl.Expr) -> None:
        self._parts.append(rows.group_by(self._keys).agg(sums))
        if len(self._parts) > _PARTS:
            self._parts = [self.total()]

    def total(self) -> pl.DataFrame:
        return pl.concat(self._parts).group_by(self._keys).sum()


@dataclass(frozen=True)
class Tally:
    """A subject is a product, a name that the catalog lacks, or an entity's name with its type."""

    posts: int
    posts_with_mentions: int
    membership: pl.DataFrame
    """label, by, group"""
    subjects: pl.DataFrame
    """subject, label (the product or type), mentions, posts, thousandths (the sum of the scores)"""
    names: pl.DataFrame
    """subject, key, name (as written), mentions, thousandths"""
    groups: pl.DataFrame
    """by (brand, family or type), group, mentions, posts"""
    days: pl.DataFrame
    """subject, day, mentions"""
    pairs: pl.DataFrame
    """subject, other, posts"""
    examples: pl.DataFrame
    """subject, lot, id, title, day, text, offset (where that text starts in its post), start, end, marks"""


def count(model: Model, tagged: Iterable[Tagged]) -> Tally | None:
    """None if there are no posts."""
    grouping = _grouping(model)
    subjects, names, groups = Sums("subject", "label"), Sums("subject", "key", "name"), Sums("by", "group")
    days, pairs, examples = Sums("subject", "day"), Sums("subject", "other"), list[pl.DataFrame]()
    mentions, posts = (
        pl.len().cast(pl.Int64).alias("mentions"),
        pl.col("post").n_unique().cast(pl.Int64).alias("posts"),
    )
    scores = (pl.col("score") * 1000).round().cast(pl.Int64).sum().alias("thousandths")
    seen = with_mentions = 0
    with stage("Counting mentions") as advance:
        for frame, table in tagged:
            frame = _with_context(frame)
            rows = _with_subjects(frame, table, model.field)
            subjects.add(rows, mentions, posts, scores)
            names.add(rows, mentions, scores)
            groups.add(rows.join(grouping, on="label"), mentions, posts)
            days.add(rows.drop_nulls("day"), mentions)
            pairs.add(_pairs(rows), posts)
            examples.append(_examples(frame, rows))
            if len(examples) > _PARTS:
                examples = [_thinned(examples, subjects.total())]
            seen, with_mentions = seen + frame.height, with_mentions + rows["post"].n_unique()
            advance(frame.height)
    if not seen:
        return None
    return Tally(
        posts=seen,
        posts_with_mentions=with_mentions,
        membership=grouping,
        subjects=subjects.total(),
        names=names.total(),
        groups=groups.total(),
        days=days.total(),
        pairs=pairs.total(),
        examples=_thinned(examples, subjects.total()),
    )


def _grouping(model: Model) -> pl.DataFrame:
    rows: list[tuple[str, str, str | None]]
    if isinstance(model, ProductModel):
        products = model.catalog.products
        rows = [(one.name, "brand", one.brand) for one in products if one.brand]
        rows += [(one.name, "family", family_of(one.brand, one.family)) for one in products if one.family]
    else:
        rows = [(kind, "type", kind) for kind in model.labels]
    return pl.DataFrame(rows, dict.fromkeys(("label", "by", "group"), pl.String), orient="row")


def family_of(brand: str, family: str | None) -> str | None:
    """A family's name with its brand, since two brands may each have a "Pro" line."""
    if family is None or family.casefold().startswith(brand.casefold()):
        return family
    return f"{brand} {family}"


def _with_context(frame: pl.DataFrame) -> pl.DataFrame:
    title = pl.col("title") if "title" in frame.columns else pl.lit(None, pl.String)
    day = pl.col("time").dt.date() if "time" in frame.columns else pl.lit(None, pl.Date)
    return frame.select("id", "text", title=title, day=day)


def _with_subjects(frame: pl.DataFrame, table: pl.DataFrame, field: str) -> pl.DataFrame:
    rows = table.select(
        "post",
        "start",
        "end",
        "score",
        label=field,
        name=spelling(pl.col("text")),
        key=pl.Series(name_keys(table["text"])),
        day=frame["day"].gather(table["post"]),
    )
    by_name = pl.col("label").is_null() | (field == "type")
    return rows.with_columns(subject=pl.struct("label", pl.when(by_name).then("key")).hash())


def _pairs(rows: pl.DataFrame) -> pl.DataFrame:
    named = rows.select("post", "subject").unique().filter(pl.len().over("post") <= MOST_COMPARED)
    both = named.join(named.rename({"subject": "other"}), on="post")
    return both.filter(pl.col("subject") < pl.col("other"))


def _examples(frame: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """A fair draw for each subject: the posts whose hashes are lowest, cut down to what can be shown."""
    firsts = rows.unique(["subject", "post"], keep="first").select("subject", "post", "start", "end")
    lots = frame.select(pl.struct("id", "text").hash()).to_series()
    drawn = _lowest(firsts.with_columns(lot=lots.gather(firsts["post"])))
    drawn = drawn.hstack(frame[drawn["post"]]).with_columns(marks=_nearby(rows, drawn)).drop("post")
    # One character more than is shown tells that the post goes on.
    offset = (pl.col("start") - REACH - 1).clip(0)
    # Concatenating copies the slice, which lets the batch's buffer go.
    text = pl.col("text").str.slice(offset, pl.col("end") + REACH + 1 - offset) + ""
    return drawn.with_columns(text, pl.col("title").str.head(REACH), offset=offset)


def _nearby(rows: pl.DataFrame, drawn: pl.DataFrame) -> pl.Series:
    """For each drawn mention, the list of those within reach. A long post may hold thousands of others."""
    places = rows["post"] * _POST_APART + rows["start"]
    first, last = (
        places.search_sorted(drawn["post"] * _POST_APART + edge)
        for edge in (drawn["start"] - REACH, drawn["end"] + REACH)
    )
    runs = pl.select(at=pl.int_ranges(first, last)).with_row_index().explode("at")
    marks = runs.with_columns(marks=rows.select("start", "end", "subject").to_struct().gather(runs["at"]))
    return marks.group_by("index", maintain_order=True).agg("marks")["marks"]


def _lowest(examples: pl.DataFrame) -> pl.DataFrame:
    ordered = examples.unique(["subject", "lot"]).sort("lot", "subject")
    return ordered.filter(pl.int_range(pl.len()).over("subject") < EXAMPLES)


def _thinned(parts: Sequence[pl.DataFrame], subjects: pl.DataFrame) -> pl.DataFrame:
    commonest = subjects.top_k(_WITH_EXAMPLES, by=["mentions", "subject"])
    return _lowest(pl.concat(parts).join(commonest, on="subject", how="semi"))
