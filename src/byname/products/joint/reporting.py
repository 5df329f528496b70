"""From linked spans to the mentions that are reported."""

import numpy as np

from byname.kernels import Array, Row, kernel, step
from byname.products.joint.cues import CHOSEN, OPEN
from byname.products.joint.tables import LETTERS, SILENT
from byname.tagging.model import ROUNDING
from byname.text.posts import FOUND, NO_LABEL

FAINT = 0.1
"""The least score of a mention that a low threshold can ask for."""


@step
def _one_name(before: Row, span: Row, forms: Array, entities: Array) -> bool:
    """Whether two adjacent mentions are one: a brand or nickname and a model, or a name and its number."""
    if not (
        span["joined"] and before["last"] == span["first"] and before["state"] == span["state"] == CHOSEN
    ):
        return False
    first, second = entities[before["entity"]], entities[span["entity"]]
    if before["leader"] >= 0 or first["brand"] != second["brand"] or before["form"] == span["form"]:
        return False
    return bool(
        first["label"] == SILENT or forms[before["form"]]["nickname"] or before["entity"] == span["entity"]
    )


@step
def _is_trim(before: Row, span: Row, forms: Array, entities: Array) -> bool:
    """Whether a few letters right after one product's name say which version it is, and name no other."""
    adjacent = span["joined"] and before["last"] == span["first"] and before["state"] == CHOSEN
    other = before["entity"] != span["entity"] and entities[before["entity"]]["label"] >= 0
    return bool(
        adjacent
        and other
        and forms[span["form"]]["kind"] == LETTERS
        and not forms[before["form"]]["nickname"]
    )


@kernel
def report(spans: Array, forms: Array, entities: Array, ranked: Array) -> Array:
    """FOUND rows for the chosen spans that name a product, and for the doubtful ones that overlap none."""
    found = np.empty(len(spans) * max(ranked.shape[1], 1), FOUND)
    count, previous, start, mention = 0, -1, 0, -1
    for index in range(len(spans)):
        span = spans[index]
        if span["state"] != CHOSEN and not (span["state"] == OPEN and span["score"] >= FAINT):
            continue
        if previous >= 0 and _is_trim(spans[previous], span, forms, entities):
            continue
        score = span["score"]
        if previous >= 0 and span["first"] < spans[previous]["last"]:
            if spans[previous]["state"] == CHOSEN or (
                span["state"] == OPEN and score < spans[previous]["score"]
            ):
                continue
            count, start = mention if mention >= 0 else count, span["start"]
        elif previous >= 0 and _one_name(spans[previous], span, forms, entities):
            if mention >= 0 and spans[previous]["entity"] == span["entity"]:
                score = max(score, found[mention]["score"])
            count = mention if mention >= 0 else count
        else:
            start = span["start"]
        previous, mention = index, -1
        label = NO_LABEL if span["leader"] >= 0 else entities[span["entity"]]["label"]
        if label == SILENT:
            continue
        mention, rank, place = count, 0, 0
        while True:
            row = found[count]
            row["post"], row["start"], row["end"], row["zone"] = (
                span["post"],
                start,
                span["end"],
                span["zone"],
            )
            row["label"], row["score"], row["rank"] = label, score, rank
            count, rank = count + 1, rank + 1
            place = _runner_up(span, index, place, entities, ranked)
            if place == ranked.shape[1] or rank == ranked.shape[1]:
                break
            label, score = (
                entities[ranked[index, place]["entity"]]["label"],
                min(score, ranked[index, place]["rate"]),
            )
            place += 1
    return found[:count]


@step
def _runner_up(span: Row, index: int, place: int, entities: Array, ranked: Array) -> int:
    """The next place in a span's ranking that holds another product."""
    while place < ranked.shape[1]:
        other = ranked[index, place]
        is_other = other["entity"] != span["entity"] and entities[other["entity"]]["label"] != SILENT
        if span["leader"] < 0 and other["rate"] >= ROUNDING and is_other:
            break
        place += 1
    return place
