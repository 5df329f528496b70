"""The naming grammar: the forms in which people may write a catalog row, and the rules that made each."""

import re
from collections.abc import Iterator, Mapping, Sequence
from enum import IntFlag, auto
from itertools import product as combinations

from byname.products.catalog import Product
from byname.products.joint.words import Name, Range, Words, counters, initials, split
from byname.products.numerals import TO_DIGITS, TO_ROMAN, has_digit, is_numbered
from byname.text.folding import fold


class Rule(IntFlag):
    """A step from a model's name to a form. Examples are of a "Zeta Comet S3 Ultra", number ZC-930F."""

    BRANDED = auto()  # zeta comet s3 ultra
    BRAND_VARIANT = auto()  # zed comet s3 ultra
    NO_SERIES = auto()  # s3 ultra
    NO_QUALIFIER = auto()  # without what the catalog has in brackets
    NO_TAIL = auto()  # comet s3, where no other model is called so
    NUMERAL = auto()  # comet s iii ultra
    FRAGMENT = auto()  # ultra; comet; 3
    INITIALS = auto()  # zcs3u
    PLURAL = auto()  # comet s3 ultras
    MODEL_NUMBER = auto()  # zc-930f
    AFFIX = auto()  # 930f; zc-930; zc-930v
    ALIAS = auto()  # from the catalog's aliases
    MISSPELLING = auto()  # comit s3 ultra
    NICKNAME = auto()  # with no lexical tie
    REORDERED = auto()  # comet ultra 3, for a "Comet 3 Ultra"


WEIGHTS = {
    Rule.BRANDED: 0.4,
    Rule.BRAND_VARIANT: 0.2,
    Rule.NO_QUALIFIER: 0.5,
    Rule.NO_TAIL: 0.2,
    Rule.NUMERAL: 0.3,
    Rule.FRAGMENT: 0.02,
    Rule.INITIALS: 0.03,
    Rule.PLURAL: 0.02,
    Rule.MODEL_NUMBER: 0.1,
    Rule.AFFIX: 0.2,
    Rule.MISSPELLING: 0.003,
    Rule.NICKNAME: 0.1,
    Rule.REORDERED: 0.02,
}
"""How much rarer each rule makes a form before the forum has been read. Other rules cost nothing."""

# Plain ints: a catalog makes some hundred thousand forms, and IntFlag's operators are slow.
(
    _BRANDED, _BRAND_VARIANT, _NO_SERIES, _NO_QUALIFIER, _NO_TAIL, _NUMERAL, _FRAGMENT, _INITIALS, _PLURAL,
    _MODEL_NUMBER, _AFFIX, _ALIAS, _MISSPELLING, _NICKNAME, _REORDERED,
) = map(int, Rule)  # fmt: skip

Form = tuple[Words, int]
Spellings = Sequence[Form]
"""The ways to write a brand."""

CODE = re.compile(r"([^\W\d]*)(\d+)([^\W\d]*)")
"""A word as its prefix, number and suffix."""

_GENERATION = re.compile(r"\w*\d([^\W\d]{2,}\d)")  # The "xm4" of a "1000xm4".
CROWDED = 12  # A series with more models than this is a make, and its bare name means none of them.
_LONGEST = 7  # Words that are cut in every way; the rest of a longer name is only ever dropped whole.


def forms(product: Product, name: Name, lineup: Range, brand: Spellings) -> Iterator[Form]:
    """Every form of one product. A form may come more than once, by different rules."""
    short = initials(f"{product.brand} {product.model}")
    shortened = [
        form for words, rules in _shortenings(product, name, lineup) for form in _numerals(words, rules)
    ]
    numbers = [form for number in product.numbers for form in _model_number(split(number))]
    aliases = [(split(alias), _ALIAS) for alias in product.aliases]
    for words, rules in shortened + numbers + aliases:
        yield from with_brand(words, rules, brand)
        if (
            not rules & (_FRAGMENT | _AFFIX | _NO_TAIL)
            and len("".join(words)) > 1
            and not words[-1].endswith("s")
        ):
            yield from with_brand((*words[:-1], f"{words[-1]}s"), rules | _PLURAL, brand[:1])
    for words, rules in shortened:
        for form, steps in (
            ()
            if rules & (_FRAGMENT | _NO_TAIL | _REORDERED | _AFFIX)
            else _abbreviations(name.brand, words, rules, short)
        ):
            yield form, steps
            if len(form) == 1 and len(form[0]) > 2 and form[0][-1].isdigit():
                yield (f"{form[0]}s",), steps | _PLURAL


def with_brand(words: Words, rules: int, brand: Spellings) -> Iterator[Form]:
    yield words, rules
    if rules & _FRAGMENT and words[0].isdigit():  # A brand and a number would be a name of their own.
        return
    for spelling, rule in brand[:1] if rules & (_FRAGMENT | _AFFIX | _MISSPELLING) else brand:
        yield (*spelling, *words), rules | rule


def brand_spellings(brand: str, learned: Sequence[str]) -> Spellings:
    """A brand in full, then by each of its words, by its initials, and as the forum shortens it."""
    words = split(brand)
    letters = "".join(initials(brand).values())
    variants: list[Words] = [(word,) for word in words if len(words) > 1 and len(word) > 2]
    variants += [(letters,)] * (len(letters) > 1) + [split(variant) for variant in learned]
    return (
        [(words, _BRANDED), *((variant, _BRANDED | _BRAND_VARIANT) for variant in variants)] if words else []
    )


def _shortenings(product: Product, name: Name, lineup: Range) -> Iterator[Form]:
    """Runs of the model's words, with each way of giving its qualifier."""
    model, qualifier = name.model, name.qualifier
    dropped = _NO_QUALIFIER if qualifier else 0
    for start in range(min(len(model), _LONGEST)):
        front = _dropping_front(model, start, lineup)
        yield model[start:], front | dropped
        if not front & _FRAGMENT:
            yield from (
                ((*model[start:], *ending), front | rule) for ending, rule in _qualifiers(product, name)
            )
            for stop in range(start + 1, min(len(model), _LONGEST)):
                if (back := _dropping_back(model, stop, lineup)) is not None:
                    yield model[start:stop], front | back | dropped
            for gap in (gap for gap in counters(model) if gap > start):
                for short in (), (model[gap][0] + model[gap][-1],):  # "5d iii" and "5d mk iii"
                    yield (*model[start:gap], *short, *model[gap + 1 :]), front | dropped | _NO_TAIL
        if ending := _GENERATION.fullmatch(model[start]):
            yield (ending[1], *model[start + 1 :]), front | dropped | _AFFIX
        if (code := CODE.fullmatch(model[start])) and code[1] and not front & _FRAGMENT:
            rule = _AFFIX if len(code[2]) > 2 else _FRAGMENT
            yield (code[2] + code[3], *model[start + 1 :]), front | dropped | rule
    if {(*model, "2"), (*model, "ii")} & lineup.models:  # The first of a line gains its number afterwards.
        yield from (
            ((*model[start:], "1"), _dropping_front(model, start, lineup) | _AFFIX)
            for start in range(len(model))
        )
    if len(model) > 2 and model[-2].isdigit() and model[-1] in lineup.modifiers:
        for start in range(len(model) - 1):
            yield (*model[start:-2], model[-1], model[-2]), _dropping_front(model, start, lineup) | _REORDERED
    if _is_second_name(name):
        yield (
            qualifier[len(name.brand) :] if qualifier[: len(name.brand)] == name.brand else qualifier,
            _NO_SERIES,
        )
        yield (*model[:-1], *qualifier), _NO_TAIL


def _dropping_front(model: Words, start: int, lineup: Range) -> int:
    """A series word may go at no cost; so may any word before a code."""
    if start == 0:
        return 0
    if (
        any(map(has_digit, model[:start]))
        or lineup.descriptors.issuperset(model[start:])
        or (model[start] in lineup.modifiers and model[:start] not in lineup.series)
    ):
        return _FRAGMENT
    is_code = has_digit(model[start]) and (len(model[start]) > 2 or not model[start].isdigit())
    return _NO_SERIES if model[:start] in lineup.series or is_code else _FRAGMENT


def _dropping_back(model: Words, stop: int, lineup: Range) -> int | None:
    """None where the shorter name would be another product's, whether or not the catalog has that one."""
    if lineup.series.get(model[:stop], 0) > CROWDED:
        return None
    if model[:stop] in lineup.series or (is_numbered(model[stop]) and not any(map(has_digit, model[:stop]))):
        return _FRAGMENT
    if model[:stop] in lineup.models or lineup.marks_variant(model[stop]):
        return None
    return _NO_TAIL


def _is_second_name(name: Name) -> bool:
    first = name.qualifier[0] if name.qualifier else ""
    is_code = has_digit(first) and (
        not first[0].isdigit() or (len(first) == 2 and first[0] == name.model[-1])
    )
    return is_code or (len(name.qualifier) > 1 and first in (name.model[0], *name.brand))


def _ordinal(qualifier: Words) -> str | None:
    ordinal = re.fullmatch(r"(\d+)(st|nd|rd|th)", qualifier[0])
    return ordinal[1] if ordinal else None


def _qualifiers(product: Product, name: Name) -> Iterator[Form]:
    if not name.qualifier:
        return
    yield name.qualifier, 0
    if product.year and name.qualifier != (str(product.year),):
        yield (str(product.year),), _NUMERAL
    if number := _ordinal(name.qualifier):
        yield (number,), _NUMERAL
        yield (*name.qualifier[1:], number), _NUMERAL


def _numerals(words: Words, rules: int) -> Iterator[Form]:
    """The words as they are, without slashes, and with numbers in digits or in Roman numerals."""
    yield words, rules
    if rules & _FRAGMENT and len(words) == 1 and words[0] not in TO_DIGITS:
        return
    if any("/" in word for word in words):
        yield tuple(word.replace("/", "") for word in words), rules
    for table in TO_DIGITS, TO_ROMAN:
        changed = tuple(table.get(word, word) for word in words)
        if changed != words:
            yield changed, rules | _NUMERAL


def _model_number(words: Words) -> Iterator[Form]:
    """A model number whole, and without its prefix, its suffix or both."""
    if not words:
        return
    yield words, _MODEL_NUMBER
    fronts = (
        [words, words[1:]] if len(words) > 1 and not has_digit(words[0]) and len(words[1]) > 2 else [words]
    )
    for front in fronts:
        if len(front) > 1 and len(front[0]) > 3 and has_digit(front[0]):
            yield front[:1], _MODEL_NUMBER | _AFFIX
        if (code := CODE.fullmatch(front[-1])) and code[3] and len(code[1] + code[2]) > 2:
            yield (*front[:-1], code[1] + code[2]), _MODEL_NUMBER | _AFFIX
        yield front, _MODEL_NUMBER | _AFFIX


def _abbreviations(brand: Words, words: Words, rules: int, short: Mapping[str, str]) -> Iterator[Form]:
    """Initials for the words before the number, for those after it, or for both."""
    for whole, branded in ((words, 0), ((*brand, *words), _BRANDED))[: 1 + bool(brand)]:
        cut = next((index for index, word in enumerate(whole) if index and is_numbered(word)), len(whole))
        if has_digit(whole[0]):
            cut = 0
        clipped = tuple(
            word if is_numbered(word) and word not in _SPELLED else short.get(word, word) for word in whole
        )
        for front, back in combinations((whole[:cut], clipped[:cut]), (whole[cut:], clipped[cut:])):
            glued = (
                ("".join(front) + "".join(back[:1]), *back[1:]) if front != whole[:cut] else (*front, *back)
            )
            form = glued if back == whole[cut:] else (*glued[: -len(back)], "".join(glued[-len(back) :]))
            letters = "".join(form)
            if form != whole and (len(letters) > 2 or (has_digit(letters) and not letters.isdigit())):
                yield form, rules | branded | _INITIALS
                if brand and not branded:
                    yield (*brand, *form), rules | _BRANDED | _INITIALS


_SPELLED = {word for word in TO_DIGITS if set(word) - set("ivx")}


def series_forms(name: Name, lineup: Range, brand: Spellings) -> Iterator[Form]:
    """The forms of a series, or of a brand alone, in the singular and the plural."""
    singular = [] if name.model else [(words, rules & _BRAND_VARIANT) for words, rules in brand]
    for start in range(len(name.model)):
        if start == 0 or name.model[:start] in lineup.series:
            singular += with_brand(name.model[start:], _NO_SERIES * (start > 0), brand)
    singular = [(words, rules) for words, rules in singular if len("".join(words)) > 2 or not name.model]
    yield from singular
    yield from (
        ((*words[:-1], f"{words[-1]}s"), rules | _PLURAL) for words, rules in singular if len(words[-1]) > 2
    )


def as_written(product: Product) -> Iterator[Form]:
    """The catalog's own spellings, with any punctuation that splitting them into words drops."""
    spellings = [
        (product.name, _BRANDED),
        (product.model, 0),
        *((alias, _ALIAS) for alias in product.aliases),
    ]
    yield from (((fold(text),), rules) for text, rules in spellings if not text.replace(" ", "").isalnum())
