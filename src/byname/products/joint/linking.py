"""Decide, post by post, which spans are mentions and of what.

The rate at which a form is expected is the sum over its entities of P(entity | context) x P(form | entity).
Multiplied by a span's `evidence`, it gives the odds of a mention.
"""

from typing import NamedTuple

import numpy as np

from byname.kernels import Array, kernel, rare_step, step
from byname.products.joint import tables
from byname.products.joint.context import SUMMARY
from byname.products.joint.spans import HOPELESS
from byname.products.joint.tables import BOARD, BRAND, FORUM, POST, SILENT, SOURCES, THREAD, TITLE, Expecting
from byname.text.keys import chain, find
from byname.text.posts import BODY, SIGNATURE

OPEN, CHOSEN, COVERED = range(3)
"""A span's `state`: unlikely, a mention, or overlapped by one."""

_CUE = np.dtype([("entity", "i4"), ("brand", "i4"), ("source", "i4"), ("mass", "f4")])
_HEADING_CUES = 16
_NEARBY = 4  # Mentions on each side of a span that speak for the post.
_REACH = 32  # Spans on each side among which they are looked for.
_FADE = 0.85  # What is left of a thread's summary after each post that adds to it.
_LEADING = 12  # A form's entities that are always weighed. The rest count only where the context names them.


class Notes(NamedTuple):
    """What linking records beside its decisions. An empty array asks for nothing."""

    uses: Array
    """float64[entries]: the mentions that each explained."""
    sources: Array
    """float64[2, SOURCES]: the mentions that each explained, and the chances that it had."""
    ranked: Array
    """ENTRY[spans, n]: the likeliest entities of each span, with their probabilities as `rate`."""
    parts: Array
    """float32[spans, SOURCES]: what each added to the expectation of the span's likeliest entity."""


NO_NOTES = Notes(np.zeros(0), np.zeros((2, SOURCES)), np.zeros((0, 0), tables.ENTRY), np.zeros((0, SOURCES), np.float32))


class _Scene(NamedTuple):
    """The context of the post at hand. `cues` holds what has been named; the rest is scratch space."""

    cues: Array
    weights: Array
    """float64[2, SOURCES]: each source's weight here, and the same over the mass of its cues."""
    parts: Array
    setting: Array


@kernel
def link(
    spans: Array, settings: Array, headings: Array, summaries: Array, forms: Array, expecting: Expecting, notes: Notes
) -> None:
    """Set `mention`, `entity`, `score` and `state` in `spans`, and bring the threads' `summaries` up to date.

    `headings` holds the linked spans of the headings that `settings` point to.
    """
    cues = np.empty(_HEADING_CUES + SUMMARY + 2 * _NEARBY, _CUE)
    weights, parts = np.empty((2, SOURCES)), np.empty(SOURCES)
    start = 0
    while start < len(spans):
        post, end = spans[start]["post"], start + 1
        while end < len(spans) and spans[end]["post"] == post:
            end += 1
        scene = _Scene(cues, weights, parts, settings[post])
        _link_post(spans, start, end, headings, summaries, forms, expecting, scene, notes)
        start = end


@rare_step
def _link_post(
    spans: Array, start: int, end: int, headings: Array, summaries: Array, forms: Array, expecting: Expecting,
    scene: _Scene, notes: Notes,
) -> None:  # fmt: skip
    """Judge each span alone, then again beside the post's other mentions."""
    known = -1
    for index in range(start, end):
        span = spans[index]
        span["mention"], span["score"], span["entity"], span["state"] = 0, 0, -1, OPEN
        if span["evidence"] * forms[span["form"]]["most"] > HOPELESS:
            if known < 0:
                known = _recall(headings, summaries, expecting.entities, scene)
                _apportion(known, expecting, scene)
            _judge(span, forms, expecting, scene, known)
    if known < 0:
        return
    if _choose(spans, start, end) and end > start + 1:
        for index in range(start, end):
            if spans[index]["entity"] >= 0 and _in_doubt(spans, index, start, end):
                count = _look_around(spans, index, start, end, expecting, scene, known)
                if count > known:
                    _judge(spans[index], forms, expecting, scene, count)
        _choose(spans, start, end)
    if len(notes.uses) or len(notes.ranked):
        for index in range(start, end):
            if spans[index]["entity"] >= 0 and spans[index]["state"] != COVERED:
                count = _look_around(spans, index, start, end, expecting, scene, known)
                _take_notes(spans[index], index, forms, expecting, scene, count, notes)
    if scene.setting["slot"] >= 0:
        _remember(spans, start, end, summaries, scene.setting["slot"], expecting.entities)


@step
def _in_doubt(spans: Array, index: int, start: int, end: int) -> bool:
    return bool(spans[index]["score"] < 0.9995)


@step
def _cue(scene: _Scene, count: int, entities: Array, entity: int, source: int, mass: float) -> int:
    cue = scene.cues[count]
    cue["entity"], cue["brand"], cue["source"], cue["mass"] = entity, entities[entity]["brand"], source, mass
    return count + 1


@step
def _speaks(span: Array) -> bool:
    return bool(span["state"] == CHOSEN and span["leader"] < 0 and span["zone"] != SIGNATURE)


@rare_step
def _recall(headings: Array, summaries: Array, entities: Array, scene: _Scene) -> int:
    """Put down the cues of the post's heading and thread, and return how many there are."""
    count, low, high = 0, 0, len(headings)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if headings[middle]["post"] < scene.setting["heading"] else (low, middle)
    while low < len(headings) and headings[low]["post"] == scene.setting["heading"] and count < _HEADING_CUES:
        if _speaks(headings[low]):
            count = _cue(scene, count, entities, headings[low]["entity"], TITLE, headings[low]["score"])
        low += 1
    for place in range(SUMMARY if scene.setting["slot"] >= 0 else 0):
        recalled = summaries[scene.setting["slot"], place]
        if recalled["mass"] > 0:
            count = _cue(scene, count, entities, recalled["entity"], THREAD, recalled["mass"])
    return count


@rare_step
def _look_around(spans: Array, index: int, start: int, end: int, expecting: Expecting, scene: _Scene, count: int) -> int:
    """Add as cues the mentions near a span. One that looks the same would only echo the span's own guess."""
    span = spans[index]
    for direction in (-1, 1):
        other, taken = index + direction, 0
        while start <= other < end and taken < _NEARBY and abs(other - index) <= _REACH:
            near = spans[other]
            apart = near["last"] <= span["first"] or near["first"] >= span["last"]
            if _speaks(near) and apart and near["surface"] != span["surface"]:
                taken += 1
                count = _cue(scene, count, expecting.entities, near["entity"], POST, near["score"] / taken)
            other += direction
    _apportion(count, expecting, scene)
    return count


@rare_step
def _apportion(count: int, expecting: Expecting, scene: _Scene) -> None:
    """Share the weight among the sources that have something to say."""
    mass = scene.parts
    for source in range(SOURCES):
        mass[source] = source == FORUM
    for index in range(count):
        cue = scene.cues[index]
        mass[BRAND] += cue["mass"]
        mass[cue["source"]] += cue["mass"] * (cue["entity"] != cue["brand"])
    board = find(expecting.boards.table, scene.setting["board"]) if scene.setting["board"] else -1
    mass[BOARD] = expecting.boards.values[board] if board >= 0 else 0
    total = 0.0
    for source in range(SOURCES):
        scene.weights[0, source] = expecting.sources[source] * min(mass[source], 1.0)
        total += scene.weights[0, source]
    for source in range(SOURCES):
        scene.weights[0, source] /= total
        scene.weights[1, source] = scene.weights[0, source] / max(mass[source], 1e-9)


@step
def _expect(number: int, leading: bool, expecting: Expecting, scene: _Scene, count: int) -> float:
    """P(entity | context), leaving each source's part in `scene.parts`."""
    entity, parts, weights = expecting.entities[number], scene.parts, scene.weights
    parts[TITLE] = parts[THREAD] = parts[POST] = parts[BOARD] = 0
    named = kin = 0.0
    for index in range(count):
        cue = scene.cues[index]
        kin += cue["mass"] * (cue["brand"] == entity["brand"])
        if cue["entity"] == number != entity["brand"]:
            parts[cue["source"]] += cue["mass"] * weights[1, cue["source"]]
            named += cue["mass"] * weights[1, cue["source"]]
    if not (leading or named):
        return 0.0
    if entity["on_boards"] and weights[0, BOARD]:
        share = find(expecting.boards.table, chain(scene.setting["board"], entity["key"]))
        parts[BOARD] = expecting.boards.values[share] * weights[0, BOARD] if share >= 0 else 0
    timely = 1.0
    if entity["year"] and scene.setting["year"]:
        age = np.int64(scene.setting["year"]) - entity["year"] + tables.UNRELEASED
        timely = expecting.ages[max(0, min(age, tables.AGES - 1))]  # type: ignore[call-overload]
    # A brand is never a cue to itself, so it is expected at its usual rate or beside its products.
    unused = weights[0, TITLE] + weights[0, THREAD] + weights[0, POST] + weights[0, BOARD] if entity["brand"] == number else 0.0
    parts[BRAND] = kin * (weights[1, BRAND] + unused * weights[1, BRAND] / max(weights[0, BRAND], 1e-9)) * min(entity["of_brand"] * timely, 1.0)
    parts[FORUM] = (weights[0, FORUM] + unused * 0.25) * min(entity["of_forum"] * timely, 1.0)
    return named + parts[BOARD] + parts[BRAND] + parts[FORUM]  # type: ignore[no-any-return]


@rare_step
def _rate(entry: int, form: Array, expecting: Expecting, scene: _Scene, count: int) -> float:
    row = expecting.entries[entry]
    return row["rate"] * _expect(row["entity"], entry < form["first"] + _LEADING, expecting, scene, count)  # type: ignore[no-any-return]


@rare_step
def _judge(span: Array, forms: Array, expecting: Expecting, scene: _Scene, count: int) -> None:
    form = forms[span["form"]]
    cued = np.uint64(0)
    for index in range(count if form["last"] > form["first"] + _LEADING else 0):
        cued |= np.uint64(1) << np.uint64(scene.cues[index]["entity"] & 63)
    total, best, likeliest = 1e-30, -1.0, -1
    for entry in range(form["first"], form["last"]):
        entity = expecting.entries[entry]["entity"]
        if entry < form["first"] + _LEADING or cued >> np.uint64(entity & 63) & np.uint64(1):
            rate = _rate(entry, form, expecting, scene, count)
            total += rate
            if rate > best:
                best, likeliest = rate, entity
    odds = total * span["evidence"]
    span["mention"], span["entity"] = odds / (1 + odds), likeliest
    span["score"] = span["mention"] * (best / total if span["leader"] < 0 else _UNLISTED)


_UNLISTED = 0.8  # The chance that a name prolonged by a code or a modifier is another product's.


@rare_step
def _choose(spans: Array, start: int, end: int) -> bool:
    """Take the leftmost longest of the likely spans, and say whether there was any."""
    chosen = -1
    for index in range(start, end):
        span = spans[index]
        span["state"] = OPEN
        if span["mention"] >= 0.5:
            if chosen >= 0 and spans[chosen]["first"] == span["first"]:
                spans[chosen]["state"] = OPEN
            elif chosen >= 0 and spans[chosen]["last"] > span["first"]:
                continue
            span["state"], chosen = CHOSEN, index
    following, covered_to = start, -1
    for index in range(start, end if chosen >= 0 else start):
        span = spans[index]
        following = max(following, index)
        while following < end and spans[following]["state"] != CHOSEN:
            following += 1
        if span["state"] == CHOSEN:
            covered_to = span["last"]
        elif span["last"] <= covered_to or (following < end and spans[following]["first"] == span["first"]):
            span["state"] = COVERED
        elif span["first"] < covered_to and span["mention"] >= 0.5:
            span["state"] = COVERED
    return chosen >= 0


@rare_step
def _remember(spans: Array, start: int, end: int, summaries: Array, slot: int, entities: Array) -> None:
    """Add the post's own mentions to its thread's summary, each in place of the faintest if need be."""
    faded = False
    for index in range(start, end):
        span = spans[index]
        if not _speaks(span) or span["zone"] != BODY:
            continue
        place = 0
        for other in range(0 if faded else SUMMARY):
            summaries[slot, other]["mass"] *= _FADE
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


_ASIDE = 0.3  # A brand says less of what a thread is about than a product does.


@rare_step
def _take_notes(span: Array, index: int, forms: Array, expecting: Expecting, scene: _Scene, count: int, notes: Notes) -> None:
    form, total = forms[span["form"]], 1e-30
    for entry in range(form["first"], form["last"]):
        total += _rate(entry, form, expecting, scene, count)
    for entry in range(form["first"], form["last"]):
        entity, rate = expecting.entries[entry]["entity"], _rate(entry, form, expecting, scene, count)
        share = span["mention"] * rate / total
        if len(notes.uses) and span["leader"] < 0 and span["zone"] == BODY:
            notes.uses[entry] += share
            if entity == span["entity"] and expecting.entities[entity]["label"] != SILENT and rate > 0:
                for source in range(SOURCES):
                    notes.sources[0, source] += share * scene.parts[source] * expecting.entries[entry]["rate"] / rate
                    notes.sources[1, source] += share * scene.weights[0, source] / expecting.sources[source]
        if len(notes.parts) and entity == span["entity"]:
            for source in range(SOURCES):
                notes.parts[index, source] = scene.parts[source]
        place = notes.ranked.shape[1]
        while place > 0 and notes.ranked[index, place - 1]["rate"] < share:
            place -= 1
            if place + 1 < notes.ranked.shape[1]:
                notes.ranked[index, place + 1] = notes.ranked[index, place]
        if place < notes.ranked.shape[1]:
            notes.ranked[index, place]["entity"], notes.ranked[index, place]["rate"] = entity, share
