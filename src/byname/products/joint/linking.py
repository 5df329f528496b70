"""Decide, post by post, which spans are mentions and of what.

The rate at which a form is expected is the sum over its entities of P(entity | context) x P(form | entity).
Multiplied by a span's `evidence`, it gives the odds of a mention.
"""

from typing import NamedTuple

import numpy as np

from byname.kernels import Array, Row, kernel, step, widened
from byname.products.joint import cues, tables
from byname.products.joint.cues import CHOSEN, COVERED, OPEN, Scene
from byname.products.joint.tables import FORUM, SILENT, SOURCES, Expecting
from byname.text.keys import AHEAD, prefetch
from byname.text.posts import BODY

_HOPELESS = 0.05  # Odds that, if no context could do better, are not worth reading the context for.
_CERTAIN = 1000  # Odds that, if no context could do worse, are not either.
_SETTLED = 0.99  # A score that the post's other mentions would not visibly change.
_NEGLIGIBLE = 0.002
_UNLISTED = 0.6  # The chance that a name prolonged by a code or a modifier is another product's.

_ALONE, _TOGETHER, _NOTING = range(3)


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


NO_NOTES = Notes(
    np.zeros(0), np.zeros((2, SOURCES)), np.zeros((0, 0), tables.ENTRY), np.zeros((0, SOURCES), np.float32)
)


@kernel
def link(
    spans: Array,
    settings: Array,
    headings: Array,
    summaries: Array,
    forms: Array,
    expecting: Expecting,
    notes: Notes,
) -> None:
    """Set `mention`, `entity`, `score` and `state` in `spans`, and bring the threads' `summaries` up to date.

    `headings` holds the linked spans of the headings that `settings` point to.
    """
    scene = Scene(
        np.zeros(1, cues.PLACE)[0],
        np.empty(cues.MOST, cues.CUE),
        np.zeros((3, len(expecting.entities)), np.uint8),
        np.zeros((cues.MOST + 2, SOURCES)),
        np.empty((2, SOURCES)),
        np.empty(SOURCES),
    )
    _link_posts(spans, settings, headings, summaries, forms, expecting, scene, notes)


@step
def _link_posts(
    spans: Array, settings: Array, headings: Array, summaries: Array, forms: Array, expecting: Expecting,
    scene: Scene, notes: Notes,
) -> None:  # fmt: skip
    """Judge each span of a post alone, then again beside the post's other mentions."""
    noting, end = len(notes.uses) > 0 or len(notes.ranked) > 0, 0
    while end < len(spans):
        start, post, doubtful = end, spans[end]["post"], False
        while end < len(spans) and spans[end]["post"] == post:
            coming = forms[spans[min(end + AHEAD, len(spans) - 1)]["form"]]
            prefetch(expecting.entries, coming["first"])
            prefetch(expecting.entities, coming["likeliest"])
            doubtful |= _at_a_glance(spans[end], forms[spans[end]["form"]], settings[post]["year"], expecting)
            end += 1
        if doubtful or noting:
            cues.recall(settings[post], headings, summaries, expecting, scene)
        known, weighed, again = scene.place["cues"], False, True
        for stage in range(_NOTING + noting):
            changed = False
            for index in range(start, end if stage == _NOTING or (doubtful and again) else start):
                span = spans[np.uint64(index)]
                if not _is_due(span, stage):
                    continue
                if stage != _ALONE:
                    cues.look_around(spans, index, start, end, expecting.entities, scene)
                alone = scene.place["cues"] == known
                if stage == _TOGETHER and alone:
                    continue
                if not (alone and weighed):
                    cues.apportion(expecting.sources, scene)
                _judge(span, index, forms[span["form"]], expecting, scene, notes, stage == _NOTING)
                cues.forget(scene, known)
                weighed, changed = alone, True
            if stage == _ALONE or (stage == _TOGETHER and changed):
                again = _choose(spans, start, end) and end > start + 1
        cues.forget(scene, 0)
        if settings[post]["slot"] >= 0:
            cues.remember(spans, start, end, summaries, settings[post]["slot"], expecting.entities)


@step
def _at_a_glance(span: Row, form: Row, year: int, expecting: Expecting) -> bool:
    """Settle a span that no context could change, and say whether this one is still in doubt."""
    span["mention"], span["score"], span["state"], span["entity"] = 0, 0, OPEN, -1
    if span["evidence"] * form["most"] < _HOPELESS:
        return False
    span["entity"] = form["likeliest"]
    if form["last"] == form["first"] + 1:
        entity = expecting.entities[form["likeliest"]]
        least = expecting.sources[FORUM] * min(
            entity["of_forum"] * cues.timeliness(entity, year, expecting.ages), 1.0
        )
        if span["evidence"] * form["most"] * least > _CERTAIN:
            span["mention"], span["score"] = 1, 1 if span["leader"] < 0 else _UNLISTED
            return False
    return True


@step
def _is_due(span: Row, stage: int) -> bool:
    if span["entity"] < 0:
        return False
    if stage == _ALONE:
        return bool(span["mention"] == 0)
    if span["mention"] < _NEGLIGIBLE:
        return False
    return bool(span["state"] != COVERED if stage == _NOTING else span["score"] < _SETTLED)


@step
def _judge(
    span: Row, index: int, form: Row, expecting: Expecting, scene: Scene, notes: Notes, noting: bool
) -> None:
    """Weigh a form's entities in a first sweep; when noting, share the span out among them in a second."""
    total, best, likeliest = 1e-30, -1.0, form["likeliest"]
    for sweep in range(1 + noting):
        entry = widened(form["first"])
        while entry < form["last"]:
            entity = expecting.entries[np.uint64(entry)]["entity"]
            expected = cues.expect(entity, expecting, scene)
            rate = expecting.entries[np.uint64(entry)]["rate"] * expected
            if sweep:
                _note(span, index, entry, span["mention"] * rate / total, expected, expecting, scene, notes)
            else:
                total += rate
                best, likeliest = (rate, entity) if rate > best else (best, likeliest)
            entry = _next_entry(entry + 1, form, expecting.entries, scene)
    if not noting:
        odds = total * span["evidence"]
        span["mention"], span["entity"] = odds / (1 + odds), likeliest
        span["score"] = span["mention"] * (best / total if span["leader"] < 0 else _UNLISTED)


@step
def _next_entry(entry: int, form: Row, entries: Array, scene: Scene) -> int:
    """The first entry from this one on that is worth weighing: a minor one needs a cue."""
    if entry >= form["minor"]:
        last = widened(form["last"])
        while entry < last and not cues.is_cued(scene, entries[np.uint64(entry)]["family"]):
            entry += 1
    return entry


@step
def _note(
    span: Row,
    index: int,
    entry: int,
    share: float,
    expected: float,
    expecting: Expecting,
    scene: Scene,
    notes: Notes,
) -> None:
    entity = expecting.entries[entry]["entity"]
    if len(notes.uses) and span["leader"] < 0 and span["zone"] == BODY:
        notes.uses[entry] += share
        if entity == span["entity"] and expecting.entities[entity]["label"] != SILENT and expected > 0:
            for source in range(SOURCES):
                notes.sources[0, source] += share * scene.parts[source] / expected
                notes.sources[1, source] += share * scene.weights[0, source] / expecting.sources[source]
    for source in range(SOURCES if len(notes.parts) and entity == span["entity"] else 0):
        notes.parts[index, source] = scene.parts[source]
    place = width = notes.ranked.shape[1]
    while place > 0 and notes.ranked[index, place - 1]["rate"] < share:
        place -= 1
        if place + 1 < width:
            notes.ranked[index, place + 1] = notes.ranked[index, place]
    if place < width:
        notes.ranked[index, place]["entity"], notes.ranked[index, place]["rate"] = entity, share


@step
def _choose(spans: Array, start: int, end: int) -> bool:
    """Take the leftmost longest of the likely spans, and say whether there was any."""
    chosen = -1
    for index in range(start, end):
        span = spans[index]
        span["state"] = OPEN
        if chosen >= 0 and spans[chosen]["first"] < span["first"] < spans[chosen]["last"]:
            inside = span["last"] <= spans[chosen]["last"]
            span["state"] = COVERED if inside or span["mention"] >= 0.5 else OPEN
        elif span["mention"] >= 0.5:
            span["state"], chosen, shorter = CHOSEN, index, index - 1
            while shorter >= start and spans[shorter]["first"] == span["first"]:
                spans[shorter]["state"] = COVERED
                shorter -= 1
    return chosen >= 0
