"""P(entity | context): a mixture over the title, thread, post, board, family, brand and whole forum."""

from typing import NamedTuple

import numpy as np

from byname.kernels import Array, Row, step
from byname.products.joint import tables
from byname.products.joint.context import SUMMARY
from byname.products.joint.tables import (
    BOARD,
    BRAND,
    FAMILY,
    FORUM,
    POST,
    SILENT,
    SOURCES,
    THREAD,
    TITLE,
    Expecting,
)
from byname.text.keys import chain, find
from byname.text.posts import BODY, SIGNATURE

OPEN, CHOSEN, COVERED = range(3)
"""A span's `state`: unlikely, a mention, or overlapped by one."""

CUE = np.dtype([("entity", "i4"), ("brand", "i4"), ("family", "i4"), ("source", "i4"), ("mass", "f4")])
"""Something that has been named, and how much that counts."""
PLACE = np.dtype([("board", "u8"), ("trust", "f4"), ("year", "i4")])

_OF_HEADING = 16
_NEARBY = 4  # Mentions on each side of a span that speak for the post.
_REACH = 32  # Spans on each side among which they are looked for.
_FADE = 0.85  # What is left of a thread's summary after each post that adds to it.
_ASIDE = 0.3  # A brand or a series says less of what a thread is about than a product does.
_UNPROMPTED = 0.25  # The share of a brand's mentions that nothing around them explains.
MOST = _OF_HEADING + SUMMARY + 2 * _NEARBY


class Scene(NamedTuple):
    """The context of the span at hand."""

    cues: Array
    weights: Array
    """float64[2, SOURCES]: each source's weight here, and the same over the mass of its cues."""
    parts: Array
    """float64[SOURCES]: each source's part in the latest expectation."""
    place: Row
    cued: Array
    """bool[entities]: scratch space for marking the families of the cues."""


@step
def _cue(scene: Scene, count: int, entities: Array, entity: int, source: int, mass: float) -> int:
    cue = scene.cues[count]
    cue["entity"], cue["brand"], cue["source"], cue["mass"] = entity, entities[entity]["brand"], source, mass
    cue["family"] = entities[entity]["family"]
    return count + 1


@step
def _speaks(span: Row) -> bool:
    return bool(span["state"] == CHOSEN and span["telling"] and span["zone"] != SIGNATURE)


@step
def recall(setting: Row, headings: Array, summaries: Array, expecting: Expecting, scene: Scene) -> int:
    """Set the scene for a post with the cues of its heading and thread, and return how many there are."""
    board = find(expecting.boards.table, setting["board"]) if setting["board"] else -1
    scene.place["board"], scene.place["year"] = setting["board"], setting["year"]
    scene.place["trust"] = expecting.boards.values[board] if board >= 0 else 0
    count = 0
    for index in range(setting["first"], setting["last"]):
        if _speaks(headings[index]) and count < _OF_HEADING:
            count = _cue(
                scene, count, expecting.entities, headings[index]["entity"], TITLE, headings[index]["score"]
            )
    for place in range(SUMMARY if setting["slot"] >= 0 else 0):
        recalled = summaries[setting["slot"], place]
        if recalled["mass"] > 0:
            count = _cue(scene, count, expecting.entities, recalled["entity"], THREAD, recalled["mass"])
    return count


@step
def look_around(
    spans: Array, index: int, start: int, end: int, expecting: Expecting, scene: Scene, count: int
) -> int:
    """Add as cues the mentions near a span. One that looks the same would only echo the span's own guess."""
    span = spans[index]
    for direction in range(-1, 2, 2):
        other, taken = index + direction, 0
        while start <= other < end and taken < _NEARBY and abs(other - index) <= _REACH:
            near = spans[other]
            apart = near["last"] <= span["first"] or near["first"] >= span["last"]
            if _speaks(near) and apart and near["surface"] != span["surface"]:
                taken += 1
                count = _cue(scene, count, expecting.entities, near["entity"], POST, near["score"] / taken)
            other += direction
    return count


@step
def apportion(count: int, expecting: Expecting, scene: Scene) -> int:
    """Share the weight among the sources that have something to say with the first `count` cues."""
    mass = scene.parts
    mass[TITLE] = mass[THREAD] = mass[POST] = mass[BRAND] = 0
    mass[BOARD], mass[FORUM] = scene.place["trust"], 1
    for index in range(count):
        cue = scene.cues[index]
        mass[BRAND] += cue["mass"]
        mass[cue["source"]] += cue["mass"] * (cue["entity"] != cue["brand"])
    mass[FAMILY] = mass[TITLE] + mass[THREAD] + mass[POST]
    total = 0.0
    for source in range(SOURCES):
        scene.weights[0, source] = expecting.sources[source] * min(mass[source], 1.0)
        total += scene.weights[0, source]
    for source in range(SOURCES):
        scene.weights[0, source] *= 1 / total
        scene.weights[1, source] = scene.weights[0, source] / max(mass[source], 1e-9)
    return count


@step
def timeliness(entity: Row, year: int, ages: Array) -> float:
    if not (entity["year"] and year):
        return 1.0
    return ages[max(0, min(int(year) - entity["year"] + tables.UNRELEASED, tables.AGES - 1))]  # type: ignore[no-any-return]


@step
def expect(number: int, expecting: Expecting, scene: Scene, count: int) -> float:
    """P(entity | context), leaving each source's part in `scene.parts`."""
    entity, parts, weights = expecting.entities[number], scene.parts, scene.weights
    parts[TITLE] = parts[THREAD] = parts[POST] = parts[BOARD] = 0
    named = kin = near = 0.0
    is_brand = entity["brand"] == number
    for index in range(count):
        cue = scene.cues[index]
        kin += cue["mass"] * (cue["brand"] == entity["brand"])
        near += cue["mass"] * (cue["family"] == entity["family"])
        if cue["entity"] == number and not is_brand:
            parts[cue["source"]] += cue["mass"] * weights[1, cue["source"]]
            named += cue["mass"] * weights[1, cue["source"]]
    if entity["on_boards"] and weights[0, BOARD]:
        share = find(expecting.boards.table, chain(scene.place["board"], entity["key"]))
        parts[BOARD] = expecting.boards.values[share] * weights[0, BOARD] if share >= 0 else 0
    timely = timeliness(entity, scene.place["year"], expecting.ages)
    by_brand, by_forum = weights[1, BRAND], weights[0, FORUM]
    if is_brand:  # No cue is a brand's own, so the weight that they hold goes to its kin and its usual rate.
        by_brand *= (1 - by_forum) / max(weights[0, BRAND], 1e-9)
        by_forum = max(by_forum, _UNPROMPTED)
    parts[BRAND] = kin * by_brand * min(entity["of_brand"] * timely, 1.0)
    parts[FORUM] = by_forum * min(entity["of_forum"] * timely, 1.0)
    parts[FAMILY] = 0 if is_brand else near * weights[1, FAMILY] * entity["of_family"]
    return named + parts[FAMILY] + parts[BOARD] + parts[BRAND] + parts[FORUM]  # type: ignore[no-any-return]


@step
def remember(spans: Array, start: int, end: int, summaries: Array, slot: int, entities: Array) -> None:
    """Add a post's own mentions to its thread's summary, each in place of the faintest if need be."""
    faded = False
    for index in range(start, end):
        span = spans[index]
        if not _speaks(span) or span["zone"] != BODY:
            continue
        place = 0
        for other in range(0 if faded else SUMMARY):
            mass = summaries[slot, other]["mass"]
            summaries[slot, other]["mass"] = mass * _FADE if mass > 1e-3 else 0
        for other in range(SUMMARY):
            if summaries[slot, other]["entity"] == span["entity"]:
                place = other
                break
            if summaries[slot, other]["mass"] < summaries[slot, place]["mass"]:
                place = other
        recalled, faded = summaries[slot, place], True
        before = recalled["mass"] if recalled["entity"] == span["entity"] else 0.0
        mass = span["score"] * (_ASIDE if entities[span["entity"]]["label"] == SILENT else 1.0)
        recalled["entity"], recalled["mass"] = span["entity"], before + mass
