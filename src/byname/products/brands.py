"""What a forum calls each brand, and how closely a name keeps to one (thesis, sections 3.3.2 and 3.4.2)."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from itertools import product
from math import log2
from typing import TypeVar

from jellyfish import metaphone

Brand = TypeVar("Brand", bound=Hashable)


def sounds_alike(word: str, brand: str) -> bool:
    """Rule i: "sumsang" for Samsung. Metaphone is silent on digits and on most scripts."""
    sound = metaphone(word)
    return bool(sound) and word.isalpha() and sound == metaphone(brand)


def ends_alike(word: str, brand: str) -> bool:
    """Rule ii: the same first and last character, "ssg" for Samsung."""
    word, brand = word.casefold(), brand.casefold()
    return (word[:1], word[-1:]) == (brand[:1], brand[-1:])


def starts_alike(word: str, brand: str) -> bool:
    """Rule iii: the same first three characters, "sammy" for Samsung."""
    return word.casefold()[:3] == brand.casefold()[:3]


def starts_with_capitals(word: str, brand: str) -> bool:
    """Rule iv: the word starts with the brand's capitals, if it has several, "bberry" for BlackBerry."""
    capitals = "".join(filter(str.isupper, brand))
    return len(capitals) > 1 and word.casefold().startswith(capitals.casefold())


def is_brand_variation(word: str, brand: str) -> bool:
    """Whether any rule holds. The rules are loose: they are meant for words that are used like the brand."""
    return any(rule(word, brand) for rule in (sounds_alike, ends_alike, starts_alike, starts_with_capitals))


def brand_variations(brands: Iterable[str], cluster_of: Mapping[str, Hashable]) -> dict[str, set[str]]:
    """For each brand, the lower-case words of its clusters that pass a rule, its own name among them.

    A brand of several words gets the variations of each word, alone and joined by spaces. One brand's name
    is never a variation of another.
    """
    members = defaultdict(list)
    for word, cluster in cluster_of.items():
        members[cluster].append(word)
    parts = {brand: re.findall(r"[^\s-]+", brand) for brand in brands}
    names = {brand: " ".join(words).casefold() for brand, words in parts.items()}
    taken = set(names.values())

    def variations(part: str, brand: str) -> set[str]:
        own = part.casefold()
        alike = members[cluster_of[own]] if own in cluster_of else []
        passing = (
            word for word in alike if is_brand_variation(word, part) or starts_with_capitals(word, brand)
        )
        return {own} | (set(passing) - taken)

    found = {}
    for brand, words in parts.items():
        each = [variations(part, brand) for part in words]
        # Only the first two words vary together, so that a long name cannot multiply out.
        joined = map(" ".join, product(*each[:2], *([part.casefold()] for part in words[2:])))
        alone = {word for alike in each for word in alike if len(word) > 1}
        found[brand] = ((set(joined) | alone) - taken) | {names[brand]}
    return found


def brand_entropy(counts: Mapping[Brand, int]) -> float:
    """How evenly a name follows different brands, in bits: 0 for "galaxy s3", high for "battery"."""
    total = sum(counts.values())
    return sum(count / total * log2(total / count) for count in counts.values() if count)
