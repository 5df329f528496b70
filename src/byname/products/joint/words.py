"""Catalog names as words, and what the catalog as a whole says about each word's part."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from byname.products.catalog import Product
from byname.products.numerals import ROMAN, TO_DIGITS, has_digit, is_numbered
from byname.text.folding import fold

Words = tuple[str, ...]

PLUS = "plus"

ALWAYS_MODIFIERS = frozenset({PLUS, *ROMAN[:3]})

_BRANDS = 3  # A word that so many brands put after a number is a descriptor.
_WORD = re.compile(r"(?:[^\W_]|(?<=\d)\.(?=\d)|(?<=\w)['&](?=\w)|(?<=[^\W\d])/(?=\d)|[^\w\x00-\x7f])+|&")
_GLUED = re.compile(r"\b(?:([A-Z]?[a-z]{3,})(\d+)|([A-HJ-Z])(III?|IV))\b")  # "Note5" and "SIII"
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]")


def split(name: str) -> Words:
    parted = _GLUED.sub(lambda glued: " ".join(filter(None, glued.groups())), re.sub("[™®©]", " ", name))
    return tuple(_WORD.findall(fold(parted).replace("+", f" {PLUS} ")))


def counters(model: Words) -> list[int]:
    """The places of the words that count a code's generations, as "mark" does in "5d mark iii"."""
    return [
        gap
        for gap in range(1, len(model) - 1)
        if has_digit(model[gap - 1]) and model[gap].isalpha() and model[gap + 1] in ROMAN
    ]


def initials(name: str) -> dict[str, str]:
    """The short form of each word of a name: "ip" for "iPhone", "g" for "Galaxy". Numbers have none."""
    parts = (split(_CAMEL.sub(" ", word)) for word in re.findall(r"[^\W\d_]+", name))
    return {"".join(pieces): "".join(piece[0] for piece in pieces) for pieces in parts if pieces}


class Name(NamedTuple):
    """A product's name. The qualifier is what stands in brackets: a year, a generation or a second name."""

    brand: Words
    model: Words
    qualifier: Words

    @staticmethod
    def of(product: Product) -> "Name":
        brand, model = split(product.brand), split(_BRACKETS.sub(" ", product.model))
        qualifier = split(" ".join(_BRACKETS.findall(product.model)))
        model, qualifier = (model, qualifier) if model else (qualifier, ())
        if brand and model[: len(brand)] == brand and len(model) > len(brand):
            model = model[len(brand) :]
        elif len(brand) == 1 and model and re.fullmatch(rf"{re.escape(brand[0])}\d+", model[0]):
            model = (model[0].removeprefix(brand[0]), *model[1:])
        return Name(brand, model, qualifier)


@dataclass(frozen=True)
class Range:
    """How one brand builds its names."""

    models: frozenset[Words]
    series: Mapping[Words, int]
    """Words with no number that lead several models, such as a "Galaxy Note", and how many each leads."""
    modifiers: frozenset[str]
    """Words that turn one model into another, such as a "mini"."""
    descriptors: frozenset[str]
    """Words that several brands put after a complete name, such as a "4G", and that name nothing alone."""
    lettered: bool
    """Whether a letter after a number can do that too, as in "6" and "6s"."""

    @staticmethod
    def of(models: Iterable[Words], descriptors: frozenset[str]) -> "Range":
        known = frozenset(models)
        led: defaultdict[Words, set[Words]] = defaultdict(set)
        for model in known:
            for cut in range(1, len(model)):
                if not any(has_digit(word) or word in ROMAN[:3] for word in model[:cut]):
                    led[model[:cut]].add(model[cut:])
        # A model is a series too only if numbered models follow it; else its followers are its variants.
        series = {
            lead: len(rests)
            for lead, rests in led.items()
            if len({rest[0] for rest in rests if lead not in known or is_numbered(rest[0])}) > 1
        }
        endings = Counter(model[-1] for model in known if model[:-1] in known and model[:-1] not in series)
        endings.update(model[gap] for model in known for gap in counters(model))
        lettered = any(
            model
            and model[-1][-2:-1].isdigit()
            and model[-1][-1].isalpha()
            and (*model[:-1], model[-1][:-1]) in known
            for model in known
        )
        return Range(
            known,
            series,
            frozenset({word for word in endings if word.isalpha()} - set(TO_DIGITS) | ALWAYS_MODIFIERS),
            descriptors,
            lettered,
        )

    def marks_variant(self, word: str) -> bool:
        """Whether the word ends a variant's name, so that the name without it is another product's."""
        return (
            word in self.modifiers
            or word in self.descriptors
            or (word.isalpha() and len(word) == 2 and word not in TO_DIGITS)
        )


def ranges(names: Sequence[Name]) -> dict[Words, Range]:
    models: defaultdict[Words, list[Words]] = defaultdict(list)
    for name in names:
        models[name.brand].append(name.model)
    appended: Counter[str] = Counter()
    for some in models.values():
        appended.update(
            {model[-1] for model in some if any(map(has_digit, model[:-1])) and not model[-1].isdigit()}
        )
    descriptors = frozenset(word for word, brands in appended.items() if brands >= _BRANDS and len(word) > 1)
    return {brand: Range.of(some, descriptors) for brand, some in models.items()}
