"""How much a span's own look and its neighbours say for a mention, against ordinary text."""

import numpy as np

from byname.kernels import Array, Row, kernel, step
from byname.products.joint import tables
from byname.products.joint.tables import (
    CLASSES,
    COUNT,
    LEFT,
    MENTION,
    NAMED,
    ORDINARY,
    RATE,
    RIGHT,
    Reading,
    Weighing,
)
from byname.text.keys import AHEAD, amount, chain, find, prefetch, prepare_find

# By case: the share of a word's uses that are ordinary and yet written so, as in a headline.
_RECASED = np.array([0.05, 0.02, 0.002, 0.02, 0.002, 0.02])
_USUAL = 3  # Mentions after which a form's own casing and spacing count as much as its kind's.
_EVERYDAY = 0.8  # A word is an everyday one if this share of its occurrences is not vouched for.
_SELDOM = 0.02  # A surface that is this seldom ordinary is a name among any neighbours.
_HABIT = 20.0  # Ordinary uses after which a surface's own neighbours count as much as its role's.
_QUANTITY = 0.1  # A number is a quantity if the next word follows names this much less often than numbers.


@kernel
def weigh(spans: Array, forms: Array, reading: Reading, weighing: Weighing) -> None:
    """Set each span's `evidence`, and whether it is `telling`."""
    _weigh(spans, forms, reading, weighing)


@step
def _weigh(spans: Array, forms: Array, reading: Reading, weighing: Weighing) -> None:
    usage = weighing.usage
    for index in range(len(spans)):
        span, form = spans[index], forms[spans[index]["form"]]
        coming = spans[min(index + AHEAD, len(spans) - 1)]
        prepare_find(weighing.surfaces, coming["surface"])
        for side in range(tables.SIDES):
            prefetch(weighing.around, coming["beside"][side])
            prepare_find(weighing.habits, _habit_key(coming, side, reading))
        seen = find(weighing.surfaces, span["surface"])
        look = weighing.cases[form["kind"], span["case"]] * span["spacing"]
        own = ((usage[seen, NAMED] if seen >= 0 else 0.0) + _USUAL * look) / (form["uses"] + _USUAL)
        # A word is given no more than its usual casing, since casing is what tells it from a name.
        if form["kind"] > tables.LETTERS or (span["case"] == tables.LOWER and own < look):
            look = own
        span["telling"] = span["leader"] < 0 and (form["kind"] > tables.LETTERS or form["doubt"] < _EVERYDAY)
        count = usage[seen, COUNT] if seen >= 0 else 0.0
        fit = _fit(span, count, reading, weighing)
        if seen >= 0 and span["leader"] < 0 and form["doubt"] < 0.5:
            fit = max(fit, 1.0 * (usage[seen, ORDINARY] < _SELDOM * usage[seen, RATE]))
        span["evidence"] = look * fit / _ordinary_rate(span, form, seen, reading, weighing)


@step
def _ordinary_rate(span: Row, form: Row, seen: int, reading: Reading, weighing: Weighing) -> float:
    """The surface's counted rate as ordinary text, as far as it is believed, plus its rate by chance."""
    usage, doubt = weighing.usage, 1.0
    if form["kind"] > tables.LETTERS or span["role"] == tables.CAPITALISED:
        doubt = np.sqrt(form["doubt"]) if span["case"] == tables.MIXED else form["doubt"]
    # "my S3" is common because "my" goes before mentions, not because it is a name of its own.
    habitual = doubt
    for side in range(tables.SIDES):
        word = span["inside"][side]
        if word >= CLASSES and (side == LEFT or span["case"] in (tables.LOWER, tables.MIXED)):
            habitual = max(habitual, weighing.around[word, side, MENTION] / reading.word_rates[word] - 2)
    alone = span["inside"][LEFT] == tables.EDGE
    chance = span["chance"] * habitual * (_RECASED[span["case"]] if alone else 1.0)
    if seen < 0 or (alone and span["role"] != tables.CAPITALISED):
        chance = min(chance, reading.word_rates[tables.EDGE] * min(habitual, 1.0))
    if seen < 0 and alone and span["role"] == tables.WORD and span["leader"] < 0:
        # A small forum lacks many an everyday word.
        return 2 * reading.word_rates[tables.EDGE]  # type: ignore[no-any-return]
    if seen < 0:
        return chance  # type: ignore[no-any-return]
    return chance + max(usage[seen, ORDINARY] * doubt, usage[seen, RATE] * form["excess"])  # type: ignore[no-any-return]


@step
def _habit_key(span: Row, side: int, reading: Reading) -> np.uint64:
    return chain(chain(span["surface"], np.uint64(side)), reading.word_keys[span["beside"][side]])


@step
def _fit(span: Row, count: float, reading: Reading, weighing: Weighing) -> float:
    """How much likelier the neighbours are beside a mention than beside the `count` ordinary uses."""
    fit = 1.0
    # An opening capital has told all that the left side could.
    for side in range(span["case"] == tables.OPENING, tables.SIDES):
        word = span["beside"][side]
        named, usual = (
            weighing.around[word, side, MENTION],
            np.float64(weighing.around[word, side, span["role"]]),
        )
        if span["leader"] >= 0 and side == RIGHT:
            usual = weighing.around[word, side, tables.NUMBER]
            named *= named > _QUANTITY * usual
        elif count > 0:
            habit = amount(weighing.habits, _habit_key(span, side, reading))
            # By Heaps' law, about so many uses have a neighbour that is met only once.
            unseen = _HABIT + np.sqrt(count * np.sqrt(count))
            usual = (habit + unseen * usual) / (count + _HABIT)
        fit *= named / usual
    return fit
