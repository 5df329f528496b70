"""From phrase matches to spans, each with the evidence that its own look and neighbours give."""

import numpy as np

from byname.kernels import Array, kernel, rare_step, step
from byname.products.joint import tables
from byname.products.joint.tables import (
    CLASSES,
    LEFT,
    MENTION,
    RIGHT,
    SILENT,
    Reading,
    Weighing,
    code_pattern,
)
from byname.text.keys import chain, find
from byname.text.markup import is_digit, is_letter
from byname.text.tokens import (
    FIRST_UPPER,
    HAS_DIGIT,
    HAS_LOWER,
    HAS_UPPER,
    INNER_UPPER,
    JOINER,
    LINE,
    SENTENCE,
    SPACED,
    WORD,
)

SPAN = np.dtype(
    [
        ("surface", "u8"),  # the key of its tokens as they are divided and cased
        ("post", "i4"),
        ("first", "i4"),  # tokens
        ("last", "i4"),
        ("start", "i4"),  # bytes
        ("end", "i4"),
        ("form", "i4"),
        ("leader", "i4"),  # -1, or the entity whose form this span prolongs into a name that nothing has
        ("beside", "i4", (tables.SIDES,)),  # neighbours
        ("inside", "i4", (tables.SIDES,)),  # its own first and last word, if it has several
        ("spacing", "f4"),  # the chance that a mention is divided into tokens as this one is
        ("chance", "f4"),  # its rate as ordinary text, before any count of it
        ("evidence", "f4"),  # the odds of a mention, divided by the rate at which one is expected
        ("mention", "f4"),  # the probability that it names some entity
        ("score", "f4"),  # the probability that it names `entity`
        ("entity", "i4"),
        ("case", "u1"),
        ("role", "u1"),  # as ordinary text
        ("zone", "u1"),
        ("joined", "u1"),  # whether only a space parts it from the token before
        ("state", "u1"),
    ],
    align=True,
)

_RESPACED = 0.2  # The chance of each space too many or too few.
_RECASED = 0.05  # The share of a word's uses that a casing never seen may have.
_NEW_LETTER = 0.1  # The chance of each character of a word never seen,
_NEW_CHARACTER = 0.03  # and of a code.
_NEW_WORD, _NEW_NAME = 1e-4, 1e-5  # However long, it may be one of a language's everyday words, or names.
_HABIT = 20.0  # Ordinary uses after which a surface's own neighbours count as much as its role's.


@kernel
def describe(
    data: Array, rows: Array, matches: Array, forms: Array, entries: Array, entities: Array, reading: Reading
) -> Array:
    """A SPAN for each match that could be a mention, and one for each that a code or a modifier prolongs."""
    spans = np.empty(2 * len(matches), SPAN)
    count = 0
    for index in range(len(matches)):
        match = matches[index]
        form, first, last = forms[match["phrase"]], np.int64(match["first"]), np.int64(match["last"])
        case = _case(rows, first, last)
        if not form["cases"] >> case & 1:
            continue
        leader = _leader(data, rows, matches, index, forms, entries, entities, reading)
        for longer in range(2 if leader >= 0 else 1):
            span = spans[count]
            span["post"], span["form"], span["leader"] = (
                match["post"],
                match["phrase"],
                leader if longer else -1,
            )
            _fill(span, rows, first, last, last + longer, form, case, reading)
            count += 1
    return spans[:count]


@step
def _shouts(rows: Array, index: int) -> bool:
    return bool(rows[index]["shape"] & (HAS_LOWER | HAS_DIGIT | INNER_UPPER) == INNER_UPPER)


@step
def _case(rows: Array, first: int, last: int) -> int:
    shape = 0
    for index in range(first, last):
        shape |= rows[index]["shape"]
    if not shape & HAS_UPPER:
        return tables.LOWER
    if rows[last - 1]["shape"] == HAS_LOWER:
        return tables.MIXED
    if rows[first]["gap"] >= SENTENCE and shape & (FIRST_UPPER | INNER_UPPER | HAS_DIGIT) == FIRST_UPPER:
        return tables.OPENING
    if shape & HAS_LOWER:
        return tables.CAPITAL
    after_shout = rows[first]["gap"] != LINE and _shouts(rows, first - 1)
    before_shout = last < len(rows) and rows[last]["gap"] != LINE and _shouts(rows, last)
    return tables.SHOUTED if (after_shout or before_shout) and not shape & HAS_DIGIT else tables.UPPER


@step
def neighbours(rows: Array, first: int, last: int, words: Array) -> tuple[int, int]:
    """What stands to the left and right of tokens `first` up to `last`."""
    left = tables.EDGE if rows[first]["gap"] >= SENTENCE else _neighbour(rows, first - 1, words)
    return left, tables.EDGE if last == len(rows) or rows[last]["gap"] == LINE else _neighbour(
        rows, last, words
    )


@rare_step
def _neighbour(rows: Array, index: int, words: Array) -> int:
    """The row of a token in the tables of neighbours."""
    row = rows[index]
    if row["kind"] == JOINER:
        return tables.HYPHEN
    if row["shape"] & (HAS_DIGIT | HAS_LOWER | HAS_UPPER) == HAS_DIGIT:
        return tables.DIGITS + max(min(np.int64(row["size"]), 4), 1) - 1  # type: ignore[no-any-return, call-overload]
    word = find(words, row["key"])
    if word >= 0:
        return CLASSES + word
    if row["shape"] & HAS_DIGIT:
        return tables.NEW_CODE
    return tables.NEW_NAME if row["shape"] & HAS_UPPER else tables.NEW_WORD


@rare_step
def _fill(
    span: Array, rows: Array, first: int, named: int, last: int, form: Array, case: int, reading: Reading
) -> None:
    """Describe tokens `first` up to `last`, of which those up to `named` spell the form."""
    surface, chance, words = np.uint64(case), 1.0, 0
    for index in range(first, named):
        row = rows[index]
        word = find(reading.words, row["key"])
        surface, words = chain(surface, row["key"]), words + (row["kind"] <= tables.HYPHEN)
        if word >= 0:
            chance *= reading.word_rates[CLASSES + word] * (_RECASED if named == first + 1 else 1.0)
        else:
            if row["shape"] & HAS_DIGIT or row["shape"] & INNER_UPPER:
                spelling = _NEW_CHARACTER ** np.int64(row["size"])
            else:
                spelling = max(
                    _NEW_LETTER ** np.int64(row["size"]), _NEW_NAME if row["shape"] & HAS_UPPER else _NEW_WORD
                )
            chance *= reading.word_rates[tables.NEW_WORD] * spelling
    span["surface"], span["chance"] = surface, max(chance, 1e-20)
    span["spacing"] = _RESPACED ** abs(words - form["size"]) * (
        not form["plural"] or rows[named - 1]["size"] > 1
    )
    span["inside"][LEFT] = _neighbour(rows, first, reading.words) if words > 1 else tables.EDGE
    span["inside"][RIGHT] = _neighbour(rows, named - 1, reading.words) if words > 1 else tables.EDGE
    span["first"], span["last"], span["start"], span["end"] = (
        first,
        last,
        rows[first]["start"],
        rows[last - 1]["end"],
    )
    is_name = form["kind"] <= tables.LETTERS and tables.CAPITAL <= case <= tables.UPPER
    span["case"], span["role"] = case, tables.CAPITALISED if is_name else form["kind"]
    span["zone"], span["joined"] = rows[first]["zone"], rows[first]["gap"] <= SPACED
    span["beside"][LEFT], span["beside"][RIGHT] = neighbours(rows, first, last, reading.words)


@rare_step
def _leader(
    data: Array,
    rows: Array,
    matches: Array,
    index: int,
    forms: Array,
    entries: Array,
    entities: Array,
    reading: Reading,
) -> int:
    """The entity that the next token would turn into one that no form names, as in "comet s9", or -1."""
    match = matches[index]
    form, last = forms[match["phrase"]], match["last"]
    if last == len(rows) or rows[last]["gap"] != SPACED or rows[last]["kind"] != WORD:
        return -1
    likeliest = entries[form["first"]]["entity"]
    brand = entities[likeliest]["brand"]
    if rows[last]["shape"] & HAS_DIGIT:
        known = find(reading.continuations, chain(form["key"], np.uint64(_pattern(data, rows[last]))))
        leader = reading.leaders[known] if known >= 0 else -1
    else:
        known = find(reading.continuations, chain(entities[brand]["key"], rows[last]["key"]))
        leader = likeliest if known >= 0 and entities[likeliest]["label"] != SILENT else -1
    for other in range(index + 1, len(matches) if leader >= 0 else 0):
        later = matches[other]
        if later["first"] > last:
            break
        if later["first"] == match["first"]:
            return -1
        named = entities[entries[forms[later["phrase"]]["first"]]["entity"]]
        if (
            later["last"] > last
            and likeliest == brand == named["brand"]
            and forms[later["phrase"]]["kind"] >= tables.CODE
        ):
            return -1  # A brand before one of its own codes.
    return leader


@step
def _pattern(data: Array, row: Array) -> int:
    before = digits = after = 0
    for index in range(row["start"], row["end"]):
        if is_digit(data[index]) and not after:
            digits += 1
        elif is_letter(data[index]):
            before, after = before + (digits == 0), after + (digits > 0)
        elif data[index] != ord("+"):
            return 0
    return code_pattern(before, digits, after)  # type: ignore[no-any-return]


@step
def habit_key(surface: np.uint64, side: int, word: np.uint64) -> np.uint64:
    return chain(chain(surface, np.uint64(side)), word)


@kernel
def weigh(spans: Array, forms: Array, reading: Reading, weighing: Weighing) -> None:
    """Set each span's `evidence`: how much likelier its casing and neighbours are for a mention, over its ordinary rate."""
    table, values = weighing.ordinary
    for index in range(len(spans)):
        span = spans[index]
        seen = find(table, span["surface"])
        form = forms[span["form"]]
        rate, count, named = (values[seen, 0], values[seen, 1], values[seen, 2]) if seen >= 0 else _UNSEEN
        # "my S3" is common because "my" goes before mentions, not because it is a name of its own.
        look, doubt = weighing.cases[form["kind"], span["case"]] * span["spacing"], 1.0
        if form["kind"] > tables.LETTERS:
            look = (named + 2 * look) / (form["uses"] + 2)
        if form["kind"] > tables.LETTERS or span["role"] == tables.CAPITALISED:
            doubt = form["doubt"] ** (0.5 if span["case"] == tables.MIXED else 1.0)
        habitual = doubt
        for side in range(tables.SIDES):
            word = span["inside"][side]
            if word >= CLASSES:
                habitual = max(habitual, weighing.around[word, side, MENTION] / reading.word_rates[word] - 2)
        rate, chance = rate * doubt, span["chance"] * habitual
        if seen < 0 or span["inside"][LEFT] == tables.EDGE:
            chance = 1 / (1 / chance + 1 / reading.word_rates[tables.EDGE])
        if seen >= 0 and not (form["kind"] == tables.WORD and span["role"] == tables.CAPITALISED):
            rate = max(rate, values[seen, 3] * form["excess"])
        evidence = look / (rate + chance)
        backoff = _HABIT + count**0.75
        # An opening capital has told all that the left side could.
        for side in range(span["case"] == tables.OPENING, tables.SIDES):
            word = span["beside"][side]
            usual = np.float64(weighing.around[word, side, span["role"]])
            if span["leader"] >= 0 and side == RIGHT:
                usual = weighing.around[word, side, tables.NUMBER]
            elif count > 0:
                habit = find(table, habit_key(span["surface"], side, reading.word_keys[word]))
                usual = ((values[habit, 1] if habit >= 0 else 0.0) + backoff * usual) / (count + _HABIT)
            fit = weighing.around[word, side, MENTION] / usual
            evidence *= fit if span["leader"] < 0 or side == LEFT or fit > _UNIT_FIT else 0.0
        span["evidence"] = evidence


_UNSEEN = (np.float32(0), np.float32(0), np.float32(0))
_UNIT_FIT = 0.1  # A number is a quantity if the next word follows names this much less often than numbers.
