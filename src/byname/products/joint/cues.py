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
from byname.text.keys import amount, chain
from byname.text.posts import BODY, SIGNATURE

OPEN, CHOSEN, COVERED = range(3)
"""A span's `state`: unlikely, a mention, or overlapped by one."""

CUE = np.dtype([("named", "u4", (3,)), ("source", "u4"), ("mass", "f8")])
"""Something that has been named, and how much that counts. It names an entity, its family and its brand."""
PLACE = np.dtype([("board", "u8"), ("trust", "f4"), ("year", "i4"), ("cues", "i8")])

_ENTITY, _FAMILY, _BRAND = range(3)

_OF_HEADING = 16
_NEARBY = 4  # Mentions on each side of a span that speak for the post.
_REACH = 32  # Spans on each side among which they are looked for.
_FADE = 0.85  # What is left of a thread's summary after each post that adds to it.
_ASIDE = 0.3  # A brand or a series says less of what a thread is about than a product does.
_UNPROMPTED = 0.25  # The share of a brand's mentions that nothing around them explains.
MOST = _OF_HEADING + SUMMARY + 2 * _NEARBY
_ALL = MOST + 1


class Scene(NamedTuple):
    """The context of the span at hand."""

    place: Row
    cues: Array
    slots: Array
    """uint8[3, entities]: for each entity, family and brand, its row of `masses`. Row 0 stays empty."""
    masses: Array
    """float64[MOST + 2, SOURCES]: what the cues add up to, by source. The last row is for all of them."""
    weights: Array
    """float64[2, SOURCES]: each source's weight here, and the same over the mass of its cues."""
    parts: Array
    """float64[SOURCES]: each source's part in the latest expectation."""


@step
def _cue(scene: Scene, entities: Array, entity: int, source: int, mass: float) -> None:
    cue, row = scene.cues[np.uint64(scene.place["cues"])], entities[np.uint64(entity)]
    cue["named"][_ENTITY], cue["named"][_FAMILY], cue["named"][_BRAND] = entity, row["family"], row["brand"]
    cue["source"], cue["mass"] = source, np.float32(mass)  # So few digits can be taken off a sum exactly.
    scene.place["cues"] += 1
    for role in range(3):
        scene.slots[role, cue["named"][role]] = scene.slots[role, cue["named"][role]] or scene.place["cues"]
    _count(scene, cue, cue["mass"])


@step
def _count(scene: Scene, cue: Row, mass: float) -> None:
    named, masses = cue["named"], scene.masses
    own = mass if named[_ENTITY] != named[_BRAND] else 0.0
    masses[scene.slots[_ENTITY, named[_ENTITY]], cue["source"]] += own
    masses[scene.slots[_FAMILY, named[_FAMILY]], FAMILY] += mass
    masses[scene.slots[_BRAND, named[_BRAND]], BRAND] += mass
    masses[_ALL, cue["source"]] += own
    masses[_ALL, BRAND] += mass


@step
def forget(scene: Scene, kept: int) -> None:
    """Take back all but the first `kept` cues."""
    for slot in range(scene.place["cues"], kept, -1):
        cue = scene.cues[np.uint64(slot - 1)]
        _count(scene, cue, -cue["mass"])
        for role in range(3):
            scene.slots[role, cue["named"][role]] *= scene.slots[role, cue["named"][role]] != slot
    scene.place["cues"] = kept


@step
def is_cued(scene: Scene, family: int) -> bool:
    return bool(scene.slots[_FAMILY, np.uint32(family)])


@step
def _speaks(span: Row) -> bool:
    return bool((span["state"] == CHOSEN) & (span["telling"] != 0) & (span["zone"] != SIGNATURE))


@step
def recall(setting: Row, headings: Array, summaries: Array, expecting: Expecting, scene: Scene) -> None:
    """Set an empty scene for a post, with the cues of its heading and thread."""
    scene.place["board"], scene.place["year"] = setting["board"], setting["year"]
    scene.place["trust"] = amount(expecting.boards, setting["board"]) if setting["board"] else 0
    for index in range(setting["first"], setting["last"]):
        heading = headings[np.uint64(index)]
        if _speaks(heading) and scene.place["cues"] < _OF_HEADING:
            _cue(scene, expecting.entities, heading["entity"], TITLE, heading["score"])
    for place in range(SUMMARY if setting["slot"] >= 0 else 0):
        recalled = summaries[np.uint32(setting["slot"]), place]
        if recalled["mass"] > 0:
            _cue(scene, expecting.entities, recalled["entity"], THREAD, recalled["mass"])


@step
def look_around(spans: Array, index: int, start: int, end: int, entities: Array, scene: Scene) -> None:
    """Add as cues the mentions near a span. One that looks the same would only echo the span's own guess."""
    span = spans[np.uint64(index)]
    for direction in range(-1, 2, 2):
        other, taken = index + direction, 0
        while start <= other < end and taken < _NEARBY and abs(other - index) <= _REACH:
            near = spans[np.uint64(other)]
            apart = (near["last"] <= span["first"]) | (near["first"] >= span["last"])
            if _speaks(near) & apart & (near["surface"] != span["surface"]):
                taken += 1
                _cue(scene, entities, near["entity"], POST, near["score"] / taken)
            other += direction


@step
def apportion(sources: Array, scene: Scene) -> None:
    """Share the weight among the sources that have something to say."""
    masses, total = scene.masses, 0.0
    masses[_ALL, BOARD], masses[_ALL, FORUM] = scene.place["trust"], 1
    masses[_ALL, FAMILY] = masses[_ALL, TITLE] + masses[_ALL, THREAD] + masses[_ALL, POST]
    for source in range(SOURCES):
        scene.weights[0, source] = sources[source] * min(masses[_ALL, source], 1.0)
        total += scene.weights[0, source]
    for source in range(SOURCES):
        scene.weights[0, source] *= 1 / total
        scene.weights[1, source] = scene.weights[0, source] / max(masses[_ALL, source], 1e-9)


@step
def timeliness(entity: Row, year: int, ages: Array) -> float:
    if not (entity["year"] and year):
        return 1.0
    return ages[max(0, min(int(year) - entity["year"] + tables.UNRELEASED, tables.AGES - 1))]  # type: ignore[no-any-return]


@step
def expect(number: int, expecting: Expecting, scene: Scene) -> float:
    """P(entity | context), leaving each source's part in `scene.parts`."""
    entity, parts, weights = expecting.entities[np.uint32(number)], scene.parts, scene.weights
    is_brand, slot = entity["brand"] == number, scene.slots[_ENTITY, np.uint32(number)]
    near = scene.masses[scene.slots[_FAMILY, np.uint32(entity["family"])], FAMILY]
    kin = scene.masses[scene.slots[_BRAND, np.uint32(entity["brand"])], BRAND]
    total = share = 0.0
    for source in range(TITLE, POST + 1):
        parts[source] = scene.masses[slot, source] * weights[1, source]
    if entity["on_boards"] and weights[0, BOARD]:
        share = amount(expecting.boards, chain(scene.place["board"], entity["key"]))
    timely = timeliness(entity, scene.place["year"], expecting.ages)
    by_brand, by_forum = weights[1, BRAND], weights[0, FORUM]
    if is_brand:  # No cue is a brand's own, so the weight that they hold goes to its kin and its usual rate.
        by_brand *= (1 - by_forum) / max(weights[0, BRAND], 1e-9)
        by_forum, near = max(by_forum, _UNPROMPTED), 0.0
    parts[BOARD] = share * weights[0, BOARD]
    parts[FAMILY] = near * weights[1, FAMILY] * entity["of_family"]
    parts[BRAND] = kin * by_brand * min(entity["of_brand"] * timely, 1.0)
    parts[FORUM] = by_forum * min(entity["of_forum"] * timely, 1.0)
    for source in range(SOURCES):
        total += parts[source]
    return total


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
