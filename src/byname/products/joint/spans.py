"""From phrase matches to spans: how each is written, and what stands beside it."""

import numpy as np

from byname.kernels import Array, Row, char, kernel, step
from byname.products.joint import tables
from byname.products.joint.tables import CLASSES, LEFT, RIGHT, Reading, code_pattern
from byname.text.keys import AHEAD, chain, find, may_hold, prefetch, prepare_find
from byname.text.markup import is_digit, is_letter
from byname.text.tokens import (
    FIRST_UPPER,
    HAS_DIGIT,
    HAS_LOWER,
    HAS_UPPER,
    HASHTAG,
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
        ("inside", "i4", (tables.SIDES,)),  # its own first and last word if it has several, else EDGE
        ("spacing", "f4"),  # the chance that a mention is divided into tokens as this one is
        ("chance", "f4"),  # the rate at which its words would come together by chance
        ("evidence", "f4"),  # the odds of a mention, divided by the rate at which one is expected
        ("mention", "f4"),  # the probability that it names some entity
        ("score", "f4"),  # the probability that it names `entity`
        ("entity", "i4"),
        ("case", "u1"),
        ("role", "u1"),  # as ordinary text
        ("zone", "u1"),
        ("joined", "u1"),  # whether only a space parts it from the token before
        ("telling", "u1"),  # whether it may be a cue: an everyday word would go on to vouch for itself
        ("state", "u1"),
    ],
    align=True,
)
NO_SPANS = np.zeros(0, SPAN)

_RESPACED = 0.2  # The chance of each space too many or too few.
_COMMON = 0.003  # The rate of the few words that may follow anything.
_NEW_WORD, _NEW_NAME = 1e-4, 1e-5  # Among words never seen: a long one may still be an everyday word or name.
_NEW_LETTERS, _NEW_CODE = 0.1 ** np.arange(256), 0.03 ** np.arange(256) + 1e-30  # By length.


@kernel
def describe(data: Array, rows: Array, matches: Array, forms: Array, reading: Reading) -> Array:
    """A SPAN for each match that could be a mention, and one for each that a code or a modifier prolongs."""
    spans = np.empty(2 * len(matches), SPAN)
    return spans[: _describe(data, rows, matches, forms, reading, spans)]


@step
def _describe(data: Array, rows: Array, matches: Array, forms: Array, reading: Reading, spans: Array) -> int:
    count = covered = 0
    for index in range(len(matches)):
        match, coming = matches[index], matches[min(index + AHEAD, len(matches) - 1)]
        prefetch(forms, coming["phrase"])
        prepare_find(reading.words, rows[max(coming["first"] - 1, 0)]["key"])
        prepare_find(reading.words, rows[min(coming["last"], len(rows) - 1)]["key"])
        if match["last"] <= covered or _begins_sure_name(rows, matches, index, forms):
            continue
        form, first, last = forms[match["phrase"]], int(match["first"]), int(match["last"])
        case = _case(rows, first, last)
        if case == tables.CAPITAL and form["plural"] and form["kind"] == tables.LETTERS:
            case = tables.UPPER  # The "s" of "TLs" is small whatever the name.
        if not form["cases"] >> case & 1:
            continue
        leader = _leader(data, rows, matches, index, forms, reading)
        for longer in range(2 if leader >= 0 else 1):
            span = spans[count]
            span["post"], span["form"], span["leader"] = (
                match["post"],
                match["phrase"],
                leader if longer else -1,
            )
            _spell(span, rows, first, last, form, case, reading)
            if not span["spacing"]:
                break
            span["telling"] = not longer
            span["first"], span["last"] = first, last + longer
            span["start"], span["end"] = rows[first]["start"], rows[last + longer - 1]["end"]
            span["zone"], span["joined"] = rows[first]["zone"], rows[first]["gap"] <= SPACED
            span["beside"][LEFT], span["beside"][RIGHT] = neighbours(
                rows, first, last + longer, reading.words
            )
            count += 1
            covered = last if form["sure"] and case != tables.MIXED else covered
    return count


@step
def _begins_sure_name(rows: Array, matches: Array, index: int, forms: Array) -> bool:
    """Whether the next match is a longer one from the same token, spaced as a form that is always a name."""
    if index + 1 == len(matches) or matches[index + 1]["first"] != matches[index]["first"]:
        return False
    longer = matches[index + 1]
    form = forms[longer["phrase"]]
    usual = (
        longer["last"] - longer["first"] == form["size"] and rows[longer["last"] - 1]["shape"] != HAS_LOWER
    )
    return bool(form["sure"] and usual)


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
    if rows[last - 1]["shape"] == HAS_LOWER or (rows[first]["shape"] == HAS_LOWER and not shape & HAS_DIGIT):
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
    left = right = tables.EDGE
    if rows[first]["gap"] < SENTENCE:
        left = _neighbour(rows[first - 1], find(words, rows[first - 1]["key"]))
    if last < len(rows) and rows[last]["gap"] != LINE:
        right = _neighbour(rows[last], find(words, rows[last]["key"]))
    return left, right


@step
def _neighbour(row: Row, word: int) -> int:
    """A token's row in the tables of neighbours, given its place among the known words."""
    if row["kind"] == JOINER:
        return tables.HYPHEN
    if row["shape"] & (HAS_DIGIT | HAS_LOWER | HAS_UPPER) == HAS_DIGIT:
        return tables.DIGITS + max(min(int(row["size"]), 4), 1) - 1
    if word >= 0:
        return CLASSES + word
    if row["shape"] & HAS_DIGIT:
        return tables.NEW_CODE
    return tables.NEW_NAME if row["shape"] & HAS_UPPER else tables.NEW_WORD


@step
def _spell(span: Row, rows: Array, first: int, last: int, form: Row, case: int, reading: Reading) -> None:
    """Describe how tokens `first` up to `last` write the form."""
    surface, chance, spacing, rate, words = np.uint64(case), 1.0, 1.0, 0.0, 0
    for index in range(first, last):
        row = rows[index]
        word = find(reading.words, row["key"])
        surface, words = chain(surface, row["key"]), words + (row["kind"] <= HASHTAG)
        span["inside"][int(index > first)] = _neighbour(row, word)
        rate = reading.word_rates[CLASSES + word] if word >= 0 and not row["shape"] & HAS_DIGIT else 0.0
        if word >= 0:
            chance *= reading.word_rates[CLASSES + word]
        elif row["shape"] & (HAS_LOWER | HAS_UPPER) == 0:
            chance *= reading.word_rates[tables.NEW_WORD] * _NEW_LETTERS[min(row["end"] - row["start"], 8)]
        elif row["shape"] & (HAS_DIGIT | INNER_UPPER):
            chance *= reading.word_rates[tables.NEW_WORD] * _NEW_CODE[row["size"]]
        else:
            everyday = _NEW_NAME if row["shape"] & HAS_UPPER else _NEW_WORD
            chance *= reading.word_rates[tables.NEW_WORD] * max(_NEW_LETTERS[row["size"]], everyday)
    if words < 2:
        span["inside"][LEFT] = span["inside"][RIGHT] = tables.EDGE
    for _ in range(abs(words - form["size"])):
        spacing *= _RESPACED
    is_name = form["kind"] <= tables.LETTERS and tables.CAPITAL <= case <= tables.UPPER
    span["surface"], span["chance"] = surface, max(chance, 1e-20)
    # "M9 is" does not spell an "M9is", nor "Cayman S" a plural.
    split_off = words > form["size"] and (rate > _COMMON or (form["plural"] and rows[last - 1]["size"] == 1))
    span["spacing"] = 0 if split_off else spacing
    span["case"], span["role"] = case, tables.CAPITALISED if is_name else form["kind"]


@step
def _leader(data: Array, rows: Array, matches: Array, index: int, forms: Array, reading: Reading) -> int:
    """The entity that the next token would turn into one that no form names, as in "comet s9", or -1."""
    match = matches[index]
    form, last = forms[match["phrase"]], match["last"]
    if last == len(rows) or rows[last]["gap"] != SPACED or rows[last]["kind"] != WORD:
        return -1
    numbered = rows[last]["shape"] & HAS_DIGIT
    if numbered:
        key = chain(form["key"], np.uint64(_pattern(data, rows[last])))
    else:
        key = chain(np.uint64(form["brand"]), rows[last]["key"])
    known = find(reading.continuations, key) if may_hold(reading.sieve, key) else -1
    if known < 0 or (form["silent"] and not numbered):
        return -1
    for other in range(index + 1, len(matches)):
        later, named = matches[other], forms[matches[other]["phrase"]]
        if later["first"] > last:
            break
        own_code = (
            form["likeliest"] == named["brand"] and named["kind"] >= tables.CODE and later["last"] > last
        )
        if later["first"] == match["first"] or own_code:
            return -1
    return reading.leaders[known] if numbered else form["likeliest"]  # type: ignore[no-any-return]


@step
def _pattern(data: Array, row: Row) -> int:
    before = digits = after = 0
    for index in range(row["start"], row["end"]):
        if is_digit(data[index]) and not after:
            digits += 1
        elif is_letter(data[index]):
            before, after = before + (digits == 0), after + (digits > 0)
        elif data[index] != char("+"):
            return 0
    return code_pattern(before, digits, after)  # type: ignore[no-any-return]
